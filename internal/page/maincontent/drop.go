package maincontent

import (
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// dropHidden drops what a reader cannot see, nor open as a tab or a fold. It
// spares a wrapper that hides the page itself until a script has run.
func (o *outline) dropHidden() {
	const bulk, substantial = 0.5, 500
	root, controlled := o.root(), o.findControlled()
	o.dropIf(root, func(b *box) bool {
		if !b.is(hidden) {
			return false
		}
		isPanelBody := b.parent.is(panel) && htmltree.IsBlock(b.node) && isContainer(b)
		isFolded := b.is(panel) || isPanelBody || controlled[htmltree.Attr(b.node, "id")]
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

// dropReplies goes before anything else is weighed, since comments can outweigh
// the story. Where there is little else, they are the content.
func (o *outline) dropReplies(spared map[*box]bool) {
	const leastStory = 500
	isReplies := func(b *box) bool { return b.is(replies) && !spared[b] && !b.isEmbedded() }
	var inReplies int
	for _, b := range o.within(o.root()) {
		if isReplies(b) {
			inReplies = max(inReplies, b.prose)
		}
	}
	if o.genre != thread && inReplies > 0 && o.root().prose-inReplies > leastStory {
		o.dropIf(o.root(), isReplies)
	}
}

// dropBoilerplate drops what is labelled so. Labels often sit on a wrapper of
// the content too, as in "sidebar-layout", so what weighs too much is spared.
func (o *outline) dropBoilerplate() {
	const (
		mostChrome, mostClutter, mostBanner = 0.7, 0.5, 0.3 // shares of the page's prose
		bannerLinks                         = 0.4
		leastProse                          = 700 // with less, a share says nothing
	)
	spared := o.findSpared()
	o.dropReplies(spared)
	total, alike := max(o.root().prose, leastProse), o.weighAlike()
	o.dropIf(o.root(), func(b *box) bool {
		if !b.is(chrome|clutter|banner|screenReaderOnly|signature) || spared[b] {
			return false
		}
		weight := share(b.prose, total)
		switch {
		case b.is(screenReaderOnly):
			return weight < mostChrome
		case b.isEmbedded():
			return false
		case !b.is(chrome | clutter | banner):
			return o.genre == thread && weight < mostClutter
		case b.is(chrome):
			return weight < mostChrome && !isDisclosure(b)
		case b.is(clutter):
			return weight < mostClutter && !o.isMisnamed(b, alike)
		}
		return weight < mostBanner && b.linkShare() > bannerLinks && !b.holds(o.heading) && !isCardTitle(b)
	})
}

// isMisnamed reports whether what is named clutter is one of the posts that make
// up the page, wraps a page of links, or is a box in the text of a manual.
func (o *outline) isMisnamed(b *box, alike map[string]int) bool {
	const most, nearlyAll = 0.5, 0.7
	if together := alike[htmltree.Attr(b.node, "class")]; together > b.prose && share(together, o.root().prose) > nearlyAll {
		return true
	}
	if b.node.DataAtom == atom.Aside {
		return o.genre == general && b.parent.node.DataAtom == atom.Section && b.prose > sentence && b.linkShare() < most
	}
	return share(b.prose, o.root().prose) > most && share(b.text, o.root().text) > most
}

// weighAlike sums the prose of clutter by class. Posts that each call themselves
// "with sidebar" are light one by one, but are the page together.
func (o *outline) weighAlike() map[string]int {
	prose := map[string]int{}
	for _, b := range o.boxes {
		if class := htmltree.Attr(b.node, "class"); b.is(clutter) && class != "" {
			prose[class] += b.prose
		}
	}
	return prose
}

// isDisclosure reports whether b is a button that heads a folded section or a tab.
func isDisclosure(b *box) bool {
	const longestCommand = 25
	return b.node.DataAtom == atom.Button &&
		(htmltree.HeadingLevel(b.block.node) > 0 || b.text > longestCommand || htmltree.Attr(b.node, "role") == "tab")
}

// isCardTitle reports whether b heads one entry of a listing.
func isCardTitle(b *box) bool {
	return b.parent.node.DataAtom == atom.Article || b.parent.node.DataAtom == atom.Li
}

// findSpared returns the boxes that no label can drop, because they lead to the
// main region, to a heading that has prose with it, or to the contents of a page
// that has little else.
func (o *outline) findSpared() map[*box]bool {
	const some, much = 0.1, 0.25 // shares of the page's prose
	spared := map[*box]bool{}
	for _, b := range o.boxes {
		weight := share(b.prose, o.root().prose)
		isEssential := weight > some && (b.is(landmark) || b.holds(o.heading)) ||
			b.is(landmark) && share(b.text, o.root().text) > much ||
			weight > much && b.is(storyBody) && !b.is(chrome|clutter|replies) ||
			b.is(contents) && o.isIndex(b)
		for ; isEssential && b != nil && !spared[b]; b = b.parent {
			spared[b] = true
		}
	}
	return spared
}

// isIndex reports whether a table of contents is what the page is for.
func (o *outline) isIndex(toc *box) bool {
	const introduction = 500
	return o.root().prose-toc.prose < introduction && share(toc.text, o.root().text) > 0.5
}

// trim drops what is said about a text, and a story's lists of links. In a page
// that is not prose, such things are the content.
func (o *outline) trim(main *box) {
	const leastProse, mostTrimmed = 0.5, 0.3
	if share(main.prose, main.text) <= leastProse {
		return
	}
	o.dropIf(main, func(b *box) bool {
		if share(b.prose, main.prose) > mostTrimmed || b.code > 0 || b.isEmbedded() {
			return false
		}
		return o.genre == general && b.is(credit) || o.genre == story && (b.is(credit|caption) || isLinkList(b))
	})
}

func isLinkList(b *box) bool {
	switch b.node.DataAtom {
	case atom.Div, atom.Section, atom.Ul, atom.Ol, atom.Form:
		return b.linkShare() > 0.6
	case atom.P:
		return b.linkShare() > 0.8
	}
	return false
}
