package formula

import (
	"bytes"
	"slices"
	"strings"
	"sync"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// MayBeInText reports whether the source of a document has delimiters of TeX. It is much quicker than [Rewriter.RewriteText].
func MayBeInText(document []byte) bool {
	return hasOpeningCommand(document) || hasPairOfDollars(document)
}

func hasOpeningCommand(document []byte) bool {
	for {
		_, rest, found := bytes.Cut(document, []byte(`\`))
		if !found || len(rest) == 0 {
			return false
		}
		if rest[0] == '(' || rest[0] == '[' || bytes.HasPrefix(rest, []byte("begin{")) {
			return true
		}
		document = rest
	}
}

// hasPairOfDollars reports whether two dollar signs follow one another with no end tag between them.
func hasPairOfDollars(document []byte) bool {
	_, rest, found := bytes.Cut(document, []byte("$"))
	for found {
		var between []byte
		between, rest, found = bytes.Cut(rest, []byte("$"))
		if found && !bytes.Contains(between, []byte("</")) {
			return true
		}
	}
	return false
}

// RewriteText replaces the TeX that stands between delimiters in a document's text. Code is left alone.
func (r *Rewriter) RewriteText(root *html.Node) {
	t := textRewriter{Rewriter: r, hasTypesetter: sync.OnceValue(func() bool { return loadsTypesetter(root) })}
	t.scanner.budget = maxSearchBytes
	t.visit(root)
}

type textRewriter struct {
	*Rewriter
	hasTypesetter func() bool
	scanner       scanner
}

func (t *textRewriter) visit(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode && (strings.IndexByte(n.Data, '$') >= 0 || strings.IndexByte(n.Data, '\\') >= 0):
			n = t.rewriteRun(n)
		case n.FirstChild != nil && !isVerbatim(n):
			t.visit(n)
		}
	}
}

func isVerbatim(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Code, atom.Kbd, atom.Samp, atom.Tt, atom.Head, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Textarea,
		atom.Iframe, atom.Select, atom.Svg, atom.Math:
		return true
	}
	return htmltree.IsPreformatted(n) || htmltree.HasAttr(n, htmltree.FormulaMark)
}

// lineBreak stands for a br in the text of a run. The parser leaves no such character in a page's text.
const lineBreak = "\x00"

// rewriteRun rewrites a text node together with the line breaks and the text after it, since a blog breaks the lines
// of a long formula. It returns the last node that it has dealt with.
func (t *textRewriter) rewriteRun(first *html.Node) (last *html.Node) {
	text, last := runAt(first)
	parent := first.Parent
	t.scanner.isTypeset = func() bool { return isNamedForMaths(parent) || t.hasTypesetter() }
	var nodes []*html.Node
	done := 0
	for found := t.scanner.next(text, 0); found.end > 0; found = t.scanner.next(text, found.end) {
		found.tex = strings.ReplaceAll(found.tex, lineBreak, "\n")
		if formula := t.element(found.source, parent); formula != nil {
			nodes = append(appendText(nodes, text[done:found.start]), formula)
			done = found.end
		}
	}
	if nodes == nil {
		return last
	}
	nodes = appendText(nodes, text[done:])
	for _, n := range nodes {
		parent.InsertBefore(n, first)
	}
	end := last.NextSibling
	last = nodes[len(nodes)-1]
	for last.NextSibling != end {
		parent.RemoveChild(last.NextSibling)
	}
	return last
}

func runAt(first *html.Node) (text string, last *html.Node) {
	if next := first.NextSibling; next == nil || next.DataAtom != atom.Br {
		return first.Data, first
	}
	var run strings.Builder
	for n := first; n != nil && (n.Type == html.TextNode || n.DataAtom == atom.Br); n = n.NextSibling {
		if n.DataAtom == atom.Br {
			run.WriteString(lineBreak)
		} else {
			run.WriteString(n.Data)
		}
		last = n
	}
	return run.String(), last
}

func appendText(nodes []*html.Node, text string) []*html.Node {
	for i, line := range strings.Split(text, lineBreak) {
		if i > 0 {
			nodes = append(nodes, htmltree.NewElement(atom.Br))
		}
		if line != "" {
			nodes = append(nodes, htmltree.NewText(line))
		}
	}
	return nodes
}

// loadsTypesetter reports whether a page has a script that is MathJax or KaTeX, or that sets one of them up.
func loadsTypesetter(root *html.Node) bool {
	for n := range htmltree.Elements(root) {
		if n.DataAtom != atom.Script {
			continue
		}
		src, code := strings.ToLower(htmltree.Attr(n, "src")), htmltree.RawText(n)
		if containsAny(src, "mathjax", "katex") || containsAny(code, "MathJax.", "MathJax =", "MathJax=", "renderMathInElement") {
			return true
		}
	}
	return false
}

func containsAny(text string, parts ...string) bool {
	return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(text, part) })
}
