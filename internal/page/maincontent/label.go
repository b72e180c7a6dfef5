package maincontent

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A label is what an element's tag, role and names say that it is.
type label uint16

const (
	chrome           label = 1 << iota // the site's frame: menus, footers, dialogs
	clutter                            // what is put around content: adverts, sharing, related pages
	credit                             // what is said about a story: byline, date, tags
	caption                            // a picture's caption
	signature                          // the signature of a post, or of a function
	note                               // an aside that belongs to the text
	replies                            // readers' comments
	hidden                             // not shown, at least at first
	screenReaderOnly                   // not shown to the eye
	panel                              // a tab or a fold, which a reader can open
	banner                             // a header, of the site or of a part of it
	landmark                           // the page's main region
	storyBody                          // the text of a story
	contents                           // a table of contents
	forum                              // a discussion
	loose                              // a control without words, outside any form
)

func labelsOf(n *html.Node) label {
	labels := tagLabels(n.DataAtom)
	for _, a := range n.Attr {
		switch a.Key {
		case "id":
			if !isAnchorTarget(n) {
				labels |= nameLabels(a.Val)
			}
		case "class", "itemprop", "data-testid", "data-component":
			labels |= listLabels(a.Val)
		case "role":
			labels |= roleLabels(a.Val)
		}
	}
	if n.DataAtom == atom.Aside && labels&note == 0 {
		labels |= clutter
	}
	if n.DataAtom == atom.Input && htmltree.IsButton(n) {
		labels |= chrome
	}
	if htmltree.IsLoose(n) {
		labels |= loose
	}
	if isHidden(n) {
		labels |= hidden
	}
	if n.DataAtom == atom.Body || n.DataAtom == atom.Html {
		return labels & forum // their other names describe the layout within
	}
	return labels
}

func isHidden(n *html.Node) bool {
	for _, a := range n.Attr {
		switch a.Key {
		case "hidden":
			if a.Val != "until-found" {
				return true
			}
		case "style":
			style := strings.ToLower(strings.ReplaceAll(a.Val, " ", ""))
			if strings.Contains(style, "display:none") || strings.Contains(style, "visibility:hidden") {
				return true
			}
		}
	}
	return false
}

// isAnchorTarget reports whether n's id is likely made from its heading. A
// section about cookies is no cookie notice.
func isAnchorTarget(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Dt, atom.A, atom.Span, atom.P, atom.Tr, atom.Td:
		return true
	case atom.Section:
		return htmltree.Attr(n, "class") == ""
	case atom.Div:
		class := htmltree.Attr(n, "class")
		if strings.HasPrefix(class, "sect") && !strings.Contains(class, "-") || strings.HasPrefix(class, "ref") {
			return true
		}
		switch class {
		case "chapter", "appendix", "part", "table", "example", "figure":
			return true
		}
	}
	return htmltree.HeadingLevel(n) > 0
}

func tagLabels(tag atom.Atom) label {
	switch tag {
	case atom.Nav, atom.Footer, atom.Dialog, atom.Select, atom.Svg, atom.Button:
		return chrome
	case atom.Figcaption:
		return caption
	case atom.Header:
		return banner
	case atom.Main:
		return landmark
	}
	return 0
}

func roleLabels(role string) label {
	switch role {
	case "navigation", "banner", "contentinfo", "dialog", "alertdialog", "search", "menu", "menubar", "toolbar", "tooltip":
		return chrome
	case "complementary":
		return clutter
	case "tabpanel":
		return panel
	case "note", "doc-footnote", "doc-tip":
		return note
	case "doc-toc":
		return contents
	case "main":
		return landmark
	}
	return 0
}

func listLabels(names string) (labels label) {
	for name := range strings.FieldsSeq(names) {
		labels |= nameLabels(name)
	}
	// As in "hidden md:block" and "d-none d-md-flex", which hide on phones only.
	if labels&hidden != 0 && (strings.Contains(names, ":") || strings.Count(names, "d-") > 1) {
		labels &^= hidden
	}
	return labels
}

// nameLabels reads one class or id, word by word.
func nameLabels(name string) (labels label) {
	switch name {
	case "hidden", "hide", "d-none", "is-hidden":
		return hidden
	case "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text":
		return screenReaderOnly
	}
	if strings.ContainsAny(name, ":[(") {
		return 0 // a styling rule
	}
	var previous string
	for name != "" {
		var word string
		word, name = nextWord(name)
		switch word {
		case "has", "with", "no", "is", "not", "category", "tag", "type", "format":
			// What follows is a state or a topic, as in "has-sidebar" and "tag-social".
			if name != "" && (previous == "" || word == "with" || word == "has" || word == "no") {
				return labels
			}
		}
		labels |= wordLabels(word) | pairLabels(previous, word)
		previous = word
	}
	return labels
}

// nextWord splits a name at punctuation, at digits, and where camel case rises.
func nextWord(name string) (word, rest string) {
	isLower := func(c byte) bool { return 'a' <= c && c <= 'z' }
	isLetter := func(c byte) bool { return isLower(c | 0x20) }
	start := 0
	for start < len(name) && !isLetter(name[start]) {
		start++
	}
	end := min(start+1, len(name))
	for end < len(name) && isLetter(name[end]) && (isLower(name[end]) || !isLower(name[end-1])) {
		end++
	}
	return strings.ToLower(name[start:end]), name[end:]
}

func wordLabels(word string) label {
	switch word {
	case "nav", "navbar", "navigation", "navheader", "navfooter", "subnav", "topnav", "sidenav", "menu", "megamenu", "submenu",
		"footer", "topbar", "toolbar", "breadcrumb", "breadcrumbs", "pagination", "pager", "skip",
		"cookie", "cookies", "consent", "gdpr", "modal", "popup", "dialog", "drawer", "offcanvas", "dropdown", "tooltip",
		"login", "signin", "copyright", "noprint", "editsection":
		return chrome
	case "sidebar", "aside", "rail", "ad", "ads", "advert", "advertisement", "advertising", "adsense", "sponsor", "sponsored",
		"promo", "share", "sharing", "sharedaddy", "social", "newsletter", "subscribe", "subscription", "signup",
		"related", "relatedposts", "recommended", "recommendations", "recirc", "trending", "popular", "upsell",
		"feedback", "filter", "filters", "facet", "facets", "nocontent":
		return clutter
	case "byline", "author", "authors", "bio", "meta", "metadata", "date", "timestamp", "dateline", "published", "credit", "credits",
		"tags", "categories", "cta", "disclaimer", "disclosure", "gallery", "slideshow", "btn", "button", "prev", "next", "previous":
		return credit
	case "signature":
		return signature
	case "footnote", "footnotes", "note", "admonition", "topic", "tip", "warning", "caution":
		return note
	case "caption":
		return caption
	case "tab", "tabs", "tabpanel", "tabcontent", "tabbed", "accordion", "collapse", "collapsible", "faq", "spoiler":
		return panel
	case "comment", "comments", "commentlist", "respond", "disqus":
		return replies
	case "header", "masthead":
		return banner
	case "toc", "toctree":
		return contents
	case "forum", "forums", "thread", "bbpress", "phpbb", "discussion":
		return forum
	case "articlebody", "postbody", "storybody":
		return storyBody
	}
	return 0
}

func pairLabels(first, second string) label {
	switch first {
	case "article", "post", "entry", "story", "blog", "news":
		if second == "body" || second == "content" || second == "text" {
			return storyBody
		}
	case "read":
		if second == "more" || second == "also" {
			return credit
		}
	case "of":
		if second == "contents" {
			return contents
		}
	}
	return 0
}
