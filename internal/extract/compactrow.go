package extract

import (
	"strconv"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	maxRowBytes = 1 << 10
	// A cell is taken to span at most this many, and its text is repeated only if it is this short.
	maxSpannedColumns = 50
	maxSpannedRows    = 1000
	maxRepeatedBytes  = 100
)

// A tallCell reaches into the rows beneath its own, up to lastRow.
type tallCell struct {
	section, lastRow int
	text             string
}

// isDataRow tells a row of values from one that lays out a whole page.
func (w *writer) isDataRow(row int) bool {
	e := w.doc.Elements[row]
	size := len(w.doc.TextOf(e.FirstRun, e.EndRun))
	return 0 < size && size <= maxRowBytes && len(w.doc.Tagged(atom.Table, row)) == 0
}

// row keeps the places of empty and merged cells, so that columns stay under their headings.
func (w *writer) row(row int) {
	w.write("|")
	outer := w.oneLine
	w.oneLine = true
	e := w.doc.Elements[row]
	var column, skipped int // skipped counts the further columns of the last cell
	for cell := row + 1; cell < e.End; cell = w.doc.Elements[cell].End {
		for ; skipped > 0; skipped-- {
			w.filler("")
		}
		for ; w.tallCells[column].section == e.Parent && w.tallCells[column].lastRow >= row; column++ {
			w.filler(w.tallCells[column].text)
		}
		w.element(cell)
		w.write("|")
		width := w.span(cell, "colspan", maxSpannedColumns)
		w.noteIfTall(cell, row, column, width)
		column += width
		skipped = width - 1
	}
	w.oneLine = outer
}

// filler writes a place that a merged cell covers.
func (w *writer) filler(text string) {
	if text != "" {
		w.space()
		w.write(text)
	}
	w.space()
	w.write("|")
}

func (w *writer) span(cell int, attribute string, limit int) int {
	span, _ := strconv.Atoi(htmltree.Attr(w.doc.Elements[cell].Node, attribute)) // none is 1
	return min(max(span, 1), limit)
}

func (w *writer) noteIfTall(cell, row, column, width int) {
	height := w.span(cell, "rowspan", maxSpannedRows)
	if height == 1 {
		return
	}
	elements := w.doc.Elements
	tall := tallCell{section: elements[row].Parent, lastRow: row}
	for ; height > 1 && elements[tall.lastRow].End < elements[tall.section].End; height-- {
		tall.lastRow = elements[tall.lastRow].End
	}
	if text := tidy(w.doc.TextOf(elements[cell].FirstRun, elements[cell].EndRun)); len(text) <= maxRepeatedBytes {
		tall.text = text
	}
	for i := range width {
		w.tallCells[column+i] = tall
		tall.text = ""
	}
}
