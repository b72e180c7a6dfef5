package page

import (
	"crypto/sha256"
	"hash"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Digest identifies all that an HTML page shows or states: its text, structure, links, images and
// embedded data, inside its main content or not. It leaves out what differs between two
// servings of one page, such as its programs, its hidden fields and what it says of its own URL.
func (p *Page) Digest() []byte {
	d := digester{hash: sha256.New(), pending: make([]byte, 0, 2*digestBatch), refs: p.refs}
	d.children(p.root)
	d.hash.Write(d.pending)
	return d.hash.Sum(nil)
}

// digestBatch is how many bytes are hashed at once. Most pieces of a page are shorter than a call is worth.
const digestBatch = 512

type digester struct {
	hash    hash.Hash
	pending []byte
	refs    *resolver
}

func (d *digester) write(text string) {
	d.pending = append(d.pending, text...)
	d.pending = append(d.pending, 0)
	if len(d.pending) >= digestBatch {
		d.hash.Write(d.pending)
		d.pending = d.pending[:0]
	}
}

func (d *digester) children(parent *html.Node) {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			if text := strings.TrimSpace(n.Data); text != "" {
				d.write(text)
			}
		case n.Type == html.ElementNode && isContent(n):
			d.write(n.Data)
			d.attributes(n)
			d.children(n)
		}
	}
}

func (d *digester) attributes(n *html.Node) {
	for _, attr := range n.Attr {
		value := attr.Val
		switch attr.Key {
		case "class", "id", "for", "nonce", "action", "tabindex", "aria-current", "aria-controls", "aria-labelledby", "aria-describedby":
			continue
		case "style":
			if !strings.Contains(value, "url(") {
				continue
			}
		case "src", "poster", "data-src":
			// The same name is another picture in another directory. A link stays as it is written, since a crawl follows it either way.
			if link := d.refs.resolve(value); link != "" {
				d.write(link)
				continue
			}
		}
		d.write(attr.Key)
		d.write(value)
	}
}

// isContent reports whether an element is part of what a page shows or states.
func isContent(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Style, atom.Base:
		return false
	case atom.Script:
		return strings.Contains(strings.ToLower(htmltree.Attr(n, "type")), "json")
	case atom.Input:
		return !htmltree.HasToken(n, "type", "hidden")
	case atom.Link:
		return htmltree.HasAttr(n, "itemprop")
	case atom.Meta:
		property := htmltree.Attr(n, "property")
		isFact := property != "" && !strings.HasSuffix(property, ":url") && strings.Contains(property, ":")
		return isFact || htmltree.HasAttr(n, "itemprop") || htmltree.HasToken(n, "name", "description")
	}
	return true
}
