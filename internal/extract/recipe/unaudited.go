package recipe

import (
	"time"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

// Lessons change a recipe's rules between audits, so the rules that pass an audit
// may not be those that read the pages since the one before. This file keeps an
// audit from vouching for those pages when that matters.

// saveAuditedRules copies the rules in use before a lesson changes them, unless it has done so since the last passed audit.
func (t *template) saveAuditedRules() {
	if t.AuditedRules != nil || t.Imported || !t.hasRecipe() {
		return
	}
	t.AuditedRules = map[string]*field{}
	for pointer, f := range t.Fields {
		if f.isRuled() {
			t.AuditedRules[pointer] = &field{fieldRecipe: f.fieldRecipe}
		}
	}
}

// misreadByAuditedRules says how the rules of the last passed audit would have misread a
// lesson's page, or is empty if they would not have.
func (b *Book) misreadByAuditedRules(t *template, l *lesson) string {
	for _, slot := range b.slots {
		f := t.AuditedRules[slot.Pointer]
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

// checkUnauditedPages follows an audit that has not retired t's recipe. If the verdict shows that the
// pages read since the last passed audit may still be wrong, the recipe goes on under a new version.
func (b *Book) checkUnauditedPages(t *template, v verdict, l *lesson) *Retirement {
	var reason string
	switch {
	case t.Imported || v.abstained:
	case v.overlooked:
		// Pages without the value would pass the next audits, and prove nothing.
		reason = v.dispute
	case v.dispute == "":
		reason = b.misreadByAuditedRules(t, l)
	}
	if reason == "" {
		return nil
	}
	return b.retireVersion(t, reason)
}

// retireVersion puts a recipe's results in doubt, and keeps its rules in use under a new version.
func (b *Book) retireVersion(t *template, reason string) *Retirement {
	retirement := &Retirement{Recipe: t.name(), Reason: reason}
	b.Versions++
	t.Version = b.Versions
	return retirement
}

// hasFieldWithoutRules reports whether a field has never had a value, and so has no rule.
// An audit of one more page without it says little of the others.
func (t *template) hasFieldWithoutRules() bool {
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
