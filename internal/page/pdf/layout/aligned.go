package layout

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
)

// This file finds the tables that have neither tags nor rules between their columns: lines whose wide gaps are aligned.

const (
	widestRowGap = 2.6
	maxLoneLines = 12  // in a row, with text in only one column
	plainlyACell = 1.5 // a gap that justified text hardly has
	maxModels    = 8   // lines that the next is compared with
)

// A partedLine is a line, cut at its wide gaps.
type partedLine struct {
	*line
	parts []*line
}

// tableAt returns the rows of the table with which some lines start, and how many lines that takes. That is 0 if there is none.
func (r *Reader) tableAt(lines []*line) (rows []*row, used int) {
	if lines[0].rows != nil {
		return lines[0].rows, 1
	}
	c := r.column
	if r.code != nil && r.code.takes(c, lines[0]) {
		return nil, 0
	}
	parted := c.alignedLines(lines)
	if len(parted) == 0 {
		return nil, 0
	}
	rows = c.rowsOf(parted)
	wide := count(rows, func(r *row) bool { return len(r.cells) > 1 })
	mayGoOn := r.table != nil && r.table.column != c && placesAmong(columnsOf(rows), r.table.columns) != nil
	if wide < 2 && !mayGoOn || len(columnsOf(rows)) < 2 {
		return nil, 0
	}
	return rows, len(parted)
}

// alignedLines returns the first of some lines that keep to the same columns.
func (c *column) alignedLines(lines []*line) []partedLine {
	var parted, models []partedLine // models are the first line that has several parts, and the latest such
	var sure int                    // how many lines are known to belong
	for i, l := range lines {
		if l.rows != nil || l.heading != nil || i-sure > maxLoneLines || i > 0 && l.Top-lines[i-1].Bottom > widestRowGap*l.size {
			break
		}
		p := partedLine{l, c.partsOf(l)}
		if models == nil && !c.opensTable(p, lines[i+1:]) || models != nil && !c.fits(p, models) {
			break
		}
		if len(p.parts) > 1 || sure == i && models != nil && endsCell(p, parted[i-1], models) {
			sure = i + 1
		}
		parted = append(parted, p)
		if len(p.parts) > 1 {
			models = append(models, p)
		}
		if len(models) > maxModels {
			models = slices.Delete(models, 1, 2)
		}
	}
	return parted[:sure]
}

// opensTable reports whether a line has several parts, or is the top of a cell that is taller than its neighbours.
func (c *column) opensTable(p partedLine, following []*line) bool {
	if isCode(p.line) && !c.body.isMonospace {
		return false
	}
	if len(p.parts) > 1 || len(following) == 0 {
		return len(p.parts) > 1
	}
	next := following[0]
	return next.rows == nil && (next.baseline-p.baseline < 0.8*p.size || next.first < p.first && next.Top-p.Bottom < p.size/2)
}

// partsOf cuts a line at its wide gaps, unless they are those of justified text, of a list or of a table of contents.
func (c *column) partsOf(l *line) []*line {
	whole := []*line{l}
	var gaps []float64
	for i := 1; i < len(l.words); i++ {
		if l.hasSpaceBefore(i) {
			gaps = append(gaps, (l.words[i].Left-l.words[i-1].Right)/l.size)
		}
	}
	if start, end := leadersIn(l); len(gaps) == 0 || slices.Max(gaps) < widestSpace || start != end {
		return whole
	}
	narrowest := widestSpace
	hasLetters := func(w *Word) bool { return strings.ContainsFunc(w.Text, unicode.IsLetter) }
	if len(gaps) >= 3 && near(l.Right, c.right, 0.3*l.size) && most(l.words, hasLetters) && slices.Max(gaps) < 2*plainlyACell {
		narrowest = min(max(narrowest, 3*median(gaps)), plainlyACell)
	}
	var parts []*line
	start := 0
	for i := 1; i <= len(l.words); i++ {
		if i == len(l.words) || l.words[i].Left-l.words[i-1].Right >= narrowest*l.size {
			parts = append(parts, newLine(l.words[start:i:i]))
			start = i
		}
	}
	if len(parts) == 2 && len(parts[0].words) == 1 && c.isLabel(l) {
		return whole
	}
	return parts
}

// isLabel reports whether a line's first word is the marker of an item, or the number of a heading.
func (c *column) isLabel(l *line) bool {
	return markerWord(l) != nil || c.lookOf(l) != nil && sectionNumber.MatchString(l.words[0].Text+" ")
}

// fits reports whether a line keeps to the columns of some others. One of its parts may span several, as a total's label does.
func (c *column) fits(p partedLine, models []partedLine) bool {
	var spanning, aligned, widest int
	for _, part := range p.parts {
		var overlapped int
		for _, model := range models {
			overlapped = max(overlapped, count(model.parts, func(o *line) bool { return o.overlapX(part.Box) > 0 }))
			widest = max(widest, len(model.parts))
		}
		if overlapped > 1 {
			spanning++
		} else {
			aligned += overlapped
		}
	}
	if len(p.parts) == 1 {
		isInCell := p.first < models[len(models)-1].last || p.Left > models[0].parts[0].Right
		return spanning == 0 && p.size < largerType*c.body.size && (markerWord(p.line) == nil || isInCell)
	}
	return spanning == 0 && (aligned > 0 || len(p.parts) == widest) || spanning == 1 && aligned > 0 && widest > 2
}

func stretchOf(l *line) stretch { return stretch{l.Left, l.Right} }

// endsCell reports whether a line with one part is the rest of a cell above it.
func endsCell(p, above partedLine, models []partedLine) bool {
	if p.baseline-above.baseline > 1.5*p.size {
		return false
	}
	row := models[len(models)-1]
	isFirstColumn := p.Left < row.parts[0].Right
	return !isFirstColumn || p.first < row.last || p.startsLower() && near(p.Left, above.Left, 1) && len(above.parts[0].words) > 1
}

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
		if !isFull && !(isSpaced && len(l.parts) == 1) || place == 0 && !isSpaced && !part.startsLower() {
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
		if aligned < fewestRows && !isOwnPart || slices.ContainsFunc(lines, func(l partedLine) bool { return slices.ContainsFunc(l.words, crosses) }) {
			continue
		}
		for i := range lines {
			if slices.ContainsFunc(lines[i].words, startsThere) {
				lines[i].parts = cutAt(lines[i].parts, x)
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
