// Package markdown owns the writing of HTML as GitHub-flavoured Markdown.
//
// All structure in the output comes from the page's elements. Its text is
// escaped, and cannot become a heading, a link or HTML.
package markdown

import (
	"fmt"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxBytes bounds the output, which indents, spans and absolute links can make
// far larger than the page.
const maxBytes = 64 << 20

// ErrTooLarge is the one error of Render.
var ErrTooLarge = fmt.Errorf("the page's Markdown is larger than the limit of %d MiB", maxBytes>>20)

// Options says how to render a tree.
type Options struct {
	// Resolve makes a reference absolute. It returns "" for one that is not safe
	// to keep, such as a script. It is required.
	Resolve func(ref string) string
	// Omit holds elements to leave out, and may be nil. A root is never left out.
	Omit map[*html.Node]bool
	// HasFormulas makes the dollar signs in text be escaped, so that none pairs with that of a formula.
	HasFormulas bool
	// OnAnchor, if set, is called in order for each id that marks the start of a block.
	// The block is the first that follows offset in the output.
	OnAnchor func(offset int, name string)
}

// outputs has buffers that have grown already.
var outputs = sync.Pool{New: func() any { return new([]byte) }}

// Render returns the Markdown of the trees at roots, one after another.
func Render(opts Options, roots ...*html.Node) (string, error) {
	r := renderer{Options: opts}
	r.para.escapesDollars = opts.HasFormulas
	out := outputs.Get().(*[]byte)
	r.doc.out = (*out)[:0]
	defer func() {
		*out = r.doc.out
		outputs.Put(out)
	}()
	for _, root := range roots {
		r.element(root)
		r.endBlock()
	}
	r.writeRemainingNotes()
	if r.isFull() {
		return "", ErrTooLarge
	}
	return string(r.doc.out), nil
}

// A renderer walks a tree. Text gathers in para, which each block's edge moves to doc.
type renderer struct {
	Options
	doc     document
	para    paragraph
	pending int // bytes of table cells that are not in doc yet

	style   style
	heading int   // the level of the heading that is open
	list    *list // the list that an item would belong to
	inCell  bool  // blocks cannot be written, and become lines

	inInnerRow bool // the row of a table in a cell is being written, as one line
	inButton   bool

	notes *footnotes // nil until a mark is met
}

func (r *renderer) isFull() bool {
	return len(r.doc.out)+len(r.para.out)+r.pending > maxBytes
}

func (r *renderer) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil && !r.isFull(); n = n.NextSibling {
		r.node(n)
	}
}

func (r *renderer) node(n *html.Node) {
	switch {
	case r.footnotePart(n):
	case n.Type == html.TextNode:
		r.para.text(n.Data, r.style)
	case n.DataAtom == atom.Iframe && !r.Omit[n]:
		r.writeFrame(n)
	case htmltree.IsUnreadable(n):
	case !r.Omit[n]:
		r.element(n)
	case htmltree.IsBlock(n):
		r.endBlock()
	}
}

// marked writes an element that has one of package htmltree's marks, and reports whether it has.
func (r *renderer) marked(n *html.Node) bool {
	for _, a := range n.Attr {
		switch {
		case a.Key == htmltree.FormulaMark:
			r.writeFormula(n)
		case a.Key == htmltree.TickMark:
			r.writeTick(n, a.Val)
		case a.Key == htmltree.AlertTitleMark:
			r.writeAlertTitle(n, a.Val)
		case a.Key == htmltree.AlertMark && !r.inCell && r.heading == 0:
			r.endBlock()
			r.writeQuote(n, a.Val)
		default:
			continue
		}
		return true
	}
	return false
}

func (r *renderer) element(n *html.Node) {
	if r.marked(n) {
		return
	}
	if !htmltree.IsBlock(n) {
		r.noteAnchor(n)
		r.inline(n)
		return
	}
	if r.inButton && n.DataAtom == atom.Div { // its label is one line
		r.para.separate(spaceGap)
		r.children(n)
		r.para.separate(spaceGap)
		return
	}
	r.endBlock()
	r.noteAnchor(n)
	switch {
	case r.inCell || r.heading > 0:
		r.flatBlock(n)
	case htmltree.HeadingLevel(n) > 0:
		r.writeHeading(n)
	case htmltree.IsPreformatted(n):
		if code := htmltree.Code(n, r.Omit); code != "" {
			r.doc.write(Fence(code, htmltree.Language(n)))
		}
	default:
		r.block(n)
	}
	r.writeCaption(n)
	r.endBlock()
}

func (r *renderer) block(n *html.Node) {
	switch n.DataAtom {
	case atom.Ul, atom.Ol, atom.Menu, atom.Dl:
		r.writeList(n)
	case atom.Li, atom.Dt:
		r.writeItem(n)
	case atom.Blockquote:
		r.writeQuote(n, "")
	case atom.Table:
		r.writeTable(n)
	case atom.Hr:
		r.doc.rule()
	default:
		r.children(n)
	}
}

// flatBlock writes a block where only a line of text can stand.
func (r *renderer) flatBlock(n *html.Node) {
	if n.DataAtom == atom.Tr && r.inCell {
		r.writeInnerRow(n)
		return
	}
	if !htmltree.IsPreformatted(n) {
		r.children(n)
		return
	}
	code := r.style
	code.marks |= codeMark
	for line := range strings.Lines(htmltree.Code(n, r.Omit)) {
		r.para.text(line, code)
		r.endBlock()
	}
}

// endBlock ends the text in hand.
func (r *renderer) endBlock() {
	switch {
	case r.heading > 0 || r.inInnerRow:
		r.para.separate(spaceGap)
	case r.inCell:
		r.para.separate(lineGap)
	default:
		if text := r.para.finish(); text != "" {
			r.doc.write(escapeLineStarts(text))
		}
	}
}

func (r *renderer) writeHeading(n *html.Node) {
	level, outer := htmltree.HeadingLevel(n), r.style
	r.heading = level
	if link := r.style.link; link != nil {
		r.style.link = &target{url: link.url} // a card's heading is linked, whatever came before it
	}
	r.children(n)
	r.heading, r.style = 0, outer
	text := r.para.finish()
	if text == "" {
		return
	}
	if bare := strings.TrimRight(text, "#"); bare == "" || strings.HasSuffix(bare, " ") {
		text = bare + `\` + text[len(bare):] // it would be taken for a closing sequence
	}
	r.doc.write("######"[:level] + " " + text)
	if outer.link != nil {
		outer.link.spent = true
	}
}

// A list is a list that is being written. GFM has no definition list, so a term
// is an item, and its definition stands inside it.
type list struct {
	depth   int // how many frames are around this one
	ordered bool
	number  int  // the next list item's number
	started bool // an item has been written
}

func (r *renderer) writeList(n *html.Node) {
	outer := r.list
	r.list = &list{depth: len(r.doc.frames), ordered: n.DataAtom == atom.Ol}
	r.list.number = number(n, "start", 1, 999_999)
	r.children(n)
	r.endBlock()
	r.doc.popTo(r.list.depth)
	r.list = outer
}

// writeItem leaves the item open, so that what follows it before the next one,
// such as a definition or a carelessly nested list, is indented under it.
func (r *renderer) writeItem(n *html.Node) {
	l := r.list
	if l == nil {
		r.children(n)
		return
	}
	l.started = l.started || len(r.doc.frames) > l.depth && r.doc.frames[l.depth].started
	r.doc.popTo(l.depth)
	marker := "- "
	if l.ordered {
		l.number = number(n, "value", l.number, 999_999)
		marker = strconv.Itoa(l.number) + ". "
	}
	// Only a list that starts at 1 may follow text without an empty line.
	r.doc.tight = l.started || r.doc.inItem() && (!l.ordered || l.number == 1)
	r.doc.push(marker, strings.Repeat(" ", len(marker)))
	l.number++

	outer := r.style
	if n.DataAtom == atom.Dt && n.FirstChild == n.LastChild && n.FirstChild != nil && n.FirstChild.Type == html.TextNode {
		r.style.marks |= strongMark
	}
	r.children(n)
	r.style = outer
}

// writeTick writes the state of a task, unless that has since been found to be hidden.
func (r *renderer) writeTick(n *html.Node, sign string) {
	if htmltree.HasText(n, nil) {
		r.para.markup(sign, style{})
		r.para.separate(spaceGap)
	}
}

// number returns a numeric attribute, or fallback if it is absent or negative.
func number(n *html.Node, name string, fallback, limit int) int {
	digits := strings.TrimSpace(htmltree.Attr(n, name))
	digits = digits[:len(digits)-len(strings.TrimLeft(digits, "0123456789"))]
	if digits == "" {
		return fallback
	}
	value, _ := strconv.Atoi(digits) // on overflow it is the largest int
	return min(value, limit)
}
