package htmltree

import (
	"strconv"

	"golang.org/x/net/html"
)

// These attributes say what HTML has no element for. Each name has a space in it, so no page can set one.
const (
	// FormulaMark is on an element whose one text node is TeX, between single dollar signs in a span and double ones in a div.
	FormulaMark = "trawl formula"
	// TickMark is on the span that opens an item of a task list. Its value is "[x]" or "[ ]".
	TickMark = "trawl tick"
	// AlertMark is on an admonition. Its value is one of GitHub's five kinds of alert, such as "WARNING".
	AlertMark = "trawl alert"
	// AlertTitleMark is on the title of an admonition, and has the same value.
	AlertTitleMark = "trawl alert title"
	// LanguageMark is on a pre whose language was named by a label that has been removed.
	LanguageMark = "trawl language"
)

// These attributes are in the HTML that a PDF is turned into. That travels as text, so their names are ordinary ones.
const (
	// PageMark is on an element that starts on the page whose number it has.
	PageMark = "data-pdf-page"
	// RunningMark is on the element that holds the running headers and footers.
	RunningMark = "data-pdf-running"
)

// PageOf returns the page of a PDF that a node is on, or 0.
func PageOf(n *html.Node) int {
	for ; n != nil; n = n.Parent {
		if page, err := strconv.Atoi(Attr(n, PageMark)); err == nil {
			return max(page, 0)
		}
	}
	return 0
}
