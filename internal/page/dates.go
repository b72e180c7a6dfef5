package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Dates returns when the page says that it was published and modified, as [Page.Metadata] has them. Either may be "".
func (p *Page) Dates() (published, modified string) {
	if p.kind == htmlKind && !slices.ContainsFunc(p.metas, mayGiveDate) {
		return "", "" // most pages have none, and are spared the reading of their metadata
	}
	const longest = 100
	metadata := p.Metadata()
	published, _ = metadata["published"].(string)
	modified, _ = metadata["modified"].(string)
	return clip(published, longest), clip(modified, longest)
}

func mayGiveDate(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script:
		return strings.Contains(htmltree.Attr(n, "type"), "ld+json") && strings.Contains(htmltree.RawText(n), `"date`)
	case atom.Meta:
		return slices.ContainsFunc(n.Attr, func(a html.Attribute) bool {
			if a.Key == "content" {
				return false
			}
			name := strings.ToLower(a.Val)
			return strings.Contains(name, "date") || strings.Contains(name, "_time")
		})
	default:
		return false
	}
}
