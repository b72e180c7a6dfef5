package formula

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/mathml"
)

// drawnTeX reads a formula that MathJax 3 or later has drawn, as SVG or as HTML, with no MathML beside it.
// The drawing has an element for each element of the MathML, and the number of each character.
func drawnTeX(container *html.Node) string {
	const afterGlyphs = 2000 // an SVG defines its glyphs first
	math := htmltree.Find(container, afterGlyphs, func(n *html.Node) bool { return drawnName(n) == "math" })
	if math == nil {
		return ""
	}
	if tex := htmltree.Attr(math, "data-latex"); tex != "" {
		return tex
	}
	return mathml.TeX(fromDrawing(math, "math"))
}

// drawnName returns the name of the MathML element that n draws, or "" if n only helps to lay one out.
func drawnName(n *html.Node) string {
	if name := htmltree.Attr(n, "data-mml-node"); name != "" {
		return name
	}
	switch name := strings.TrimPrefix(n.Data, "mjx-"); {
	case n.Type != html.ElementNode || name == n.Data || name == "mark" || name == "mid":
		return ""
	case name == "munder" && n.Parent.Data == "mjx-box" && n.Parent.Parent.Data == "mjx-munderover":
		return ""
	case name == "texatom" || strings.HasPrefix(name, "m"):
		return name
	}
	return ""
}

func fromDrawing(n *html.Node, name string) *html.Node {
	switch name {
	case "mi", "mn", "mo", "mtext", "ms":
		token := newMathML(name, htmltree.NewText(drawnText(n)))
		if isCalligraphic(n) {
			htmltree.SetAttr(token, "mathvariant", "script")
		}
		return token
	case "TeXAtom", "texatom":
		return newMathML("mrow", drawnParts(nil, n)...)
	case "msqrt", "mroot":
		return fromDrawnRoot(n, name)
	}
	parts := drawnParts(nil, n)
	switch {
	case name == "msubsup" && len(parts) == 3:
		parts[1], parts[2] = parts[2], parts[1]
	case name == "mover" && len(parts) == 2 && hasChild(n, "mjx-over"):
		parts[0], parts[1] = parts[1], parts[0]
	case name == "munderover" && len(parts) == 3 && hasChild(n, "mjx-over"):
		parts = append(parts[1:], parts[0])
	case name == "munderover" && len(parts) == 3 && hasChild(n, "mjx-script"):
		parts[1], parts[2] = parts[2], parts[1]
	case name == "mlabeledtr":
		name = "mtr" // its label is drawn elsewhere
	}
	element := newMathML(name, parts...)
	if name == "mfrac" && !hasBar(n) {
		htmltree.SetAttr(element, "linethickness", "0")
	}
	return element
}

// drawnParts appends the MathML for the elements that are drawn within n.
func drawnParts(parts []*html.Node, n *html.Node) []*html.Node {
	for child := range n.ChildNodes() {
		if name := drawnName(child); name != "" {
			parts = append(parts, fromDrawing(child, name))
		} else {
			parts = drawnParts(parts, child)
		}
	}
	return parts
}

// fromDrawnRoot leaves out the sign of a root. An SVG has it last, and HTML has it between the index and the content.
func fromDrawnRoot(n *html.Node, name string) *html.Node {
	parts := drawnParts(nil, n)
	if n.Namespace != "" {
		return newMathML(name, parts[:max(len(parts)-1, 0)]...)
	}
	if name == "msqrt" {
		return newMathML(name, parts[min(1, len(parts)):]...)
	}
	slices.Reverse(parts)
	if len(parts) == 3 {
		parts = slices.Delete(parts, 1, 2)
	}
	return newMathML(name, parts...)
}

func hasChild(n *html.Node, tag string) bool {
	return slices.ContainsFunc(htmltree.Children(n), func(child *html.Node) bool { return child.Data == tag })
}

func hasBar(fraction *html.Node) bool {
	if fraction.Namespace != "" {
		return hasChild(fraction, "rect")
	}
	frame := htmltree.First(fraction)
	return frame == nil || !htmltree.HasAttr(frame, "atop")
}

// isCalligraphic knows the one font whose letters are drawn under their plain numbers.
func isCalligraphic(token *html.Node) bool {
	glyph := htmltree.First(token)
	return glyph != nil && (htmltree.HasClass(glyph, "TEX-C") || strings.Contains(htmltree.Attr(glyph, "href"), "-TEX-C-"))
}

// wholeSigns has the sign that a piece is the beginning of, where one has been built of pieces to stretch it.
var wholeSigns = map[rune]string{
	'⎛': "(", '⎞': ")", '⎡': "[", '⎤': "]", '⎧': "{", '⎫': "}", '∣': "|", '∥': "‖", '\ue152': "⏟", '\ue150': "⏞",
}

func drawnText(token *html.Node) string {
	var text []rune
	for n := range token.Descendants() {
		if n.Type == html.TextNode {
			text = append(text, []rune(strings.TrimSpace(n.Data))...)
			continue
		}
		class, _, _ := strings.Cut(htmltree.Attr(n, "class"), " ")
		number := cmp.Or(htmltree.Attr(n, "data-c"), strings.TrimPrefix(class, "mjx-c"))
		hasOwnText := n.FirstChild != nil && n.FirstChild.Type == html.TextNode && !htmltree.IsBlank(n.FirstChild)
		if r, err := strconv.ParseInt(number, 16, 32); err == nil && !hasOwnText {
			text = append(text, rune(r))
		}
	}
	if len(text) > 1 && wholeSigns[text[0]] != "" {
		return wholeSigns[text[0]]
	}
	return string(text)
}

func newMathML(name string, children ...*html.Node) *html.Node {
	n := htmltree.NewElement(0, children...)
	n.Data = name
	return n
}
