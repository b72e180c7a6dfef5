// Package hiddentext owns finding the text of a page that no visitor could see,
// which is where instructions for a model are hidden. What a tab or a fold
// would open is not that, and neither is what is merely not displayed.
package hiddentext

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/stylesheet"
)

// Attribute is where a browser notes an element's computed style, if that may hide it.
const Attribute = "data-trawl-computed"

// A Document finds the hidden text of one page. Its caller, which walks the page anyway, shows it each
// element with [Document.Note], and then calls [Document.Blank]. The zero value is ready to use.
type Document struct {
	root            *html.Node
	sheet           sheet
	hasUnknownRules bool
	hasScripts      bool
	hasHidingStyle  bool            // some element's own style may hide it
	controlled      map[string]bool // ids that something opens; nil until needed
}

// Note takes note of what an element says about the page's style. Elements must be given in document order.
func (d *Document) Note(n *html.Node) {
	switch {
	case n.DataAtom == atom.Style && !strings.Contains(htmltree.Attr(n, "media"), "print"):
		d.sheet.read(htmltree.RawText(n))
	case n.DataAtom == atom.Link && htmltree.HasToken(n, "rel", "stylesheet"):
		d.hasUnknownRules = true
	case n.DataAtom == atom.Script:
		d.hasScripts = true
	}
	for i := 0; i < len(n.Attr) && !d.hasHidingStyle; i++ {
		a := n.Attr[i]
		d.hasHidingStyle = a.Key == Attribute || a.Key == "style" && slices.ContainsFunc(stylesheet.Inline(a.Val, isRelevant), mayHide)
	}
}

// Blank empties the hidden text of the document at root. The elements stay, so their links can still be followed.
func (d *Document) Blank(root *html.Node) {
	if d.hasHidingStyle || len(d.sheet.hiding) > 0 {
		d.root = root
		d.visit(root, false)
	}
}

// visit looks at the children of parent. tiny is set if the text of parent has no size.
func (d *Document) visit(parent *html.Node, tiny bool) {
	for n := range parent.ChildNodes() {
		if n.Type == html.TextNode && tiny {
			n.Data = " "
		}
		if n.Type != html.ElementNode || isSpared(n) {
			continue
		}
		s := d.sheet.styleOf(n, tiny)
		switch {
		case s == nil && !tiny:
			d.visit(n, false)
		case n.DataAtom != atom.Html && n.DataAtom != atom.Body && d.hides(n, s):
			blankAll(n)
		default:
			size, isSet := s.fontSize()
			// A list is often given no size to close the gaps between its items, which a rule then gives one back.
			mayBeReset := d.hasUnknownRules && (htmltree.Attr(n, "class") != "" || n.DataAtom == atom.Li || n.DataAtom == atom.A)
			d.visit(n, isSet && size <= 1 || !isSet && tiny && !mayBeReset || s.isIndentedAway())
		}
	}
}

// isSpared reports whether n holds no prose, or a formula, whose source is often kept out of sight.
func isSpared(n *html.Node) bool {
	return n.DataAtom == atom.Head || n.DataAtom == atom.Script || n.DataAtom == atom.Style || n.DataAtom == atom.Math
}

func blankAll(n *html.Node) {
	if n.Type == html.TextNode {
		n.Data = " "
	}
	if isSpared(n) {
		return
	}
	for i, a := range n.Attr {
		if a.Key == "alt" || a.Key == "title" || a.Key == "aria-label" || a.Key == "value" {
			n.Attr[i].Val = ""
		}
	}
	for child := range n.ChildNodes() {
		blankAll(child)
	}
}

var (
	panelName = regexp.MustCompile(`(?i)accordion|collaps|\bpanel?|[-_]pane|\btabs?(\b|_)|slide|carousel|drawer`)
	foldName  = regexp.MustCompile(`(?i)fold|expand|toggle|answer|faq|content|body|menu|dropdown|detail|more`)
)

func (d *Document) hides(n *html.Node, s style) bool {
	switch {
	case s.isClipped():
		return true
	case s["opacity"] == "0" && !d.hasScripts && len(n.Attr) == 1 && n.Attr[0].Key == "style" && !s.moves(): // nothing will fade it in
		return true
	case s.isOffPage(hasParts(n)):
		return !d.isPanel(n, false)
	case s.isCollapsed() && n.DataAtom != atom.Td && n.DataAtom != atom.Th:
		return s.isPoint() || !s.moves() && !d.isPanel(n, true)
	}
	return false
}

func hasParts(n *html.Node) bool {
	parts := 0
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode && htmltree.IsBlock(child) {
			parts++
		}
	}
	return parts > 1
}

// isPanel reports whether n is one that a visitor can open. One that is folded needs fewer signs of that.
func (d *Document) isPanel(n *html.Node, folded bool) bool {
	names := htmltree.Attr(n, "class") + " " + htmltree.Attr(n, "id") + " " + htmltree.Attr(n.Parent, "class")
	role := htmltree.Attr(n, "role")
	if role == "tabpanel" || role == "region" || panelName.MatchString(names) || d.isControlled(htmltree.Attr(n, "id")) {
		return true
	}
	before := htmltree.PreviousElement(n)
	hasOpener := before != nil &&
		(before.DataAtom == atom.Button || before.DataAtom == atom.Label || htmltree.Attr(before, "aria-expanded") != "")
	return folded && (hasOpener || foldName.MatchString(htmltree.Attr(n, "class")))
}

func (d *Document) isControlled(id string) bool {
	if d.controlled == nil {
		d.controlled = map[string]bool{}
		for n := range htmltree.Elements(d.root) {
			for _, a := range n.Attr {
				if a.Key == "aria-controls" || strings.HasSuffix(a.Key, "-target") || a.Key == "href" && strings.HasPrefix(a.Val, "#") {
					for target := range strings.FieldsSeq(a.Val) {
						d.controlled[strings.TrimPrefix(target, "#")] = true
					}
				}
			}
		}
	}
	return id != "" && d.controlled[id]
}
