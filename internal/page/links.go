package page

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const maxAnchorRunes = 200

// A page that refreshes later than this, or has this much text, is there to be read.
const (
	maxStubSeconds = 10
	maxStubBytes   = 300
)

// refreshContent splits a meta refresh into its whole seconds and its target.
var refreshContent = regexp.MustCompile(`(?is)^\s*(?:(\d+)[\d.]*|\.[\d.]*)[\s;,]\s*[;,]?\s*(?:url\s*=\s*)?(.*)`)

// An Anchor is a URL that a crawl may follow, with what the page calls it.
type Anchor struct{ URL, Text string }

// Links returns the http and https URLs that the page links to or frames:
// absolute, without fragments, each once, and in document order.
func (p *Page) Links() []string {
	links := []string{}
	seen := map[string]bool{"": true}
	for _, n := range p.links {
		ref, _, _ := strings.Cut(strings.TrimSpace(linkOf(n)), "#")
		if ref == "" {
			continue
		}
		if link := p.refs.resolve(ref); !seen[link] {
			seen[link] = true
			links = append(links, link)
		}
	}
	return links
}

// Anchors returns what a crawl may follow, each URL once and in document order:
// links, frames, a meta refresh, and the next and previous pages. Only a hash
// route, such as #/a or #!/a, keeps its fragment.
func (p *Page) Anchors() []Anchor {
	var anchors []Anchor
	type place struct{ index, rank int } // of a URL's anchor, and of its text
	places := map[string]place{}
	usesDocsify := sync.OnceValue(p.usesDocsify)
	for _, n := range p.links {
		url := p.refs.route(crawlLinkOf(n))
		if url == "" {
			continue
		}
		if strings.Contains(url, "?id=") && usesDocsify() {
			url = withoutHeading(url, p.URL)
		}
		if strings.Contains(url, "#") && isInSwaggerUI(n) {
			url, _, _ = strings.Cut(url, "#")
		}
		text, rank := anchorText(n)
		if known, seen := places[url]; !seen {
			places[url] = place{len(anchors), rank}
			anchors = append(anchors, Anchor{url, text})
		} else if rank > known.rank {
			places[url] = place{known.index, rank}
			anchors[known.index].Text = text
		}
	}
	return anchors
}

// isInSwaggerUI reports whether a link is one of that app's, whose routes only unfold a part of the one page.
func isInSwaggerUI(link *html.Node) bool {
	for ancestor := range link.Ancestors() {
		if htmltree.HasToken(ancestor, "class", "swagger-ui") {
			return true
		}
	}
	return false
}

// Refresh returns the URL that the page only sends a browser on to, or "". It
// does so at once, or else soon and with nothing to show but a short notice.
func (p *Page) Refresh() string {
	ref, seconds := parseRefresh(p.header.Get("Refresh"))
	for i := 0; ref == "" && i < len(p.metas); i++ {
		ref, seconds = refreshOf(p.metas[i])
	}
	if ref == "" || !p.IsHTML() {
		return ""
	}
	next := p.refs.route(ref)
	if next == p.URL || seconds > maxStubSeconds || seconds > 0 && !p.isStubFor(next) {
		return ""
	}
	return next
}

// isStubFor reports whether the page has little text, no picture, and no link but to next.
func (p *Page) isStubFor(next string) bool {
	for n := range htmltree.Elements(p.root) {
		if link := p.refs.route(linkOf(n)); n.DataAtom == atom.Img || link != "" && link != next {
			return false
		}
	}
	return len(htmltree.Excerpt(p.root, maxStubBytes)) < maxStubBytes
}

func linkOf(n *html.Node) string {
	switch n.DataAtom {
	case atom.A, atom.Area:
		return htmltree.Attr(n, "href")
	case atom.Frame, atom.Iframe:
		return htmltree.Attr(n, "src")
	}
	return ""
}

// crawlLinkOf is linkOf, with the references that readers do not see.
func crawlLinkOf(n *html.Node) string {
	switch n.DataAtom {
	case atom.Meta:
		ref, _ := refreshOf(n)
		return ref
	case atom.Link:
		if htmltree.HasToken(n, "rel", "next") || htmltree.HasToken(n, "rel", "prev") || htmltree.HasToken(n, "rel", "previous") {
			return htmltree.Attr(n, "href")
		}
	}
	return linkOf(n)
}

func refreshOf(n *html.Node) (ref string, seconds int) {
	if n.DataAtom != atom.Meta || !htmltree.HasToken(n, "http-equiv", "refresh") {
		return "", 0
	}
	return parseRefresh(htmltree.Attr(n, "content"))
}

func parseRefresh(content string) (ref string, seconds int) {
	if len(content) > weburl.MaxLength {
		return "", 0
	}
	match := refreshContent.FindStringSubmatch(content)
	if match == nil {
		return "", 0
	}
	ref = match[2]
	if strings.IndexAny(ref, `"'`) == 0 {
		ref, _, _ = strings.Cut(ref[1:], ref[:1])
	}
	seconds, _ = strconv.Atoi(match[1]) // none is 0, and too many are the most that an int holds
	return ref, seconds
}

// anchorText returns what a link is called, and the textRank of that. It falls back on the link's labels when its text says nothing.
func anchorText(n *html.Node) (text string, rank int) {
	var innerAlt string
	holdsLink := false
	for inner := range htmltree.Elements(n) {
		holdsLink = inner.DataAtom == atom.A
		if holdsLink {
			break // the text is the inner link's
		}
		innerAlt = cmp.Or(innerAlt, htmltree.Attr(inner, "alt"))
	}
	if !holdsLink {
		text = clip(htmltree.Excerpt(n, maxAnchorRunes*utf8.UTFMax), maxAnchorRunes)
	}
	if rank := textRank(text); rank > 1 {
		return text, rank
	}
	label := cmp.Or(htmltree.Attr(n, "aria-label"), htmltree.Attr(n, "title"), htmltree.Attr(n, "alt"), innerAlt)
	text = cmp.Or(clip(label, maxAnchorRunes), text)
	return text, textRank(text)
}

// textRank ranks the texts that lead to one URL. The longest says the most, unless
// it could stand on any link. The list of such texts is English, and a miss only picks a duller text for the link.
func textRank(text string) int {
	const longestStock = len("continue reading …")
	if text == "" {
		return 0
	}
	if len(text) <= longestStock {
		switch strings.ToLower(strings.TrimFunc(text, isOrnament)) {
		case "", "more", "read more", "learn more", "see more", "continue reading", "here", "click here", "link",
			"details", "view", "view details", "next", "prev", "previous", "up", "back":
			return 1
		}
	}
	return 1 + len(text)
}

func isOrnament(r rune) bool {
	switch r {
	case ' ', '.', '…', '<', '>', '«', '»', '‹', '›', '←', '→':
		return true
	}
	return false
}
