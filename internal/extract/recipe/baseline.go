package recipe

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
)

// maxNewTextAlarms is the most calls that new text may waste, while a field has no proven rule.
const maxNewTextAlarms = 4

// These say why a page may have a value that no rule would find.
const (
	whyOtherTexts = "the page has new text, and a field has no proven rule"
	// whyMoreTexts is a weak sign. An earlier page may have had the value, and lacked something else.
	whyMoreTexts = "the page has more texts than any before, and a field has no proven rule"
)

// A baseline is what a template's pages look like when they have no value for the
// fields that lack a proven rule. A page that looks otherwise may have one.
type baseline struct {
	Texts       []constant `json:"texts,omitempty"`    // the texts that all such pages have had
	Labels      []constant `json:"labels,omitempty"`   // the labels that any such page has had
	MostTexts   int        `json:"most,omitempty"`     // the most texts that one such page has had
	FalseAlarms int        `json:"searches,omitempty"` // pages that looked otherwise, and had no value
}

// labelsOf returns a hash for each label in a page's own content.
func labelsOf(doc *dom.Doc) (labels []constant) {
	framed := frameOf(doc)
	for i, run := range doc.Runs {
		if label := rule.Label(doc, i); label != "" && !framed[run.Element] {
			labels = append(labels, constant(hash(0, label)))
		}
	}
	slices.Sort(labels)
	return slices.Compact(labels)
}

// difference says how a page with these texts is unlike the others, if it is.
func (v *baseline) difference(doc *dom.Doc, texts []constant) string {
	switch {
	case len(missing(v.Texts, texts)) > 0 || len(missing(labelsOf(doc), v.Labels)) > 0:
		return whyOtherTexts
	case len(texts) > v.MostTexts:
		return whyMoreTexts
	}
	return ""
}

// unproven returns the pointers of the fields that neither a proven rule nor the model reads.
func (t *template) unproven() (pointers []string) {
	for pointer, f := range t.Fields {
		if !f.isRuled() && !f.Model {
			pointers = append(pointers, pointer)
		}
	}
	return pointers
}

// whyMayHideValue says why a page with these texts may have a value that no rule would find, if it may.
func (t *template) whyMayHideValue(doc *dom.Doc, texts []constant) string {
	if len(t.unproven()) == 0 || t.Baseline.FalseAlarms >= maxNewTextAlarms {
		return ""
	}
	return t.Baseline.difference(doc, texts)
}

// updateBaseline adds a lesson's texts to the baseline, unless its page has a value that no proven rule reads.
func (t *template) updateBaseline(l *lesson) {
	unproven := t.unproven()
	if len(unproven) == 0 {
		t.Baseline = baseline{}
		return
	}
	if slices.ContainsFunc(unproven, func(pointer string) bool { return l.answers[pointer].value != nil }) {
		return
	}
	v, texts := &t.Baseline, constantsOf(l.Doc)
	if v.MostTexts == 0 {
		v.Texts = texts[:min(len(texts), maxConstants)]
	} else if t.hasRecipe() && v.difference(l.Doc, texts) != "" {
		v.FalseAlarms++
	}
	v.Texts = shared(v.Texts, texts)
	v.MostTexts = max(v.MostTexts, len(texts))
	v.Labels = append(v.Labels, missing(labelsOf(l.Doc), v.Labels)...)
	v.Labels = v.Labels[:min(len(v.Labels), maxConstants)]
}
