// Package formula owns the maths of a page. It finds each formula, whichever typesetter wrote it, and leaves its TeX
// in the tree as text between dollar signs, in an element that has [htmltree.FormulaMark].
package formula

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/mathml"
)

// A formula that is over one of these limits stays as the page has it.
const (
	maxFormulas  = 100_000   // on a page
	maxTeXBytes  = 32 << 10  // in one formula
	maxNodes     = 20_000    // in one formula that must be converted
	maxPageNodes = 2_000_000 // in all such formulas, which count again where they lie within one another

	maxSearchBytes = 16 << 20 // of a page's text, in the search for closing delimiters
)

// A Rewriter rewrites the formulas of one page. The zero value is ready to use.
type Rewriter struct {
	written   int
	converted int // nodes
}

// HasWritten reports whether the page has a formula.
func (r *Rewriter) HasWritten() bool { return r.written > 0 }

// A source is a formula as a page gives it.
type source struct {
	tex     string
	display bool // it stands on a line of its own
}

// MayCarry reports whether an element is one for [Rewriter.Rewrite]. It is asked of every element, and allocates nothing.
func MayCarry(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Math:
		return true
	case atom.Script:
		return isMathScript(n)
	case atom.Img:
		return mayPictureFormula(n)
	case atom.Span, atom.Div, atom.Code:
		return isNamedForMaths(n)
	case 0:
		return n.Data == "mjx-container" || n.Data == "d-math" || isMath(n)
	}
	return false
}

// isNamedForMaths reports whether one of n's classes has "math" or "tex" in it, but not as the start of "text".
func isNamedForMaths(n *html.Node) bool {
	const shortest = len("tex")
	class := htmltree.Attr(n, "class")
	for i := 0; i+shortest <= len(class); i++ {
		switch rest := class[i+1:]; class[i] | 0x20 {
		case 'm':
			if strings.HasPrefix(rest, "ath") {
				return true
			}
		case 't':
			if strings.HasPrefix(rest, "ex") && !strings.HasPrefix(rest, "ext") {
				return true
			}
		}
	}
	return false
}

func isMath(n *html.Node) bool { return n.Type == html.ElementNode && mathml.Name(n) == "math" }

// Rewrite replaces the formula that an element carries by its TeX. Elements must be given in document order.
func (r *Rewriter) Rewrite(n *html.Node) {
	formula := r.element(r.sourceOf(n), n.Parent)
	if formula == nil {
		return
	}
	switch n.DataAtom {
	case atom.Script:
		removeRenderings(n)
		htmltree.Replace(n, formula)
	case atom.Img:
		htmltree.Replace(n, formula)
	default:
		htmltree.Empty(n)
		n.AppendChild(formula)
	}
	if n.Data == "mjx-container" {
		htmltree.SetAttr(n, "class", "MathJax") // its other class is named for a context menu, and would have it dropped as a menu
	}
}

// element returns the element for a formula that will stand in parent, or nil if the formula is empty or over a limit.
func (r *Rewriter) element(s source, parent *html.Node) *html.Node {
	if s.tex == "" || len(s.tex) > maxTeXBytes || r.written == maxFormulas {
		return nil
	}
	tex := clean(s.tex)
	if tex == "" {
		return nil
	}
	r.written++
	tag, delimiter := atom.Span, "$"
	if s.display && htmltree.HeadingLevel(parent) == 0 {
		tag, delimiter = atom.Div, "$$"
	}
	n := htmltree.NewElement(tag, htmltree.NewText(delimiter+tex+delimiter))
	htmltree.SetAttr(n, htmltree.FormulaMark, "")
	return n
}

// TeX returns the formula in an element that has the mark. It is "" if the formula has since been found to be hidden.
func TeX(n *html.Node) string {
	delimiter := "$"
	if n.DataAtom == atom.Div {
		delimiter = "$$"
	}
	return strings.TrimSpace(strings.TrimSuffix(strings.TrimPrefix(htmltree.RawText(n), delimiter), delimiter))
}

// mayConvert reports whether the tree at n is within the limits, and counts it against them.
func (r *Rewriter) mayConvert(n *html.Node) bool {
	if r.converted > maxPageNodes {
		return false
	}
	const bytesPerNode = 16 // a long text counts as several
	nodes := 0
	for inner := range htmltree.Leading(n, maxNodes+1) {
		nodes += 1 + len(inner.Data)/bytesPerNode
	}
	r.converted += nodes
	return nodes <= maxNodes
}
