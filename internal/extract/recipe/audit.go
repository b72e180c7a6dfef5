package recipe

import (
	"cmp"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

const (
	// A suspect recipe is used again after checksToResume passed checks.
	// After checksToClear, a second disagreement counts as a first.
	checksToResume = 2
	checksToClear  = 6
	// A recipe is retired after unshownToRetire checks in a row in which the page does not show the model's value.
	unshownToRetire = 4
)

// A Retirement puts in doubt the results that a recipe has given since a time.
type Retirement struct {
	Recipe string
	Since  time.Time // its last passed audit, or its promotion; zero if it was imported and never passed one
	Reason string
}

// A verdict is how a recipe fared against the model on one page.
type verdict struct {
	abstained  bool   // the recipe would have left the page to the model
	dispute    string // how the recipe would have been wrong
	unshown    bool   // the page does not show the model's value, which may be an invention
	hasValue   bool   // the model gave a value where the two differ
	overlooked bool   // the rules found no value where the two differ
	undercut   bool   // the page bears the model out: it has a new, lower price
}

// judge compares a recipe's reading with the model's. It must run before the lesson changes any rule.
func (b *Book) judge(m match, l *lesson) verdict {
	switch {
	case m.template == nil || !m.hasRecipe():
		return verdict{abstained: true}
	case m.mayMatch && l.empty:
		return verdict{}
	case m.hint != "" && (m.hint != whyMoreTexts || m.shift(l.pageView) != ""):
		return verdict{abstained: true}
	case m.NoMatch != l.empty && m.doubt == "" && (m.Imported || m.shift(l.pageView) == ""):
		if l.empty {
			return verdict{dispute: "the model found no match on " + l.Page.URL}
		}
		return verdict{dispute: "the model found a match on " + l.Page.URL}
	case m.NoMatch || l.empty:
		return verdict{abstained: m.doubt != "" || m.NoMatch != l.empty}
	}
	return b.compare(m.result, l)
}

func (b *Book) compare(r result, l *lesson) verdict {
	v := verdict{abstained: r.doubt != ""}
	for _, slot := range b.slots {
		reading, isRead := r.readings[slot.Pointer]
		a := l.answers[slot.Pointer]
		if !isRead || rule.Same(reading.Value, a.value) || r.doubt != "" && !reading.Undercut {
			continue
		}
		dispute := l.dispute(slot, reading.Value)
		if a.value == nil || a.shown {
			return verdict{hasValue: a.value != nil, overlooked: reading.Value == nil, undercut: reading.Favours(a.value), dispute: dispute}
		}
		v.unshown, v.dispute = true, dispute
	}
	return v
}

// dispute says how a value that rules have read differs from the model's.
func (l *lesson) dispute(slot rule.Slot, read any) string {
	return fmt.Sprintf("on %s it read %s as %.80s, and the model as %.80s",
		l.Page.URL, cmp.Or(slot.Pointer, "the value"), slot.Encode(read), slot.Encode(l.answers[slot.Pointer].value))
}

// audit records a verdict on a recipe, and retires it if need be. The model errs
// too, so one disagreement only suspends the recipe, unless the page itself takes
// the model's side. learned says whether t's rules have had this lesson.
func (b *Book) audit(t *template, v verdict, l *lesson, learned bool) *Retirement {
	wasDisputed := t.Disputed > 0
	if wasDisputed && (learned || t.Imported) {
		t.Disputed++
	}
	if v.abstained {
		t.UnreadPages = min(t.UnreadPages+1, 2*maxUnreadPages)
		return nil
	}
	t.UnshownChecks.push(v.unshown)
	switch {
	case v.dispute == "":
		t.pass(l.now)
		return nil
	case v.unshown && t.UnshownChecks&latest(unshownToRetire) == latest(unshownToRetire):
		t.Disputed, wasDisputed = unshownToRetire, true
	case v.unshown:
		// Once may be an invention, so it only brings the next audit forward.
		t.Streak = 0
		if (t.UnshownChecks & latest(checksToClear)).count() > 1 {
			t.State = Suspect
		}
		return nil
	}
	// Rules that other pages have proven now read what the model read.
	isMended := learned && !t.Imported && v.hasValue && b.compare(b.read(t, l.pageView), l) == verdict{}
	foundMatch := !t.Imported && !l.empty && (t.NoMatch || t.Empty == latest(t.Lessons)&^1 && t.Lessons > 1)
	if !wasDisputed && !isMended && !foundMatch && !v.undercut {
		t.State, t.Streak, t.Disputed = Suspect, 0, 1
		return nil
	}
	retirement := &Retirement{Recipe: t.name(), Reason: v.dispute}
	t.State = Learning
	t.Retirements++
	switch {
	case t.Imported:
		t.State = Retired
	case !isMended && !foundMatch:
		t.restart(max(t.Disputed, 1))
	}
	return retirement
}

func (t *template) pass(now time.Time) {
	t.Checked, t.Streak, t.UnreadPages = t.Checked+1, t.Streak+1, t.UnreadPages/2
	if t.Streak >= checksToResume {
		t.State = Active
	}
	if t.Streak >= checksToClear {
		t.Disputed, t.Retirements = 0, 0
	}
	// While a dispute is open, what came before it stays in doubt.
	if t.Disputed == 0 && now.After(t.LastAudit) {
		t.LastAudit = now
	}
}

// restart forgets all but the last few lessons, which are of the site as it is now.
func (t *template) restart(keep int) {
	t.Lessons = min(t.Lessons, keep)
	t.Empty &= latest(t.Lessons)
	for _, f := range t.Fields {
		f.keepOnly(latest(t.Lessons))
		f.choose()
	}
}
