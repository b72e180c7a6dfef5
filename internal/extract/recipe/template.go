package recipe

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/bits"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A State is how far a template has come.
type State string

// The states.
const (
	Learning    State = "learning"    // a few pages at a time go to the model
	Active      State = "active"      // its recipe is in use
	Suspect     State = "suspect"     // the model has disagreed once, and is being asked again
	Unlearnable State = "unlearnable" // every page goes to the model, and a few still teach
	Retired     State = "retired"     // an imported recipe that proved wrong
)

// A history has a bit for each of a template's last 64 lessons. The lowest is the latest.
type history uint64

func (h history) count() int { return bits.OnesCount64(uint64(h)) }

func (h *history) push(set bool) {
	*h <<= 1
	if set {
		*h |= 1
	}
}

// latest returns the history with its last n bits set.
func latest(n int) history { return 1<<min(n, 64) - 1 }

// A template is a group of pages that are built alike, with its recipe.
type template struct {
	ID       string   `json:"id"`
	Version  int      `json:"version,omitempty"`
	State    State    `json:"state"`
	Imported bool     `json:"imported,omitempty"` // an imported template has no layouts, and its rules never change
	Render   Render   `json:"render,omitempty"`
	URLs     []string `json:"urls,omitempty"` // path globs

	NoMatch bool              `json:"no_match,omitempty"`
	Fields  map[string]*field `json:"fields,omitempty"` // the key is a JSON pointer
	Filter  filter            `json:"filter,omitzero"`  // used if the prompt picks among pages

	Layouts []layout `json:"layouts,omitempty"` // the structures of a few pages that differ
	Seen    layout   `json:"seen,omitzero"`     // the union of every lesson's structure
	Spread  float64  `json:"spread,omitempty"`  // how unlike the others a lesson's structure has been

	Lessons    int      `json:"lessons,omitempty"` // the count since learning last began
	Empty      history  `json:"empty,omitempty"`   // the page held no match
	Novel      history  `json:"novel,omitempty"`   // the page had something not seen before
	Sources    []uint32 `json:"sources,omitempty"` // hashes of the last few pages with their answers
	LastLesson int      `json:"touched,omitempty"` // the book's Lessons when this template was last taught

	Listing        history `json:"listing,omitempty"` // the page was mostly a list of links
	LeadsElsewhere history `json:"onward,omitempty"`  // the page's list led to another kind of page
	Links          uint32  `json:"links,omitempty"`   // a hash of the last such list

	Constants      []constant `json:"constants,omitempty"`
	Controls       []uint32   `json:"controls,omitempty"` // a hash for each set of controls that a match has had
	ConstantAlarms int        `json:"alarms,omitempty"`   // matches that went to the model because they lacked a constant
	Baseline       baseline   `json:"vacancy,omitzero"`

	Checked       int       `json:"checked,omitempty"`
	Streak        int       `json:"streak,omitempty"`   // checks passed since promotion or a dispute
	UnreadPages   int       `json:"strain,omitempty"`   // recent pages that the recipe could not read
	Disputed      int       `json:"disputed,omitempty"` // lessons since the model disagreed, counting that one
	UnshownChecks history   `json:"unbacked,omitempty"` // checks in which the model gave another value, which the page does not show
	Retirements   int       `json:"setbacks,omitempty"` // reset by a long streak
	LastAudit     time.Time `json:"last_audit,omitzero"`
	Changed       time.Time `json:"changed,omitzero"` // when a version was last found wrong

	// AuditedRules are the rules as they were after the last passed audit, once a lesson may have changed them.
	AuditedRules map[string]*field `json:"stretch_rules,omitempty"`

	Tokens      int64 `json:"tokens,omitempty"`
	BilledPages int64 `json:"billed,omitempty"` // the number of pages that Tokens is the sum of

	globs weburl.Globs
}

func (t *template) name() string {
	if t.Version == 0 {
		return t.ID
	}
	return t.ID + "@" + strconv.Itoa(t.Version)
}

func splitName(name string) (id string, version int) {
	if i := strings.LastIndexByte(name, '@'); i >= 0 {
		if version, err := strconv.Atoi(name[i+1:]); err == nil && version > 0 {
			return name[:i], version
		}
	}
	return name, 0
}

func (t *template) compile(schema json.RawMessage, slots rule.SlotList) (err error) {
	if t == nil {
		return errors.New("is null")
	}
	if t.Imported {
		t.globs, err = weburl.ParseGlobs(t.URLs)
		if err != nil {
			return fmt.Errorf("urls: %w", err)
		}
	}
	if t.Filter.Where != "" {
		t.Filter.compiled, err = condition.Compile(t.Filter.Where, schema)
		if err != nil {
			return fmt.Errorf("where: %w", err)
		}
	}
	if err := compileFields(t.Fields, slots); err != nil {
		return err
	}
	return compileFields(t.AuditedRules, slots)
}

func compileFields(fields map[string]*field, slots rule.SlotList) error {
	for _, pointer := range slices.Sorted(maps.Keys(fields)) {
		slot, err := slots.Find(pointer)
		if err == nil {
			err = fields[pointer].compile(slot)
		}
		if err != nil {
			return fmt.Errorf("fields[%q]: %w", pointer, err)
		}
	}
	return nil
}

func (t *template) hasRecipe() bool { return t.State == Active || t.State == Suspect }

// relearningCost orders templates by what it would cost to learn them again.
func (t *template) relearningCost() int {
	if t.hasRecipe() {
		return minLessons + 1
	}
	return min(t.Lessons, minLessons)
}

func (t *template) dropReserves() {
	for _, f := range t.Fields {
		f.Pool = slices.DeleteFunc(f.Pool, func(c *candidate) bool { return !c.InUse })
	}
}

func (t *template) meanTokens() int64 { return t.Tokens / max(t.BilledPages, 1) }

// remaining returns the top-level fields that the recipe leaves to the model.
func (t *template) remaining(slots rule.SlotList) []string {
	return t.topFields(slots, func(f *field) bool { return f.Model })
}

// judgment returns the top-level fields that pages do not spell out.
func (t *template) judgment(slots rule.SlotList) []string {
	return t.topFields(slots, func(f *field) bool { return f.isJudged() || t.Imported && f.Model })
}

func (t *template) topFields(slots rule.SlotList, want func(*field) bool) (names []string) {
	for _, slot := range slots {
		if f := t.Fields[slot.Pointer]; f != nil && want(f) {
			names = append(names, shape.Top(slot.Pointer))
		}
	}
	return slices.Compact(names)
}
