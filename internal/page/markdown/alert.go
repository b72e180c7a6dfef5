package markdown

import (
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// writeQuote writes a quotation, or with a kind one of GitHub's alerts.
func (r *renderer) writeQuote(n *html.Node, kind string) {
	outer, depth := r.list, len(r.doc.frames)
	r.list = nil
	r.doc.push("> ", "> ")
	if kind != "" && htmltree.HasText(n, r.Omit) {
		r.doc.write("[!" + kind + "]")
		r.doc.tight = true
	}
	r.children(n)
	r.endBlock()
	r.doc.popTo(depth)
	r.list = outer
}

// writeAlertTitle writes a title in bold on a line of its own, unless it says no more than the alert's kind does.
func (r *renderer) writeAlertTitle(n *html.Node, kind string) {
	if title, _ := htmltree.Label(n); strings.EqualFold(strings.TrimSuffix(title, ":"), kind) && !r.inCell && r.heading == 0 {
		return
	}
	outer := r.style
	r.style.marks |= strongMark
	r.children(n)
	r.style = outer
	r.endBlock()
}
