package layout

import (
	"slices"
	"strings"
	"unicode"
)

// This file finds the tables that have neither tags nor rules between their columns: lines whose wide gaps are aligned.

const (
	widestRowGap = 2.6
	maxLoneLines = 12  // in a row, with text in only one column
	plainlyACell = 1.5 // a gap that justified text hardly has
	maxTitles    = 2   // of those, in the first column, as the title of a group is
	// More lines than this that make no table are not tried again without their first, which would take too long.
	maxRetriedLines = 60
	maxModels       = 8 // lines that the next is compared with
)

// A partedLine is a line, cut at its wide gaps.
type partedLine struct {
	*line
	parts []*line
}

func (p partedLine) isHeader() bool {
	return len(p.parts) > 1 && p.isBold() && !slices.ContainsFunc(p.parts, (*line).isNumeric)
}

// tableAt returns the rows of the table with which some lines start, and how many lines that takes. That is 0 if there is none.
func (r *Reader) tableAt(lines []*line) (rows []*row, used int) {
	if lines[0].rows != nil {
		return lines[0].rows, 1
	}
	c := r.column
	if lines[0].baseline < c.mayBeTableFrom || r.code != nil && r.code.takes(c, lines[0]) {
		return nil, 0
	}
	parted := c.alignedLines(lines)
	if len(parted) == 0 {
		return nil, 0
	}
	rows = c.rowsOf(parted)
	wide := count(rows, func(r *row) bool { return len(r.cells) > 1 })
	mayGoOn := r.table != nil && r.table.column != c && placesAmong(columnsOf(rows), r.table.columns) != nil
	if wide < 2 && !mayGoOn || !isTabular(rows) {
		if len(parted) > maxRetriedLines {
			c.mayBeTableFrom = parted[len(parted)-1].baseline
		}
		return nil, 0
	}
	return rows, len(parted)
}

// isTabular tells a table from formulas and spaced code, whose gaps agree only here and there, and whose parts are often lone operators.
func isTabular(rows []*row) bool {
	var cells, operators, widest int
	for _, r := range rows {
		cells += len(r.cells)
		widest = max(widest, len(r.cells))
		operators += count(r.cells, func(c *cell) bool {
			text := c.lines[0].String()
			return strings.HasPrefix(text, "=") || strings.ContainsRune(text, unicode.ReplacementChar)
		})
	}
	columns := len(columnsOf(rows))
	return columns >= 2 && columns <= widest+2 && 5*operators < cells
}

// alignedLines returns the first of some lines that keep to the same columns.
func (c *column) alignedLines(lines []*line) []partedLine {
	var parted, models []partedLine // models are the first line that has several parts, and the latest such
	var titles int                  // lines in a row that are alone in the first column
	var sure int                    // how many lines are known to belong
	for i, l := range lines {
		isFar := i > 0 && l.Top-lines[i-1].Bottom > widestRowGap*l.size
		if isFar || i-sure > maxLoneLines || titles > maxTitles {
			break
		}
		p := partedLine{l, c.partsOf(l)}
		if !c.belongs(p, models, lines[i+1:]) {
			break
		}
		if len(p.parts) > 1 || sure == i && models != nil && endsCell(p, parted[i-1], models) {
			sure, titles = i+1, 0
		} else if models != nil && p.Left < models[0].parts[0].Right {
			titles++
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

// belongs reports whether a line may be in a table, after the lines that models stand for.
func (c *column) belongs(p partedLine, models []partedLine, following []*line) bool {
	switch {
	case p.rows != nil || p.heading != nil:
		return false
	case models == nil:
		return c.opensTable(p, following)
	case p.isHeader() && models[0].isHeader() && !models[len(models)-1].isHeader():
		return false // another table starts right under this one
	default:
		return c.fits(p, models)
	}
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
	isBeside := next.baseline-p.baseline < 0.8*p.size
	isDrawnAround := next.first < p.first && next.Top-p.Bottom < p.size/2
	return next.rows == nil && (isBeside || isDrawnAround) && len(c.partsOf(next)) > 1
}

// partsOf cuts a line at its wide gaps, unless they are those of justified text, of a list or of a table of contents.
func (c *column) partsOf(l *line) []*line {
	whole := []*line{l}
	if l.rows != nil {
		return whole
	}
	var gaps []float64
	for i := 1; i < len(l.words); i++ {
		if l.hasSpaceBefore(i) {
			gaps = append(gaps, (l.words[i].Left-l.words[i-1].Right)/l.size)
		}
	}
	hasCells := slices.ContainsFunc(l.words, func(w *Word) bool { return w.startsCell })
	if start, end := leadersIn(l); len(gaps) == 0 || slices.Max(gaps) < widestSpace && !hasCells || start != end {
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
		if i == len(l.words) || l.words[i].startsCell || l.words[i].Left-l.words[i-1].Right >= narrowest*l.size {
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
	isDetail := p.size < 0.9*row.size
	isInSentence := p.startsLower() && near(p.Left, above.Left, 1) && len(above.parts[0].words) > 1
	return !isFirstColumn || isDetail || isInSentence || p.first < row.last
}
