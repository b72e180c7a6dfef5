package recipe

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

// With maxControlSets different sets, a template's controls are taken to vary from page to page, and are ignored.
const maxControlSets = 16

func controlsOf(v *pageView) uint32 { return uint32(hash(0, rule.Controls(v.Doc))) }

// noteControls makes the labels and states of a lesson's controls familiar.
func (t *template) noteControls(v *pageView) {
	if controls := controlsOf(v); len(t.Controls) < maxControlSets && !slices.Contains(t.Controls, controls) {
		t.Controls = append(t.Controls, controls)
	}
}

// hasNewControls reports whether a page's controls have a label or a state that
// is new, while the template has a boolean or an enum. Its rules may read a text that
// stays the same when the value changes, and only a button does not.
func (b *Book) hasNewControls(t *template, v *pageView) bool {
	hasChoice := slices.ContainsFunc(b.slots, func(slot rule.Slot) bool { return slot.Choice && t.Fields[slot.Pointer].isRuled() })
	return hasChoice && len(t.Controls) < maxControlSets && !slices.Contains(t.Controls, controlsOf(v))
}
