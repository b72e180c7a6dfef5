package maincontent

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A label is what an element's tag, role and names say that it is.
type label uint32

const (
	frame            label = 1 << iota // a fixture of the site: a footer, a dialog, a login
	menu                               // what is named for getting about the site
	control                            // a button, a list of options or an icon
	promotion                          // adverts, sharing, related pages, filters
	sidebar                            // what stands beside a text
	credit                             // what is said about a story: byline, date, tags
	caption                            // a picture's caption
	signature                          // what is put on each post of a thread; elsewhere it may be a function's
	profile                            // what is said about a post's author
	username                           // the name of a post's author
	note                               // an aside that belongs to the text
	footnote                           // a note that the text refers to, or a list of them
	cited                              // a footnote that the text is known to refer to
	replies                            // readers' comments
	hidden                             // not shown, at least at first
	screenReaderOnly                   // not shown to the eye
	variant                            // made for one size of screen, or to fill a carousel
	tab                                // the control that opens a panel
	panel                              // a tab's content or a fold, which a reader can open
	banner                             // a header, of the site or of a part of it
	landmark                           // the page's main region
	storyBody                          // the text of a story
	contents                           // a table of contents
	operation                          // an operation of an API, as Swagger UI shows it
	forum                              // a discussion
	loose                              // a control without words, outside any form
	formula                            // mathematics, in any of its renderings
	textField                          // a field in which a visitor types
	table                              // a table that has headers
	picture                            // an image
	headline                           // a heading of any level

	chrome  = frame | menu | control // the site's own parts
	clutter = promotion | sidebar    // what is put around content
)

func labelsOf(n *html.Node, known vocabulary) label {
	labels := tagLabels(n.DataAtom)
	if n.DataAtom == 0 && n.Namespace == "" {
		labels = nameLabels(n.Data) // a custom element, such as cart-drawer
	}
	labels |= attributeLabels(n, known)
	if n.DataAtom == atom.Aside && labels&note == 0 {
		labels |= sidebar
	}
	if n.DataAtom == atom.Input && htmltree.IsButton(n) {
		labels |= control
	}
	if n.DataAtom == atom.Input && isTextInput(n) {
		labels |= textField
	}
	if htmltree.IsLoose(n) {
		labels |= loose
	}
	if isHidden(n) {
		labels |= hidden
	}
	if isLinkableHeading(n) {
		labels &^= chrome
	}
	switch {
	case n.DataAtom == atom.Body || n.DataAtom == atom.Html:
		return labels & forum // their other names describe the layout within
	case labels&formula != 0:
		return labels & (formula | hidden) // its other names are the renderer's, such as "CtxtMenu"
	}
	return labels
}

func isTextInput(input *html.Node) bool {
	switch strings.ToLower(htmltree.Attr(input, "type")) {
	case "", "text", "search", "email", "password", "tel", "url":
		return true
	}
	return false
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
		case "chapter", "appendix", "part", "table", "example", "figure", "biblioentry", "model-container":
			return true
		}
	}
	return htmltree.HeadingLevel(n) > 0
}

func tagLabels(tag atom.Atom) label {
	switch tag {
	case atom.Nav, atom.Footer, atom.Dialog:
		return frame
	case atom.Select, atom.Svg, atom.Button:
		return control
	case atom.Math:
		return formula
	case atom.Img:
		return picture
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return headline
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
		return frame
	case "complementary":
		return sidebar
	case "tab":
		return tab
	case "tabpanel":
		return panel
	case "note", "doc-tip", "doc-notice":
		return note
	case "doc-footnote", "doc-endnote", "doc-endnotes":
		return note | footnote
	case "doc-toc":
		return contents
	case "main":
		return landmark
	}
	return 0
}

func attributeLabels(n *html.Node, known vocabulary) (labels label) {
	for _, a := range n.Attr {
		switch a.Key {
		case "id":
			if !isAnchorTarget(n) {
				labels |= nameLabels(a.Val)
			}
		case "class", "itemprop", "data-testid", "data-test-id", "data-test", "data-qa", "data-section-type", "data-component":
			labels |= known.labels(a.Val)
		case "role":
			labels |= roleLabels(a.Val)
		case "data-toggle", "data-bs-toggle":
			if a.Val == "tab" || a.Val == "pill" {
				labels |= tab
			}
		case htmltree.FormulaMark:
			labels |= formula
		case htmltree.AlertMark:
			labels |= note
		case "aria-hidden":
			if a.Val == "true" {
				labels |= variant
			}
		}
	}
	return labels
}

// isLinkableHeading reports whether a heading has the classes of a link's target, such as one that scrolls it clear of the "navbar".
func isLinkableHeading(n *html.Node) bool {
	return htmltree.HeadingLevel(n) > 0 && htmltree.HasAttr(n, "id") && htmltree.HasWord(htmltree.Attr(n, "class"), "anchor")
}
