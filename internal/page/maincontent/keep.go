package maincontent

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// keepParts clears the labels of what is a part of a text, although it is built
// like boilerplate: tabs, the titles of folds, boxes in the text, ticks and options.
func (o *outline) keepParts() {
	for _, b := range o.boxes {
		if b.dropped || !b.is(tab|operation|chrome|sidebar|loose|screenReaderOnly) {
			continue
		}
		switch {
		case b.is(tab):
			o.keepTab(b)
		case b.is(operation):
			o.clear(b, frame|menu|clutter|replies|credit) // its ids are made from its path, such as /login
		case isDisclosure(b):
			o.keepWords(b)
		case b.is(frame|menu) && isMisnamedChrome(b):
			b.labels &^= frame
			o.clear(b, menu)
		case b.is(sidebar) && o.isBoxInText(b):
			o.clear(b, sidebar)
		case isTick(b) || isCellIcon(b):
			b.labels &^= control | loose | screenReaderOnly
		case b.tag == atom.Select && !b.parent.inFrame && isListOfChoices(b):
			b.labels &^= control
		}
	}
}

// clear takes labels from b and from all below it.
func (o *outline) clear(b *box, labels label) {
	for _, inner := range o.subtree(b) {
		inner.labels &^= labels
	}
}

// keepWords keeps the label of a control, but not its icons.
func (o *outline) keepWords(b *box) {
	for _, inner := range o.subtree(b) {
		if inner.tag != atom.Svg {
			inner.labels &^= chrome | credit | banner
		}
	}
}

// keepTab keeps a tab's label. If there are panels beside the strip that it stands in, that strip is no menu.
func (o *outline) keepTab(b *box) {
	o.keepWords(b)
	strip := b
	for strip.parent != nil && !strip.parent.has(panel) {
		strip = strip.parent
	}
	const longestStrip = 1000 // characters
	if strip.parent == nil || strip.parent.inFrame || strip.text > longestStrip {
		return
	}
	for ; b != strip.parent; b = b.parent {
		b.labels &^= chrome | credit | banner
	}
}

// isDisclosure reports whether b is a button that heads a folded section.
func isDisclosure(b *box) bool {
	const longestCommand = 25
	if b.tag != atom.Button || b.text == 0 {
		return false
	}
	return b.block.is(headline) || b.text > longestCommand || opens(b.node) && !b.is(frame|menu|clutter)
}

// opens reports whether n unfolds a part of the page, and not a menu.
func opens(n *html.Node) bool {
	popup := htmltree.Attr(n, "aria-haspopup")
	return htmltree.HasAttr(n, "aria-expanded") && (popup == "" || popup == "false")
}

// isMisnamedChrome reports whether what is named a menu, or a fold that is named a drawer, leads nowhere and has
// prose or prices. A restaurant's menu does, and so does a slide show that has "pagination" among its names.
func isMisnamedChrome(b *box) bool {
	const fewLinks, mostly = 0.1, 0.5
	isFold := b.is(panel) && b.inMain
	if b.is(control|clutter) || b.is(frame) && !isFold || b.parent.inFrame || b.linkShare() >= fewLinks {
		return false
	}
	return b.prose > sentence && share(b.prose, b.text) > mostly || !b.has(control) && b.hasPrice()
}

// isBoxInText reports whether a sidebar stands among the paragraphs of a text, and is written as a part of it.
func (o *outline) isBoxInText(b *box) bool {
	if b.is(promotion|chrome) || b.block != b || b.parent.inFrame {
		return false
	}
	first := o.firstChild(b)
	if first != nil && first.tag == atom.P && first.class == "sidebar-title" {
		return true // Sphinx's
	}
	if b.tag != atom.Aside && !b.is(note) || b.has(promotion) || b.linkShare() > 0.5 {
		return false
	}
	if first != nil && first.tag == atom.Ol && first.text == b.text {
		return b.inMain // numbered notes in the margin
	}
	isWritten := o.genre == general || b.is(note) || b.code > 0
	return isWritten && (b.parent.tag == atom.Section && b.prose > sentence || standsByText(b.node))
}

// standsByText reports whether the element before n is a part of running text.
func standsByText(n *html.Node) bool {
	before := htmltree.PreviousElement(n)
	if before == nil {
		return false
	}
	switch before.DataAtom {
	case atom.P, atom.Pre, atom.Ul, atom.Ol, atom.Dl, atom.Table, atom.Figure, atom.Blockquote:
		return true
	}
	return htmltree.HeadingLevel(before) > 0
}

// isTick reports whether b is the checkbox of an item in a list, or of a cell.
func isTick(b *box) bool {
	if b.tag != atom.Input || !strings.EqualFold(htmltree.Attr(b.node, "type"), "checkbox") {
		return false
	}
	item := b.block
	if item.tag == atom.P {
		item = item.parent
	}
	return item.tag == atom.Li || item.tag == atom.Td
}

// isCellIcon reports whether b is all that a cell says: an icon, or the words that explain one to a screen reader.
func isCellIcon(b *box) bool {
	if b.tag != atom.Svg && !b.is(screenReaderOnly) {
		return false
	}
	cell := b.block
	if cell.tag == atom.Div {
		cell = cell.parent.block
	}
	return (cell.tag == atom.Td || cell.tag == atom.Th) && cell.text == b.text
}

// isListOfChoices reports whether a select has something to say: it has a single option, or it
// is in a form that takes no text and its options neither sort the page nor lead to others.
func isListOfChoices(b *box) bool {
	if b.end-b.start == 2 {
		return true
	}
	form := b.closest(atom.Form)
	if form == nil || form.has(textField) || nameLabels(htmltree.Attr(b.node, "name"))&clutter != 0 {
		return false
	}
	for option := range htmltree.Elements(b.node) {
		value := htmltree.Attr(option, "value")
		if strings.HasPrefix(value, "/") || strings.HasPrefix(value, "?") || strings.Contains(value, "://") {
			return false
		}
	}
	return true
}
