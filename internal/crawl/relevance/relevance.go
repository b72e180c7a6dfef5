// Package relevance owns ranking the pages of a map against a search. A page is
// scored alone, so any worker gives it the same score at any time.
package relevance

import (
	"slices"
	"strings"
)

// maxTerms bounds the work for each page. Later terms are ignored.
const maxTerms = 32

// A Query is a search. The zero Query matches nothing.
type Query struct{ terms []term }

// New reads a search as a person types it. Words such as "the" count only when
// there are no others.
func New(query string) Query {
	all := words(query)
	if telling := slices.DeleteFunc(slices.Clone(all), isStopWord); len(telling) > 0 {
		all = telling
	}
	var q Query
	for _, word := range all {
		if len(q.terms) < maxTerms && !slices.ContainsFunc(q.terms, func(t term) bool { return t.text == word }) {
			q.terms = append(q.terms, newTerm(word))
		}
	}
	return q
}

// Score returns how well a page fits, from 0 when no term matches to under 1.
// More terms always rank higher. Among pages with as many, whole words beat
// prefixes, and the title beats the anchor text, which beats the URL. The URL's
// host is ignored, since all of a site's pages share it.
func (q Query) Score(url, title, anchor string) float64 {
	fields := []field{{words(title), 1}, {words(anchor), 0.8}, {words(pathText(url)), 0.6}}
	var matched, quality float64
	for _, t := range q.terms {
		if fit := t.fitIn(fields); fit > 0 {
			matched++
			quality += fit
		}
	}
	if matched == 0 {
		return 0
	}
	return (matched + quality/matched) / float64(len(q.terms)+1)
}

// A field is one text about a page.
type field struct {
	words  []string
	weight float64
}

// fitIn returns less than 1. The best field decides; ties go to a term that is
// in several fields, and in short ones, which are about little else.
func (t term) fitIn(fields []field) float64 {
	var best, support float64
	for _, f := range fields {
		var fit float64
		for _, word := range f.words {
			fit = max(fit, t.fit(word))
		}
		if fit > 0 {
			best = max(best, fit*f.weight)
			support += fit * (1 + 1/float64(len(f.words))) / float64(2*len(fields))
		}
	}
	return 0.95*best + 0.04*support
}

// isStopWord knows only English. Another language's "der" stays a term, so a page that has only that is
// listed too, below those with more terms. A false match leaves the search's other terms to find the page.
func isStopWord(word string) bool {
	return slices.Contains(strings.Fields("a an and are at by do for from how i in is of on or the to what with"), word)
}
