package normalize

import (
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// bracketReading puts the reading of a word in brackets, unless the page gives brackets of its own.
func bracketReading(rt *html.Node) {
	if reading, ok := htmltree.Label(rt); ok && reading == "" {
		return
	}
	if before := htmltree.Previous(rt); before != nil && before.DataAtom == atom.Rp && before.FirstChild != nil {
		return
	}
	htmltree.Prepend(rt, htmltree.NewText("("))
	rt.AppendChild(htmltree.NewText(")"))
}
