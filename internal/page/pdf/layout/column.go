package layout

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

const (
	narrowestGutter = 0.6
	maxGutters      = 40     // places that are tried on a page
	maxSplits       = 40     // of a page
	maxPhrases      = 20_000 // a page with more is a table or a drawing, and is read from top to bottom
)

// A column is lines that are read from top to bottom.
type column struct {
	*sheet
	lines          []*line
	left, right    float64 // where a full line starts and ends
	isJustified    bool
	mayBeTableFrom float64 // the lines above this baseline are known to be no table
	lastItem       int     // the tag of the list item that was last begun
}

// columns returns the page's columns in reading order. A title above two columns is a column of its own.
func (s *sheet) columns() []*column {
	var columns []*column
	splits := maxSplits
	var read func(phrases []*line)
	read = func(phrases []*line) {
		if len(phrases) == 0 {
			return
		}
		if splits > 0 && len(phrases) <= maxPhrases {
			if parts := s.split(phrases); parts != nil {
				splits--
				for _, part := range parts {
					read(part)
				}
				return
			}
		}
		columns = append(columns, s.newColumn(linesOf(phrases)))
	}
	read(s.phrases)
	return columns
}

func (s *sheet) newColumn(lines []*line) *column {
	markNarrowCells(lines)
	box := boxOf(lines)
	c := &column{sheet: s, lines: lines, left: box.Left, right: box.Right, mayBeTableFrom: box.Top - 1}
	// A line that overflows does not move the margin, if several others agree on it.
	ends := map[int]int{}
	for _, l := range lines {
		if l.Width() > box.Width()/2 && l.rows == nil && l.monospaceShare() < 0.9 {
			ends[halfPoints(l.Right)]++
			ends[halfPoints(l.Right)+1]++
			ends[halfPoints(l.Right)-1]++
		}
	}
	const agreeing = 3
	end := commonest(ends)
	beyond := count(lines, func(l *line) bool { return halfPoints(l.Right-l.size/2) > end })
	if ends[end] >= agreeing && ends[end] > 2*beyond {
		c.right, c.isJustified = float64(end)/2, true
	}
	return c
}

// shiftFrom returns how far a column is to the right of the one before it, as on a facing page.
func (c *column) shiftFrom(previous *column) float64 {
	switch {
	case previous.isJustified && c.isJustified:
		return c.right - previous.right
	case c.left > previous.right || c.right < previous.left:
		return c.left - previous.left
	default:
		return 0
	}
}

// A band is phrases that stand beside each other.
type band struct {
	Box
	phrases []*line
}

func bandsOf(phrases []*line) []band {
	var bands []band
	for _, p := range slices.SortedStableFunc(slices.Values(phrases), func(a, b *line) int { return cmp.Compare(a.Top, b.Top) }) {
		if len(bands) == 0 || p.Top >= bands[len(bands)-1].Bottom-0.1*p.size {
			bands = append(bands, band{Box: p.Box})
		}
		last := &bands[len(bands)-1]
		last.Box = last.Union(p.Box)
		last.phrases = append(last.phrases, p)
	}
	return bands
}

func phrasesIn(bands []band) []*line {
	var phrases []*line
	for _, b := range bands {
		phrases = append(phrases, b.phrases...)
	}
	return phrases
}

// A gutter is a free strip that ends at x, and runs through the bands from start up to end.
type gutter struct {
	x          float64
	start, end int
}

// split finds the tallest gutter between two columns. It returns what is above it, left of it, right of it and below it, or nil.
func (s *sheet) split(phrases []*line) [][]*line {
	bands := bandsOf(phrases)
	var best gutter
	var bestHeight float64
	for _, x := range columnStarts(phrases) {
		for _, g := range s.guttersAt(x, bands) {
			if height := bands[g.end-1].Bottom - bands[g.start].Top; height > bestHeight {
				best, bestHeight = g, height
			}
		}
	}
	if bestHeight == 0 {
		return nil
	}
	left, right := sides(phrasesIn(bands[best.start:best.end]), best.x)
	return [][]*line{phrasesIn(bands[:best.start]), left, right, phrasesIn(bands[best.end:])}
}

// columnStarts returns where phrases start that have another on their left, the commonest places first.
func columnStarts(phrases []*line) []float64 {
	leftmostEnd := slices.MinFunc(phrases, func(a, b *line) int { return cmp.Compare(a.Right, b.Right) }).Right
	counts := map[int]int{}
	for _, p := range phrases {
		if p.Left > leftmostEnd {
			counts[int(p.Left)]++
		}
	}
	places := slices.SortedFunc(maps.Keys(counts), func(a, b int) int { return cmp.Or(counts[b]-counts[a], a-b) })
	var starts []float64
	for _, place := range places[:min(len(places), maxGutters)] {
		starts = append(starts, float64(place)-1)
	}
	return starts
}

func sides(phrases []*line, x float64) (left, right []*line) {
	for _, p := range phrases {
		if p.Left < x {
			left = append(left, p)
		} else {
			right = append(right, p)
		}
	}
	return left, right
}

// guttersAt returns the runs of bands that are two columns, parted at x.
func (s *sheet) guttersAt(x float64, bands []band) []gutter {
	crosses := func(p *line) bool { return p.Left < x && p.Right > x+1-narrowestGutter*min(p.size, s.body.size) }
	var found []gutter
	for start := 0; start < len(bands); start++ {
		end := start
		for end < len(bands) && !slices.ContainsFunc(bands[end].phrases, crosses) {
			end++
		}
		if g, ok := s.check(gutter{x, start, end}, bands); ok {
			found = append(found, g)
		} else if g, ok := s.check(drawnAsColumns(gutter{x, start, end}, bands), bands); ok {
			found = append(found, g)
		}
		start = end
	}
	return found
}

// drawnAsColumns returns the longest part of a gutter in which one side was drawn and then the other.
// Two addresses may share their gutter with a table beneath them, and two columns with a header.
func drawnAsColumns(whole gutter, bands []band) gutter {
	var runs [][]*line // drawn without a turn to the other side
	for _, p := range slices.SortedFunc(slices.Values(phrasesIn(bands[whole.start:whole.end])), byOrder) {
		if last := len(runs) - 1; last >= 0 && (runs[last][0].Left < whole.x) == (p.Left < whole.x) {
			runs[last] = append(runs[last], p)
		} else {
			runs = append(runs, []*line{p})
		}
	}
	var best Box
	var bestHeight float64
	for i := 1; i < len(runs); i++ {
		a, b := boxOf(runs[i-1]), boxOf(runs[i])
		if height := a.overlapY(b); height > bestHeight && len(runs[i-1]) > 1 && len(runs[i]) > 1 {
			best, bestHeight = a.Union(b), height
		}
	}
	part := gutter{whole.x, whole.start, whole.start}
	for i := whole.start; i < whole.end && bands[i].Top < best.Bottom; i++ {
		if bands[i].Bottom <= best.Top {
			part.start = i + 1
		}
		part.end = i + 1
	}
	return part
}

// check reports whether a gutter parts two columns, and not the cells of a table.
// It takes from its ends the bands that were drawn before or after both columns.
func (s *sheet) check(g gutter, bands []band) (gutter, bool) {
	left, right := sides(phrasesIn(bands[g.start:g.end]), g.x)
	if len(left) == 0 || len(right) == 0 {
		return g, false
	}
	firstLeft := slices.MinFunc(left, byOrder).first
	lastRight := slices.MaxFunc(right, byOrder).first
	isInOrder := firstLeft < lastRight
	for isInOrder && !slices.ContainsFunc(bands[g.start].phrases, func(p *line) bool { return p.first >= firstLeft }) {
		g.start++
	}
	for isInOrder && !slices.ContainsFunc(bands[g.end-1].phrases, func(p *line) bool { return p.first <= lastRight }) {
		g.end--
	}
	phrases := phrasesIn(bands[g.start:g.end])
	left, right = sides(phrases, g.x)
	if !standBeside(left, right) {
		return g, false
	}
	const phrasesForATurn = 16
	turns := turnsAcross(phrases, g.x)
	switch {
	case isProse(left) && isProse(right):
		const longColumn = 10
		return g, turns <= 1+len(phrases)/phrasesForATurn || turns > len(left) && len(left) >= longColumn && len(right) >= longColumn
	case turns > 1+len(phrases)/(2*phrasesForATurn):
		return g, false
	default:
		return g, !s.areCells(left, right)
	}
}

func byOrder(a, b *line) int { return a.first - b.first }

// standBeside reports whether each side has two lines, or a table, level with the other side.
func standBeside(left, right []*line) bool {
	if len(left) == 0 || len(right) == 0 {
		return false
	}
	hasEnough := func(side []*line, other Box) bool {
		beside := slices.DeleteFunc(slices.Clone(side), func(p *line) bool { return p.overlapY(other) <= 0 })
		return len(beside) > 0 && boxOf(beside).Height() > 1.8*beside[0].size
	}
	return hasEnough(left, boxOf(right)) && hasEnough(right, boxOf(left))
}

// turnsAcross counts how often the drawing goes from one side of x to the other. A table's does in every row.
func turnsAcross(phrases []*line, x float64) int {
	phrases = slices.SortedFunc(slices.Values(phrases), byOrder)
	var turns int
	for i := 1; i < len(phrases); i++ {
		if (phrases[i].Left < x) != (phrases[i-1].Left < x) {
			turns++
		}
	}
	return turns
}

// isProse reports whether most phrases are long lines that nearly fill their width.
func isProse(phrases []*line) bool {
	const longLine = 11
	width := boxOf(phrases).Width()
	return most(phrases, func(p *line) bool { return p.Width() > max(longLine*p.size, 0.8*width) })
}

// areCells reports whether two sides are a table that was drawn a column at a time: labels or figures, line by line.
func (s *sheet) areCells(left, right []*line) bool {
	baselines := map[int]bool{}
	for _, p := range left {
		for _, offset := range []int{-2, -1, 0, 1, 2} {
			baselines[halfPoints(p.baseline)+offset] = true
		}
	}
	if 5*count(right, func(p *line) bool { return baselines[halfPoints(p.baseline)] }) < 4*len(right) {
		return false
	}
	isLabel := func(p *line) bool { return strings.HasSuffix(p.words[len(p.words)-1].Text, ":") }
	isShort := func(p *line) bool { return len(p.words) <= 4 }
	return most(left, isLabel) || most(right, (*line).isNumeric) || most(left, (*line).isNumeric) || s.IsScanned && most(right, isShort)
}
