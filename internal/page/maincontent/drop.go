package maincontent

import (
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// leastStory is the prose, in characters, from which a text is more than an introduction.
const leastStory = 500

// dropReplies goes before anything else is weighed, since comments can outweigh
// the story. Where there is little else, they are the content.
func (o *outline) dropReplies(spared map[*box]bool) {
	if o.genre == thread || !o.root().has(replies) {
		return
	}
	isReplies := func(b *box) bool { return b.is(replies) && !spared[b] && !b.isEmbedded() }
	var inReplies int
	for _, b := range o.within(o.root()) {
		if isReplies(b) {
			inReplies = max(inReplies, b.prose)
		}
	}
	if inReplies > 0 && o.root().prose-inReplies > leastStory {
		o.dropIf(o.root(), isReplies)
	}
}

// dropBoilerplate drops what is labelled so. Labels often sit on a wrapper of
// the content too, as in "sidebar-layout", so what weighs too much is spared.
func (o *outline) dropBoilerplate() {
	const leastProse = 700 // with less, a share says nothing
	spared := o.findSpared()
	o.dropReplies(spared)
	total := max(o.root().prose, leastProse)
	o.dropChrome(spared, total)
	o.keepList()
	o.dropClutter(spared, total)
}

// dropChrome drops the site's own parts. total is the page's prose.
func (o *outline) dropChrome(spared map[*box]bool, total int) {
	const most = 0.7
	o.dropIf(o.root(), func(b *box) bool {
		if !b.is(chrome|banner|screenReaderOnly) || spared[b] || share(b.prose, total) >= most {
			return false
		}
		if !b.is(chrome | screenReaderOnly) {
			isAtTop := o.heading != nil && b.start < o.heading.start && !o.isRowOfGoods(b.parent)
			return (isAtTop || o.genre == thread) && o.isMasthead(b, total)
		}
		return b.is(screenReaderOnly) || !b.isEmbedded() && !b.isWrapperOfCode() && !o.isRowOfGoods(b)
	})
}

// dropClutter drops what is put around the content. total is the page's prose.
func (o *outline) dropClutter(spared map[*box]bool, total int) {
	const mostClutter = 0.5
	alike := o.weighAlike()
	o.dropIf(o.root(), func(b *box) bool {
		if !b.is(clutter|banner|signature) || b.is(chrome) || spared[b] || b.isEmbedded() || b.isWrapperOfCode() {
			return false
		}
		weight := share(b.prose, total)
		switch {
		case b.is(clutter) && weight >= mostClutter:
			return o.isBesideStory(b)
		case b.is(clutter):
			return !o.isMisnamed(b, alike) && !o.isQuotation(b)
		case b.is(banner):
			return o.isMasthead(b, total)
		}
		return o.genre == thread && weight < mostClutter
	})
}

// isMasthead reports whether a banner is mostly links, and heads neither the page's text nor a part of it.
func (o *outline) isMasthead(b *box, total int) bool {
	const mostProse, leastLinks = 0.3, 0.4
	isTitle := b.holds(o.heading) || b.is(headline) || isCardTitle(b) || b.isEmbedded()
	return share(b.prose, total) < mostProse && b.linkShare() > leastLinks && !isTitle
}

// isBesideStory reports whether b is plainly a sidebar, and follows the page's heading and a text of its own.
// It may then be longer than that text.
func (o *outline) isBesideStory(b *box) bool {
	isPlain := b.tag == atom.Aside || b.class == "sidebar" || htmltree.Attr(b.node, "id") == "sidebar"
	if !isPlain || !b.parent.holds(o.heading) || o.heading.dropped || b.start <= o.heading.start {
		return false
	}
	return b.parent.prose-b.prose > leastStory
}

// isQuotation reports whether b only wraps a quotation in the text, as an embedded post from a social network does.
func (o *outline) isQuotation(b *box) bool {
	if b.is(sidebar) || b.text == 0 {
		return false
	}
	for b.tag != atom.Blockquote {
		inner := o.firstChild(b)
		if inner == nil || inner.text < b.text {
			return false
		}
		b = inner
	}
	return true
}

// isMisnamed reports whether what is named clutter is one of the posts that make
// up the page, or wraps a page of links.
func (o *outline) isMisnamed(b *box, alike map[string]int) bool {
	const most, nearlyAll = 0.5, 0.7
	if together := alike[b.class]; together > b.prose && share(together, o.root().prose) > nearlyAll {
		return true
	}
	if b.tag == atom.Aside {
		return false
	}
	return share(b.prose, o.root().prose) > most && share(b.text, o.root().text) > most
}

// weighAlike sums the prose of clutter by class. Posts that each call themselves
// "with sidebar" are light one by one, but are the page together.
func (o *outline) weighAlike() map[string]int {
	prose := map[string]int{}
	for _, b := range o.boxes {
		if b.is(clutter) && b.class != "" {
			prose[b.class] += b.prose
		}
	}
	return prose
}

// isWrapperOfCode reports whether b is mostly code. Its names then describe the widget that shows the code.
func (b *box) isWrapperOfCode() bool { return share(b.code, b.text) > 0.5 }

// isCardTitle reports whether b heads one entry of a listing.
func isCardTitle(b *box) bool {
	return b.parent.tag == atom.Article || b.parent.tag == atom.Li
}

// findSpared returns the boxes that no label can drop, because they lead to the
// main region, to a heading that has prose with it, to the contents of a page
// that has little else, or to a footnote.
func (o *outline) findSpared() map[*box]bool {
	const some, much = 0.1, 0.25 // shares of the page's prose
	spared := map[*box]bool{}
	for _, b := range o.boxes {
		weight := share(b.prose, o.root().prose)
		isEssential := weight > some && (b.is(landmark) || b.holds(o.heading)) ||
			b.is(landmark) && share(b.text, o.root().text) > much ||
			weight > much && b.is(storyBody) && !b.is(chrome|clutter|replies) ||
			b.is(contents) && o.isIndex(b) ||
			b.is(cited)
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
