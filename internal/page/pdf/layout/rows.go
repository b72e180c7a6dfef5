package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// rowsOf groups a table's lines into rows, and their parts into cells.
func (c *column) rowsOf(lines []partedLine) []*row {
	lines = cutAtHeaderGaps(lines)
	var single []*row
	for _, l := range lines {
		r := &row{}
		for _, part := range l.parts {
			r.cells = append(r.cells, &cell{stretch: stretchOf(part), lines: []*line{part}})
		}
		single = append(single, r)
	}
	columns := columnsOf(single)
	starts := c.rowStarts(lines, columns)
	var rows []*row
	for i, r := range single {
		if starts[i] {
			rows = append(rows, r)
		} else {
			rows[len(rows)-1].merge(r, columns)
		}
	}
	return rows
}

// merge adds the cells of a further line to a row.
func (r *row) merge(more *row, columns []stretch) {
	for _, c := range more.cells {
		place, _ := c.among(columns)
		same := slices.IndexFunc(r.cells, func(o *cell) bool {
			first, last := o.among(columns)
			return first <= place && place <= last
		})
		if same < 0 {
			r.cells = append(r.cells, c)
			continue
		}
		r.cells[same].stretch = r.cells[same].union(c.stretch)
		r.cells[same].lines = append(r.cells[same].lines, c.lines...)
	}
	slices.SortFunc(r.cells, func(a, b *cell) int { return cmp.Compare(a.left, b.left) })
}

// rowStarts says for each line whether it starts a row.
func (c *column) rowStarts(lines []partedLine, columns []stretch) []bool {
	starts := make([]bool, len(lines))
	starts[0] = true
	closest, farthest := 1e9, 0.0
	var parted, overlapping int
	for i := 1; i < len(lines); i++ {
		distance := lines[i].baseline - lines[i-1].baseline
		closest, farthest = min(closest, distance), max(farthest, distance)
		if c.isPartedBetween(lines[i-1].line, lines[i].line) {
			parted++
		}
		if lines[i].first < lines[0].last {
			overlapping++
		}
	}
	// A row is drawn a cell at a time, so its lines are mixed in the order. In a table drawn by columns, all lines are.
	isDrawnByRow := !c.IsScanned && (overlapping < len(lines)-1 || len(lines) <= 3 && len(lines[len(lines)-1].parts) < len(columns))
	firstFrom := make([]int, len(lines)) // the lowest order in a line and those under it
	lowest := math.MaxInt
	for i, l := range slices.Backward(lines) {
		lowest = min(lowest, l.first)
		firstFrom[i] = lowest
	}
	rowLast := lines[0].last
	for i := 1; i < len(lines); i++ {
		l, above := lines[i], lines[i-1]
		isClose := l.baseline-above.baseline < min(1.15*closest+0.5, 1.55*l.size)
		switch {
		case c.isPartedBetween(above.line, l.line):
			starts[i] = true
		case isDrawnByRow && firstFrom[i] < rowLast, l.baseline-above.baseline < 0.8*l.size:
		default:
			hasGaps := farthest > 1.25*closest && closest < 1.55*l.size
			starts[i] = !isClose || !wrapsFrom(l, above, columns, hasGaps || parted > 2)
		}
		rowLast = max(rowLast, l.last)
	}
	return starts
}

// isPartedBetween reports whether a rule, or the edge of a shaded area, runs between two lines.
func (c *column) isPartedBetween(above, below *line) bool {
	between := func(y float64) bool { return y > above.baseline+0.15*above.size && y < below.baseline-0.5*below.size }
	width := above.Union(below.Box)
	return slices.ContainsFunc(c.Rules, func(r Box) bool {
		return r.Height() < r.Width() && between(r.centerY()) && r.overlapX(width) > 0 && !isUnderline(r, above)
	}) || slices.ContainsFunc(c.Fills, func(f Box) bool {
		return f.overlapX(width) > width.Width()/2 && (between(f.Top) || between(f.Bottom))
	})
}

func isUnderline(r Box, l *line) bool {
	return r.Top < l.baseline+0.25*l.size && r.Width() < l.Width()
}

// wrapsFrom reports whether each part of a line is the rest of a cell in the line above.
// With isSpaced, rows are known to be set apart from each other, so a close line needs less to show for it.
func wrapsFrom(l, above partedLine, columns []stretch, isSpaced bool) bool {
	if len(l.parts) >= len(columns) {
		return false
	}
	for _, part := range l.parts {
		place, _ := stretchOf(part).among(columns)
		over := slices.IndexFunc(above.parts, func(o *line) bool { return stretchOf(o).overlap(columns[place]) > 0 })
		if over < 0 || part.isNumeric() && above.parts[over].isNumeric() {
			return false
		}
		full := above.parts[over]
		isFull := len(full.words) > 1 && columns[place].right-columns[place].left-full.Width() < part.firstWordWidth()
		isAlone := isSpaced && len(l.parts) == 1
		mayNameRow := place == 0 && !isSpaced && !part.startsLower()
		if mayNameRow || !isFull && !isAlone {
			return false
		}
	}
	return true
}

// cutAtHeaderGaps also cuts a table's lines where a word of the header starts, if theirs start there too and none crosses it.
// A spreadsheet leaves only a space between a figure at the right of one cell and text at the left of the next.
func cutAtHeaderGaps(lines []partedLine) []partedLine {
	const fewestRows = 3
	header := lines[0].words
	for _, w := range header[1:min(len(header), maxColumns)] {
		x := w.Left - 0.5
		startsThere := func(o *Word) bool { return near(o.Left, w.Left, 0.3) && !o.IsJoined }
		crosses := func(o *Word) bool { return o.Left < x && o.Right > x }
		aligned := count(lines[1:], func(l partedLine) bool { return slices.ContainsFunc(l.words, startsThere) })
		isOwnPart := slices.ContainsFunc(lines[0].parts, func(part *line) bool { return part.words[0] == w })
		isCrossed := slices.ContainsFunc(lines, func(l partedLine) bool { return slices.ContainsFunc(l.words, crosses) })
		if isCrossed || aligned < fewestRows && !isOwnPart {
			continue
		}
		// A label that spans two columns may also have a word there, by chance.
		isUncut := func(l partedLine) bool { return len(cutAt(l.parts, x)) > len(l.parts) }
		isUsual := count(lines, isUncut) >= fewestRows
		for i, l := range lines {
			at := slices.IndexFunc(l.words, startsThere)
			if at > 0 && (isUsual || strings.ContainsFunc(l.words[at-1].Text, unicode.IsDigit)) {
				lines[i].parts = cutAt(l.parts, x)
			}
		}
	}
	return lines
}

func cutAt(parts []*line, x float64) []*line {
	var cut []*line
	for _, part := range parts {
		at := slices.IndexFunc(part.words, func(w *Word) bool { return w.Left > x })
		if at <= 0 {
			cut = append(cut, part)
		} else {
			cut = append(cut, newLine(part.words[:at:at]), newLine(part.words[at:]))
		}
	}
	return cut
}
