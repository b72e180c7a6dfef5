package page

import (
	"net/url"
	"slices"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Docsify keeps its routes in the fragment, and so names a heading with a parameter: #/guide?id=setup. To
// another application, #/item?id=5 may be a page of its own, and only its content can tell.

// usesDocsify reports whether the page configures or loads Docsify.
func (p *Page) usesDocsify() bool {
	return slices.ContainsFunc(p.metas, func(n *html.Node) bool {
		return isProgram(n) && (strings.Contains(htmltree.Attr(n, "src"), "docsify") || strings.Contains(htmltree.RawText(n), "$docsify"))
	})
}

// withoutHeading returns a link to a route of the application at app, less the heading that it names.
func withoutHeading(link, app string) string {
	document, route, _ := strings.Cut(link, "#")
	path, query, _ := strings.Cut(route, "?")
	params, err := url.ParseQuery(query)
	if ownDocument, _, _ := strings.Cut(app, "#"); err != nil || document != ownDocument || len(params) != 1 || !params.Has("id") {
		return link
	}
	return document + "#" + path
}
