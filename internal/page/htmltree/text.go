package htmltree

import (
	"bytes"
	"math"
	"sync"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the readable text at root, with a line for each block and a tab
// between cells. It leaves out the elements in omit, which may be nil.
func Text(root *html.Node, omit map[*html.Node]bool) string { return textOf(root, omit, math.MaxInt) }

// Excerpt is Text, but stops soon after it has enough bytes.
func Excerpt(root *html.Node, enough int) string { return textOf(root, nil, enough) }

// HasText reports whether Text would return any.
func HasText(root *html.Node, omit map[*html.Node]bool) bool { return textOf(root, omit, 1) != "" }

// textWriters have buffers that have grown already.
var textWriters = sync.Pool{New: func() any { return new(textWriter) }}

func textOf(root *html.Node, omit map[*html.Node]bool, enough int) string {
	w := textWriters.Get().(*textWriter)
	defer textWriters.Put(w)
	w.out.Reset()
	w.omit, w.enough, w.gap = omit, enough, noGap
	w.node(root)
	w.omit = nil
	return w.out.String()
}

// A gap separates one word from the next. Of several in a row, the widest is written.
type gap int

const (
	noGap gap = iota
	spaceGap
	cellGap
	lineGap
)

func (g gap) String() string { return [...]string{"", " ", "\t", "\n"}[g] }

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
	out    bytes.Buffer
	gap    gap
}

func (w *textWriter) node(n *html.Node) {
	if n.Type == html.TextNode {
		w.words(n.Data)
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
	for child := n.FirstChild; child != nil && w.out.Len() < w.enough; child = child.NextSibling {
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
	for text != "" && w.out.Len() < w.enough {
		start := skipRunes(text, 0, true)
		if start > 0 {
			w.separate(spaceGap)
		}
		end := skipRunes(text, start, false)
		// Words that single spaces part are written at once.
		for end+1 < len(text) && end-start < w.enough-w.out.Len() && text[end] == ' ' && ' ' < text[end+1] && text[end+1] < utf8.RuneSelf {
			end = skipRunes(text, end+1, false)
		}
		w.write(text[start:end])
		text = text[end:]
	}
}

func (w *textWriter) separate(g gap) { w.gap = max(w.gap, g) }

func (w *textWriter) write(text string) {
	if text == "" {
		return
	}
	if w.out.Len() > 0 {
		w.out.WriteString(w.gap.String())
	}
	w.gap = noGap
	w.out.WriteString(text)
}

// NextWord splits off text's first word, and reports whether white space came
// before it. The word is empty when text is all white space.
func NextWord(text string) (word, rest string, spaced bool) {
	start := skipRunes(text, 0, true)
	end := skipRunes(text, start, false)
	return text[start:end], text[end:], start > 0
}

// skipRunes skips white space, or all but white space. Every byte of a page's
// text passes through it, so ASCII is not decoded.
func skipRunes(text string, i int, space bool) int {
	for i < len(text) {
		isSpace, size := text[i] <= ' ', 1
		if text[i] >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[i:])
			isSpace = unicode.IsSpace(r)
		}
		if isSpace != space {
			break
		}
		i += size
	}
	return i
}
