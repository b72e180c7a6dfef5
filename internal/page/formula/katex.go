package formula

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// katexVariants has the mathvariant for each of KaTeX's classes of font.
var katexVariants = map[string]string{
	"mathbf": "bold", "boldsymbol": "bold-italic", "mathbb": "double-struck", "mathcal": "script", "mathscr": "script",
	"mathfrak": "fraktur", "mathsf": "sans-serif", "mathtt": "monospace", "mathrm": "normal",
}

// fromKaTeX returns the MathML for a part of a formula that KaTeX has drawn with no MathML beside it. The drawing's
// own text would not do: it has a denominator before its numerator, so that 3/4 reads as 43.
func fromKaTeX(n *html.Node) *html.Node {
	if n.Type == html.TextNode {
		return katexToken(n)
	}
	for class := range htmltree.Classes(n) {
		switch strings.TrimPrefix(class, "katex-") {
		case "mfrac":
			return katexFraction(layersOf(n))
		case "sqrt":
			return katexRoot(n)
		case "op-limits", "munder", "mover":
			return katexLimits(layersOf(n))
		case "accent":
			return katexAccent(layersOf(n))
		case "overline":
			return newMathML("mover", layersOf(n).convert(0), newMathML("mo", htmltree.NewText("‾")))
		case "underline":
			return newMathML("munder", layersOf(n).convert(1), newMathML("mo", htmltree.NewText("_")))
		case "mtable":
			return katexTable(n)
		case "mopen", "mclose":
			if isTallBracket(n) {
				return katexTallBracket(n, class == "mopen")
			}
		case "text":
			return newMathML("mtext", htmltree.NewText(htmltree.RawText(n)))
		}
	}
	return katexRow(n)
}

func isTallBracket(n *html.Node) bool {
	return htmltree.Find(n, nearStart, func(n *html.Node) bool { return htmltree.HasClass(n, "mult") }) != nil
}

// katexTallBracket reads a brace, which is built of pieces. Any other is a picture that does not say its shape, and becomes a round one.
func katexTallBracket(n *html.Node, opens bool) *html.Node {
	signs := [2]string{"(", ")"}
	if strings.ContainsAny(htmltree.RawText(n), "⎧⎫") {
		signs = [2]string{"{", "}"}
	}
	if opens {
		return newMathML("mo", htmltree.NewText(signs[0]))
	}
	return newMathML("mo", htmltree.NewText(signs[1]))
}

func katexRow(n *html.Node) *html.Node {
	row := newMathML("mrow")
	for child := range n.ChildNodes() {
		switch {
		case htmltree.HasClass(child, "msupsub"):
			row = newMathML("mrow", katexScripts(row, layersOf(child)))
		case child.FirstChild != nil || child.Type == html.TextNode && !htmltree.IsBlank(child):
			row.AppendChild(fromKaTeX(child))
		}
	}
	return row
}

func katexToken(text *html.Node) *html.Node {
	name := "mi"
	if htmltree.HasClass(text.Parent, "mopen", "mclose", "delimsizing", "mbin", "mrel") {
		name = "mo"
	}
	token := newMathML(name, htmltree.NewText(text.Data))
	for class := range htmltree.Classes(text.Parent) {
		if variant := katexVariants[class]; variant != "" {
			htmltree.SetAttr(token, "mathvariant", variant)
		}
	}
	return token
}

// layers are the parts that KaTeX has put one over another, from the lowest up. Those of a table go from the top down.
type layers []*html.Node

// layersOf returns the layers of the first stack in n.
func layersOf(n *html.Node) layers {
	stack := htmltree.Find(n, nearStart, func(n *html.Node) bool { return htmltree.HasClass(n, "vlist") })
	if stack == nil {
		return nil
	}
	return htmltree.Children(stack)
}

// convert returns an empty row for a layer that is missing.
func (l layers) convert(i int) *html.Node {
	if i < 0 || i >= len(l) {
		return newMathML("mrow")
	}
	return fromKaTeX(l[i])
}

// heightOf returns how far above the baseline a layer is, in ems. KaTeX moves each layer up by that, and by the height of a strut.
func heightOf(layer *html.Node) float64 {
	strut := htmltree.First(layer)
	if strut == nil {
		return 0
	}
	return -ems(layer, "top:") - ems(strut, "height:")
}

func ems(n *html.Node, property string) float64 {
	_, value, _ := strings.Cut(htmltree.Attr(n, "style"), property)
	value, _, _ = strings.Cut(value, "em")
	length, _ := strconv.ParseFloat(strings.TrimSpace(value), 64) // none is 0
	return length
}

func katexFraction(l layers) *html.Node {
	fraction := newMathML("mfrac", l.convert(len(l)-1), l[:max(len(l)-1, 0)].convert(0))
	if len(l) == 2 {
		htmltree.SetAttr(fraction, "linethickness", "0")
	}
	return fraction
}

func katexRoot(n *html.Node) *html.Node {
	parts := htmltree.Children(n)
	if len(parts) == 2 {
		return newMathML("mroot", layersOf(parts[1]).convert(0), layersOf(parts[0]).convert(0))
	}
	return newMathML("msqrt", layersOf(n).convert(0))
}

func katexScripts(base *html.Node, l layers) *html.Node {
	switch {
	case len(l) == 2:
		return newMathML("msubsup", base, l.convert(0), l.convert(1))
	case len(l) == 1 && heightOf(l[0]) < 0:
		return newMathML("msub", base, l.convert(0))
	}
	return newMathML("msup", base, l.convert(0))
}

// katexLimits takes the layer nearest to the baseline for the operator.
func katexLimits(l layers) *html.Node {
	if len(l) == 0 {
		return newMathML("mrow")
	}
	distance := func(n *html.Node) float64 { return max(heightOf(n), -heightOf(n)) }
	base := slices.Index(l, slices.MinFunc(l, func(a, b *html.Node) int { return cmp.Compare(distance(a), distance(b)) }))
	return newMathML("munderover", l.convert(base), l.convert(base-1), l.convert(base+1))
}

func katexAccent(l layers) *html.Node {
	if len(l) < 2 || htmltree.HasClass(l[1], "svg-align") {
		return l.convert(0) // a wide accent is a picture that does not say which accent it is
	}
	sign := cmp.Or(strings.TrimSpace(htmltree.RawText(l[1])), "→") // the arrow is the one narrow accent that is a picture
	return newMathML("mover", l.convert(0), newMathML("mo", htmltree.NewText(sign)))
}

// katexTable turns columns into rows.
func katexTable(n *html.Node) *html.Node {
	var rows []*html.Node
	for _, column := range htmltree.Children(n) {
		for y, cell := range layersOf(column) {
			if y == len(rows) {
				rows = append(rows, newMathML("mtr"))
			}
			rows[y].AppendChild(newMathML("mtd", fromKaTeX(cell)))
		}
	}
	table := newMathML("mtable", rows...)
	if first := htmltree.First(n); first != nil && htmltree.HasClass(first, "col-align-r") {
		htmltree.SetAttr(table, "columnalign", "right left")
	}
	return table
}
