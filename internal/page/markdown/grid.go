package markdown

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A grid is a table with its spans spread out.
type grid struct {
	cells   []*cell
	rows    [][]*cell // a cell is in every slot that it covers; an empty slot is nil
	columns []int     // those in which a cell starts
	headers int       // how many of the first rows are headers
	room    int       // how many more slots may be made
}

type cell struct {
	node   *html.Node
	column int
	slots  int
	text   string
}

// startsAt reports whether c brings text to column x.
func (c *cell) startsAt(x int) bool { return c != nil && c.column == x && c.text != "" }

// newGrid lays a table out, unless spans or ragged rows would make the grid far
// larger than the table.
func newGrid(table *html.Node, omit map[*html.Node]bool) (g *grid, ok bool) {
	const spareSlots, slotsPerCell = 500, 16
	g = &grid{room: spareSlots}
	groups := childrenOf(table, omit, atom.Thead, atom.Tbody, atom.Tfoot)
	// A foot is shown last, wherever it is written.
	slices.SortStableFunc(groups, func(a, b *html.Node) int { return rankOf(a) - rankOf(b) })
	for _, group := range groups {
		rows := childrenOf(group, omit, atom.Tr)
		top := len(g.rows)
		g.rows = append(g.rows, make([][]*cell, len(rows))...)
		for i, row := range rows {
			cells := childrenOf(row, nil, atom.Td, atom.Th)
			g.room += slotsPerCell * len(cells)
			if !g.placeRow(top+i, cells, omit) {
				return nil, false
			}
			if g.headers == top+i && (group.DataAtom == atom.Thead || isHeaderRow(cells, top+i)) {
				g.headers++
			}
		}
	}
	for _, c := range g.cells {
		g.columns = append(g.columns, c.column)
	}
	slices.Sort(g.columns)
	g.columns = slices.Compact(g.columns)
	return g, len(g.columns)*len(g.rows) <= spareSlots+slotsPerCell*len(g.cells)
}

func rankOf(group *html.Node) int {
	return slices.Index([]atom.Atom{atom.Thead, atom.Tbody, atom.Tfoot}, group.DataAtom)
}

func childrenOf(parent *html.Node, omit map[*html.Node]bool, names ...atom.Atom) (children []*html.Node) {
	for n := range parent.ChildNodes() {
		if slices.Contains(names, n.DataAtom) && !omit[n] && !htmltree.IsUnreadable(n) {
			children = append(children, n)
		}
	}
	return children
}

// placeRow puts each cell in the first slot of row y that is free. An omitted
// cell keeps its place, or the values after it would shift.
func (g *grid) placeRow(y int, nodes []*html.Node, omit map[*html.Node]bool) bool {
	const widestSpan = 1000 // as in browsers
	x := 0
	for _, n := range nodes {
		for x < len(g.rows[y]) && g.rows[y][x] != nil {
			x++
		}
		width := max(number(n, "colspan", 1, widestSpan), 1)
		height := number(n, "rowspan", 1, len(g.rows)-y)
		if height == 0 {
			height = len(g.rows) - y
		}
		c := &cell{node: n, column: x, slots: width * height}
		if !omit[n] {
			g.cells = append(g.cells, c)
		}
		for i := y; i < y+height; i++ {
			missing := max(x+width-len(g.rows[i]), 0)
			g.room -= max(missing, width)
			if g.room < 0 {
				return false
			}
			g.rows[i] = append(g.rows[i], make([]*cell, missing)...)
			for j := range width {
				g.rows[i][x+j] = c
			}
		}
	}
	return true
}

// isHeaderRow reports whether row y names columns. Its corner may be empty, and
// a first row may do with bold text.
func isHeaderRow(cells []*html.Node, y int) bool {
	headers := 0
	for _, n := range cells {
		switch {
		case n.DataAtom == atom.Th || y == 0 && isBold(n):
			headers++
		case htmltree.HasText(n, nil):
			return false
		}
	}
	return headers > 0 && (y == 0 || headers > 1)
}

func isBold(cell *html.Node) bool {
	only := cell.FirstChild
	return only != nil && only == cell.LastChild && (only.DataAtom == atom.B || only.DataAtom == atom.Strong)
}
