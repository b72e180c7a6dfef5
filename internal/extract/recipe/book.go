// Package recipe owns what is learned about a site: which templates its pages
// follow, the rules that read each one without a model, and when the model must
// be asked all the same.
//
// A lesson is one page with the model's answer for it. A template is a group of pages
// that are built alike, and its recipe is the rules that its lessons have proven. An audit
// is a lesson on a page that the recipe could have read, to check that the two agree.
//
// A [Book] is plain state. Its caller stores it, and passes in the time. For each
// page a worker calls [Book.Plan], which only reads. When that says [Learn] it
// calls [Book.Claim], and after the model has answered, [Book.Teach]. These change
// the book, so they are made on a private copy, and may be made again on a newer one.
package recipe

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// Format is the version of both the stored and the exported form.
const Format = 1

// Limits on a book. Past the first two, it forgets what was taught longest ago.
const (
	MaxBytes     = 512 << 10
	MaxTemplates = 64
	// maxFields is the most values and lists in a schema for which recipes are learned.
	maxFields = 128

	// roomBytes is left free for what is added without a check: claims and flags.
	roomBytes = 32 << 10
)

// A Book is all that is known for one site, prompt and schema. It holds no
// pages. Calls that only read it are safe for concurrent use.
type Book struct {
	state

	lenient *dataschema.Schema
	shape   *shape.Shape
	slots   rule.SlotList
}

// A Subject is what a book is about.
type Subject struct {
	Site   string          `json:"site"`
	Prompt string          `json:"prompt,omitempty"`
	Schema json.RawMessage `json:"schema,omitempty"` // without one, data is a string
}

type state struct {
	Format int `json:"format"`
	Subject
	Templates []*template      `json:"templates,omitempty"`
	Claims    map[string]claim `json:"claims,omitempty"` // the key is a task's id
	Selection selection        `json:"selection,omitzero"`

	Lessons        int `json:"lessons,omitempty"`  // counts every lesson, and so serves as a clock
	Versions       int `json:"versions,omitempty"` // counts every version, so that no name is used twice
	UnmatchedPages int `json:"strays,omitempty"`   // recent pages that fitted no template
}

// Key names the book for a site, prompt and schema, however that is spaced and
// ordered. It is safe as a file name and as a NATS key.
func Key(site, prompt string, schema json.RawMessage) string {
	value, _ := shape.Decode(schema) // none is null
	canonical, _ := json.Marshal([]any{site, prompt, value})
	sum := sha256.Sum256(canonical)
	return hex.EncodeToString(sum[:16])
}

// Key returns the [Key] of the subject's book.
func (s Subject) Key() string { return Key(s.Site, s.Prompt, s.Schema) }

// New returns an empty book.
func New(site, prompt string, schema json.RawMessage) (*Book, error) {
	b := &Book{state: state{Format: Format, Subject: Subject{site, prompt, schema}}}
	if err := b.compile(); err != nil {
		return nil, err
	}
	if sizeOf(b.state) > MaxBytes-2*roomBytes {
		return nil, fmt.Errorf("the prompt and the schema leave no room for recipes within the limit of %d KiB", MaxBytes>>10)
	}
	return b, nil
}

// Decode reads what [Book.Encode] wrote.
func Decode(data []byte) (*Book, error) {
	b := &Book{}
	if err := json.Unmarshal(data, &b.state); err != nil {
		return nil, fmt.Errorf("decode recipes: %w", err)
	}
	if err := checkFormat(b.Format); err != nil {
		return nil, fmt.Errorf("decode recipes: %w", err)
	}
	if err := b.compile(); err != nil {
		return nil, fmt.Errorf("decode recipes: %w", err)
	}
	return b, nil
}

func checkFormat(format int) error {
	if format != Format {
		return fmt.Errorf("format: is %d, and this version of Trawl reads %d", format, Format)
	}
	return nil
}

// Encode returns the whole book, in at most [MaxBytes].
func (b *Book) Encode() ([]byte, error) { return json.Marshal(b.state) }

func (b *Book) compile() error {
	schema, err := dataschema.Compile(b.Schema)
	if err != nil {
		return fmt.Errorf("schema: %w", err)
	}
	b.lenient, b.shape = shape.Lenient(schema, nil), shape.Of(schema.JSON())
	b.slots = rule.Slots(b.shape)
	for i, t := range b.Templates {
		if err := t.compile(b.Schema, b.slots); err != nil {
			return fmt.Errorf("recipes[%d]: %w", i, err)
		}
	}
	return nil
}

func sizeOf(part any) int {
	data, _ := json.Marshal(part) // all that a book holds came from JSON
	return len(data)
}

// shrink keeps the book within its limits. It gives up rules in reserve before
// templates, and templates that are being learned before those in use.
func (b *Book) shrink() {
	learned := slices.DeleteFunc(slices.Clone(b.Templates), func(t *template) bool { return t.Imported && t.State != Retired })
	slices.SortFunc(learned, func(s, t *template) int {
		return cmp.Or(s.relearningCost()-t.relearningCost(), s.LastLesson-t.LastLesson)
	})
	excess := sizeOf(b.state) - (MaxBytes - roomBytes)
	for _, t := range learned {
		if excess > 0 {
			excess -= sizeOf(t)
			t.dropReserves()
			excess += sizeOf(t)
		}
	}
	for _, t := range learned {
		if excess > 0 || len(b.Templates) > MaxTemplates {
			excess -= sizeOf(t)
			b.Forget(t.ID)
		}
	}
}

// find takes a template's id, or a recipe's name of any version.
func (b *Book) find(name string) *template {
	id, _ := splitName(name)
	if i := slices.IndexFunc(b.Templates, func(t *template) bool { return t.ID == id }); i >= 0 {
		return b.Templates[i]
	}
	return nil
}

// Trusts reports whether the recipe of this name and version is in use, and not suspected.
func (b *Book) Trusts(name string) bool {
	t := b.find(name)
	return t != nil && t.name() == name && t.State == Active && (!b.isKnownToSelect() || t.Filter.isTrusted())
}

// Forget removes a recipe, named with or without its version, and reports whether it was there.
func (b *Book) Forget(name string) bool {
	gone := b.find(name)
	b.Templates = slices.DeleteFunc(b.Templates, func(t *template) bool { return t == gone })
	return gone != nil
}

// Render says whether a browser finds values that HTTP lacks.
type Render string

// What is known of rendering.
const (
	RenderUnknown Render = ""
	RenderHelps   Render = "yes"
	RenderUseless Render = "no"
)

// SetRender records r for a template, and reports whether that changed the book.
func (b *Book) SetRender(template string, r Render) bool {
	t := b.find(template)
	if t == nil || t.Render == r {
		return false
	}
	t.Render = r
	return true
}

// An Entry describes one template.
type Entry struct {
	Name     string   `json:"name"` // includes a version, once the template has had a recipe
	State    State    `json:"state"`
	URLs     []string `json:"urls,omitempty"`
	Imported bool     `json:"imported,omitempty"`
	NoMatch  bool     `json:"no_match,omitempty"`
	Fields   []string `json:"fields,omitempty"`   // the pointers that rules fill
	Judgment []string `json:"judgment,omitempty"` // the top-level fields that stay with the model
	Where    string   `json:"where,omitempty"`    // the prompt's condition, once it is trusted
	Render   Render   `json:"render,omitempty"`
	Checked  int      `json:"checked"` // pages on which the recipe agreed with the model
	Tokens   int64    `json:"tokens"`  // the mean for a page that the model read
}

// List describes the book's templates, oldest first.
func (b *Book) List() []Entry {
	entries := make([]Entry, len(b.Templates))
	for i, t := range b.Templates {
		entries[i] = Entry{
			Name: t.name(), State: t.State, URLs: slices.Clone(t.URLs), Imported: t.Imported, NoMatch: t.NoMatch,
			Judgment: t.remaining(b.slots), Where: t.trustedWhere(), Render: t.Render, Checked: t.Checked, Tokens: t.meanTokens(),
		}
		for _, slot := range b.slots {
			if t.Fields[slot.Pointer].isRuled() {
				entries[i].Fields = append(entries[i].Fields, slot.Pointer)
			}
		}
	}
	return entries
}
