package recipe

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// The share of a recipe's pages that the model re-reads halves with each check
	// that is passed, from firstAuditShare down to leastAuditShare.
	firstAuditShare = 0.1
	leastAuditShare = 0.005
	// For a recipe that nothing has ever spoken against, it falls to a quarter each time, down to leastFlawlessShare.
	leastFlawlessShare = 0.001
	// leastFilterAudit is the least share under a prompt's condition, which may be wrong on only a few pages.
	leastFilterAudit = 0.04
	// maxUnchecked is how long after its last passed audit a recipe's next page is audited too.
	maxUnchecked = time.Hour

	// retryShare is the share of pages that still teach, where teaching has not paid.
	retryShare = 0.05

	// Past these, waiting for another task's lesson is unlikely to save a call.
	maxUnmatchedPages = 6
	maxUnreadPages    = 16
)

// An Action is what to do with a page.
type Action string

// The actions.
const (
	Apply Action = "apply" // use Data, and ask the model for Remaining, if any
	Skip  Action = "skip"  // the page holds no match
	Ask   Action = "ask"   // ask the model now
	Learn Action = "learn" // ask the model if [Book.Claim] allows; else wait, and plan again
)

// Options are what a job and its worker bring to a plan.
type Options struct {
	// Task and Position decide which pages are sampled. Between them they should
	// differ for each page of each job. Pages that differ only in their position
	// are sampled at even intervals, so that no run of them goes unchecked by chance.
	Task     string
	Position int
	// Fetched is when the request for the page began. It may be zero.
	Fetched time.Time
	// Audit is the share of pages to re-read, in place of the adaptive one.
	Audit *float64
	// NoModel turns off every check that needs a model. Ask then means that the
	// page cannot be read.
	NoModel bool
}

// A Decision is the plan for one page.
type Decision struct {
	Action   Action
	Template string // "" for a page like no other
	Render   Render
	// Judgment names the top-level fields that the template's pages do not spell out.
	Judgment []string

	// These are for Apply and Skip.
	Recipe    string
	Data      json.RawMessage
	Evidence  map[string]tasks.Evidence
	Remaining []string // top-level fields that are null in Data, and left to the model
	Tokens    int64    // the tokens saved, going by the pages that the model has read

	// Reason says why, for every action but Apply.
	Reason string

	// These are for Ask and Learn.
	Teach bool // the model's answer is worth the write that [Book.Teach] costs
	// Selecting is set if the model is asked because the prompt may pick among like pages, and says so.
	Selecting string

	// Doc is the page as the recipe has read it, if the action is Apply.
	Doc *dom.Doc

	stamp int // how far the template had come, for Claim
	shape *shape.Shape
}

// Plan decides what to do with p. It does not change the book.
func (b *Book) Plan(p *page.Page, opts Options) Decision {
	if len(b.slots) > maxFields {
		return Decision{Action: Ask, Reason: fmt.Sprintf("recipes cover at most %d fields", maxFields)}
	}
	v := newPageView(dom.New(p))
	m := b.match(v)
	const goldenStep = 0x9e3779b97f4a7c15 // its multiples spread more evenly than any other's
	draw := float64((scatter(hash(0, opts.Task))+uint64(opts.Position)*goldenStep)>>11) / (1 << 53)
	d := Decision{Action: Learn, Teach: true, Reason: m.doubt, stamp: b.Lessons, shape: b.shape}
	if m.template == nil {
		d.Judgment = b.commonJudgment()
	} else {
		d.Template, d.Render, d.Judgment, d.stamp = m.ID, m.Render, m.judgment(b.slots), m.LastLesson
	}
	switch {
	case b.maySelect() && b.planSelection(&d, &m, opts, draw):
	case m.template == nil && b.UnmatchedPages >= maxUnmatchedPages:
		d.Action, d.Teach = Ask, b.UnmatchedPages < 4*maxUnmatchedPages || draw < retryShare
	case m.template != nil && m.check(&d, v, opts, draw):
		return b.apply(d, v, m)
	}
	if opts.NoModel {
		d.Action, d.Teach = Ask, false
	}
	return d
}

// check reports whether the recipe may be used. If not, it tells d how to ask the model.
func (m match) check(d *Decision, v *pageView, opts Options, draw float64) bool {
	if m.mayMatch {
		d.Action, d.Teach = Ask, m.Lessons < searchLessons || draw < searchShare
		return false
	}
	if m.doubt != "" {
		if m.State == Unlearnable || m.UnreadPages >= maxUnreadPages {
			d.Action, d.Teach = Ask, draw < retryShare
		}
		return false
	}
	if opts.NoModel && !m.NoMatch && m.sameURL {
		return true
	}
	if !m.Imported {
		d.Reason = cmp.Or(m.shift(v), m.hint)
	}
	share, leastShare := m.auditShare()
	if opts.Audit != nil {
		share = *opts.Audit
	}
	switch {
	case d.Reason != "":
	case opts.NoModel:
		return true
	case m.predates(opts.Fetched):
		// Its lesson would be of the old design.
		d.Action, d.Teach, d.Reason = Ask, false, "the page was fetched before the site was seen to change"
	case m.State == Suspect:
		d.Reason = "the model has disagreed with the recipe"
	case m.isStudying():
		// The page costs a call either way, and only a whole reading teaches.
		d.Action, d.Reason = Ask, "a field is still being learned"
	case opts.Audit == nil && m.isStale(opts.Fetched):
		d.Reason = "the recipe has not been audited for an hour"
	case draw >= share:
		return true
	default:
		d.Reason = "the page was drawn for an audit"
		// Each early audit thins the rest, so they take turns. Otherwise a fast
		// crawl would draw hundreds before the first had returned.
		if opts.Audit != nil || draw < leastShare {
			d.Action = Ask
		}
	}
	return false
}

// auditShare returns the share of the recipe's pages to audit now, and the share that is audited however many pass.
func (t *template) auditShare() (share, least float64) {
	thinning, least := 2.0, leastAuditShare
	if t.isFlawless() {
		thinning, least = 4, leastFlawlessShare
	}
	share = max(firstAuditShare/math.Pow(thinning, float64(t.Streak)), least)
	if t.Filter.isTrusted() {
		share = max(share, leastFilterAudit)
	}
	return share, least
}

// isFlawless reports whether lessons have proven a rule for each field, and the recipe has never been found wrong or
// disputed since. One that skips pages does not count, since no one sees its mistakes.
func (t *template) isFlawless() bool {
	isUndisputed := t.Disputed == 0 && t.Retirements == 0 && t.UnshownChecks == 0 && t.Changed.IsZero()
	return isUndisputed && !t.Imported && !t.NoMatch && t.Filter.Where == "" && !t.hasFieldWithoutRules()
}

// isStudying reports whether a field is left to the model just for want of rules, which may yet be found.
func (t *template) isStudying() bool {
	return !t.Imported && slices.ContainsFunc(slices.Collect(maps.Values(t.Fields)), func(f *field) bool {
		return f.Model && !f.isJudged() && (t.Lessons < maxStudyLessons || f.hasPromisingState())
	})
}

func (b *Book) apply(d Decision, v *pageView, m match) Decision {
	d.Action, d.Teach, d.Recipe, d.Remaining = Skip, false, m.name(), m.remaining(b.slots)
	if len(d.Remaining) == 0 {
		d.Tokens = m.meanTokens()
	}
	switch {
	case m.NoMatch:
		d.Reason = "pages like this one do not hold what was asked for"
		return d
	case m.fails:
		d.Reason = "its record fails the prompt's condition, " + m.Filter.Where
		return d
	}
	d.Action, d.Data, d.Evidence = Apply, m.data, map[string]tasks.Evidence{}
	d.Doc = v.Doc
	for pointer, reading := range m.readings {
		for _, s := range reading.Sources {
			d.Evidence[pointer+s.Pointer] = evidence.Cite(v.Doc, s.Element, s.Text)
		}
	}
	return d
}

// commonJudgment spares second calls on a site whose pages share no template.
func (b *Book) commonJudgment() (names []string) {
	for _, slot := range b.slots {
		var unshown, shown int
		for _, t := range b.Templates {
			if f := t.Fields[slot.Pointer]; f != nil {
				unshown, shown = unshown+f.Unshown.count(), shown+f.Shown.count()
			}
		}
		if isJudged(unshown, shown) {
			names = append(names, shape.Top(slot.Pointer))
		}
	}
	return slices.Compact(names)
}

// Complete returns Data with the model's answer for Remaining in it.
func (d Decision) Complete(rest json.RawMessage) (json.RawMessage, error) {
	var all, added map[string]json.RawMessage
	if err := errors.Join(json.Unmarshal(d.Data, &all), json.Unmarshal(rest, &added)); err != nil {
		return nil, fmt.Errorf("complete a recipe's data: %w", err)
	}
	maps.DeleteFunc(added, func(name string, _ json.RawMessage) bool { return !slices.Contains(d.Remaining, name) })
	maps.Copy(all, added)
	object := map[string]any{}
	for name, value := range all {
		object[name] = value
	}
	return d.shape.Encode(object), nil
}
