package maincontent

import (
	"iter"
	"slices"
	"sync"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// sentence is the length, in characters, from which a line is wholly prose.
const sentence = 80

// An outline is a document's readable elements, weighed.
type outline struct {
	boxes   []*box // in document order, so that a subtree is a slice
	known   vocabulary
	head    head
	genre   genre
	title   map[string]bool // the words of the page's title
	heading *box            // nil if there is none
	list    *box            // holds the rows that the page is about; nil if there are none
	offer   *box            // holds the controls that buy what the page shows; nil if there are none
}

// A box is one element.
type box struct {
	node       *html.Node
	parent     *box
	block      *box // the nearest block, which may be this box
	start, end int  // the subtree's place in the outline

	// These repeat what the node says. The outline is walked many times, and the nodes lie scattered in memory.
	tag      atom.Atom
	isButton bool

	class   string
	labels  label
	inner   label // the labels that the boxes below this one were given
	direct  int   // characters in the element's own text nodes
	inLink  bool
	inMain  bool // in a main region or an article
	inFrame bool // in the header or the menus of the site
	inCode  bool
	inMath  bool
	inTable bool // in a table that has headers
	dropped bool

	line   weight // a block's own lines, without the blocks inside it
	weight        // all that is left in the subtree
}

// A weight is an amount of text, in characters.
type weight struct {
	text   int
	linked int // the part of text that is in links
	prose  int // the part of text that reads like sentences or data
	code   int // the part of text that is preformatted, or a formula
}

func (w *weight) add(other weight) {
	w.text += other.text
	w.linked += other.linked
	w.prose += other.prose
	w.code += other.code
}

// share returns part as a fraction of whole.
func share(part, whole int) float64 { return float64(part) / float64(max(whole, 1)) }

func (w weight) linkShare() float64 { return share(w.linked, w.text) }

func (b *box) holds(other *box) bool {
	return other != nil && b.start <= other.start && other.start < b.end
}

func (b *box) is(labels label) bool { return b.labels&labels != 0 }

// has reports whether b, or a box below it, has one of the labels.
func (b *box) has(labels label) bool { return (b.labels|b.inner)&labels != 0 }

// isEmbedded reports whether b is a part of a sentence or of a table of data. Its
// names, such as "date" or "menu", then say what it means, and not where it stands.
func (b *box) isEmbedded() bool {
	switch b.tag {
	case atom.Button, atom.Input, atom.Select, atom.Svg:
		return false
	case atom.Td, atom.Th, atom.Tr, atom.Thead:
		return b.inTable
	case atom.Sup:
		return true
	}
	if b.block == b {
		return false
	}
	isCell := b.inTable && b.block.tag == atom.Td
	return isCell || b.text < sentence/2 && b.block.line.text-b.block.line.linked-b.text > sentence/4 && b.block.tag != atom.Div
}

// hasHeaders reports whether a table's first row ends in a header cell.
func hasHeaders(table *html.Node) bool {
	var last *html.Node
	for n := range htmltree.Elements(table) {
		if n.DataAtom == atom.Tr {
			for cell := range n.ChildNodes() {
				if cell.Type == html.ElementNode {
					last = cell
				}
			}
			break
		}
	}
	return last != nil && last.DataAtom == atom.Th
}

func newOutline(document *html.Node) *outline {
	o := outlines.Get().(*outline)
	o.head = head{types: map[string]bool{}}
	o.add(document, nil)
	o.weigh()
	return o
}

// outlines keeps the boxes of one page for the next.
var outlines = sync.Pool{New: func() any { return &outline{known: vocabulary{}} }}

func (o *outline) release() {
	for _, b := range o.boxes {
		*b = box{}
	}
	clear(o.known)
	*o = outline{boxes: o.boxes[:0], known: o.known}
	outlines.Put(o)
}

// newBox appends an empty box, which is one of an earlier page if there is any left.
func (o *outline) newBox() *box {
	n := len(o.boxes)
	o.boxes = slices.Grow(o.boxes, 1)[:n+1]
	if o.boxes[n] == nil {
		o.boxes[n] = new(box)
	}
	return o.boxes[n]
}

func (o *outline) add(n *html.Node, parent *box) {
	b := o.newBox()
	b.node, b.parent, b.block, b.start = n, parent, b, len(o.boxes)-1
	b.tag, b.isButton = n.DataAtom, htmltree.IsButton(n)
	if parent != nil {
		b.describe(o.known)
	}
	for child := n.FirstChild; child != nil; child = child.NextSibling {
		switch {
		case child.Type == html.TextNode:
			b.direct += length(child.Data)
		case !htmltree.IsUnreadable(child):
			o.head.note(child)
			o.add(child, b)
		default:
			o.head.noteAll(child)
			if child.DataAtom == atom.Textarea {
				b.inner |= textField
			}
		}
	}
	b.end = len(o.boxes)
	if b.is(hidden|screenReaderOnly) && o.holdsOnlyMathML(b) {
		b.labels &^= hidden | screenReaderOnly // the eye is shown a picture of it instead
	}
	if parent != nil {
		parent.inner |= b.labels | b.inner
	}
}

func (o *outline) holdsOnlyMathML(b *box) bool {
	first := o.firstChild(b)
	return first != nil && first.tag == atom.Math && first.end == b.end && b.direct == 0
}

// describe works out what b is from its element, and where it stands from its parent.
func (b *box) describe(known vocabulary) {
	n, parent := b.node, b.parent
	b.class = htmltree.Attr(n, "class")
	b.inLink = parent.inLink || n.DataAtom == atom.A && htmltree.Attr(n, "href") != ""
	b.inCode = parent.inCode || n.DataAtom == atom.Pre
	b.inTable = parent.inTable
	if n.DataAtom == atom.Table {
		b.inTable = hasHeaders(n)
	}
	if !htmltree.IsBlock(n) {
		b.block = parent.block
	}
	// A highlighter's names, such as "comment", describe the code and not the page.
	if !parent.inCode && !parent.inMath && parent.tag != atom.Code {
		b.labels = labelsOf(n, known)
	} else if isHidden(n) {
		b.labels = hidden
	}
	if n.DataAtom == atom.Table && b.inTable {
		b.labels |= table
	}
	b.inMath = parent.inMath || b.is(formula)
	b.inMain = parent.inMain || b.is(landmark) || n.DataAtom == atom.Article
	b.inFrame = !b.inMain && (parent.inFrame || n.DataAtom == atom.Header || b.is(chrome))
}

// length counts the characters of text that are not space. An ideograph says
// as much as a few letters, and counts for them.
func length(text string) int {
	const firstIdeograph = 0x2E80
	n, rest := htmltree.CountASCII(text)
	for _, r := range rest {
		switch {
		case r <= ' ':
		case r < 0x80:
			n++
		case unicode.IsSpace(r):
		case r >= firstIdeograph:
			n += 2
		default:
			n++
		}
	}
	return n
}

func (o *outline) root() *box { return o.boxes[0] }

// within returns the boxes below b.
func (o *outline) within(b *box) []*box { return o.boxes[b.start+1 : b.end] }

// subtree returns b and the boxes below it.
func (o *outline) subtree(b *box) []*box { return o.boxes[b.start:b.end] }

// children yields those of b's children that are not dropped.
func (o *outline) children(b *box) iter.Seq[*box] {
	return func(yield func(*box) bool) {
		for i := b.start + 1; i < b.end; i = o.boxes[i].end {
			if !o.boxes[i].dropped && !yield(o.boxes[i]) {
				return
			}
		}
	}
}

func (o *outline) firstChild(b *box) *box {
	for child := range o.children(b) {
		return child
	}
	return nil
}

// dropIf drops the outermost boxes below root that match, and weighs what is left.
func (o *outline) dropIf(root *box, match func(*box) bool) {
	changed := false
	for _, b := range o.within(root) {
		if !b.dropped && (b.parent.dropped || match(b)) {
			b.dropped, changed = true, true
		}
	}
	if changed {
		o.weigh()
	}
}

func (o *outline) weigh() {
	for _, b := range o.boxes {
		b.line, b.weight = weight{}, weight{}
	}
	for _, b := range slices.Backward(o.boxes) {
		if b.dropped {
			continue
		}
		own := weight{text: b.direct}
		if b.inLink {
			own.linked = b.direct
		}
		if b.inCode || b.inMath {
			own.code = b.direct
		}
		b.block.line.add(own)
		if b.block == b {
			own.prose = proseIn(b)
			b.line.prose = own.prose
		}
		b.add(own)
		if b.parent != nil {
			b.parent.add(b.weight)
		}
	}
}

// proseIn discounts a block's text the shorter it is, since labels, menus and
// bylines are short, and sentences are not.
func proseIn(b *box) int {
	const mostlyLinks = 0.6
	plain := b.line.text - b.line.linked
	switch {
	case b.inCode:
		return plain
	case b.line.linkShare() > mostlyLinks:
		return 0
	case b.tag == atom.Td:
		return max(plain/2, plain*min(plain, sentence)/sentence)
	}
	return plain * min(plain, sentence) / sentence
}
