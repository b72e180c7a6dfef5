// Package missing owns the signs that a page's HTML lacks part of what a visitor sees: a list that
// grows, a component that a script fills, a frame, or a dialog that holds the content back.
//
// It goes by structure, and by the names that programmers give to elements. A sign is only a reason
// to try the page in a browser, which tells by effect.
package missing

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// maxSigns is the most signs that one page gives.
const maxSigns = 16

// A Kind is what a page may lack.
type Kind string

// The kinds of sign.
const (
	List      Kind = "list"
	Component Kind = "component"
	Frame     Kind = "frame"
	Consent   Kind = "consent"
)

// A Sign is one place at which a page may have more.
type Sign struct {
	Kind Kind
	// Template is the same for this place on other pages that are built alike.
	Template string
	// Items is how many a list has.
	Items int
}

// String says what the page has, for a message.
func (s Sign) String() string {
	switch s.Kind {
	case List:
		return "a list that may load more"
	case Frame:
		return "a frame"
	case Consent:
		return "a consent dialog that may hold its content back"
	default:
		return "a part that a script may fill"
	}
}

// Find returns the signs in a document, other than its frames. scripts has the page's script
// elements, and is empty if no script would run. isContent reports whether an element is part of the
// page's main content. It is called only for one that gives a weak sign.
func Find(root *html.Node, scripts []*html.Node, isContent func(*html.Node) bool) []Sign {
	f := &finder{root: root, scripts: scripts, isContent: isContent}
	f.visit(root)
	if f.inlineScriptHas("attachShadow(") {
		f.add(Sign{Kind: Component, Template: "attachShadow"})
	}
	return f.signs
}

type finder struct {
	root      *html.Node
	scripts   []*html.Node
	isContent func(*html.Node) bool
	signs     []Sign
}

func (f *finder) add(sign Sign) {
	if len(f.signs) < maxSigns && !slices.Contains(f.signs, sign) {
		f.signs = append(f.signs, sign)
	}
}

func (f *finder) visit(parent *html.Node) {
	children := 0
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type != html.ElementNode {
			continue
		}
		children++
		if n.DataAtom == atom.Template && htmltree.Attr(n, "shadowrootmode") != "" {
			f.add(Sign{Kind: Component, Template: kindOf(parent)})
		}
		if !mayHoldContent(n) {
			continue
		}
		if len(f.scripts) > 0 && (n.DataAtom == atom.Div || n.DataAtom == 0 || n.DataAtom == atom.Dialog) {
			f.lookAtBox(n)
		}
		f.visit(n)
	}
	switch {
	case len(f.scripts) == 0:
	case children >= minItemsWithControl:
		f.lookAtList(parent)
	default:
		f.lookAtShortList(parent, children)
	}
}

// mayHoldContent reports whether n is a block of the page's own, and not a run of text or one of its margins.
func mayHoldContent(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Html, atom.Body, atom.Main, atom.Article, atom.Form, atom.Table, atom.Tbody, atom.Tr, atom.Td, atom.Dl,
		atom.Center, atom.Fieldset, atom.Details, atom.Dialog, atom.Figure:
		return true
	case atom.Div, atom.Section, atom.Ul, atom.Ol, 0:
		return n.Namespace == "" && !isMargin(n)
	}
	return false
}

func isMargin(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Nav, atom.Header, atom.Footer, atom.Aside:
		return true
	}
	switch htmltree.Attr(n, "role") {
	case "navigation", "banner", "contentinfo", "complementary", "menu", "tablist":
		return true
	}
	return false
}

var (
	// gadgetName matches the custom elements that hold no text of the page.
	gadgetName = regexp.MustCompile(`icon|img|image|video|player|youtube|\bads?\b|analytics|insights|announcer|` +
		`tooltip|toast|divider|style|^amp-`)
	consentName    = regexp.MustCompile(`(?i)cookie|consent|gdpr`)
	scrollingStyle = regexp.MustCompile(`overflow(-y)?:\s*(auto|scroll)`)
	tallStyle      = regexp.MustCompile(`(?:^|[;\s])height:\s*(?:[2-9]\d{3}|\d{5,})[\d.]*px`)
)

// IsMountPoint reports whether n has a name that frameworks give to the element in which they draw an app.
func IsMountPoint(n *html.Node) bool {
	switch htmltree.Attr(n, "id") {
	case "app", "root", "__next", "__nuxt", "___gatsby", "svelte", "q-app":
		return true
	}
	return n.Data == "app-root"
}

// lookAtBox notes the signs that a div or a custom element gives by itself.
func (f *finder) lookAtBox(n *html.Node) {
	const littleText = 200
	isCustom := n.DataAtom == 0 && strings.Contains(n.Data, "-") && !gadgetName.MatchString(n.Data)
	style := htmltree.Attr(n, "style")
	switch {
	case IsMountPoint(n) && htmltree.Excerpt(n, 1) == "":
		f.add(Sign{Kind: Component, Template: kindOf(n)})
	case isCustom && htmltree.Excerpt(n, 1) == "" && (n.Parent.DataAtom == atom.Body || f.isContent(n.Parent)):
		f.add(Sign{Kind: Component, Template: kindOf(n)})
	case style != "" && tallStyle.MatchString(style): // the room that a virtual list keeps for its rows
		f.add(Sign{Kind: List, Template: "tall " + kindOf(n)})
	case style != "" && scrollingStyle.MatchString(style) && htmltree.Excerpt(n, 1) == "":
		f.add(Sign{Kind: Component, Template: kindOf(n)})
	case n.Parent.DataAtom == atom.Body && consentName.MatchString(namesOf(n)):
		const enough = 4000
		own := len(htmltree.Excerpt(n, enough))
		if own < enough-littleText && len(htmltree.Excerpt(f.root, enough))-own < littleText {
			f.add(Sign{Kind: Consent, Template: kindOf(n)})
		}
	}
}

// inlineScriptHas reports whether one script in the page's own HTML holds all of some texts.
func (f *finder) inlineScriptHas(texts ...string) bool {
	return slices.ContainsFunc(f.scripts, func(script *html.Node) bool {
		source := htmltree.RawText(script)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(source, text) })
	})
}

func namesOf(n *html.Node) string { return htmltree.Attr(n, "id") + " " + htmltree.Attr(n, "class") }

// kindOf returns an element's tag, id and first class, without the numbers that differ from page to page.
func kindOf(n *html.Node) string {
	return withoutDigits(n.Data + "#" + htmltree.Attr(n, "id") + "." + firstClass(n))
}

func firstClass(n *html.Node) string {
	for class := range strings.FieldsSeq(htmltree.Attr(n, "class")) {
		return class
	}
	return ""
}

func withoutDigits(text string) string {
	return strings.Map(func(r rune) rune {
		if r >= '0' && r <= '9' {
			return -1
		}
		return r
	}, text)
}
