package recipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// A match is the template that a page falls to, and what its recipe makes of the page.
type match struct {
	resemblance
	result
	mayMatch bool   // no similar page has held a match, but this one may
	fails    bool   // the prompt's condition leaves the page out
	hint     string // why the model should see the page, though the rules can read it
}

// match tries imported recipes first, since a person chose them.
func (b *Book) match(v *pageView) (m match) {
	var noMatch *template
	mostRead := -1
	for _, t := range b.Templates {
		if !t.Imported || !t.hasRecipe() || len(t.URLs) > 0 && !t.globs.Match(v.url) {
			continue
		}
		if t.NoMatch {
			noMatch = t
		} else if r := b.read(t, v); r.doubt == "" {
			return match{resemblance: resemblance{template: t}, result: r}
		} else if r.valuesRead() > mostRead { // the recipe that came closest is the one to mend
			m.doubt, mostRead = r.doubt, r.valuesRead()
		}
	}
	if noMatch != nil && m.doubt == "" {
		return match{resemblance: resemblance{template: noMatch}}
	}
	similar := b.similarTemplates(v)
	switch {
	case len(similar) == 0:
		m.doubt = cmp.Or(m.doubt, "no recipe covers pages like this one")
	case similar[0].State == Unlearnable:
		m.resemblance, m.doubt = similar[0], "no recipe could be learned for pages like this one"
	case !similar[0].hasRecipe():
		m.resemblance, m.doubt = similar[0], cmp.Or(m.doubt, "the recipe for pages like this one is still being learned")
	case similar[0].NoMatch && !b.maySkip(similar[0].template):
		// One that has shifted may be the first of a new template, and so waits its turn.
		m.resemblance, m.mayMatch = similar[0], similar[0].shift(v) == ""
		m.doubt = "pages like this one have held no match, but the next may"
	case similar[0].NoMatch:
		m = match{resemblance: similar[0]}
		findsMatch := func(k resemblance) bool { return k.sameURL && !k.NoMatch && b.findsRequiredFields(k.template, v) }
		if slices.ContainsFunc(similar, findsMatch) {
			m.doubt = "the page looks both like those that hold a match and those that do not"
		}
	default:
		m = match{resemblance: similar[0], result: b.read(similar[0].template, v), hint: b.hint(similar[0].template, v)}
	}
	return m
}

// A result is what a recipe makes of a page.
type result struct {
	readings map[string]rule.Reading // the key is a slot's pointer
	data     json.RawMessage
	doubt    string // why the result cannot be used
}

func (r result) valuesRead() (n int) {
	for _, reading := range r.readings {
		if reading.Value != nil && reading.Doubt == "" {
			n++
		}
	}
	return n
}

func (b *Book) read(t *template, v *pageView) result {
	r := result{readings: make(map[string]rule.Reading, len(b.slots))}
	remaining := t.remaining(b.slots)
	var data any
	for _, slot := range b.slots {
		f := t.Fields[slot.Pointer]
		if f == nil || len(remaining) > 0 && slices.Contains(remaining, shape.Top(slot.Pointer)) {
			continue
		}
		reading := f.read(v.Doc, slot)
		r.readings[slot.Pointer], data = reading, slot.Put(data, reading.Value)
		if reading.Doubt != "" && r.doubt == "" {
			r.doubt = fmt.Sprintf("%s, at %s: %s", t.name(), cmp.Or(slot.Pointer, "the value"), reading.Doubt)
		}
	}
	if r.doubt != "" {
		return r
	}
	r.data = b.shape.Encode(data)
	if shape.IsEmpty(data) {
		r.doubt = t.name() + " found nothing"
	} else if err := b.lenient.Check(r.data); err != nil {
		r.doubt = fmt.Sprintf("%s breaks the schema: %v", t.name(), err)
	}
	return r
}

// findsRequiredFields reports whether t's rules, proven or not, find all that its pages always have.
func (b *Book) findsRequiredFields(t *template, v *pageView) bool {
	found := false
	for _, slot := range b.slots {
		f := t.Fields[slot.Pointer]
		if f == nil || len(f.Rules) == 0 || f.Optional {
			continue
		}
		found = f.read(v.Doc, slot).Value != nil
		if !found {
			break
		}
	}
	return found
}
