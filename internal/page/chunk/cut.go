package chunk

import (
	"cmp"
	"slices"
)

// A run is the pieces from one index up to another.
type run struct{ from, to int }

func (s *splitter) textOf(r run) string { return s.between(s.pieces[r.from], s.pieces[r.to-1]) }

// estimate returns the sum of the tokens of a run's pieces, which is close to those of its text.
func (s *splitter) estimate(r run) int {
	if r.from == 0 {
		return s.pieces[r.to-1].total
	}
	return s.pieces[r.to-1].total - s.pieces[r.from-1].total
}

func (s *splitter) fits(r run) bool {
	if s.estimate(r) > 2*s.maxTokens {
		return false
	}
	_, fits := s.measure(s.textOf(r))
	return fits
}

// cutAfresh appends the chunks of a run, of which none spans two sections. An edited
// run is one that replaces earlier chunks, and it is cut into no more than two if that can be done.
func (s *splitter) cutAfresh(chunks []run, r run, isEdited bool) []run {
	start := r.from
	for i := r.from + 1; i <= r.to; i++ {
		if i < r.to && s.pieces[i].rank != atHeading {
			continue
		}
		part := run{start, i}
		start = i
		if isEdited {
			if at, ok := s.halve(part); ok {
				chunks = append(chunks, run{part.from, at}, run{at, part.to})
				continue
			}
		}
		chunks = s.divide(chunks, part)
	}
	return chunks
}

// divide cuts a run at its best place, and both sides again, until each part fits.
func (s *splitter) divide(chunks []run, r run) []run {
	for r.to-r.from > 1 && !s.fits(r) {
		at := s.bestCut(r)
		chunks = s.divide(chunks, run{r.from, at})
		r.from = at
	}
	return append(chunks, r)
}

// bestCut returns the index of the piece before which to cut a run of two or more.
func (s *splitter) bestCut(r run) int {
	const maxCandidates = 4096 // it keeps the time for a long run linear
	end := min(r.to, r.from+maxCandidates)
	best := r.from + 1
	for at := best + 1; at < end; at++ {
		if s.compareCuts(r, at, best) < 0 {
			best = at
		}
	}
	return best
}

// compareCuts orders two cuts of a run, the better first.
func (s *splitter) compareCuts(r run, a, b int) int {
	smallerSide := func(at int) int { return min(s.estimate(run{r.from, at}), s.estimate(run{at, r.to})) }
	sideA, sideB := smallerSide(a), smallerSide(b)
	scrap := s.maxTokens / 5 // a side with fewer tokens would say little by itself
	return cmp.Or(
		cmp.Compare(s.pieces[a].rank, s.pieces[b].rank),
		cmp.Compare(min(sideB, scrap), min(sideA, scrap)),
		cmp.Compare(s.pieces[a].weight, s.pieces[b].weight),
		cmp.Compare(sideB, sideA),
	)
}

// halve returns the best cut that leaves two chunks of a run that is too large for one.
func (s *splitter) halve(r run) (at int, ok bool) {
	if s.estimate(r) > 2*s.maxTokens || s.fits(r) {
		return 0, false
	}
	var cuts []int
	for at := r.from + 1; at < r.to; at++ {
		if s.estimate(run{r.from, at}) <= s.maxTokens && s.estimate(run{at, r.to}) <= s.maxTokens {
			cuts = append(cuts, at)
		}
	}
	// The most even cuts are the likeliest to fit where the estimate is off.
	slices.SortFunc(cuts, func(a, b int) int {
		larger := func(at int) int { return max(s.estimate(run{r.from, at}), s.estimate(run{at, r.to})) }
		return cmp.Or(cmp.Compare(s.pieces[a].rank, s.pieces[b].rank), cmp.Compare(larger(a), larger(b)), cmp.Compare(a, b))
	})
	const maxTries = 8
	for _, at := range cuts[:min(len(cuts), maxTries)] {
		if s.fits(run{r.from, at}) && s.fits(run{at, r.to}) {
			return at, true
		}
	}
	return 0, false
}
