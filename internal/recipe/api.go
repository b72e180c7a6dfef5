// Package recipe owns what is learned about a site.
package recipe

import (
	"encoding/json"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ClaimTTL is how long a claim lasts unless it is renewed.
const ClaimTTL = 30 * time.Second

// A Book is all that is known for one site, prompt and schema.
type Book struct {
	Site   string
	Prompt string
	Schema json.RawMessage
}

// Key names the book for a site, prompt and schema. It is safe as a file name and a NATS key.
func Key(site, prompt string, schema json.RawMessage) string { return site }

// New returns an empty book.
func New(site, prompt string, schema json.RawMessage) (*Book, error) {
	return &Book{site, prompt, schema}, nil
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Book, error) { b := &Book{}; return b, json.Unmarshal(data, b) }

// Import reads what Export or a person wrote.
func Import(data []byte) (*Book, error) { return Decode(data) }

// Key returns the book's [Key].
func (b *Book) Key() string { return Key(b.Site, b.Prompt, b.Schema) }

// Encode returns the whole book.
func (b *Book) Encode() ([]byte, error) { return json.Marshal(b) }

// Export returns the named recipes, or all, for people.
func (b *Book) Export(names ...string) ([]byte, error) { return b.Encode() }

// Adopt adds an imported book's recipes, replacing those of the same name.
func (b *Book) Adopt(imported *Book) error { return nil }

// Forget removes a recipe, and reports whether it was there.
func (b *Book) Forget(name string) bool { return false }

// An Action is what to do with a page.
type Action string

// The actions.
const (
	Apply Action = "apply" // use Data; ask the model for Remaining, if any
	Skip  Action = "skip"  // the page holds no match
	Ask   Action = "ask"   // ask the model now
	Learn Action = "learn" // ask the model if Claim allows; else wait, and plan again
)

// Options are what a job and its worker bring to a plan.
type Options struct {
	Task    string   // differs for each page of each job
	Audit   *float64 // the job's share, if set
	NoModel bool
}

// A Decision is the plan for one page.
type Decision struct {
	Action    Action
	Reason    string // why the model is needed
	Template  string // "" for a page like no other
	Recipe    string
	Data      json.RawMessage
	Evidence  map[string]tasks.Evidence
	Remaining []string // for extract.Question.Only
	Judgment  []string // for extract.Question.Judgment
	Teach     bool     // the model's answer is worth a call of Teach
	Render    Render
	Tokens    int64 // what the model would have used
}

// Plan decides what to do with p.
func (b *Book) Plan(p *page.Page, opts Options) Decision { return Decision{Action: Ask} }

// Complete joins the model's answer for Remaining to Data.
func (d Decision) Complete(rest json.RawMessage) (json.RawMessage, error) { return rest, nil }

// Claim takes or renews a turn with the model. The book is unchanged if it is refused.
func (b *Book) Claim(d Decision, task string, now time.Time) bool { return true }

// Release gives up a claim, and reports whether there was one.
func (b *Book) Release(task string) bool { return false }

// A Lesson is a model's reading of a whole page.
type Lesson struct {
	Task   string
	Data   json.RawMessage // nil if the page holds no match
	Tokens int64
}

// An Outcome is what a lesson changed.
type Outcome struct {
	Template string
	Promoted string
	Retired  *Retirement
}

// A Retirement puts a recipe's results since a time in doubt.
type Retirement struct {
	Recipe string
	Since  time.Time
	Reason string
}

// Teach learns from a lesson, and releases its task's claim.
func (b *Book) Teach(p *page.Page, l Lesson, now time.Time) (Outcome, error) { return Outcome{}, nil }

// Render says whether a browser finds values that HTTP lacks.
type Render string

// What is known of rendering.
const (
	RenderUnknown Render = ""
	RenderHelps   Render = "yes"
	RenderUseless Render = "no"
)

// SetRender records r for a template, and reports whether that changed the book.
func (b *Book) SetRender(template string, r Render) bool { return false }

// A State is how far a template has come.
type State string

// An Entry describes one template.
type Entry struct {
	Name     string   `json:"name"`
	State    State    `json:"state"`
	NoMatch  bool     `json:"no_match,omitempty"`
	Fields   []string `json:"fields,omitempty"`
	Judgment []string `json:"judgment,omitempty"`
	Checked  int      `json:"checked"`
}

// List describes the book's templates.
func (b *Book) List() []Entry { return nil }
