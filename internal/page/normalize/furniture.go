package normalize

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A frame is what a highlighter puts around code. Its furniture is line numbers, buttons, and the name of the language.
type frame struct {
	pre     *html.Node
	isNamed bool // one of its wrappers is named for code, so its buttons are the code's own
}

// removeFurniture removes the furniture in a pre and beside it. A title, such as the name of a file, stays.
func removeFurniture(pre *html.Node) {
	const (
		mostWrappers = 5
		mostBeside   = 4 // elements, of which any more make the parent a part of the page
	)
	f := frame{pre: pre, isNamed: true}
	f.clearInside(pre)
	f.isNamed = false
	for n, i := pre, 0; i < mostWrappers && isWrapper(n.Parent, mostBeside+1); n, i = n.Parent, i+1 {
		f.isNamed = f.isNamed || isNamedForCode(n.Parent) || n.Parent.DataAtom == atom.Figure && isNamedForCode(n.Parent.Parent)
		if !f.clearBeside(n) {
			return
		}
	}
}

// isWrapper reports whether n is a plain box with at most so many elements in it, and no text of its own.
func isWrapper(n *html.Node, most int) bool {
	if n.DataAtom != atom.Div && n.DataAtom != atom.Figure && n.DataAtom != atom.Span && n.DataAtom != atom.Pre && n.DataAtom != 0 {
		return false
	}
	for child := htmltree.First(n); child != nil; child = htmltree.Next(child) {
		most--
		if most < 0 || child.Type == html.TextNode {
			return false
		}
	}
	return n.Type == html.ElementNode
}

func isNamedForCode(n *html.Node) bool {
	return htmltree.IsNamed(n, "code", "codeblock", "highlight", "language", "snippet", "shiki", "chroma", "prism", "hljs")
}

// clearBeside removes the furniture among the siblings of n, and reports whether all that is left could be a title.
func (f *frame) clearBeside(n *html.Node) (isFrame bool) {
	isFrame = true
	for sibling := n.Parent.FirstChild; sibling != nil; {
		next := sibling.NextSibling
		if sibling != n && sibling.Type == html.ElementNode && !f.clear(sibling) {
			isFrame = false
		}
		sibling = next
	}
	return isFrame
}

// clear removes n if it is furniture, and otherwise the furniture in it. It reports whether n is small enough to belong to a frame.
func (f *frame) clear(n *html.Node) bool {
	const mostNodes = 60
	switch n.DataAtom {
	case atom.P, atom.Pre, atom.Code, atom.A, atom.Ul, atom.Ol, atom.Table:
		return false
	}
	if n.FirstChild != nil && htmltree.IsGutter(n) {
		htmltree.Remove(n)
		return true
	}
	if htmltree.HeadingLevel(n) > 0 || htmltree.HasMoreNodes(n, mostNodes) {
		return false
	}
	if isTab(n) {
		return true
	}
	if f.isButton(n) || f.takeLanguage(n) {
		htmltree.Remove(n)
		return true
	}
	for _, child := range htmltree.Children(n) {
		f.clear(child)
	}
	return true
}

// isTab knows the tabs over a group of listings, whose labels are often the names of languages.
func isTab(n *html.Node) bool {
	return n.DataAtom == atom.Label || strings.HasPrefix(htmltree.Attr(n, "role"), "tab") || htmltree.IsNamed(n, "tab", "tabs")
}

func (f *frame) isButton(n *html.Node) bool {
	const longest = 40 // bytes
	// "Copy" is also what an author's text is called, so that word counts only within a frame.
	isCopy := n.Data == "clipboard-copy" || htmltree.IsNamed(n, "clipboard", "copybtn", "copybutton") ||
		(f.isNamed || htmltree.IsButton(n)) && htmltree.IsNamed(n, "copy", "copied")
	if !isCopy && (!f.isNamed || !htmltree.IsButton(n) && !htmltree.HasClass(n, "sr-only")) {
		return false
	}
	label, ok := htmltree.Label(n)
	return ok && len(label) <= longest
}

// takeLanguage reports whether n only names the code's language, and passes the name on if the code has none.
func (f *frame) takeLanguage(n *html.Node) bool {
	text := htmltree.First(n)
	if text == nil || text.Type != html.TextNode || !htmltree.IsAlone(text) {
		return false
	}
	name, known := strings.ToLower(strings.TrimSpace(text.Data)), htmltree.Language(f.pre)
	isLabel := f.isNamed && (htmltree.IsLanguage(name) || htmltree.IsNamed(n, "lang", "language") && !strings.Contains(name, " "))
	if name != known && !isLabel {
		return false
	}
	if known == "" {
		htmltree.SetAttr(f.pre, htmltree.LanguageMark, name)
	}
	return true
}

// clearInside removes the bars that some highlighters put within the pre, before the code or after it.
func (f *frame) clearInside(parent *html.Node) {
	first, last := htmltree.First(parent), parent.LastChild
	if last != nil && htmltree.IsBlank(last) {
		last = htmltree.Previous(last)
	}
	if first == last {
		if first != nil && (first.DataAtom == atom.Div || first.DataAtom == atom.Code) {
			f.clearInside(first)
		}
		return
	}
	for _, n := range [...]*html.Node{last, first} {
		if isBar(n) {
			f.removeBar(n)
		}
	}
	if only := htmltree.First(parent); only != nil && htmltree.IsAlone(only) {
		f.clearInside(parent)
	}
}

// isBar reports whether an element within a pre is a bar of labels and buttons, and no line of the code.
func isBar(n *html.Node) bool {
	const mostNodes = 60
	if n.DataAtom == atom.Span {
		return htmltree.IsNamed(n, "copy", "clipboard") || htmltree.HasClass(n, "code-lang", "code-language", "code-label", "language-id")
	}
	if n.DataAtom != atom.Div || htmltree.IsNamed(n, "line", "content") || htmltree.HasMoreNodes(n, mostNodes) {
		return false
	}
	if htmltree.Find(n, mostNodes, func(n *html.Node) bool { return n.DataAtom == atom.Code || n.DataAtom == atom.Pre }) != nil {
		return false
	}
	if htmltree.IsNamed(n, "header", "toolbar", "copy", "clipboard") || htmltree.HasClass(n, "language-id", "code-title") {
		return true
	}
	before, after := htmltree.Previous(n), htmltree.Next(n)
	return (holdsCode(before) || holdsCode(after)) && (before == nil || after == nil) && !htmltree.IsNamed(n, "output", "error")
}

// holdsCode reports whether n is the element that has all of a listing, or is a wrapper of it.
func holdsCode(n *html.Node) bool {
	const nearStart = 12 // nodes
	isCode := func(n *html.Node) bool { return n.DataAtom == atom.Code || n.DataAtom == atom.Pre }
	return n != nil && !htmltree.IsNamed(n, "line") && (isCode(n) || htmltree.Find(n, nearStart, isCode) != nil)
}

// removeBar takes a bar out of the pre. What it has besides furniture, such as a title, goes before the pre or after it.
func (f *frame) removeBar(bar *html.Node) {
	if text := htmltree.First(bar); text != nil && text.Type == html.TextNode && !htmltree.IsAlone(text) {
		htmltree.Replace(text, htmltree.NewElement(atom.Span, htmltree.NewText(text.Data))) // so that it can be removed as a label
	}
	place := f.pre
	if htmltree.Previous(bar) != nil {
		place = f.pre.NextSibling
	}
	f.clear(bar)
	isKept := bar.Parent != nil && htmltree.HasText(bar, nil)
	htmltree.Remove(bar)
	if isKept {
		f.pre.Parent.InsertBefore(htmltree.NewElement(atom.Div, bar), place)
	}
}
