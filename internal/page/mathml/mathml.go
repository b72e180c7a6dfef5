// Package mathml owns the conversion of presentation MathML to TeX.
//
// The TeX uses what KaTeX and MathJax both know. A character that has no command is written as it is.
package mathml

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxDepth is how deep a formula keeps its structure. Each level copies the TeX of those below it.
const maxDepth = 64

// TeX converts a math element, or any element within one. It returns "" for one that shows nothing.
func TeX(n *html.Node) string { return strings.TrimSpace(converter{}.element(n)) }

// Name returns an element's tag without the prefix of its namespace, as in "mml:mi".
func Name(n *html.Node) string { return n.Data[strings.IndexByte(n.Data, ':')+1:] }

// A converter holds what an element inherits from those around it.
type converter struct {
	depth   int
	variant string // a mathvariant, such as "bold"
}

func (c converter) element(n *html.Node) string {
	if n.Type == html.TextNode {
		return symbols(strings.TrimSpace(n.Data))
	}
	c.depth++
	if c.depth > maxDepth {
		return symbols(textOf(n))
	}
	if variant := htmltree.Attr(n, "mathvariant"); variant != "" {
		c.variant = variant
	}
	switch Name(n) {
	case "mi":
		return c.identifier(textOf(n))
	case "mn":
		return c.styled(symbols(textOf(n)))
	case "mo":
		return operator(textOf(n))
	case "mtext":
		return c.text(htmltree.RawText(n))
	case "ms":
		return c.text(`"` + textOf(n) + `"`)
	case "mspace":
		return space(n)
	case "mglyph":
		return c.text(htmltree.Attr(n, "alt"))
	case "annotation", "annotation-xml", "mphantom", "none", "mprescripts", "script", "style":
		return ""
	}
	return c.layout(n)
}

// layout converts an element that arranges others.
func (c converter) layout(n *html.Node) string {
	parts := partsOf(n)
	switch Name(n) {
	case "semantics", "maction":
		return c.part(parts, 0)
	case "mfrac":
		return c.fraction(n, parts)
	case "msqrt":
		return `\sqrt{` + c.row(parts) + `}`
	case "mroot":
		return `\sqrt[` + c.part(parts, 1) + `]{` + c.part(parts, 0) + `}`
	case "msub":
		return scripted(c.part(parts, 0), c.part(parts, 1), "")
	case "msup":
		return scripted(c.part(parts, 0), "", c.part(parts, 1))
	case "msubsup":
		return scripted(c.part(parts, 0), c.part(parts, 1), c.part(parts, 2))
	case "munder":
		return c.stack(at(parts, 0), at(parts, 1), nil)
	case "mover":
		return c.stack(at(parts, 0), nil, at(parts, 1))
	case "munderover":
		return c.stack(at(parts, 0), at(parts, 1), at(parts, 2))
	case "mmultiscripts":
		return c.multiscripts(parts)
	case "mfenced":
		return c.fencedList(n, parts)
	case "menclose":
		return enclosed(htmltree.Attr(n, "notation"), c.row(parts))
	case "mtable":
		return c.table(n, environmentOf(n))
	}
	return c.row(parts)
}

// partsOf returns the children of n that are not blank.
func partsOf(n *html.Node) (parts []*html.Node) {
	for child := range n.ChildNodes() {
		if !htmltree.IsBlank(child) {
			parts = append(parts, child)
		}
	}
	return parts
}

// at returns nil for a part that a faulty formula lacks.
func at(parts []*html.Node, i int) *html.Node {
	if i >= len(parts) {
		return nil
	}
	return parts[i]
}

func (c converter) part(parts []*html.Node, i int) string { return c.optional(at(parts, i)) }

func (c converter) optional(n *html.Node) string {
	if n == nil {
		return ""
	}
	return strings.TrimSpace(c.element(n))
}

// unwrap returns the one element within any rows that hold nothing else.
func unwrap(n *html.Node) *html.Node {
	for Name(n) == "mrow" || Name(n) == "mstyle" || Name(n) == "mpadded" {
		only := htmltree.First(n)
		if only == nil || only.Type != html.ElementNode || htmltree.Next(only) != nil {
			break
		}
		n = only
	}
	return n
}

// is reports whether n is an element with a name, perhaps within rows that hold nothing else.
func is(n *html.Node, name string) bool {
	return n != nil && n.Type == html.ElementNode && Name(unwrap(n)) == name
}

// operatorOf returns the text of an operator, or "" for anything else.
func operatorOf(n *html.Node) string {
	if !is(n, "mo") {
		return ""
	}
	return textOf(n)
}

func textOf(n *html.Node) string { return strings.Join(strings.Fields(htmltree.RawText(n)), " ") }

// A sequence joins pieces of TeX, with a space wherever a command would run into a letter.
type sequence struct {
	strings.Builder
}

func (s *sequence) add(tex string) {
	first, _ := utf8.DecodeRuneInString(tex)
	if (unicode.IsLetter(first) || unicode.IsDigit(first)) && endsInCommand(s.String()) {
		s.WriteByte(' ')
	}
	s.WriteString(tex)
}

func endsInCommand(tex string) bool {
	const longestCommand = 32
	tail := tex[max(len(tex)-longestCommand, 0):]
	before := strings.TrimRightFunc(tail, isASCIILetter)
	return len(before) < len(tail) && strings.HasSuffix(before, `\`)
}

func isASCIILetter(r rune) bool { return 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z' }

func join(pieces ...string) string {
	var s sequence
	for _, piece := range pieces {
		s.add(piece)
	}
	return s.String()
}
