package dom

import (
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxSpan is the most columns that HTML lets a cell span.
const maxSpan = 1000

// Column returns the heading over the table cell that holds an element, or "".
func (d *Doc) Column(element int) string {
	cell := d.closest(element, atom.Td, atom.Th)
	if cell == Root {
		return ""
	}
	if _, known := d.columns[cell]; !known {
		d.readColumns(d.closest(cell, atom.Table, atom.Table))
	}
	return d.columns[cell]
}

// closest returns the element or its nearest ancestor with either tag, or else [Root].
func (d *Doc) closest(e int, tag, other atom.Atom) int {
	for e != Root && d.Elements[e].Node.DataAtom != tag && d.Elements[e].Node.DataAtom != other {
		e = d.Elements[e].Parent
	}
	return e
}

// A cell stands in the columns from first up to end.
type cell struct {
	element, first, end int
}

// readColumns gives each of a table's cells the nearest heading above it.
func (d *Doc) readColumns(table int) {
	if d.columns == nil {
		d.columns = map[int]string{}
	}
	var headings []cell
	isFirst := true
	for _, row := range d.Tagged(atom.Tr, table) {
		if d.closest(row, atom.Table, atom.Table) != table {
			continue
		}
		cells, over := d.cells(row), headings
		if d.isHeading(row, cells, isFirst) {
			headings, over = cells, nil
		}
		isFirst = isFirst && len(cells) < 2
		for _, c := range cells {
			for len(over) > 0 && over[0].end <= c.first {
				over = over[1:]
			}
			d.columns[c.element] = ""
			if len(over) > 0 {
				e := d.Elements[over[0].element]
				d.columns[c.element] = d.TextOf(e.FirstRun, e.EndRun)
			}
		}
	}
}

func (d *Doc) cells(row int) (cells []cell) {
	first := 0
	for e := row + 1; e < d.Elements[row].End; e = d.Elements[e].End {
		if n := d.Elements[e].Node; n.DataAtom == atom.Td || n.DataAtom == atom.Th {
			span, _ := strconv.Atoi(htmltree.Attr(n, "colspan")) // none is 1
			end := first + min(max(span, 1), maxSpan)
			cells, first = append(cells, cell{e, first, end}), end
		}
	}
	return cells
}

// isHeading also takes a first row of a few plain words, since many tables do without th.
func (d *Doc) isHeading(row int, cells []cell, isFirst bool) bool {
	const maxPlainBytes = 30
	marked, plain := 0, isFirst
	for _, c := range cells {
		e := d.Elements[c.element]
		text := d.TextOf(e.FirstRun, e.EndRun)
		if e.Node.DataAtom == atom.Th {
			marked++
		}
		plain = plain && len(text) <= maxPlainBytes && !strings.HasSuffix(text, ":") && !strings.ContainsFunc(text, unicode.IsDigit)
	}
	isInHead := d.Elements[d.Elements[row].Parent].Node.DataAtom == atom.Thead
	return len(cells) > 1 && (isInHead || 2*marked > len(cells) || plain && marked == 0)
}
