package flow

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/extract/recipe/rule"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/page"
)

// wantsList reports whether the answer has a list in it.
func (r *Run) wantsList() bool {
	return slices.ContainsFunc(rule.Slots(shapeOf(r.request.schema)), func(slot rule.Slot) bool { return slot.Kind == shape.Array })
}

// PassedSources returns the pages of a list that the run has left behind.
func (r *Run) PassedSources() (sources []*page.Source) {
	for _, passed := range r.passedPages() {
		sources = append(sources, passed.source)
	}
	return sources
}

// gather returns what each of some rules reads from the pages that the run has
// passed and from the last, as one list. It is nil for a rule that misses on any of them.
func (r *Run) gather(rules []*rule.Rule, slot rule.Slot, last *dom.Doc) []any {
	gathered := make([][]any, len(rules))
	missed := make([]bool, len(rules))
	add := func(doc *dom.Doc, overlaps bool) {
		for i, one := range rules {
			records, _ := r.read(one, slot, doc).Value.([]any)
			missed[i] = missed[i] || len(records) == 0
			if overlaps {
				shared := overlap(gathered[i], records)
				missed[i] = missed[i] || shared == 0 // rows may have been skipped
				records = records[shared:]
			}
			gathered[i] = append(gathered[i], records...)
		}
	}

	lists := make([]any, len(rules))
	if r.stretch != nil && r.stretch.lostPages {
		return lists
	}
	overlaps := false
	for _, passed := range r.passedPages() {
		p, err := page.Parse(passed.source)
		if err != nil {
			return lists
		}
		add(dom.New(p), overlaps)
		overlaps = passed.overlaps
	}
	add(last, overlaps)
	for i := range rules {
		if !missed[i] {
			lists[i] = gathered[i]
		}
	}
	return lists
}

// overlap returns how many records at the start of next repeat the end of earlier.
func overlap(earlier, next []any) int {
	for n := min(len(earlier), len(next)); n > 0; n-- {
		if slices.EqualFunc(earlier[len(earlier)-n:], next[:n], rule.Same) {
			return n
		}
	}
	return 0
}

// proposeGathering returns rules that read a list from all the pages that the run has been through, or nil.
func (r *Run) proposeGathering(slot rule.Slot, value any, last *dom.Doc) (chosen []*rule.Rule) {
	// maxCandidates bounds how many rules are tried on every page.
	const maxCandidates = 12
	records, _ := value.([]any)
	passed := r.passedPages()
	if len(passed) == 0 || !r.stretch.ended || r.purpose.mayJudge() {
		return nil
	}
	first, err := page.Parse(passed[0].source)
	if err != nil {
		return nil
	}
	// The answer begins with the records of the first page, of which one may be a table's headings.
	var sizes []int
	for _, size := range passed[0].sizes {
		sizes = append(sizes, size, size-1)
	}
	slices.Sort(sizes)
	proposer := rule.NewProposer(dom.New(first))
	var candidates []*rule.Rule
	for _, size := range slices.Backward(slices.Compact(sizes)) {
		if size > 0 && size < len(records) && len(candidates) < maxCandidates {
			candidates = append(candidates, r.generalRules(proposer.Propose(slot, records[:size]))...)
		}
	}
	candidates = candidates[:min(len(candidates), maxCandidates)]
	for i, gathered := range r.gather(candidates, slot, last) {
		if gathered != nil && rule.Same(gathered, value) && len(chosen) < maxRules {
			chosen = append(chosen, candidates[i])
		}
	}
	return chosen
}
