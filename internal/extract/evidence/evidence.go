// Package evidence owns the proof that a value came from a page: code, not the
// model, finds each one in the page's text, attributes or embedded JSON.
package evidence

import (
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxTextRunes bounds the text of one piece of evidence.
const maxTextRunes = 300

// A Report says where a page shows the leaves of some data, by JSON pointer.
//
// A null or a blank claims nothing, and is in neither list. A boolean or a member
// of an enum is a verdict in the schema's words: it has evidence if the page uses
// the same word, and is never ungrounded.
type Report struct {
	Evidence   map[string]tasks.Evidence
	Ungrounded []string
}

// Report looks in the page for every leaf of a decoded value, which has the shape s.
func (f *Finder) Report(s *shape.Shape, value any) Report {
	report := Report{Evidence: map[string]tasks.Evidence{}}
	previous := 0
	for leaf := range s.Leaves(value) {
		sites := f.Find(leaf.Value)
		if len(sites) == 0 {
			if !leaf.Choice {
				report.Ungrounded = append(report.Ungrounded, leaf.Pointer)
			}
			continue
		}
		// Many records of a list may share a value. Each one's own is near its other fields.
		best, least := &sites[0], f.cost(&sites[0], previous)
		for i := range sites {
			// No site costs less than its distance, which spares most the full reckoning.
			if s := &sites[i]; max(s.Element-previous, previous-s.Element) < least {
				if cost := f.cost(s, previous); cost < least {
					best, least = s, cost
				}
			}
		}
		if best.Source == InText {
			previous = best.Element
		}
		report.Evidence[leaf.Pointer] = Cite(f.doc, best.Element, best.quote())
	}
	return report
}

// cost is lowest for the site that a person would point to.
func (f *Finder) cost(s *Site, previous int) int {
	step := 4 * len(f.doc.Elements)
	cost := s.Element - previous
	if cost <= 0 {
		cost = 1 - 3*cost // fields tend to follow one another
	}
	e := f.doc.Elements[s.Element]
	switch {
	case e.Struck:
		return cost + 4*step
	case s.Source != InText || e.Node.Data == "title":
		return cost + 2*step
	case s.IsWhole():
		return cost
	case len(s.Text) <= s.End-s.Start+maxContext:
		return cost + step
	}
	return cost + 3*step
}

// maxContext is how much of the text around a value is quoted with it, such as a currency or a unit.
const maxContext = 24

func (s Site) quote() string {
	if len(s.Text) <= s.End-s.Start+maxContext {
		return s.Text
	}
	return s.Text[s.Start:s.End]
}

// Cite returns the evidence for text that an element shows.
func Cite(doc *dom.Doc, element int, text string) tasks.Evidence {
	text = strings.ReplaceAll(strings.TrimSpace(text), "\n", " ")
	if len(text) > maxTextRunes {
		if runes := []rune(text); len(runes) > maxTextRunes {
			text = string(runes[:maxTextRunes-1]) + "…"
		}
	}
	return tasks.Evidence{Text: strings.Clone(text), Selector: doc.Selector(element), Page: htmltree.PageOf(doc.Elements[element].Node)}
}

// IsWhole reports whether the value is all of the site's text, but for
// punctuation and a currency.
func (s Site) IsWhole() bool {
	const longestCurrency = len("US$")
	rest := len(s.Text) - (s.End - s.Start)
	return rest <= maxContext && len(literal.Fold(s.Text[:s.Start]+s.Text[s.End:])) <= longestCurrency
}
