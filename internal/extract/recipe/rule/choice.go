package rule

import (
	"regexp"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/evidence"
	"github.com/trawlfleet/trawl/internal/job/literal"
	"github.com/trawlfleet/trawl/internal/job/shape"
)

// The longest text that a learned Map holds: of a page's words, and of its controls' states.
const maxWordingBytes, maxStateBytes = 60, 200

var nameWord = regexp.MustCompile(`\p{Lu}?\p{Ll}{3,}`)

// draftChoice maps a wording to a boolean or an enum's member. The page need not
// spell such a value out, so the field's own name is a clue to where it stands.
func (p *Proposer) draftChoice(scope hit, slot Slot, value any) (drafts []Rule) {
	sites := slices.DeleteFunc(p.sites(scope, value), func(s evidence.Site) bool { return !s.IsWhole() && s.Attr != "class" })
	if len(sites) == 0 {
		sites = p.hinted(scope, slot.Pointer)
	}
	for _, site := range sites {
		for _, r := range p.sources(scope, site) {
			if r.Skip > 0 || r.compile(slot.Shape) != nil {
				continue
			}
			if text := strings.TrimSpace(r.first(p.doc, scope).text); text != "" && len(text) <= maxWordingBytes {
				r.Map = map[string]any{text: value}
				drafts = append(drafts, r)
			}
		}
	}
	return append(drafts, p.draftStates(scope, value)...)
}

// Learn adds the wording that a reading lacked to the rule's Map, if there is room.
func (r *Rule) Learn(reading Reading, value any) bool {
	longest := maxWordingBytes
	if r.State {
		longest = maxStateBytes
	}
	if r.Map == nil || reading.Unmapped == "" || len(reading.Unmapped) > longest || len(r.Map) >= maxMap {
		return false
	}
	r.Map[reading.Unmapped] = value
	return true
}

// hinted returns the short texts that a word of the field's name is in, labels or names.
func (p *Proposer) hinted(scope hit, pointer string) (sites []evidence.Site) {
	words := nameWord.FindAllString(pointer[strings.LastIndexByte(pointer, '/')+1:], -1)
	if slices.ContainsFunc(words, func(w string) bool {
		return slices.Contains([]string{"stock", "available", "availability"}, strings.ToLower(w))
	}) {
		words = append(words, "stock", "availab")
	}
	mentions := func(text string) bool {
		text = strings.ToLower(text)
		return slices.ContainsFunc(words, func(w string) bool { return strings.Contains(text, strings.ToLower(w)) })
	}
	for i, e := range p.doc.Embedded() {
		for leaf := range (*shape.Shape)(nil).Leaves(e.Value) {
			if scope.element == dom.Root && mentions(leaf.Pointer) {
				sites = append(sites, evidence.Site{Source: evidence.InJSON, Element: e.Element, Embedded: i, Pointer: leaf.Pointer})
			}
		}
	}
	bounds := p.doc.Elements[scope.element]
	for run := bounds.FirstRun; run < bounds.EndRun; run++ {
		text, element := p.doc.RunText(run), p.doc.Runs[run].Element
		if len(text) > maxWordingBytes || isLabel(p.doc, run) || p.doc.Elements[element].Node.Data == "a" {
			continue
		}
		isNamed := slices.ContainsFunc(dom.Names(p.doc.Elements[element].Node), func(n dom.Name) bool { return mentions(n.Value) })
		if isNamed || mentions(text) || run > 0 && isLabel(p.doc, run-1) && mentions(p.doc.RunText(run-1)) {
			whole := literal.Span{End: len(text)}
			sites = append(sites, evidence.Site{Element: element, Text: text, Span: whole, FirstRun: run, EndRun: run + 1})
		}
	}
	return sites[:min(len(sites), maxPartialSites)]
}

// Label returns the words with which a run names a value, by its colon or its element, or "".
func Label(doc *dom.Doc, run int) string {
	text, tag := doc.RunText(run), doc.Elements[doc.Runs[run].Element].Node.Data
	if len(text) <= maxLabelBytes && (text[len(text)-1] == ':' || tag == "th" || tag == "dt") {
		return text
	}
	// A title may have a colon too, but not so early.
	const maxInlineBytes = 20
	colon := strings.Index(text[:min(len(text), maxInlineBytes)], ": ")
	if colon > 0 && slices.Contains([]string{"li", "p", "div", "td", "span"}, tag) {
		return text[:colon]
	}
	return ""
}

func isLabel(doc *dom.Doc, run int) bool { return Label(doc, run) == doc.RunText(run) }
