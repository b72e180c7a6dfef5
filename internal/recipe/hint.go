package recipe

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/evidence/dom"
	"github.com/trawlfleet/trawl/internal/recipe/rule"
)

const (
	maxConstants     = 256
	maxConstantBytes = 60
	// maxAlarms is the calls that constants may waste, until the prompt is seen to filter.
	maxAlarms = 3
)

// A constant is the hash of a short text that every match has had, such as the
// brand that a prompt asks for. It is odd if the text has a label.
type constant uint32

func constantsOf(doc *dom.Doc) (all []constant) {
	framed := frameOf(doc)
	for i, run := range doc.Runs {
		text := doc.RunText(i)
		if len(text) > maxConstantBytes || framed[run.Element] {
			continue
		}
		c, label := constant(scatter(hash(0, text)))&^1, rule.Label(doc, i)
		if label != text && (label != "" || i > 0 && rule.Label(doc, i-1) == doc.RunText(i-1)) {
			c |= 1
		}
		all = append(all, c)
	}
	return all
}

// lacksConstant reports whether a page lacks something that the prompt may be picking pages by.
func (b *Book) lacksConstant(t *template, v *visit) bool {
	filters := t.Empty != 0
	if len(t.Constants) == 0 || !filters && (b.Prompt == "" || t.Alarms >= maxAlarms) {
		return false
	}
	has := constantsOf(v.Doc)
	return slices.ContainsFunc(t.Constants, func(c constant) bool { return (filters || c&1 == 1) && !slices.Contains(has, c) })
}

// noteConstants keeps those that one more match has too.
func (b *Book) noteConstants(t *template, v *visit, isFirst bool) {
	has := constantsOf(v.Doc)
	if isFirst {
		slices.SortStableFunc(has, func(a, b constant) int { return int(b&1) - int(a&1) })
		t.Constants = has[:min(len(has), maxConstants)]
		return
	}
	if t.hasRecipe() && b.lacksConstant(t, v) {
		t.Alarms++
	}
	t.Constants = slices.DeleteFunc(t.Constants, func(c constant) bool { return !slices.Contains(has, c) })
}

// hint says why a page that t's rules can read may need the model all the same.
func (b *Book) hint(t *template, v *visit) string {
	if b.lacksConstant(t, v) {
		return "the page lacks a text that every match has had"
	}
	if b.hasNewControls(t, v) {
		return "a control has a label or a state that has not been seen before"
	}
	return b.newMention(t, v)
}
