package page

import (
	"net/url"
	"path"
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/missing"
)

// Signs returns the signs that a browser would show more of the page than its HTML holds.
func (p *Page) Signs() []missing.Sign {
	if !p.IsHTML() {
		return nil
	}
	scripts := slices.DeleteFunc(slices.Clone(p.metas), func(n *html.Node) bool { return !isProgram(n) })
	signs := missing.Find(p.root, scripts, p.isMainContent)
	for _, n := range p.links {
		if n.DataAtom != atom.Iframe && n.DataAtom != atom.Frame || htmltree.IsOutOfSight(n) {
			continue
		}
		if template, isOwn := p.ownFrame(n); isOwn {
			return append(signs, missing.Sign{Kind: missing.Frame, Template: template})
		}
	}
	return signs
}

// isMainContent reports whether an element is kept in the page's main content.
func (p *Page) isMainContent(n *html.Node) bool {
	content := p.choose(true)
	for at := n; at != nil && !content.Omit[at]; at = at.Parent {
		if at == content.Root {
			return true
		}
	}
	return false
}

// ownFrame reports whether a frame is of the page's site, and returns the directory that it comes from.
func (p *Page) ownFrame(n *html.Node) (directory string, isOwn bool) {
	if htmltree.Attr(n, "srcdoc") != "" {
		return "srcdoc", true
	}
	ref := htmltree.Attr(n, "src")
	at, err := url.Parse(p.URL)
	source, sourceErr := url.Parse(p.refs.resolve(ref))
	if ref == "" || err != nil || sourceErr != nil || source.Host == "" {
		return "", false
	}
	return source.Host + path.Dir(source.Path), weburl.Domain(source.Hostname()) == weburl.Domain(at.Hostname())
}
