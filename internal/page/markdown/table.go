package markdown

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// writeTable writes a table of data as one, and any other as the blocks it holds.
func (r *renderer) writeTable(table *html.Node) {
	g, ok := newGrid(table, r.Omit)
	if !ok || isLayout(table, g) {
		r.children(table)
		return
	}
	for n := range table.ChildNodes() {
		if n.DataAtom == atom.Caption && !r.Omit[n] {
			r.element(n)
		}
	}

	r.inCell, r.para.lineBreak = true, "<br>"
	for _, c := range g.cells {
		r.children(c.node)
		c.text = strings.ReplaceAll(r.para.finish(), "|", `\|`)
		r.pending += len(c.text) * c.slots
	}
	r.inCell, r.para.lineBreak = false, ""
	if !r.isFull() {
		r.pending = 0
		r.doc.write(g.markdown())
		r.noteRowPages(table, g.headers)
	}
}

// isLayout reports whether a table only arranges things on the page.
func isLayout(table *html.Node, g *grid) bool {
	role := htmltree.Attr(table, "role")
	switch {
	case role == "presentation" || role == "none" || len(g.columns) < 2:
		return true
	case g.headers > 0 && g.headers < len(g.rows):
		return false
	case len(g.rows) < 2:
		return true
	}
	return slices.ContainsFunc(g.cells, func(c *cell) bool { return holdsDocument(c.node) })
}

// holdsDocument reports whether a cell holds more than a value.
func holdsDocument(cell *html.Node) bool {
	const manyBlocks, longText = 3, 400
	blocks := 0
	for n := range htmltree.Elements(cell) {
		if n.DataAtom == atom.Table || n.DataAtom == atom.Blockquote || htmltree.HeadingLevel(n) > 0 || isListing(n) {
			return true
		}
		if n.DataAtom == atom.Br || htmltree.IsBlock(n) {
			blocks++
		}
	}
	return blocks >= manyBlocks && len(htmltree.Excerpt(cell, longText)) >= longText
}

// isListing reports whether n is code of more than one line.
func isListing(n *html.Node) bool {
	return htmltree.IsPreformatted(n) && strings.Contains(htmltree.Code(n, nil), "\n")
}

// writeInnerRow writes the row of a table in a cell as one line, with a bar between its cells.
func (r *renderer) writeInnerRow(row *html.Node) {
	cells := childrenOf(row, nil, atom.Td, atom.Th)
	if len(cells) < 2 || !htmltree.HasText(row, r.Omit) {
		r.children(row)
		return
	}
	outer := r.inInnerRow
	r.inInnerRow = true
	for i, cell := range cells {
		if i > 0 {
			r.para.text(" | ", style{})
		}
		r.node(cell)
	}
	r.inInnerRow = outer
}

func (g *grid) markdown() string {
	columns := slices.DeleteFunc(g.columns, func(x int) bool {
		return !slices.ContainsFunc(g.rows, func(row []*cell) bool { return x < len(row) && row[x].startsAt(x) })
	})
	if len(columns) == 0 {
		return ""
	}
	var out strings.Builder
	writeRow := func(text func(x int) string) {
		for _, x := range columns {
			out.WriteString("| ")
			out.WriteString(text(x))
			out.WriteByte(' ')
		}
		out.WriteString("|\n")
	}
	writeRow(g.header)
	writeRow(func(int) string { return "---" })
	for _, row := range g.rows[g.headers:] {
		if !slices.ContainsFunc(row, func(c *cell) bool { return c != nil && c.text != "" }) {
			continue
		}
		// A value is repeated under each header that it spans, but a line across
		// the whole table is a title or a note.
		isBand := len(row) > columns[len(columns)-1] && row[columns[0]] == row[columns[len(columns)-1]]
		writeRow(func(x int) string {
			if x >= len(row) || row[x] == nil || isBand && x != columns[0] {
				return ""
			}
			return row[x].text
		})
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// header joins the headers above a column, since GFM has one row for them.
func (g *grid) header(x int) string {
	var parts []string
	var above *cell
	for _, row := range g.rows[:g.headers] {
		if x < len(row) && row[x] != nil && row[x] != above && row[x].text != "" {
			above = row[x]
			parts = append(parts, above.text)
		}
	}
	return strings.Join(parts, " / ")
}
