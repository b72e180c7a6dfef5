package layout

import (
	"slices"
	"strings"
	"unicode"
)

// A row is a row of a table whose columns are not known yet.
type row struct {
	cells    []*cell // from left to right
	page     int
	isHeader bool
}

// A cell is known by the stretch that it takes from left to right, until the table is closed.
type cell struct {
	stretch
	lines []*line // dropped once they are text
	text  Text
	// hasBorders is set if its stretch is all its room, and not only what its words take.
	hasBorders bool
}

// A table may still get the rows of the next page.
type table struct {
	*Block
	rows    []*row
	columns []stretch
	column  *column // where its last rows were
}

func newCell(words []*Word) *cell {
	words = slices.SortedFunc(slices.Values(words), func(a, b *Word) int { return a.order - b.order })
	c := &cell{lines: linesOf(phrasesOf(words))}
	if len(words) > 0 {
		box := boxOf(c.lines)
		c.stretch = stretch{box.Left, box.Right}
	}
	return c
}

// tableLine returns what stands for a table among a page's lines.
func tableLine(rows []*row, words []*Word, box Box) *line {
	l := newLine(words)
	slices.SortFunc(l.words, func(a, b *Word) int { return a.order - b.order })
	l.Box, l.baseline, l.rows = box, box.Top, rows
	return l
}

// textLines returns the lines in a table's cells, or the line itself if it is no table.
func (l *line) textLines() []*line {
	if l.rows == nil {
		return []*line{l}
	}
	var lines []*line
	for _, r := range l.rows {
		for _, c := range r.cells {
			lines = append(lines, c.lines...)
		}
	}
	return lines
}

// addTable adds rows to the table that the last column ended with, if they go on with it, and otherwise starts one.
func (r *Reader) addTable(rows []*row, first *line) {
	c := r.column
	columns := columnsOf(rows)
	markHeader(rows)
	for _, row := range rows {
		row.page = c.Number
		for _, cell := range row.cells {
			c.writeCell(cell, row.isHeader)
		}
	}
	if t := r.table; t != nil && t.column != c && t.extend(rows, columns) {
		t.column = c
		return
	}
	guessHeader(rows, len(columns))
	r.closeTable()
	r.interrupt()
	r.code = nil
	r.table = &table{Block: &Block{Kind: Table, Page: c.Number, Depth: r.depthAt(first, nil)}, rows: rows, columns: columns, column: c}
	r.doc.Blocks = append(r.doc.Blocks, r.table.Block)
}

func (s *sheet) writeCell(c *cell, isHeader bool) {
	for i, l := range c.lines {
		j := raggedWrap
		if i > 0 && c.right-c.left-c.lines[i-1].Width() > l.firstWordWidth()+2*l.size && !l.startsLower() && !isHeader {
			j = lineBreak
		}
		if i > 0 && !near(l.size, c.lines[i-1].size, 0.1*l.size) {
			j = lineBreak
		}
		s.addLine(&c.text, l, j)
	}
	c.lines = nil
}

// markHeader marks the first rows as the header if they are bold, and the next is not.
func markHeader(rows []*row) {
	const maxHeaderRows = 3
	isBold := func(r *row) bool {
		return !slices.ContainsFunc(r.cells, func(c *cell) bool { return len(c.lines) > 0 && !c.lines[0].isBold() })
	}
	plain := slices.IndexFunc(rows, func(r *row) bool { return !isBold(r) })
	if plain <= 0 || plain > maxHeaderRows || rows[0].isHeader {
		return
	}
	for i, r := range rows[:plain] {
		// A bold row of one cell under the header is the title of a group.
		r.isHeader = i == 0 || rows[i-1].isHeader && count(r.cells, func(c *cell) bool { return len(c.lines) > 0 }) > 1
	}
}

// guessHeader takes the first row for the header if it has no figures or labels.
// Two columns may be labels and values, so theirs needs figures under it.
func guessHeader(rows []*row, columns int) {
	hasFigure := func(r *row) bool {
		return slices.ContainsFunc(r.cells, func(c *cell) bool {
			text := c.text.String()
			isFigure := strings.ContainsFunc(text, unicode.IsDigit) && !strings.ContainsFunc(text, unicode.IsLetter)
			return isFigure || strings.HasSuffix(text, ":")
		})
	}
	if len(rows) > 1 && !hasFigure(rows[0]) && (columns > 2 || len(rows) > 2 && most(rows[1:], hasFigure)) {
		rows[0].isHeader = true
	}
}

// extend adds the rows at the top of a page, and reports whether they are this table's.
func (t *table) extend(rows []*row, columns []stretch) bool {
	repeated := 0
	for repeated < min(len(rows)-1, len(t.rows), 3) && rows[repeated].String() == t.rows[repeated].String() {
		repeated++
	}
	if repeated == 0 && rows[0].isHeader {
		return false
	}
	places := placesAmong(columns, t.columns)
	if len(columns) == len(t.columns) && (repeated > 0 || places == nil && isShifted(columns, t.columns)) {
		places = make([]int, len(columns))
		for i := range places {
			places[i] = i
		}
	}
	if places == nil {
		return false
	}
	for _, header := range t.rows[:repeated] {
		header.isHeader = true
	}
	for _, r := range rows[repeated:] {
		for _, c := range r.cells {
			first, last := c.among(columns)
			c.stretch = stretch{t.columns[places[first]].left, t.columns[places[last]].right}
		}
		t.rows = append(t.rows, r)
	}
	return true
}

// String returns a row's texts.
func (r *row) String() string {
	var text strings.Builder
	for _, c := range r.cells {
		text.WriteString(c.text.String())
		text.WriteByte('\t')
	}
	return text.String()
}

// closeTable puts each cell of the open table in its column.
func (r *Reader) closeTable() {
	t := r.table
	if t == nil {
		return
	}
	r.table = nil
	for i, row := range slices.Backward(t.rows) {
		if row.isHeader && i > 0 {
			row.dropRepeats(t.rows[i-1])
		}
	}
	for _, row := range t.rows {
		t.Rows = append(t.Rows, Row{Page: row.page, IsHeader: row.isHeader, Cells: row.place(t.columns)})
	}
}

// dropRepeats empties the cells of a header that span from the row above.
func (r *row) dropRepeats(above *row) {
	for _, c := range r.cells {
		if slices.ContainsFunc(above.cells, func(o *cell) bool { return o.stretch == c.stretch && o.text.String() == c.text.String() }) {
			c.text = nil
		}
	}
}

// place returns a row's cells, with an empty one for each column that it leaves out.
func (r *row) place(columns []stretch) []Cell {
	cells := make([]Cell, 0, len(columns))
	next := 0
	for _, c := range r.cells {
		first, last := c.among(columns)
		if first < next { // it shares a column with the cell before it
			shared := &cells[len(cells)-1].Text
			shared.addGap(" ", Style{})
			*shared = append(*shared, c.text...)
			continue
		}
		// Text that only runs on into the next columns is in the first. A header is over them all.
		if !c.hasBorders && !r.isHeader {
			last = first
		}
		cells = append(cells, slices.Repeat([]Cell{{Columns: 1}}, first-next)...)
		cells = append(cells, Cell{Text: c.text, Columns: last - first + 1})
		next = last + 1
	}
	return append(cells, slices.Repeat([]Cell{{Columns: 1}}, len(columns)-next)...)
}
