package footnote

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// isSidenote reports whether a span is a note that stands in the sentence that it is about, and is shown in the margin.
func isSidenote(span *html.Node) bool {
	return strings.Contains(htmltree.Attr(span, "class"), "note") && htmltree.HasClass(span, "sidenote", "marginnote", "ltx_role_footnote")
}

// isSidenoteToggle reports whether a label opens a sidenote on a narrow screen.
func isSidenoteToggle(label *html.Node) bool {
	return htmltree.HasClass(label, "margin-toggle", "sidenote-number", "footref")
}

func (f *finder) addSidenote(span *html.Node) {
	marks := []*html.Node{span}
	for n := htmltree.Previous(span); n != nil && len(marks) < 3; n = htmltree.Previous(n) {
		if n.DataAtom != atom.Input && (n.DataAtom != atom.Label || !isSidenoteToggle(n)) {
			break
		}
		marks = append(marks, n)
	}
	sign := ""
	if first := htmltree.First(span); first != nil && isSup(first) {
		sign = signOf(first)
	}
	f.add(sign, marks[:1], marks)
}
