package page

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/JohannesKaufmann/html-to-markdown/v2/converter"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/base"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/commonmark"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/strikethrough"
	"github.com/JohannesKaufmann/html-to-markdown/v2/plugin/table"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

var contactLink = regexp.MustCompile(`^(?i:mailto|tel):`)

// Markdown returns the page as GitHub-flavoured Markdown with absolute links.
func (p *Page) Markdown() (string, error) {
	if p.root == nil {
		return string(p.content), nil
	}
	conv := converter.NewConverter(converter.WithPlugins(
		base.NewBasePlugin(),
		commonmark.NewCommonmarkPlugin(
			commonmark.WithLinkEmptyHrefBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithLinkEmptyContentBehavior(commonmark.LinkBehaviorSkip),
			commonmark.WithListEndComment(false),
		),
		strikethrough.NewStrikethroughPlugin(),
		table.NewTablePlugin(
			table.WithCellPaddingBehavior(table.CellPaddingBehaviorMinimal),
			table.WithNewlineBehavior(table.NewlineBehaviorPreserve),
			table.WithSkipEmptyRows(true),
		),
	))
	// These run together otherwise, as do the cells of a table that is only layout.
	for _, tag := range []string{"td", "th", "dt", "dd", "option"} {
		conv.Register.TagType(tag, converter.TagTypeBlock, converter.PriorityStandard)
	}
	markdown, err := conv.ConvertNode(p.copyReadable(p.root))
	if err != nil {
		return "", fmt.Errorf("convert to Markdown: %w", err)
	}
	return string(markdown), nil
}

// copyReadable copies the readable part of the tree at n, with its references
// made absolute. The converter consumes the tree that it is given.
func (p *Page) copyReadable(n *html.Node) *html.Node {
	c := &html.Node{Type: n.Type, DataAtom: n.DataAtom, Data: n.Data, Namespace: n.Namespace, Attr: n.Attr}
	switch n.DataAtom {
	case atom.A:
		p.makeAbsolute(c, "href")
	case atom.Img:
		p.makeAbsolute(c, "src")
	case atom.Table:
		if isSparse(n) {
			c.DataAtom, c.Data = atom.Div, "div"
		}
	}
	for child := range n.ChildNodes() {
		if !isUnreadable(child) {
			c.AppendChild(p.copyReadable(child))
		}
	}
	return c
}

// makeAbsolute also empties javascript: and data: references, which would be
// live code or megabytes of noise to whoever renders the Markdown.
func (p *Page) makeAbsolute(n *html.Node, name string) {
	i := attrIndex(n, name)
	if i < 0 || contactLink.MatchString(n.Attr[i].Val) {
		return
	}
	n.Attr = slices.Clone(n.Attr)
	n.Attr[i].Val = p.resolve(n.Attr[i].Val)
}

// isSparse reports whether spans or ragged rows make a table's grid so much
// larger than its cells that writing it out would exhaust memory.
func isSparse(tableNode *html.Node) bool {
	span := func(cell *html.Node, name string) float64 {
		n, _ := strconv.ParseFloat(attr(cell, name), 64)
		if n > 1 {
			return n
		}
		return 1
	}
	var rows, cells, widest, tallest, spanned float64
	for row := range elements(tableNode) {
		if row.DataAtom != atom.Tr {
			continue
		}
		rows++
		var width float64
		for cell := range row.ChildNodes() {
			if cell.Type == html.ElementNode {
				cells++
				width += span(cell, "colspan")
				tallest = max(tallest, span(cell, "rowspan"))
				spanned += span(cell, "colspan") * span(cell, "rowspan")
			}
		}
		widest = max(widest, width)
	}
	return max((rows+tallest)*widest, spanned) > 200+50*cells
}
