package recipe

import "slices"

// maxSearches is the calls that new text may waste, while a field has no proven rule.
const maxSearches = 4

// A vacancy is what a template's pages look like when they have no value for the
// fields that lack a proven rule. A page that looks otherwise may have one.
type vacancy struct {
	Texts    []constant `json:"texts,omitempty"`    // that all such pages have had
	Most     int        `json:"most,omitempty"`     // the most texts that one has had
	Searches int        `json:"searches,omitempty"` // pages that looked otherwise, and had no value
}

// fits reports whether a page has all the usual texts, and no more texts than usual.
func (v *vacancy) fits(texts []constant) bool {
	return len(texts) <= v.Most && len(missing(v.Texts, texts)) == 0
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

// mayHideValue reports whether a page with these texts may have a value that no rule would find.
func (t *template) mayHideValue(texts []constant) bool {
	return len(t.unproven()) > 0 && t.Vacancy.Searches < maxSearches && !t.Vacancy.fits(texts)
}

// noteVacancy makes a lesson's texts usual, unless its page has a value that no proven rule reads.
func (t *template) noteVacancy(l *lesson) {
	unproven := t.unproven()
	if len(unproven) == 0 {
		t.Vacancy = vacancy{}
		return
	}
	if slices.ContainsFunc(unproven, func(pointer string) bool { return l.answers[pointer].value != nil }) {
		return
	}
	v, texts := &t.Vacancy, constantsOf(l.Doc)
	if v.Most == 0 {
		v.Texts, v.Most = texts[:min(len(texts), maxConstants)], len(texts)
		return
	}
	if t.hasRecipe() && !v.fits(texts) {
		v.Searches++
	}
	v.Texts, v.Most = shared(v.Texts, texts), max(v.Most, len(texts))
}
