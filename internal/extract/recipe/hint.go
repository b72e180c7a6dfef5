package recipe

import (
	"cmp"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

const (
	maxConstants     = 256
	maxConstantBytes = 60
	// maxConstantAlarms is the most calls that constants may waste, until the prompt is seen to filter.
	maxConstantAlarms = 3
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

// missing returns the constants that are not among some texts.
func missing(constants, texts []constant) []constant {
	return slices.DeleteFunc(slices.Clone(constants), func(c constant) bool { return slices.Contains(texts, c) })
}

// shared returns the constants that are among some texts.
func shared(constants, texts []constant) []constant {
	return slices.DeleteFunc(slices.Clone(constants), func(c constant) bool { return !slices.Contains(texts, c) })
}

// lacksConstant reports whether a page with these texts lacks something that the prompt may be picking pages by.
func (b *Book) lacksConstant(t *template, texts []constant) bool {
	filters := t.Empty != 0
	if !filters && (b.Prompt == "" || t.ConstantAlarms >= maxConstantAlarms) {
		return false
	}
	return slices.ContainsFunc(missing(t.Constants, texts), func(c constant) bool { return filters || c&1 == 1 })
}

// noteConstants keeps only the constants that one more matching page has too.
func (b *Book) noteConstants(t *template, v *pageView, isFirst bool) {
	texts := constantsOf(v.Doc)
	if isFirst {
		slices.SortStableFunc(texts, func(a, b constant) int { return int(b&1) - int(a&1) })
		t.Constants = texts[:min(len(texts), maxConstants)]
		return
	}
	if t.hasRecipe() && b.lacksConstant(t, texts) {
		t.ConstantAlarms++
	}
	t.Constants = shared(t.Constants, texts)
}

// hint says why a page that t's rules can read may need the model all the same.
func (b *Book) hint(t *template, v *pageView) string {
	texts := constantsOf(v.Doc)
	switch {
	case b.lacksConstant(t, texts):
		return "the page lacks a text that every match has had"
	case 2*len(missing(t.Constants, texts)) > len(t.Constants):
		// An apology for a product that has gone may be built like the product's page.
		return "the page lacks most of the texts that every match has had"
	case b.hasNewControls(t, v):
		return "a control has a label or a state that has not been seen before"
	}
	return cmp.Or(b.newMention(t, v), t.whyMayHideValue(v.Doc, texts))
}
