package page

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/pdf"
)

const (
	maxValueRunes = 2000
	maxNameBytes  = 100
	maxEntries    = 50 // in each list and object that we make
)

// Metadata returns what the page says about itself, ready to encode as JSON. A
// key is absent when the page has no value for it.
func (p *Page) Metadata() map[string]any {
	h := p.readHead()
	metadata := map[string]any{}
	for key, value := range map[string]string{
		"title":        cmp.Or(p.Title, h.first("og:title", "twitter:title")),
		"description":  cmp.Or(h.first("description", "og:description", "twitter:description"), h.fact("description")),
		"language":     cmp.Or(h.language, h.first("content-language"), p.header.Get("Content-Language"), h.first("og:locale")),
		"author":       cmp.Or(h.first("author", "dc.creator"), h.fact("author"), h.first("article:author")),
		"published":    cmp.Or(h.first("article:published_time", "datepublished"), h.fact("datePublished"), h.first("date", "dc.date")),
		"modified":     cmp.Or(h.first("article:modified_time", "datemodified"), h.fact("dateModified"), h.first("og:updated_time")),
		"robots":       cmp.Or(h.first("robots"), strings.Join(p.header.Values("X-Robots-Tag"), ", ")),
		"content_type": p.media,
	} {
		value = clip(value, maxValueRunes)
		if value != "" {
			metadata[key] = value
		}
	}
	for key, url := range map[string]string{"canonical": h.canonical, "favicon": h.favicon} {
		if url != "" {
			metadata[key] = url
		}
	}
	for key, object := range map[string]map[string]string{"opengraph": h.opengraph, "twitter": h.twitter} {
		if len(object) > 0 {
			metadata[key] = object
		}
	}
	if keywords := splitKeywords(h.first("keywords")); len(keywords) > 0 {
		metadata["keywords"] = keywords
	}
	if pages, err := strconv.Atoi(h.first(pdf.PagesMeta)); err == nil && p.media == pdfType {
		metadata["pages"] = pages
	}
	if len(h.items) > 0 {
		metadata["json_ld"] = h.items
	}
	return metadata
}

// canonicalHeader finds the canonical URL in a Link header.
var canonicalHeader = regexp.MustCompile(`(?i)<([^<>]*)>[^<>]*;\s*rel\s*=\s*"?canonical\b`)

// Canonical returns the URL that the page or its headers name as its canonical one, or "".
func (p *Page) Canonical() string {
	for _, n := range p.metas {
		if n.DataAtom == atom.Link && htmltree.HasToken(n, "rel", "canonical") {
			return p.refs.route(htmltree.Attr(n, "href"))
		}
	}
	for _, value := range p.header.Values("Link") {
		if match := canonicalHeader.FindStringSubmatch(value); match != nil {
			base, _ := weburl.NewBase(p.URL) // the zero Base still resolves an absolute URL
			return base.Href(match[1])
		}
	}
	return ""
}

// A head is what a page declares. Of repeated declarations, the first counts.
type head struct {
	language, canonical, favicon string
	values, opengraph, twitter   map[string]string // the keys are names in lower case
	linkedData
}

func (p *Page) readHead() *head {
	h := &head{values: map[string]string{}, opengraph: map[string]string{}, twitter: map[string]string{}}
	for root := range htmltree.Elements(p.root) {
		h.language = cmp.Or(htmltree.Attr(root, "lang"), htmltree.Attr(root, "xml:lang"))
		break
	}
	for _, n := range p.metas {
		switch {
		case n.DataAtom == atom.Meta:
			for _, attr := range []string{"property", "name", "itemprop", "http-equiv"} {
				h.add(p.refs, htmltree.Attr(n, attr), htmltree.Attr(n, "content"))
			}
		case n.DataAtom == atom.Script:
			if mediaType(htmltree.Attr(n, "type")) == "application/ld+json" {
				h.read(htmltree.RawText(n))
			}
		case h.canonical == "" && htmltree.HasToken(n, "rel", "canonical"):
			h.canonical = p.refs.route(htmltree.Attr(n, "href"))
		case h.favicon == "" && htmltree.HasToken(n, "rel", "icon"):
			h.favicon = p.refs.route(htmltree.Attr(n, "href"))
		}
	}
	return h
}

func (h *head) add(refs *resolver, name, value string) {
	name, value = strings.ToLower(strings.TrimSpace(name)), strings.TrimSpace(value)
	if name == "" || len(name) > maxNameBytes || value == "" || h.values[name] != "" {
		return
	}
	h.values[name] = value

	var object map[string]string
	switch family, key, _ := strings.Cut(name, ":"); family {
	case "og":
		object, name = h.opengraph, key
	case "article", "book", "music", "product", "profile", "video":
		if key != "" {
			object = h.opengraph
		}
	case "twitter":
		object, name = h.twitter, key
	}
	if object == nil || name == "" || len(object) == maxEntries {
		return
	}
	if name == "image" || name == "url" {
		value = refs.route(value)
	} else {
		value = clip(value, maxValueRunes)
	}
	if value != "" {
		object[name] = value
	}
}

func (h *head) first(names ...string) string {
	for _, name := range names {
		if value := h.values[name]; value != "" {
			return value
		}
	}
	return ""
}

func splitKeywords(list string) (keywords []string) {
	for keyword := range strings.SplitSeq(clip(list, maxValueRunes), ",") {
		keyword = strings.TrimSpace(keyword)
		if keyword != "" && len(keywords) < maxEntries {
			keywords = append(keywords, keyword)
		}
	}
	return keywords
}
