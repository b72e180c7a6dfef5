package maincontent

import (
	"slices"
	"strings"
)

const (
	longestName = 200 // bytes
	shortWord   = 3   // a word of this length may turn up by chance in a hash
)

// A vocabulary remembers the labels of one page's lists of names, which repeat a great deal.
type vocabulary map[string]label

func (v vocabulary) labels(names string) label {
	const mostEntries = 4096
	labels, isKnown := v[names]
	if isKnown {
		return labels
	}
	labels = listLabels(names)
	if len(v) < mostEntries {
		v[names] = labels
	}
	return labels
}

// listLabels reads a list of names, such as an element's classes.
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
	case "hidden", "hide", "d-none", "is-hidden", "w-condition-invisible", "w-form-done", "w-form-fail":
		return hidden
	case "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "screen-reader-only", "screenreader-only", "show-for-sr",
		"visuallyHidden", "u-visually-hidden", "u-hidden-visually", "u-sr-only", "u-srOnly", "element-invisible", "assistive-text":
		return screenReaderOnly
	case "opblock":
		return operation
	case "katex", "katex-display", "MathJax", "MathJax_Display", "MathJax_SVG", "mwe-math-element":
		return formula
	case "sm:hidden", "md:hidden", "lg:hidden", "xl:hidden", "d-sm-none", "d-md-none", "d-lg-none", "d-xl-none", "visible-xs":
		return variant
	}
	if len(name) > longestName || strings.ContainsAny(name, ":[(/") {
		return 0 // data, a styling rule or a path
	}
	var previous string
	for rest := name; rest != ""; {
		var word string
		word, rest = nextWord(rest)
		switch word {
		case "has", "with", "no", "is", "not", "category", "cat", "tag", "type", "format":
			// What follows is a state or a topic, as in "has-sidebar" and "tag-social".
			isShopsTopic := previous == "product" && (word == "cat" || word == "tag")
			if rest != "" && (previous == "" || isShopsTopic || word == "with" || word == "has" || word == "no") {
				return labels
			}
		}
		found := wordLabels(word) | pairLabels(previous, word)
		if found != 0 && (len(word) > shortWord || !isInHash(name, len(name)-len(rest))) {
			labels |= found
		}
		previous = word
	}
	return labels
}

// isInHash reports whether the word that ends at an offset is a piece of a name that
// a tool made up, as "ad" is in "ad0e60e" and "kAdXeD". Such a name has only short words.
func isInHash(name string, offset int) bool {
	start := strings.LastIndexAny(name[:offset], "-_") + 1
	part := name[start:]
	if end := strings.IndexAny(part, "-_"); end >= 0 {
		part = part[:end]
	}
	words := 0
	for rest := part; rest != ""; words++ {
		var word string
		word, rest = nextWord(rest)
		if len(word) > shortWord {
			return false
		}
	}
	followsDigit := strings.ContainsAny(name[start:offset], "0123456789")
	return words > 2 || followsDigit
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
	case "nav", "navigation", "menu", "dropdown", "pagination", "pager":
		return menu
	case "navbar", "navheader", "navfooter", "subnav", "topnav", "sidenav", "megamenu", "submenu",
		"footer", "topbar", "toolbar", "breadcrumb", "breadcrumbs", "skip",
		"cookie", "cookies", "consent", "gdpr", "modal", "popup", "dialog", "drawer", "offcanvas", "tooltip",
		"popover", "hovercard", "toast", "announcementbar", "minicart", "quickview",
		"login", "signin", "copyright", "noprint", "editsection":
		return frame
	case "sidebar", "aside", "rail":
		return sidebar
	case "ad", "ads", "advert", "advertisement", "advertising", "adsense", "sponsor", "sponsored",
		"promo", "share", "sharing", "sharedaddy", "social", "newsletter", "subscribe", "subscription", "signup",
		"related", "relatedposts", "recommended", "recommendations", "recirc", "trending", "popular", "upsell",
		"upsells", "crosssell", "crosssells", "recommendation", "outbrain", "taboola", "yarpp", "wishlist", "refinement", "refinements",
		"feedback", "filter", "filters", "facet", "facets", "sort", "sortby", "sorter", "orderby", "localization", "nocontent":
		return promotion
	case "byline", "author", "authors", "bio", "meta", "metadata", "date", "timestamp", "dateline", "published", "credit", "credits",
		"tags", "categories", "cta", "disclaimer", "disclosure", "gallery", "slideshow", "btn", "button", "prev", "next", "previous":
		return credit
	case "postprofile", "userinfo", "userstats", "usertitle", "postbit", "reputation", "flair":
		return profile
	case "username":
		return username
	case "signature", "notice", "notices", "thanks", "thanked", "likes", "reactions", "avatar":
		return signature
	case "note", "admonition", "callout", "sidenote", "marginnote", "topic", "tip", "warning", "caution", "danger":
		return note
	case "footnote", "footnotes", "endnotes":
		return note | footnote
	case "mobile", "desktop", "cloned", "clone", "duplicate":
		return variant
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
	when := func(labels label, seconds ...string) label {
		if slices.Contains(seconds, second) {
			return labels
		}
		return 0
	}
	switch first {
	case "article", "post", "entry", "story", "blog", "news":
		return when(storyBody, "body", "content", "text")
	case "user", "author", "member", "poster":
		return when(profile, "extras", "title", "banner", "stats", "rank", "badges", "details", "info") | when(username, "name")
	case "announcement":
		return when(frame, "bar")
	case "recently":
		return when(promotion, "viewed")
	case "cross":
		return when(promotion, "sell", "sells")
	case "also":
		return when(promotion, "like", "bought", "viewed")
	case "similar":
		return when(promotion, "products", "items", "threads", "posts", "topics")
	case "read":
		return when(credit, "more", "also")
	case "of":
		return when(contents, "contents")
	}
	return 0
}
