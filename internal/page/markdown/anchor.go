package markdown

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const maxAnchorBytes = 500

// noteAnchor reports the name of an element, if it marks the start of the next block to be written.
func (r *renderer) noteAnchor(n *html.Node) {
	if r.OnAnchor == nil || r.inCell || r.heading > 0 || len(r.para.out) > 0 {
		return
	}
	name := anchorName(n)
	switch {
	case htmltree.HasAttr(n, htmltree.PageMark):
		name = pageAnchor(n)
	case htmltree.HeadingLevel(n) > 0:
		name = headingAnchor(n)
	case len(r.doc.out) == 0 && n.DataAtom != atom.Section:
		return // it wraps the page, whose own URL is as good
	}
	if name != "" && len(name) <= maxAnchorBytes {
		r.OnAnchor(len(r.doc.out), name)
	}
}

func anchorName(n *html.Node) string {
	if n.DataAtom == atom.A {
		return cmp.Or(htmltree.Attr(n, "id"), htmltree.Attr(n, "name"))
	}
	return htmltree.Attr(n, "id")
}

// headingAnchor returns the name of a heading, of an element inside it, or of a permalink right after it.
func headingAnchor(heading *html.Node) string {
	if name := anchorName(heading); name != "" {
		return name
	}
	for n := range heading.Descendants() {
		if name := anchorName(n); name != "" {
			return name
		}
	}
	if next := heading.NextSibling; next != nil && next.DataAtom == atom.A && strings.HasPrefix(htmltree.Attr(next, "href"), "#") {
		return anchorName(next)
	}
	return ""
}

// PageAnchor starts the name by which a PDF's viewer opens it at a page.
const PageAnchor = "page="

func pageAnchor(n *html.Node) string { return PageAnchor + htmltree.Attr(n, htmltree.PageMark) }

// noteRowPages reports the page of each row in the table of a PDF that has just been written, with a line for each row.
func (r *renderer) noteRowPages(table *html.Node, headers int) {
	if r.OnAnchor == nil || !htmltree.HasAttr(table, htmltree.PageMark) {
		return
	}
	var rows []*html.Node
	for n := range htmltree.Elements(table) {
		if n.DataAtom == atom.Tr {
			rows = append(rows, n)
		}
	}
	rows = rows[min(headers, len(rows)):]
	offsets := make([]int, len(rows))
	end := len(r.doc.out)
	for i := range slices.Backward(rows) {
		end = max(0, bytes.LastIndexByte(r.doc.out[:end], '\n'))
		offsets[i] = end
	}
	for i, row := range rows {
		r.OnAnchor(offsets[i], pageAnchor(row))
	}
}
