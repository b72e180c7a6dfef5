package document

import (
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A role is what a paragraph's style makes of it.
type role int

const (
	prose role = iota
	title
	quotation
	listing
)

// roleOf knows the built-in styles of Word, LibreOffice and pandoc, whose names in a file are the same in every language.
func roleOf(styleName string) role {
	switch strings.ToLower(strings.ReplaceAll(styleName, "_20_", " ")) {
	case "title":
		return title
	case "quote", "intense quote", "block text", "quotations":
		return quotation
	case "source code", "html preformatted", "preformatted text":
		return listing
	}
	return prose
}

// isCodeStyle is roleOf for the style of a run.
func isCodeStyle(styleName string) bool {
	switch strings.ToLower(strings.ReplaceAll(styleName, "_20_", " ")) {
	case "verbatim char", "html code", "source text", "source_text":
		return true
	}
	return false
}

// place moves a finished paragraph into parent. Neighbours share one quotation or listing.
func (b *builder) place(parent, paragraph *html.Node, r role) {
	switch {
	case r == listing:
		pre := b.last(parent, atom.Pre)
		b.text(pre, plainText(paragraph)+"\n")
	case !htmltree.HasText(paragraph, nil):
	case r == title:
		b.heading(parent, paragraph, 1, "")
	case r == quotation:
		b.last(parent, atom.Blockquote).AppendChild(paragraph)
	default:
		parent.AppendChild(paragraph)
	}
}

func plainText(paragraph *html.Node) string {
	var text strings.Builder
	for n := range paragraph.Descendants() {
		if n.Type == html.TextNode {
			text.WriteString(n.Data)
		} else if n.DataAtom == atom.Br {
			text.WriteByte('\n')
		}
	}
	return text.String()
}

// heading makes a heading of a finished paragraph. The first level is 1. label is its number, if it has one.
func (b *builder) heading(parent, paragraph *html.Node, level int, label string) {
	tags := [...]atom.Atom{atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6}
	if !htmltree.HasText(paragraph, nil) {
		return
	}
	heading := b.add(parent, tags[min(max(level, 1), len(tags))-1])
	if label != "" {
		b.text(heading, label+" ")
	}
	htmltree.MoveChildren(paragraph, heading)
}

// cell adds a cell to a row.
func (b *builder) cell(row *html.Node, isHeader bool, rows, columns int) *html.Node {
	cell := b.add(row, atom.Td)
	b.shapeCell(cell, isHeader, rows, columns)
	return cell
}

func (b *builder) shapeCell(cell *html.Node, isHeader bool, rows, columns int) {
	if isHeader {
		htmltree.Rename(cell, atom.Th)
	}
	if rows > 1 {
		b.set(cell, "rowspan", strconv.Itoa(rows))
	}
	if columns > 1 {
		b.set(cell, "colspan", strconv.Itoa(columns))
	}
}

// unwrapParagraph lets the text of a cell or an item stand directly in it, if that is one paragraph.
func unwrapParagraph(parent *html.Node) {
	if only := parent.FirstChild; only != nil && only == parent.LastChild && only.DataAtom == atom.P {
		parent.RemoveChild(only)
		htmltree.MoveChildren(only, parent)
	}
}

// slide adds a slide to the body, with its title first and the speaker's notes last. Each part may be empty.
func (b *builder) slide(title, content, notes *html.Node) {
	if b.body.FirstChild != nil {
		b.add(b.body, atom.Hr)
	}
	section := b.add(b.body, atom.Section)
	if text := htmltree.Text(title, nil); text != "" {
		b.text(b.add(section, atom.H2), text)
	}
	htmltree.MoveChildren(content, section)
	if htmltree.HasText(notes, nil) {
		quote := b.add(section, atom.Blockquote)
		b.text(b.add(quote, atom.P), "Speaker notes:")
		htmltree.MoveChildren(notes, quote)
	}
}
