package document

import (
	"cmp"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A sheetCell is a cell of a spreadsheet that shows something.
type sheetCell struct {
	row, column   int
	rows, columns int        // how many it covers, which is at least 1
	node          *html.Node // a td that is in no tree
}

// sheet adds a sheet's name and its cells to the body, unless it has none.
func (b *builder) sheet(name string, cells []sheetCell) {
	if len(cells) > 0 {
		b.text(b.add(b.body, atom.H2), name)
		b.table(cells)
	}
}

// shownCells returns, in reading order, the cells that are not hidden. A merged cell shows in the first of its places that is not.
func shownCells(cells []sheetCell, hidesRow, hidesColumn func(int) bool) []sheetCell {
	shown := cells[:0]
	for _, c := range cells {
		c.row, c.rows = skipHidden(c.row, c.rows, hidesRow)
		c.column, c.columns = skipHidden(c.column, c.columns, hidesColumn)
		if c.rows > 0 && c.columns > 0 {
			shown = append(shown, c)
		}
	}
	slices.SortStableFunc(shown, func(a, b sheetCell) int { return cmp.Or(a.row-b.row, a.column-b.column) })
	// In a damaged sheet, a cell may have moved onto another.
	return slices.CompactFunc(shown, func(a, b sheetCell) bool { return a.row == b.row && a.column == b.column })
}

// skipHidden returns what is left of a span of rows or columns from the first that shows. Its length is 0 if none does.
func skipHidden(start, length int, hides func(int) bool) (shownStart, shownLength int) {
	const mostSkipped = 1000
	for i := range min(length, mostSkipped) {
		if !hides(start + i) {
			return start + i, length - i
		}
	}
	return start, 0
}

// table adds cells, which are in reading order, to the body. Rows and columns in which
// no cell starts are left out. The first row that is not a title is the header.
func (b *builder) table(cells []sheetCell) {
	for range countTitles(cells) {
		htmltree.MoveChildren(cells[0].node, b.add(b.body, atom.Div))
		cells = cells[1:]
	}
	rows := distinct(cells, func(c sheetCell) int { return c.row })
	columns := distinct(cells, func(c sheetCell) int { return c.column })
	body := b.add(b.add(b.body, atom.Table), atom.Tbody)
	freeFrom := make([]int, len(columns)) // the first row that no cell covers, in each column
	headers := 1
	for y := 0; y < len(rows) && b.ok(); y++ {
		row := b.add(body, atom.Tr)
		for x, column := range columns {
			var c sheetCell
			if len(cells) > 0 && cells[0].row == rows[y] && cells[0].column == column {
				c, cells = cells[0], cells[1:]
			}
			switch {
			case freeFrom[x] > y:
			case c.node == nil:
				b.cell(row, y < headers, 1, 1)
			default:
				height, _ := slices.BinarySearch(rows[y:], c.row+c.rows)
				width, _ := slices.BinarySearch(columns[x:], c.column+c.columns)
				for i := range width {
					freeFrom[x+i] = y + height
				}
				if y == 0 && height < len(rows) {
					headers = max(headers, height)
				}
				b.shapeCell(c.node, y < headers, height, width)
				row.AppendChild(c.node)
			}
		}
	}
}

// countTitles returns how many of the first cells stand alone in their rows, over the first column of a wider table.
func countTitles(cells []sheetCell) int {
	const mostTitles = 10
	for i := 0; i <= mostTitles && i+1 < len(cells); i++ {
		if cells[i].rows > 1 && cells[i].row != cells[i+1].row {
			return 0
		}
		if cells[i].row == cells[i+1].row {
			isIndented := slices.ContainsFunc(cells[:i], func(title sheetCell) bool { return title.column > cells[i].column })
			if isIndented {
				return 0
			}
			return i
		}
	}
	return 0
}

func distinct(cells []sheetCell, position func(sheetCell) int) []int {
	positions := make([]int, len(cells))
	for i, c := range cells {
		positions[i] = position(c)
	}
	slices.Sort(positions)
	return slices.Compact(positions)
}
