package maincontent

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A genre is a kind of page. What is boilerplate in one is content in another:
// replies under a story and in a thread, or teasers beside it and in a listing.
type genre int

const (
	general genre = iota
	story
	thread
	product
)

// A head is what a document declares about itself.
type head struct {
	title string
	types map[string]bool // from OpenGraph, JSON-LD and microdata, in lower case
}

// note takes note of what an element declares. Elements must be given in document order.
func (h *head) note(n *html.Node) {
	switch {
	case n.DataAtom == atom.Title && h.title == "":
		h.title = htmltree.RawText(n)
	case n.DataAtom == atom.Meta && htmltree.Attr(n, "property") == "og:type":
		h.types["og:"+strings.ToLower(htmltree.Attr(n, "content"))] = true
	case n.DataAtom == atom.Script && htmltree.Attr(n, "type") == "application/ld+json":
		h.readJSONTypes(htmltree.RawText(n))
	default:
		if itemType := htmltree.Attr(n, "itemtype"); itemType != "" {
			h.types[strings.ToLower(itemType[strings.LastIndex(itemType, "/")+1:])] = true
		}
	}
}

// noteAll is note for an element that the outline leaves out, and for all within it.
func (h *head) noteAll(n *html.Node) {
	if n.Type != html.ElementNode || n.DataAtom == atom.Template {
		return
	}
	h.note(n)
	for inner := range htmltree.Elements(n) {
		h.note(inner)
	}
}

// readJSONTypes scans and does not decode, which is cheaper and forgives the
// broken JSON that many pages have.
func (h *head) readJSONTypes(json string) {
	for {
		var found bool
		_, json, found = strings.Cut(json, `"@type"`)
		if !found {
			return
		}
		name, _, _ := strings.Cut(strings.TrimLeft(json, " \t\r\n:[\""), `"`)
		h.types[strings.ToLower(name)] = true
	}
}

func (h *head) declares(types ...string) bool {
	return slices.ContainsFunc(types, func(t string) bool { return h.types[t] })
}

// classify finds the page's heading and its genre.
func (o *outline) classify() {
	o.title, o.genre = wordsOf(o.head.title), o.findGenre()
	o.heading = o.findHeading()
}

func (o *outline) findGenre() genre {
	switch h := &o.head; {
	case h.declares("discussionforumposting", "qapage") || o.hasPosts():
		return thread
	case h.declares("og:product", "og:product.item"):
		return product
	case h.declares("article", "newsarticle", "blogposting", "reportagenewsarticle"):
		return story
	case h.declares("product", "productgroup"):
		return product
	case h.declares("og:article"):
		return story
	}
	return general
}

// hasPosts reports whether most of the page's prose is in what is named a forum.
func (o *outline) hasPosts() bool {
	return slices.ContainsFunc(o.boxes, func(b *box) bool {
		return b.is(forum) && share(b.prose, o.root().prose) > 0.5
	})
}
