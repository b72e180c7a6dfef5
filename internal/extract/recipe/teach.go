package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
)

const (
	// minLessons is one page to derive rules from, and two to try them on.
	minLessons = 3
	// After studyLessons, a field that has not been learned is left to the model.
	studyLessons = 12
	// Until maxStudyLessons, rules for such a field are still sought, if the pages show it.
	maxStudyLessons = 4 * studyLessons
	// After maxRetirements in a row, a template is unlearnable.
	maxRetirements = 4
)

// A Lesson is a model's reading of a whole page.
type Lesson struct {
	Task   string          // the lesson ends this task's claim, if it has one
	Data   json.RawMessage // nil if the page holds no match
	Tokens int64           // the cost of the reading
	// Answered is when the model gave it. A page that was fetched later is no older than this one.
	Answered time.Time

	// Selects is the model's word on whether the prompt picks among like pages, or
	// nil if it gave none. Condition is what it picks by, if the model could say.
	Selects   *bool
	Condition string
}

// An Outcome is what a lesson changed.
type Outcome struct {
	Template string      // the id of the page's template
	Promoted string      // the recipe that came into use, if any
	Retired  *Retirement // the recipe that went out of use, if any
	// Agreed names the recipe in use that would have given the model's answer, if one would.
	Agreed string
	// Vouches is set if that also clears what the recipe read before this page.
	Vouches bool
	// Dispute says how the recipe in use would have been wrong, if the page bears the model out.
	Dispute string
}

// An answer is the model's value for one slot.
type answer struct {
	value     any // nil if it gave none
	shown     bool
	proposals []*rule.Rule
}

// A lesson is a [Lesson], worked out against its page.
type lesson struct {
	*pageView
	source  uint32
	data    any // decoded
	empty   bool
	answers map[string]answer // the key is a slot's pointer
	now     time.Time
}

// Teach learns from the model's reading of p, whatever the reason that it was
// asked. Values that p does not show count neither for a rule nor against one.
func (b *Book) Teach(p *page.Page, taught Lesson, now time.Time) (Outcome, error) {
	l, err := b.study(p, taught.Data, now)
	if err != nil {
		return Outcome{}, err
	}
	b.Release(taught.Task)
	if len(b.slots) > maxFields {
		return Outcome{}, nil
	}
	b.Lessons++

	m := b.match(l.pageView)
	wasSelecting := b.maySelect()
	offered := b.noteSelection(taught, !l.empty)
	outcome := Outcome{Retired: b.auditSelection(m, l, wasSelecting)}
	target := m.template
	if b.isLeftOut(m, l) {
		if passes, tested := b.test(m); tested && m.Filter.decides(passes) {
			outcome.Agreed = m.name()
			m.pass(l.now)
		}
	} else {
		target = b.learnAndAudit(m, l, &outcome)
	}
	if outcome.Retired != nil {
		m.Changed, m.AuditedRules = taught.Answered, nil
	}
	if offered != nil && target.Filter.Where == "" {
		target.Filter = *offered
	}
	outcome.Template, target.LastLesson = target.ID, b.Lessons
	if taught.Tokens > 0 {
		target.Tokens, target.BilledPages = target.Tokens+taught.Tokens, target.BilledPages+1
	}
	b.shrink()
	return outcome, nil
}

// learnAndAudit teaches the rules of the page's template, which it returns, and
// audits the recipe that would have read the page.
func (b *Book) learnAndAudit(m match, l *lesson, outcome *Outcome) *template {
	verdict := b.judge(m, l)
	if m.template != nil {
		m.saveAuditedRules()
	}
	target, isFirstMatch := m.resemblance, false
	if m.template == nil || !m.Imported {
		target = b.templateFor(l)
		isFirstMatch = target.NoMatch && !l.empty
		seen := target.Seen
		b.learn(target, l)
		// What is new on a page that rules misread stays new, so that the next like it goes to the model too.
		wasMisread := verdict.dispute != "" && verdict.hasValue && target.template == m.template
		if wasMisread || target.Retirements > 0 && b.lacksRule(target.template, l) {
			target.Seen = seen
		}
	}
	if m.template != nil && m.hasRecipe() {
		b.concludeAudit(m.template, verdict, l, target.template == m.template, outcome)
	}
	if isFirstMatch {
		target.reopen()
	}
	if !target.Imported && !target.hasRecipe() && b.promote(target.template, l.now) {
		outcome.Promoted = target.name()
	}
	return target.template
}

// lacksRule reports whether a lesson's page shows a value that no rule reads which has been right on another page too.
func (b *Book) lacksRule(t *template, l *lesson) bool {
	for pointer, f := range t.Fields {
		isRead := slices.ContainsFunc(f.Pool, func(c *candidate) bool { return c.Right&1 != 0 && c.Right.count() > 1 })
		if l.answers[pointer].shown && !f.Model && !isRead {
			return true
		}
	}
	return false
}

// concludeAudit records a verdict on t's recipe, and puts into outcome what follows
// for the pages that it has read. learned says whether t's rules have had the lesson.
func (b *Book) concludeAudit(t *template, v verdict, l *lesson, learned bool, outcome *Outcome) {
	t.LastLesson = b.Lessons
	since := t.LastAudit
	if b.maySelect() {
		since = time.Time{} // no audit has vouched for anything
	}
	retired := b.audit(t, v, l, learned)
	if retired == nil {
		retired = b.checkUnauditedPages(t, v, l)
	}
	if retired != nil {
		retired.Since = since
	}
	outcome.Retired = cmp.Or(outcome.Retired, retired)
	if !v.unshown {
		outcome.Dispute = v.dispute
	}
	if v.abstained || v.dispute != "" {
		return
	}
	if t.Disputed == 0 {
		t.AuditedRules = nil
	}
	if !b.maySelect() || t.Filter.isTrusted() {
		outcome.Agreed = t.name()
		outcome.Vouches = t.Disputed == 0 && !b.maySelect() && (t.Imported || !t.hasFieldWithoutRules())
	}
}

func (b *Book) study(p *page.Page, data json.RawMessage, now time.Time) (*lesson, error) {
	var value any
	if len(data) > 0 {
		var err error
		value, err = shape.Decode(data)
		if err != nil {
			return nil, fmt.Errorf("teach: %w", err)
		}
	}
	l := &lesson{pageView: newPageView(dom.New(p)), data: value, empty: shape.IsEmpty(value), answers: map[string]answer{}, now: now}
	l.source = uint32(hash(hash(0, p.URL), string(b.shape.Encode(value))))
	if l.empty || len(b.slots) > maxFields {
		return l, nil
	}
	proposer := rule.NewProposer(l.Doc)
	for _, slot := range b.slots {
		a := answer{value: slot.Get(value)}
		if a.value != nil && proposer.Shows(slot.Shape, a.value) {
			a.proposals = proposer.Propose(slot, a.value)
			a.shown = !slot.Choice || len(a.proposals) > 0 || b.mapsWording(slot)
		}
		l.answers[slot.Pointer] = a
	}
	return l, nil
}

// mapsWording reports whether some page has put a choice into words, so that this one may have too.
func (b *Book) mapsWording(slot rule.Slot) bool {
	return slices.ContainsFunc(b.Templates, func(t *template) bool {
		return t.Fields[slot.Pointer].isRuled()
	})
}

// templateFor returns the template that a lesson belongs to, which may be a new one.
// Structure alone can mislead, since a site's menus and footer may outweigh a page's content.
func (b *Book) templateFor(l *lesson) resemblance {
	for _, k := range b.similarTemplates(l.pageView) {
		if b.fits(k, l) {
			b.UnmatchedPages = max(b.UnmatchedPages-2, 0)
			return k
		}
	}
	b.UnmatchedPages = min(b.UnmatchedPages+1, 4*maxUnmatchedPages)
	t := &template{ID: b.newID(l.shape), State: Learning}
	b.Templates = append(b.Templates, t)
	return resemblance{template: t}
}

func (b *Book) fits(k resemblance, l *lesson) bool {
	switch {
	case k.NoMatch && l.empty:
		return true
	case k.NoMatch:
		return k.sameURL && k.likeness >= nearlyIdentical
	case l.empty:
		return k.sameURL && k.likeness >= minLikenessNoMatch && b.findsRequiredFields(k.template, l.pageView)
	case k.likeness >= nearlyIdentical || k.State == Unlearnable:
		return true
	}
	var compared, alike int
	for pointer, a := range l.answers {
		f := k.Fields[pointer]
		if f == nil || len(f.Pool) == 0 || len(a.proposals) == 0 {
			continue
		}
		compared++
		if f.knowsAny(a.proposals) {
			alike++
		}
	}
	return alike == compared || k.likeness >= minLikenessOtherURL && 2*alike > compared
}

func (b *Book) newID(urlShape string) string {
	section, _, _ := strings.Cut(urlShape[1:], "/")
	switch section {
	case "":
		section = "home"
	case "*":
		section = "page"
	}
	id := b.Site + "/" + section
	for n := 2; b.find(id) != nil; n++ {
		id = b.Site + "/" + section + "-" + strconv.Itoa(n)
	}
	return id
}

// learn adds a lesson to a template's record, and mends its rules.
func (b *Book) learn(k resemblance, l *lesson) {
	// A page that is taught again with the same answer would only vouch for itself.
	if slices.Contains(k.Sources, l.source) && k.State == Learning {
		return
	}
	k.Sources = appendWithin(k.Sources, l.source, minLessons+1)
	if !l.empty {
		b.noteConstants(k.template, l.pageView, k.Fields == nil)
		k.noteControls(l.pageView)
	}
	k.Lessons++
	k.Empty.push(l.empty)
	k.NoMatch = k.Empty == latest(k.Lessons)
	k.remember(l.pageView)
	if k.NoMatch {
		k.Fields = nil
		k.noteListing(l.pageView)
		return
	}
	if k.Fields == nil {
		k.Fields = map[string]*field{}
	}
	for _, slot := range b.slots {
		f := k.Fields[slot.Pointer]
		if f == nil {
			f = &field{}
			k.Fields[slot.Pointer] = f
		}
		f.compilePool(slot)
		f.advance()
		if !l.empty {
			f.learn(l.Doc, slot, l.answers[slot.Pointer])
		}
		settled := f.choose()
		f.Model = f.Model && !settled || f.isJudged() || f.isUnreadable()
		if !l.empty {
			f.noteMentions(slot, l)
		}
	}
	if !l.empty {
		k.updateBaseline(l)
	}
}

// lessonsNeeded is higher for "no match", whose mistakes no one sees, and after each retirement.
func (t *template) lessonsNeeded() int {
	if t.NoMatch {
		return minLessons + 1 + t.Retirements
	}
	return minLessons + t.Retirements
}

// promote puts a template's recipe to use if it has earned that, or gives up on it for now.
func (b *Book) promote(t *template, now time.Time) bool {
	needed := t.lessonsNeeded()
	if t.Retirements >= maxRetirements {
		needed, t.State = 2*studyLessons, Unlearnable
	}
	if t.Lessons < needed || !t.NoMatch && !b.settle(t) {
		if t.Lessons >= studyLessons {
			t.State = Unlearnable
		}
		return false
	}
	b.Versions++
	t.State, t.Version, t.LastAudit, t.AuditedRules = Active, b.Versions, now, nil
	t.Checked, t.Streak, t.UnreadPages, t.Disputed, t.UnshownChecks = min(t.Lessons, 64)-1, 0, 0, 0, 0
	return true
}

// settle decides which fields stay with the model, and reports whether rules account for the others.
func (b *Book) settle(t *template) bool {
	// One "no match" among many may be the model's slip. More, and the prompt picks among like pages.
	if empty := t.Empty.count(); empty > 1 && 16*empty > min(t.Lessons, 64) || empty == 1 && t.Lessons < 6 {
		return false
	}
	ready := true
	for _, f := range t.Fields {
		settled := f.choose()
		f.Model = f.isJudged() || f.isUnreadable() || !settled && t.Lessons >= studyLessons
		ready = ready && (settled || f.Model)
	}
	remaining := t.remaining(b.slots)
	return ready && slices.ContainsFunc(b.slots, func(slot rule.Slot) bool {
		return t.Fields[slot.Pointer].isRuled() && !slices.Contains(remaining, shape.Top(slot.Pointer))
	})
}
