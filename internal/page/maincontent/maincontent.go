// Package maincontent owns the choice of a page's main content.
//
// Each element is labelled by its tag, its role and its names. Labels that mislead are
// cleared: those of tabs, of boxes in the text, of a product's offer and of a list's rows.
// What is still hidden or boilerplate is dropped, unless it holds most of the page.
// The search then descends to the smallest element that holds nearly all the remaining
// prose, and the list if the page is one. Last, that element is trimmed of forms, bylines
// and teasers, and is joined by an introduction or footnotes that stand outside it.
package maincontent

import (
	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// Content is the main part of a page. The page's tree is left unchanged.
type Content struct {
	// Root holds all of the content.
	Root *html.Node
	// Omit is the boilerplate within Root. Find never leaves it nil.
	Omit map[*html.Node]bool
	// Heading is the page's own heading, which may stand outside Root. It is nil
	// if there is none, or if it is a part of the text and should not be moved.
	Heading *html.Node
}

// Find returns the main content of a document, or all that the document shows
// when no part stands out.
func Find(document *html.Node) Content {
	o := newOutline(document)
	defer o.release()
	o.markFootnotes()
	o.dropHidden()
	o.classify()
	shown, whole := o.content(o.root()), o.root().text
	if !htmltree.HasText(shown.Root, shown.Omit) {
		return Content{Root: document, Omit: map[*html.Node]bool{}}
	}

	o.keepParts()
	o.keepOffer()
	o.dropBoilerplate()
	main := o.findMain()
	o.trim(main)
	main = o.widen(main, o.findOutliers(main))

	const little = 100 // characters
	isScrap := main.text < little && main.text < whole/2 && !main.holds(o.heading) && !main.is(landmark)
	if content := o.content(main); !isScrap && htmltree.HasText(content.Root, content.Omit) {
		return content
	}
	return shown
}

func (o *outline) content(main *box) Content {
	content := Content{Root: main.node, Omit: map[*html.Node]bool{}}
	for _, b := range o.within(main) {
		if b.dropped && !b.parent.dropped {
			content.Omit[b.node] = true
		}
	}
	if h := o.heading; h != nil && !h.holds(main) && (h.dropped || !main.holds(h) || o.belongsFirst(main)) {
		content.Heading = h.node
	}
	return content
}
