// Package flow owns what an agent's successful run leaves behind: its steps and
// a way to read its answer, so that the next run needs no model.
//
// A flow holds no answer and no password. It is replayed only as far as code can
// be sure that a model would have done the same; from there on the model decides,
// and what the two did together is the mended flow.
//
// A flow must do the whole job on a list of any length. Steps that move through a
// list are found by their effect (stretch.go), folded into one (fold.go) and
// repeated to the list's end (repeat.go). Before a step takes effect, the page is
// compared with what the recording saw there (scene.go).
package flow

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// fileFormat is the version of both the stored and the exported form.
	fileFormat = 2
	// maxFlowBytes bounds a flow's JSON.
	maxFlowBytes = 128 << 10
)

// A Flow is how one prompt is carried out on one site. In its texts, {{name}}
// stands for one of the job's vars, and {{hidden 1}} for a word of the prompt
// that was typed into a password field.
type Flow struct {
	Format int             `json:"format"`
	Site   string          `json:"site"`  // the start URL's host
	Start  string          `json:"start"` // the rest of the start URL
	Prompt string          `json:"prompt"`
	Schema json.RawMessage `json:"schema,omitempty"`

	// Day and Vars, which has a digest of each value, are those of the run that was recorded.
	Day  string            `json:"day"`
	Vars map[string]string `json:"vars,omitempty"`

	// Variant sets apart the flows of one job with rows, for the values that decide which steps there are.
	Variant string `json:"variant,omitempty"`
	// DryRun marks a flow that ends at its first write, and that only a dry run replays.
	DryRun bool `json:"dry_run,omitempty"`

	// Failures has a digest of each kind of request that failed in that run, and did it no harm.
	Failures []string `json:"failures,omitempty"`

	Purpose

	// Seen has a digest of each control that the recording saw.
	Seen string `json:"seen,omitempty"`

	Steps  []Step `json:"steps"`
	Answer Answer `json:"answer"`
}

// A Basis says when a step may be replayed.
type Basis string

// The bases.
const (
	Always  Basis = ""
	SameDay Basis = "same_day" // the model worked it out, so it holds for that day and those vars
	Never   Basis = "never"    // the model decides it each time
)

// A Step is one action.
type Step struct {
	Tool string         `json:"tool"`
	Args map[string]any `json:"args,omitempty"`
	// Elements finds those of its arguments that are refs.
	Elements map[string]*Locator `json:"elements,omitempty"`
	Replay   Basis               `json:"replay,omitempty"`
	Needs    Needs               `json:"needs,omitzero"`
	Expect   Expect              `json:"expect,omitzero"`
	// SignIn marks a step that a run which is signed in already passes over.
	SignIn bool `json:"sign_in,omitempty"`
	// Writes marks a step that may change something on the site.
	Writes bool `json:"writes,omitempty"`
	// Repeat is nil for a step that is taken once.
	Repeat *Repeat `json:"repeat,omitempty"`
	// Shown marks a step that a person has taken.
	Shown bool `json:"shown,omitempty"`
	// Outside marks a click on no element, which closes something. It is made at a free place near its x and y.
	Outside bool `json:"outside,omitempty"`

	// The rest is known only while a run is recorded.

	// stretch is nil unless the step scrolled, or moved a list on.
	stretch *stretch
	// changedList is set if a list had new records after it.
	changedList bool
	// onTickedRows is set if it activated something while several rows were ticked.
	onTickedRows bool
	// namesUser is set if it typed into a page's only field, which the markup marks as a user's name.
	namesUser bool
	// pickedFrom is a digest of the page, if the step may be a choice among several things there.
	pickedFrom string
}

// Expect is what must hold after a step.
type Expect struct {
	Path     string `json:"path,omitempty"`     // the URL's path, with # for a number
	File     string `json:"file,omitempty"`     // a part of the name of a new download; * is any
	Alert    bool   `json:"alert,omitempty"`    // a new alert is no sign of trouble
	Selected string `json:"selected,omitempty"` // what a dropdown shows
	// Spent is set if no control of the clicked one's name could be used any more.
	Spent bool `json:"spent,omitempty"`
}

// tools names the browser actions that a flow records and replays.
// It has read only where that has brought a row of a virtual list into view.
var tools = []string{
	"click", "type", "select", "press", "hover", "drag", "highlight", "scroll", "goto", "back", "reload", "tab", "wait", "upload", "read",
}

// ID names the flow. A mended one keeps its name.
func (f *Flow) ID() string {
	parts := []string{f.Site, f.Start, f.Prompt, canonical(f.Schema)}
	if f.Variant != "" || f.DryRun {
		parts = append(parts, f.Variant, strconv.FormatBool(f.DryRun))
	}
	return digest(parts...)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return hex.EncodeToString(sum[:6])
}

// canonical is the same for a schema however it is spaced and ordered.
func canonical(schema json.RawMessage) string {
	var value any
	_ = json.Unmarshal(schema, &value) // none is null
	data, _ := json.Marshal(value)     // it came from JSON
	return string(data)
}

// Parse reads a flow that Trawl or a person has written.
func Parse(data []byte) (*Flow, error) {
	if len(bytes.TrimSpace(data)) == 0 {
		return nil, errors.New("it is empty")
	}
	var f Flow
	if err := textfile.DecodeStrict(data, &f); err != nil {
		return nil, fmt.Errorf("it is not a flow as `trawl flows export` writes one: %w", err)
	}
	return &f, f.check()
}

func (f *Flow) check() error {
	if f.Format != firstFormat && f.Format != fileFormat {
		return fmt.Errorf("it is in format %d, and this version of Trawl reads formats %d and %d", f.Format, firstFormat, fileFormat)
	}
	if host, err := weburl.Host(f.Site); err != nil || host != f.Site {
		return fmt.Errorf("site must be a host in lower case and without a port, like shop.example, not %.80q", f.Site)
	}
	if data, _ := json.Marshal(f); len(data) > maxFlowBytes {
		return fmt.Errorf("it is over the limit of %d KiB", maxFlowBytes>>10)
	}
	if f.Prompt == "" {
		return errors.New("it has no prompt")
	}
	if _, err := time.Parse(time.DateOnly, f.Day); err != nil && f.Day != "" {
		return fmt.Errorf("day must be a date like 2026-03-31, not %.40q", f.Day)
	}
	if _, err := dataschema.Compile(f.Schema); err != nil {
		return fmt.Errorf("schema: %w", err)
	}
	if err := f.Purpose.check(); err != nil {
		return err
	}
	for i, step := range f.Steps {
		if err := step.check(i == len(f.Steps)-1); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	return f.Answer.compile(f.Schema)
}

func (s Step) check(isLast bool) error {
	if !slices.Contains(tools, s.Tool) {
		return fmt.Errorf("the tool %.40q is not one of %q", s.Tool, tools)
	}
	if s.Replay != Always && s.Replay != SameDay && s.Replay != Never {
		return fmt.Errorf("replay must be %q, %q or left out", SameDay, Never)
	}
	for name, locator := range s.Elements {
		if locator == nil || locator.Role == "" {
			return fmt.Errorf("the element %.40q needs a role", name)
		}
	}
	if s.Repeat != nil {
		return s.checkRepeat(isLast)
	}
	return nil
}

// A Request is what a task asks, as flows see it.
type Request struct {
	site, start string
	origin      string
	prompt      string // with its placeholders
	schema      json.RawMessage
	vars        values
	inputs      []tasks.File
	now         time.Time

	isRow, isDryRun bool
	rowsStart       string // what stands for start in a flow, if it differs from row to row
}

// RequestOf returns the request of a resolved job's task for a start URL.
func RequestOf(job *tasks.Job, start string, now time.Time) Request {
	r := Request{prompt: job.Prompt, schema: job.Schema, inputs: job.Inputs, now: now}
	r.isRow, r.isDryRun, r.rowsStart = job.HasRows(), job.DryRun, rowsStartOf(job)
	if job.Template != nil {
		r.prompt, r.vars = job.Template.Prompt, values(job.Template.Vars)
	}
	if u, err := url.Parse(start); err == nil {
		r.site, _ = weburl.Host(u.Hostname())
		r.origin = u.Scheme + "://" + u.Host
		u.Scheme, u.Host, u.User = "", "", nil
		r.start = unescape(u.String())
	}
	return r
}

func unescape(text string) string {
	if plain, err := url.QueryUnescape(text); err == nil {
		return plain
	}
	return text
}

// day is the worker's own, as "last month" is.
func (r *Request) day() string { return r.now.Format(time.DateOnly) }

// match reports whether f is for this request, and returns the hidden words of its prompt.
func (f *Flow) match(r *Request) (hidden values, ok bool) {
	if f.Site != r.site || canonical(f.Schema) != canonical(r.schema) || f.DryRun && !r.isDryRun {
		return nil, false
	}
	hidden, ok = extractHidden(f.Prompt, r.prompt)
	start := r.vars.with(hidden).fill(f.Start)
	return hidden, ok && (start == r.start || r.rowsStart != "" && f.Start == r.rowsStart)
}
