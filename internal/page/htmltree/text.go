package htmltree

import (
	"io"
	"math"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the readable text at root, with a line for each block and a tab
// between cells. It leaves out the elements in omit, which may be nil.
func Text(root *html.Node, omit map[*html.Node]bool) string { return textOf(root, omit, math.MaxInt) }

// Excerpt is Text, but stops soon after it has enough bytes.
func Excerpt(root *html.Node, enough int) string { return textOf(root, nil, enough) }

// HasText reports whether Text would return any.
func HasText(root *html.Node, omit map[*html.Node]bool) bool {
	w := gatherText(root, omit, 1)
	defer textWriters.Put(w)
	return len(w.out) > 0
}

// WriteText writes all the [Text] at root, and spares making a string of it.
func WriteText(out io.Writer, root *html.Node) error {
	w := gatherText(root, nil, math.MaxInt)
	defer textWriters.Put(w)
	_, err := out.Write(w.out)
	return err
}

func textOf(root *html.Node, omit map[*html.Node]bool, enough int) string {
	w := gatherText(root, omit, enough)
	defer textWriters.Put(w)
	return string(w.out)
}

// textWriters have buffers that have grown already.
var textWriters = sync.Pool{New: func() any { return new(textWriter) }}

// gatherText returns one of the textWriters, which holds the text.
func gatherText(root *html.Node, omit map[*html.Node]bool, enough int) *textWriter {
	w := textWriters.Get().(*textWriter)
	w.out, w.omit, w.enough, w.gap = w.out[:0], omit, enough, noGap
	w.node(root)
	w.omit = nil
	return w
}

// A gap separates one word from the next. Of several in a row, the widest is written.
type gap int

const (
	noGap gap = iota
	spaceGap
	cellGap
	lineGap
)

// gapBytes has the character of each gap, in their order.
const gapBytes = "\x00 \t\n"

func gapAround(n *html.Node) gap {
	switch {
	case n.DataAtom == atom.Td || n.DataAtom == atom.Th:
		return cellGap
	case n.DataAtom == atom.Br || IsBlock(n):
		return lineGap
	case IsControl(n):
		return spaceGap
	}
	return noGap
}

// A textWriter collapses white space as a browser does.
type textWriter struct {
	omit   map[*html.Node]bool
	enough int
	out    []byte
	gap    gap
}

func (w *textWriter) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.words(n.Data)
		return
	}
	if n.DataAtom == atom.Span && !actsAsControl(n) { // most of the elements in code and in styled text
		if !w.omit[n] {
			w.children(n)
		}
		return
	}
	if IsUnreadable(n) {
		return
	}
	around := gapAround(n)
	w.separate(around)
	switch {
	case w.omit[n]:
	case IsPreformatted(n):
		w.write(Code(n, w.omit))
	case IsControl(n):
		w.control(n)
	default:
		w.children(n)
		if caption := Caption(n); caption != "" {
			w.words(" " + caption + " ")
		}
	}
	w.separate(around)
}

func (w *textWriter) children(n *html.Node) {
	for child := n.FirstChild; child != nil && len(w.out) < w.enough; child = child.NextSibling {
		w.node(child)
	}
}

func (w *textWriter) control(n *html.Node) {
	if FollowsOption(n) {
		w.words("/ ")
	}
	w.children(n)
	w.words(" " + Caption(n))
}

func (w *textWriter) words(text string) {
	for text != "" && len(w.out) < w.enough {
		start := skipRunes(text, 0, true)
		if start > 0 {
			w.separate(spaceGap)
		}
		end := skipWords(text, start, start+min(w.enough-len(w.out), len(text)))
		w.write(text[start:end])
		text = text[end:]
	}
}

func (w *textWriter) separate(g gap) { w.gap = max(w.gap, g) }

func (w *textWriter) write(text string) {
	if text == "" {
		return
	}
	if w.gap != noGap && len(w.out) > 0 {
		w.out = append(w.out, gapBytes[w.gap])
	}
	w.gap = noGap
	w.out = append(w.out, text...)
}
