package recipe

import (
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

// A stretch is the pages that a recipe has read since its last passed audit.
// Lessons mend the rules all the while, so the rules that pass the next audit
// may not be those that read these pages. This file keeps an audit from
// vouching for them when that matters.

// keepStretchRules remembers the rules in use, unless it has those that began the stretch.
func (t *template) keepStretchRules() {
	if t.StretchRules != nil || t.Imported || !t.hasRecipe() {
		return
	}
	t.StretchRules = map[string]*field{}
	for pointer, f := range t.Fields {
		if f.isRuled() {
			t.StretchRules[pointer] = &field{fieldRecipe: f.fieldRecipe}
		}
	}
}

// stretchMisreads says how the rules that began the stretch would have misread a
// lesson's page, or is empty if they would not have.
func (b *Book) stretchMisreads(t *template, l *lesson) string {
	for _, slot := range b.slots {
		f := t.StretchRules[slot.Pointer]
		if f == nil || l.empty {
			continue
		}
		reading, given := f.read(l.Doc, slot), l.answers[slot.Pointer].value
		if reading.Value != nil && reading.Doubt == "" && !rule.Same(reading.Value, given) {
			return l.dispute(slot, reading.Value)
		}
	}
	return ""
}

// settleStretch follows an audit that has not retired t's recipe. If the verdict shows
// that the stretch may be wrong all the same, the recipe goes on under a new version.
func (b *Book) settleStretch(t *template, v verdict, l *lesson) *Retirement {
	var reason string
	switch {
	case t.Imported || v.abstained:
	case v.overlooked:
		// Pages without the value would acquit the recipe, and show nothing.
		reason = v.dispute
	case v.dispute == "":
		reason = b.stretchMisreads(t, l)
	}
	if reason == "" {
		return nil
	}
	retirement := &Retirement{Recipe: t.name(), Reason: reason}
	b.Versions++
	t.Version = b.Versions
	return retirement
}

// isBlind reports whether a field has never had a value, and so has no rule.
// An audit of one more page without it says little of the others.
func (t *template) isBlind() bool {
	for _, f := range t.Fields {
		if len(f.Rules) == 0 && !f.Model {
			return true
		}
	}
	return false
}

// predates reports whether a page was fetched before the site was seen to change.
// It may be of the old design, which the new rules would misread.
func (t *template) predates(fetched time.Time) bool {
	return !fetched.IsZero() && fetched.Before(t.Changed)
}

// isStale reports whether the recipe has gone unchecked for so long that the next page is audited.
func (t *template) isStale(fetched time.Time) bool {
	return !t.LastAudit.IsZero() && fetched.Sub(t.LastAudit) > maxUnchecked
}
