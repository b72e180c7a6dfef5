package normalize

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// flattenEquations makes a line of each row in a table by which LaTeXML aligns and numbers equations.
func flattenEquations(table *html.Node) {
	htmltree.Rename(table, atom.Div)
	for _, group := range htmltree.Children(table) {
		htmltree.Rename(group, atom.Div)
		for _, row := range htmltree.Children(group) {
			htmltree.Rename(row, atom.Div)
			for _, cell := range htmltree.Children(row) {
				htmltree.Rename(cell, atom.Span)
				cell.AppendChild(htmltree.NewText(" "))
			}
		}
	}
}
