package formula

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/mathml"
)

// nearStart is how many nodes into a wrapper its formula may begin.
const nearStart = 6

// sourceOf returns the formula that an element carries. Its TeX is empty if there is none.
func (r *Rewriter) sourceOf(n *html.Node) source {
	switch {
	case isMath(n):
		return r.fromMathML(n)
	case n.DataAtom == atom.Script:
		return r.fromScript(n)
	case n.DataAtom == atom.Img:
		return fromPicture(n)
	case n.Parent.DataAtom == atom.Pre || precedesScript(n):
		return source{}
	}
	s := undelimited(cmp.Or(htmltree.Attr(n, "data-math"), htmltree.Attr(n, "data-latex"), htmltree.Attr(n, "data-tex")))
	if s.tex == "" {
		s = r.fromContent(n)
	}
	s.display = s.display || isDisplayed(n)
	return s
}

func (r *Rewriter) fromContent(n *html.Node) source {
	isKaTeX, isMathJax := htmltree.HasClass(n, "katex"), n.Data == "mjx-container"
	if !isKaTeX && !isMathJax && !isRendering(n) && !htmltree.HasClass(n, "mwe-math-element") {
		return fromBareTeX(n)
	}
	if math := mathIn(n); math != nil {
		return r.fromMathML(math)
	}
	switch {
	case htmltree.HasAttr(n, "data-mathml"):
		return r.fromMarkup(htmltree.Attr(n, "data-mathml"))
	case isKaTeX && n.FirstChild != nil && r.mayConvert(n):
		return source{tex: mathml.TeX(fromKaTeX(n))}
	case isMathJax && r.mayConvert(n):
		return source{tex: drawnTeX(n)}
	}
	return source{}
}

// mathIn returns the MathML that a typesetter keeps beside what it has drawn, or nil.
func mathIn(n *html.Node) *html.Node {
	for child := range n.ChildNodes() {
		if isMath(child) {
			return child
		}
		if math := htmltree.Find(child, nearStart, isMath); math != nil {
			return math
		}
	}
	return nil
}

func isDisplayed(n *html.Node) bool {
	return htmltree.Attr(n, "display") == "true" || htmltree.HasAttr(n, "block") || htmltree.Attr(n, "data-math-style") == "display" ||
		htmltree.HasClass(n, "display", "math-display", "math-block", "katex-display", "katex-block") ||
		htmltree.HasClass(n.Parent, "katex-display", "MathJax_Display", "MathJax_SVG_Display", "MJXc-display")
}

// fromMathML prefers the TeX from which the MathML was made.
func (r *Rewriter) fromMathML(math *html.Node) source {
	s := source{display: htmltree.Attr(math, "display") == "block" || htmltree.Attr(math, "mode") == "display"}
	if !r.mayConvert(math) {
		return s
	}
	alternative := htmltree.Attr(math, "alttext")
	s.tex = cmp.Or(annotationOf(math), htmltree.Attr(math, "data-latex"))
	if s.tex == "" && (hasSigns(alternative) || htmltree.HasClass(math, "ltx_Math")) { // elsewhere it may be the formula in words
		s.tex = alternative
	}
	if s.tex == "" {
		s.tex = mathml.TeX(math)
	}
	s.tex = undelimited(s.tex).tex
	return s
}

// annotationOf returns the TeX that is given for a whole formula, or "".
func annotationOf(math *html.Node) string {
	holder := math
	for {
		for child := range holder.ChildNodes() {
			if mathml.Name(child) == "annotation" && htmltree.HasWord(strings.ToLower(htmltree.Attr(child, "encoding")), "tex", "latex") {
				return strings.TrimSpace(htmltree.RawText(child))
			}
		}
		holder = htmltree.First(holder)
		if holder == nil || !htmltree.IsAlone(holder) {
			return ""
		}
	}
}

// fromMarkup reads MathML that has not been parsed.
func (r *Rewriter) fromMarkup(markup string) source {
	const longest = 256 << 10
	if len(markup) > longest || !isOnlyMathML(markup) {
		return source{}
	}
	tree, err := htmltree.Parse([]byte(markup))
	if err != nil {
		return source{}
	}
	defer tree.Release()
	math := htmltree.Find(tree.Root, nearStart, isMath)
	if math == nil {
		return source{}
	}
	return r.fromMathML(math)
}

// isOnlyMathML reports whether markup is free of HTML's elements, whose repairs can be costly to parse.
func isOnlyMathML(markup string) bool {
	for tag := range htmltree.Scan([]byte(markup)) {
		switch tag.Name {
		case 0, atom.Math, atom.Mi, atom.Mn, atom.Mo, atom.Ms, atom.Mtext, atom.Mglyph, atom.Malignmark,
			atom.Annotation, atom.AnnotationXml:
		default:
			return false
		}
	}
	return true
}

// fromBareTeX reads TeX that waits, without delimiters, for a script to typeset it.
func fromBareTeX(n *html.Node) source {
	text := n.FirstChild
	if text == nil || text != n.LastChild || text.Type != html.TextNode {
		return source{}
	}
	if s := undelimited(text.Data); s.tex != strings.TrimSpace(text.Data) {
		return s
	}
	isCertain := n.Data == "d-math" || htmltree.HasAttr(n, "data-math-style") || htmltree.HasClass(n, "math-inline", "math-display") ||
		htmltree.HasClass(n, "math") && htmltree.HasClass(n, "inline", "display")
	isLikely := n.DataAtom != atom.Code && htmltree.HasClass(n, "math", "katex-eq", "latex", "tex") && hasSigns(text.Data)
	if !isCertain && !isLikely || hasDelimitedPart(text.Data) {
		return source{}
	}
	return source{tex: text.Data, display: n.DataAtom == atom.Div}
}

// hasDelimitedPart reports whether text is words with formulas among them, which [Rewriter.RewriteText] will find.
func hasDelimitedPart(text string) bool {
	s := scanner{isTypeset: func() bool { return true }, budget: len(text)}
	return s.next(text, 0).end > 0
}

func isMathScript(n *html.Node) bool {
	kind := htmltree.Attr(n, "type")
	return n.DataAtom == atom.Script && (strings.HasPrefix(kind, "math/tex") || strings.HasPrefix(kind, "math/mml"))
}

// fromScript reads the element in which MathJax 2 keeps a formula.
func (r *Rewriter) fromScript(script *html.Node) source {
	kind, text := htmltree.Attr(script, "type"), htmltree.RawText(script)
	if strings.HasPrefix(kind, "math/mml") {
		return r.fromMarkup(text)
	}
	text = strings.NewReplacer("<![CDATA[", "", "%]]>", "", "% ]]>", "", "]]>", "").Replace(text)
	return source{tex: text, display: strings.Contains(kind, "display")}
}

// isRendering reports whether n is one of the elements that MathJax 2 puts before a formula's script.
func isRendering(n *html.Node) bool {
	return n != nil && htmltree.HasClass(n, "MathJax", "MathJax_Preview", "MathJax_Display", "MathJax_SVG", "MathJax_SVG_Display",
		"MathJax_CHTML", "MJXc-display", "MathJax_MathML", "MathJax_PHTML", "MathJax_PHTML_Display")
}

// precedesScript reports whether n is a rendering whose formula is better read from the script after it.
func precedesScript(n *html.Node) bool {
	const mostRenderings = 3
	for range mostRenderings {
		if !isRendering(n) {
			return false
		}
		n = htmltree.Next(n)
		if n != nil && isMathScript(n) {
			return true
		}
	}
	return false
}

func removeRenderings(script *html.Node) {
	for before := htmltree.Previous(script); isRendering(before); before = htmltree.Previous(script) {
		htmltree.Remove(before)
	}
}

func mayPictureFormula(img *html.Node) bool {
	return strings.Contains(htmltree.Attr(img, "alt"), `\`) || isNamedForMaths(img) || isFromTeXService(img)
}

func isFromTeXService(img *html.Node) bool {
	src := htmltree.Attr(img, "src")
	return strings.Contains(src, "latex.codecogs.com/") || strings.Contains(src, "/latex.php?") || strings.Contains(src, "/_images/math/")
}

// fromPicture reads an image of a formula, whose alternative text is the TeX.
func fromPicture(img *html.Node) source {
	s := undelimited(htmltree.Attr(img, "alt"))
	isNamed := htmltree.IsNamed(img, "math", "latex", "tex") || isFromTeXService(img)
	if !hasCommand(s.tex) && (!isNamed || readsAsProse(s.tex)) {
		return source{}
	}
	s.display = s.display || htmltree.IsBlock(img.Parent) && htmltree.IsAlone(img)
	return s
}
