package maincontent

import (
	"strings"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// dropHidden drops what a reader cannot see, nor open as a tab or a fold. It
// spares a wrapper that hides the page itself until a script has run.
func (o *outline) dropHidden() {
	const bulk, substantial = 0.5, 500
	root := o.root()
	if !root.has(hidden) {
		return
	}
	controlled := o.findControlled()
	o.dropIf(root, func(b *box) bool {
		if !b.is(hidden) {
			return false
		}
		isPanelBody := b.parent.is(panel|note) && htmltree.IsBlock(b.node) && isContainer(b)
		isFolded := b.is(panel|footnote) || isPanelBody || controlled[htmltree.Attr(b.node, "id")] || followsOpener(b)
		isPage := b.text == root.text || b.prose > substantial && share(b.prose, root.prose) > bulk
		return !isFolded && !isPage
	})
}

// findControlled returns the ids of what tabs and disclosure buttons open.
func (o *outline) findControlled() map[string]bool {
	ids := map[string]bool{}
	for _, b := range o.boxes {
		for id := range strings.FieldsSeq(htmltree.Attr(b.node, "aria-controls")) {
			ids[id] = true
		}
	}
	return ids
}

// followsOpener reports whether b is prose that comes after the button that unfolds it, or after a heading with that button.
func followsOpener(b *box) bool {
	before := htmltree.PreviousElement(b.node)
	if before == nil || b.prose < sentence/2 {
		return false
	}
	if htmltree.HeadingLevel(before) > 0 {
		for n := range htmltree.Elements(before) {
			if opens(n) {
				return true
			}
		}
	}
	return opens(before)
}
