package chunk

import (
	"slices"
	"sort"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// cut returns the runs of all chunks. It keeps the earlier chunks whose text is still there, and cuts what lies between them.
func (s *splitter) cut(earlier []tasks.Chunk) []run {
	hasEarlier := len(earlier) > 0
	rest := run{0, len(s.pieces)}

	// The end is matched from behind, so that text which repeats is not mistaken for an earlier copy of itself.
	var tail []run
	for len(earlier) > 0 {
		kept, ok := s.matchEnd(rest, earlier[len(earlier)-1].Text)
		if !ok {
			break
		}
		tail = append(tail, kept)
		rest.to = kept.from
		earlier = earlier[:len(earlier)-1]
	}
	slices.Reverse(tail)

	var chunks []run
	for at := rest.from; at < rest.to && len(earlier) > 0; {
		kept, index := s.matchAny(run{at, rest.to}, earlier)
		if index < 0 {
			at++
			continue
		}
		chunks = s.cutAfresh(chunks, run{rest.from, at}, hasEarlier)
		chunks = append(chunks, kept)
		earlier = earlier[index+1:]
		rest.from, at = kept.to, kept.to
	}
	return append(s.cutAfresh(chunks, rest, hasEarlier), tail...)
}

// matchAny finds one of the next few earlier chunks at the start of r. The index is -1 if none is there.
func (s *splitter) matchAny(r run, earlier []tasks.Chunk) (kept run, index int) {
	const lookAhead = 16
	for i, chunk := range earlier[:min(len(earlier), lookAhead)] {
		extra := sort.Search(r.to-r.from-1, func(n int) bool { return s.length(run{r.from, r.from + 1 + n}) >= len(chunk.Text) })
		kept = run{r.from, r.from + 1 + extra}
		if s.isChunk(kept, chunk.Text) {
			return kept, i
		}
	}
	return run{}, -1
}

// matchEnd finds an earlier chunk's text at the end of r.
func (s *splitter) matchEnd(r run, text string) (kept run, ok bool) {
	for from := r.to - 1; from >= r.from && s.pieces[r.to-1].end-s.pieces[from].start <= len(text); from-- {
		if s.isChunk(run{from, r.to}, text) {
			return run{from, r.to}, true
		}
	}
	return run{}, false
}

// length returns the bytes of a run's text.
func (s *splitter) length(r run) int {
	first, last := s.pieces[r.from], s.pieces[r.to-1]
	return len(first.opening()) + last.end - first.start + len(last.closing())
}

// isChunk reports whether r has the given text, and may be one chunk.
func (s *splitter) isChunk(r run, text string) bool {
	if s.length(r) != len(text) || s.textOf(r) != text {
		return false
	}
	spansSections := slices.ContainsFunc(s.pieces[r.from+1:r.to], func(p piece) bool { return p.rank == atHeading })
	return !spansSections && s.fits(r)
}
