package page

import (
	"strings"

	"golang.org/x/net/html/atom"
)

// Links returns the http and https URLs that the page links to or frames:
// absolute, without fragments, each once, and in document order.
func (p *Page) Links() []string {
	links := []string{}
	seen := map[string]bool{"": true}
	for n := range elements(p.root) {
		var ref string
		switch n.DataAtom {
		case atom.A, atom.Area:
			ref = attr(n, "href")
		case atom.Frame, atom.Iframe:
			ref = attr(n, "src")
		}
		ref, _, _ = strings.Cut(strings.TrimSpace(ref), "#")
		if ref == "" {
			continue
		}
		if link := p.resolve(ref); !seen[link] {
			seen[link] = true
			links = append(links, link)
		}
	}
	return links
}

// resolve makes ref absolute, or returns "" if it is not http or https. Parsing
// a URL costs more than tokenizing the text around it, so it is done once.
func (p *Page) resolve(ref string) string {
	ref, fragment, hasFragment := strings.Cut(ref, "#")
	link, ok := p.hrefs[ref]
	if !ok {
		if u, err := p.base.Resolve(ref); err == nil {
			link = u.String()
		}
		p.hrefs[ref] = link
	}
	if hasFragment && link != "" {
		return link + "#" + fragment
	}
	return link
}
