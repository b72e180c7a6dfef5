package recipe

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// minAgreements is the pages of one outcome on which a condition must agree with
// the model, before it decides that outcome alone. It must also have agreed on
// one page of the other.
const minAgreements = 3

// These say why the model judges a page that rules could read, or that is like pages without a match.
const (
	whyUnsaid    = "the model has not said that the prompt takes every page of a kind"
	whyNoTest    = promptSelects + "by no condition that code can test" + suggestWhere
	whyUntested  = promptSelects + "and its condition has yet to agree with the model both on pages that pass and on pages that fail"
	whyDisproved = promptSelects + "and the condition that the model gave for it has proved wrong" + suggestWhere
	whyOtherKind = promptSelects + "so no kind of page is skipped unread"

	promptSelects = "the prompt picks among like pages, "
	suggestWhere  = "; a filter that is given as where costs no calls"
)

// A selection is what the model has said of a book's prompt: whether it picks
// among like pages, as "only lamps" does. Rules read values and test nothing, so
// they may not decide alone unless the model has said that it does not.
type selection struct {
	Asked   int     `json:"asked,omitempty"`   // lessons in which the model was asked
	Said    int     `json:"said,omitempty"`    // lessons in which it answered
	Selects history `json:"selects,omitempty"` // the answers that were yes
	Offered bool    `json:"offered,omitempty"` // the last lesson came with a sound condition
}

// A filter is a prompt's condition, with its record on the pages of one template.
type filter struct {
	Where     string `json:"where,omitempty"`
	Passed    int    `json:"passed,omitempty"` // pages that both the condition and the model accepted
	Failed    int    `json:"failed,omitempty"` // pages that both rejected
	Disproved bool   `json:"disproved,omitempty"`

	compiled *condition.Condition // nil without Where
}

// maySelect reports whether a page needs a judge besides the rules. One yes among
// the model's last 64 answers is enough.
func (b *Book) maySelect() bool {
	return b.Prompt != "" && (b.Selection.Said == 0 || b.isKnownToSelect())
}

func (b *Book) isKnownToSelect() bool { return b.Selection.Selects != 0 }

// decides reports whether the filter has earned the right to give this outcome alone.
func (f *filter) decides(passes bool) bool {
	own, other := f.Passed, f.Failed
	if !passes {
		own, other = other, own
	}
	return f.compiled != nil && !f.Disproved && own >= minAgreements && other > 0
}

func (f *filter) isTrusted() bool { return f.decides(true) || f.decides(false) }

func (t *template) trustedWhere() string {
	if !t.Filter.isTrusted() {
		return ""
	}
	return t.Filter.Where
}

// whySelecting says why the model must judge a page of t, which may be nil.
func (b *Book) whySelecting(t *template) string {
	switch {
	case b.Selection.Said == 0:
		return whyUnsaid
	case t != nil && t.Filter.Disproved:
		return whyDisproved
	case !b.Selection.Offered:
		return whyNoTest
	case t != nil && t.NoMatch:
		return whyOtherKind
	}
	return whyUntested
}

// SelectionReason says why the prompt makes each page cost a call, or is empty if it does not.
func (b *Book) SelectionReason() string {
	if !b.maySelect() {
		return ""
	}
	withMatches := slices.DeleteFunc(slices.Clone(b.Templates), func(t *template) bool { return t.NoMatch })
	if len(withMatches) == 0 {
		return b.whySelecting(nil)
	}
	for _, t := range withMatches {
		if !t.Filter.isTrusted() {
			return b.whySelecting(t)
		}
	}
	return ""
}

// test returns what the template's filter makes of the page as its rules read
// it. ok is false if there is no filter, or no whole reading to test.
func (b *Book) test(m match) (passes, ok bool) {
	if m.template == nil || m.Filter.compiled == nil || m.data == nil || m.doubt != "" || len(m.remaining(b.slots)) > 0 {
		return false, false
	}
	record, err := shape.Decode(m.data)
	if err == nil {
		passes, err = m.Filter.compiled.Holds(record)
	}
	return passes, err == nil
}

// planSelection plans for a page under a prompt that may select. It reports false
// if the page can be planned as any other, and then notes in m whether it passes.
func (b *Book) planSelection(d *Decision, m *match, opts Options, draw float64) (planned bool) {
	passes, tested := b.test(*m)
	if tested && m.Filter.decides(passes) && (opts.NoModel || !m.Filter.compiled.IsBorderline(m.data)) {
		m.fails = !passes
		if m.fails {
			m.hint = "" // the page may lack a usual text for the same reason that it fails
		}
		return false
	}
	// With no model to ask, a recipe that a person has chosen runs as it is written.
	if opts.NoModel && m.template != nil && m.Imported && !b.isKnownToSelect() {
		return false
	}
	d.Selecting = b.whySelecting(m.template)
	d.Reason = d.Selecting
	if b.Selection.Asked == 0 && b.Lessons < studyLessons {
		d.Selecting = ""
		return true // the page waits for a claim, since the first answer may spare it a call
	}
	isUndecided := b.Selection.Selects != latest(b.Selection.Said)
	mayEarnTrust := b.Selection.Offered && (m.template == nil || !m.Filter.Disproved)
	d.Action = Ask
	d.Teach = isUndecided || mayEarnTrust || b.Selection.Asked < studyLessons || draw < retryShare
	return true
}

// noteSelection records what a lesson says of the prompt, and returns its condition if that is sound.
// A "no" counts only from a page with a record. Another gives the model nothing to pick among.
func (b *Book) noteSelection(taught Lesson, hasRecord bool) *filter {
	saysNo := taught.Selects != nil && !*taught.Selects
	if b.Prompt == "" || saysNo && !hasRecord {
		return nil
	}
	s := &b.Selection
	s.Asked++
	if taught.Selects != nil {
		s.Said++
		s.Selects.push(*taught.Selects)
	}
	s.Offered = false
	if taught.Condition == "" || b.shape.Records() != b.shape {
		return nil
	}
	if !hasNumbersOf(taught.Condition, b.Prompt) {
		return nil // it has left out a part of the test
	}
	compiled, err := condition.Compile(taught.Condition, b.Schema)
	if err != nil {
		return nil // the model goes on judging each page
	}
	s.Offered = true
	return &filter{Where: taught.Condition, compiled: compiled}
}

// hasNumbersOf reports whether a condition has each number that a prompt has.
func hasNumbersOf(condition, prompt string) bool {
	stated := map[string]bool{}
	for n := range literal.Numbers(condition) {
		stated[strings.TrimPrefix(n.Value, "-")] = true
	}
	for n := range literal.Numbers(prompt) {
		if !stated[strings.TrimPrefix(n.Value, "-")] && !stated[n.Other] {
			return false
		}
	}
	return true
}

// isLeftOut reports whether a lesson is of a page that has a record, which the
// prompt does not want. It says nothing of the rules that read such pages.
func (b *Book) isLeftOut(m match, l *lesson) bool {
	return b.maySelect() && l.empty && m.template != nil && !m.NoMatch && (m.Imported || m.sameURL) &&
		b.findsRequiredFields(m.template, l.pageView)
}

// tryFilter compares t's filter with the model's judgment of a page. It returns
// how they differ, if they do.
func (t *template) tryFilter(passes bool, l *lesson) (dispute string) {
	switch f := &t.Filter; {
	case f.Disproved:
	case passes == l.empty:
		f.Disproved = true
		return fmt.Sprintf("the condition %.200s and the model differed on %s", f.Where, l.Page.URL)
	case passes:
		f.Passed++
	default:
		f.Failed++
	}
	return ""
}

// auditSelection tries the filter of the lesson's template, and retires a recipe
// whose results have been chosen wrongly. A condition does not go stale as a rule
// does. It was wrong all along, so all those results are in doubt.
func (b *Book) auditSelection(m match, l *lesson, wasSelecting bool) *Retirement {
	if m.template == nil || !b.maySelect() {
		return nil
	}
	wasInUse := m.hasRecipe() && (!wasSelecting || m.Filter.isTrusted())
	var dispute string
	if passes, tested := b.testLesson(m, l); tested {
		dispute = m.tryFilter(passes, l)
	}
	if !wasSelecting {
		dispute = cmp.Or(dispute, "the model said on "+l.Page.URL+" that the prompt picks among like pages")
	}
	if dispute == "" || !wasInUse {
		return nil
	}
	return b.retireVersion(m.template, dispute)
}

// testLesson is test with the model's own record, where it gave one.
func (b *Book) testLesson(m match, l *lesson) (passes, ok bool) {
	if l.empty || m.Filter.compiled == nil {
		return b.test(m)
	}
	passes, err := m.Filter.compiled.Holds(l.data)
	return passes, err == nil
}
