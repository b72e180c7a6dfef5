package document

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// table reads a table in a text or on a slide.
func (o *odf) table(parent *html.Node, table *element) {
	body := o.add(o.add(parent, atom.Table), atom.Tbody)
	headers := len(table.child("table-header-rows").find("table-row"))
	if o.isPresentation {
		headers = max(headers, 1)
	}
	for y, row := range table.find("table-row") {
		for i := 0; i < repeats(row, "number-rows-repeated") && !isCollapsed(row) && o.ok(); i++ {
			o.row(o.add(body, atom.Tr), row, y < headers)
		}
	}
}

func (o *odf) row(tr *html.Node, row *element, isHeader bool) {
	for e := range row.all("table-cell") {
		for i := 0; i < repeats(e, "number-columns-repeated") && o.ok(); i++ {
			cell := o.cell(tr, isHeader, repeats(e, "number-rows-spanned"), repeats(e, "number-columns-spanned"))
			o.fillCell(cell, e)
		}
	}
}

func (o *odf) fillCell(cell *html.Node, e *element) {
	o.blocks(cell, e)
	unwrapParagraph(cell)
	if e.child("p") == nil { // some programs save a value without the text that displays it
		o.text(cell, storedValue(e))
	}
}

func storedValue(cell *element) string {
	for _, name := range [...]string{"string-value", "value", "date-value", "time-value", "boolean-value"} {
		if value := cell.attr(name); value != "" {
			return value
		}
	}
	return ""
}

func repeats(e *element, name string) int { return max(e.number(name, 1), 1) }

func isCollapsed(rowOrColumn *element) bool {
	visibility := rowOrColumn.attr("visibility")
	return visibility == "collapse" || visibility == "filter"
}

func (o *odf) sheets(spreadsheet *element) {
	for table := range spreadsheet.all("table") {
		if o.styles.chain("table", table.attr("style-name")).property("table-properties", "display") != "false" {
			o.sheet(table.attr("name"), o.sheetCells(table))
		}
	}
}

func (o *odf) sheetCells(table *element) (cells []sheetCell) {
	rows := table.find("table-row")
	hidesRow := hiddenAmong(rows, "number-rows-repeated")
	hidesColumn := hiddenAmong(table.find("table-column"), "number-columns-repeated")
	y := 0
	for _, row := range rows {
		count := repeats(row, "number-rows-repeated")
		for i := range count {
			filled := o.rowCells(row, y+i, hidesColumn)
			if len(filled) == 0 { // a sheet often ends in one empty row that is repeated a million times
				break
			}
			cells = append(cells, filled...)
		}
		y += count
	}
	return shownCells(cells, hidesRow, hidesColumn)
}

func (o *odf) rowCells(row *element, y int, hidesColumn func(int) bool) (cells []sheetCell) {
	x := 0
	for _, e := range row.children {
		if e.name != "table-cell" && e.name != "covered-table-cell" {
			continue
		}
		count := repeats(e, "number-columns-repeated")
		rows, columns := repeats(e, "number-rows-spanned"), repeats(e, "number-columns-spanned")
		mayShow := e.name == "table-cell" && (len(e.children) > 0 || storedValue(e) != "") && (rows > 1 || !isCollapsed(row))
		for i := 0; mayShow && i < count && o.ok(); i++ {
			node := o.add(nil, atom.Td)
			o.fillCell(node, e)
			if !htmltree.HasText(node, nil) {
				break
			}
			if columns > 1 || !hidesColumn(x+i) {
				cells = append(cells, sheetCell{row: y, column: x + i, rows: rows, columns: columns, node: node})
			}
		}
		x += count
	}
	return cells
}

// hiddenAmong returns a test of whether a sheet hides one of its rows or columns, of which the first is 0.
func hiddenAmong(lines []*element, repeatAttribute string) func(int) bool {
	lasts := make([]int, len(lines))
	last := -1
	for i, line := range lines {
		last += repeats(line, repeatAttribute)
		lasts[i] = last
	}
	return func(x int) bool {
		i, _ := slices.BinarySearch(lasts, x)
		return i < len(lines) && isCollapsed(lines[i])
	}
}
