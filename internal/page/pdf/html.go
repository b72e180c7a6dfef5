package pdf

import (
	"bytes"
	"fmt"
	"html"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

// PagesMeta names the meta element that has a PDF's number of pages.
const PagesMeta = "trawl-pages"

// A writer makes the HTML of a document. Each block, row and part of a paragraph has its page in [htmltree.PageMark].
type writer struct {
	bytes.Buffer
	lists   []list // those that are open, each with an open item
	noteIDs map[*layout.Note]int
	notes   []*layout.Note // still to be written
}

type list struct {
	tag  string
	next int // the number of its next item, if it has numbers
}

func render(doc *layout.Document, p properties) []byte {
	w := &writer{noteIDs: map[*layout.Note]int{}, notes: doc.Notes}
	for i, note := range doc.Notes {
		w.noteIDs[note] = i + 1
	}
	w.head(p)
	for _, b := range doc.Blocks {
		w.enterLists(b)
		if b.Kind == layout.Heading {
			w.writeNotes(b.Page)
		}
		w.block(b)
	}
	w.closeLists(0)
	w.writeNotes(p.pages + 1)
	if len(doc.Running) > 0 {
		w.printf("<footer %s>", htmltree.RunningMark)
		for _, text := range doc.Running {
			w.printf("<p>%s</p>", html.EscapeString(text))
		}
		w.printf("</footer>")
	}
	w.printf("</body></html>")
	return w.Bytes()
}

func (w *writer) printf(format string, args ...any) { _, _ = fmt.Fprintf(w, format, args...) }

func (w *writer) open(tag string, page int) { w.printf(`<%s %s="%d">`, tag, htmltree.PageMark, page) }

func (w *writer) head(p properties) {
	w.printf(`<!DOCTYPE html><html><head><meta charset="utf-8"><title>%s</title>`, html.EscapeString(p.title))
	for _, meta := range [][2]string{
		{"author", p.author}, {"description", p.subject}, {"keywords", p.keywords},
		{"datePublished", p.created}, {"dateModified", p.modified}, {PagesMeta, strconv.Itoa(p.pages)},
	} {
		if meta[1] != "" {
			w.printf(`<meta name="%s" content="%s">`, meta[0], html.EscapeString(meta[1]))
		}
	}
	w.printf("</head><body>\n")
}

// enterLists closes and opens lists, so that a block is in as many as it should be.
func (w *writer) enterLists(b *layout.Block) {
	w.closeLists(b.Depth)
	if b.Kind != layout.Item {
		return
	}
	next := list{tag: "ul"}
	if b.Number > 0 {
		next = list{"ol", b.Number}
	}
	if len(w.lists) == b.Depth && w.lists[b.Depth-1] != next {
		w.closeLists(b.Depth - 1)
	}
	switch {
	case len(w.lists) == b.Depth:
		w.printf("</li>")
		w.lists = w.lists[:b.Depth-1]
	case b.Number > 1:
		w.printf(`<ol start="%d">`, b.Number)
	default:
		w.printf("<%s>", next.tag)
	}
	if b.Number > 0 {
		next.next++
	}
	w.lists = append(w.lists, next)
}

func (w *writer) closeLists(depth int) {
	for len(w.lists) > depth {
		w.printf("</li></%s>\n", w.lists[len(w.lists)-1].tag)
		w.lists = w.lists[:len(w.lists)-1]
	}
}

func (w *writer) block(b *layout.Block) {
	switch b.Kind {
	case layout.Item:
		w.open("li", b.Page)
		w.text(b.Text, b.Page, true)
	case layout.Heading:
		w.open("h"+strconv.Itoa(b.Level), b.Page)
		w.text(b.Text, b.Page, false)
		w.printf("</h%d>\n", b.Level)
	case layout.Code:
		w.open("pre", b.Page)
		for _, span := range b.Text {
			w.open("span", span.Page)
			w.printf("%s</span>", html.EscapeString(string(span.Bytes)))
		}
		w.printf("</pre>\n")
	case layout.Table:
		w.table(b)
	case layout.Paragraph:
		w.open("p", b.Page)
		w.text(b.Text, b.Page, true)
		w.printf("</p>\n")
	}
}

func (w *writer) table(b *layout.Block) {
	w.open("table", b.Page)
	for _, row := range b.Rows {
		tag := "td"
		if row.IsHeader {
			tag = "th"
		}
		w.open("tr", row.Page)
		for _, cell := range row.Cells {
			if cell.Columns > 1 {
				w.printf(`<%s colspan="%d">`, tag, cell.Columns)
			} else {
				w.printf("<%s>", tag)
			}
			w.text(cell.Text, row.Page, !row.IsHeader)
			w.printf("</%s>", tag)
		}
		w.printf("</tr>\n")
	}
	w.printf("</table>\n")
}

// writeNotes writes the footnotes of the pages before one, so that they stay near their text.
func (w *writer) writeNotes(before int) {
	if len(w.notes) == 0 || w.notes[0].Page >= before {
		return
	}
	w.printf("<ol>")
	for ; len(w.notes) > 0 && w.notes[0].Page < before; w.notes = w.notes[1:] {
		note := w.notes[0]
		w.printf(`<li id="note-%d" %s="%d">`, w.noteIDs[note], htmltree.PageMark, note.Page)
		for _, b := range note.Blocks {
			w.enterLists(b)
			w.block(b)
		}
		w.closeLists(0)
		w.printf("</li>")
	}
	w.printf("</ol>\n")
}

// text writes the text of a block that starts on a page.
func (w *writer) text(text layout.Text, page int, showsBold bool) {
	start := page
	for _, span := range text {
		if span.Page > page {
			if page != start {
				w.printf("</span>")
			}
			page = span.Page
			w.open("span", page)
		}
		span.IsBold = span.IsBold && showsBold
		w.span(span)
	}
	if page != start {
		w.printf("</span>")
	}
}

func (w *writer) span(span layout.Span) {
	text := strings.ReplaceAll(html.EscapeString(string(span.Bytes)), "\n", "<br>")
	if span.Note != nil {
		w.printf(`<sup class="footnote"><a href="#note-%d">%s</a></sup>`, w.noteIDs[span.Note], text)
		return
	}
	for _, mark := range [...]struct {
		isSet bool
		tag   string
	}{
		{span.IsCode, "code"},
		{span.IsItalic && !span.IsCode, "em"},
		{span.IsBold, "strong"},
		{span.IsRaised, "sup"},
		{span.IsLowered, "sub"},
	} {
		if mark.isSet {
			text = "<" + mark.tag + ">" + text + "</" + mark.tag + ">"
		}
	}
	if span.Link != "" {
		text = `<a href="` + html.EscapeString(span.Link) + `">` + text + "</a>"
	}
	_, _ = w.WriteString(text)
}
