package maincontent

import (
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// leastRows is how many like elements make a list.
const leastRows = 4

// keepList finds the list that the page is about, such as a shop's products or a
// feed. Its rows have little prose, and may be named anything, as "sponsored" ones are.
func (o *outline) keepList() {
	rows := o.findRows()
	if rows == nil {
		return
	}
	o.list = rows[0].parent
	if o.genre == story {
		o.genre = general // some sites call every page an article
	}
	for _, row := range append(rows, o.findLaterRows(rows[0])...) {
		row.labels &^= clutter | credit
		if o.genre != thread {
			o.clear(row, banner)
		}
	}
	for b := o.list; b != nil; b = b.parent {
		b.labels &^= clutter | credit | banner
	}
}

// findLaterRows returns the rows that stand in other parts of a list, such as those that "load more" has added.
func (o *outline) findLaterRows(model *box) (rows []*box) {
	list := model.parent
	if list.parent == nil {
		return nil
	}
	for part := range o.children(list.parent) {
		if part == list || part.node.Data != list.node.Data || part.class != list.class {
			continue
		}
		for row := range o.children(part) {
			if areAlike(row, model) {
				rows = append(rows, row)
			}
		}
	}
	return rows
}

// isRowOfGoods reports whether b is a picture with a price, and is built like an unlabelled sibling.
// Its names then come from its goods, which may be cookies.
func (o *outline) isRowOfGoods(b *box) bool {
	if !b.has(picture) || b.parent == nil {
		return false
	}
	sibling := o.boxes[b.parent.start+1]
	if sibling == b && b.end < b.parent.end {
		sibling = o.boxes[b.end]
	}
	return !sibling.is(chrome) && areAlike(b, sibling) && b.hasPrice()
}

// findRows returns the rows of the largest list that may be what the page is about.
func (o *outline) findRows() (best []*box) {
	var bestText int
	var rows []*box
	introductionEnd := o.findIntroductionEnd()
	for _, b := range o.boxes {
		if b.dropped || b.text <= bestText || b.end-b.start <= leastRows || b.inCode || b.inMath {
			continue
		}
		rows = o.appendRows(rows[:0], b)
		text := textOf(rows)
		if len(rows) >= leastRows && text > bestText && text > b.text/2 && o.isSubject(rows, introductionEnd) {
			best, bestText = slices.Clone(rows), text
		}
	}
	return best
}

// appendRows appends those of b's children that are like the first two that are alike.
func (o *outline) appendRows(rows []*box, b *box) []*box {
	var model, previous *box
	for child := range o.children(b) {
		if !mayBeRow(child) {
			continue
		}
		if previous != nil && areAlike(previous, child) {
			model = child
			break
		}
		previous = child
	}
	if model == nil {
		return rows
	}
	for child := range o.children(b) {
		if child.text > 0 && areAlike(child, model) {
			rows = append(rows, child)
		}
	}
	return rows
}

func mayBeRow(b *box) bool {
	switch b.tag {
	case atom.Li, atom.Tr, atom.Div, atom.Article, atom.A, atom.Figure, 0: // a custom element has no atom
		return b.text > 0
	}
	return false
}

// areAlike reports whether two boxes have the same tag, a class in common or none at all, and about as many parts.
func areAlike(a, b *box) bool {
	partsOfA, partsOfB := a.end-a.start, b.end-b.start
	if a.node.Data != b.node.Data || partsOfA > 2*partsOfB+1 || partsOfB > 2*partsOfA+1 {
		return false
	}
	if a.class == "" || b.class == "" || a.class == b.class {
		return true
	}
	for name := range strings.FieldsSeq(a.class[:min(len(a.class), longestName)]) {
		if htmltree.HasToken(b.node, "class", name) {
			return true
		}
	}
	return false
}

func leadsNowhere(row *box) bool { return row.linked == 0 }

func textOf(boxes []*box) (text int) {
	for _, b := range boxes {
		text += b.text
	}
	return text
}

// isSubject reports whether rows are what the page is about, and not an addition to its text.
func (o *outline) isSubject(rows []*box, introductionEnd int) bool {
	list, model := rows[0].parent, rows[len(rows)/2]
	text, otherText, otherProse := textOf(rows), o.root().text-list.text, o.root().prose-list.prose
	isCard := model.has(picture|headline) || model.hasPrice()
	switch {
	case o.heading != nil && list.end <= o.heading.start:
		return o.genre == general && !list.inFrame && !model.isAside(o.root()) && model.hasPrice()
	case model.isAside(o.root()):
		return isCard && text > 2*otherText && otherProse < leastStory
	case o.genre == story:
		isFeed := isCard && !slices.ContainsFunc(rows, leadsNowhere)
		isIndex := !isCard && list.prose < text/2
		return isFeed && text > 2*otherProse || isIndex && text > 4*otherProse
	case o.genre == general && isCard:
		return text > otherProse/2 || list.start <= introductionEnd || model.hasPrice()
	}
	return text > otherProse
}

func (b *box) hasPrice() bool {
	const longestCard = 500 // bytes
	return b.code == 0 && b.prose < longestCard && amount.MatchString(htmltree.Excerpt(b.node, longestCard))
}

// findIntroductionEnd returns the place in the outline up to which no more than an introduction follows the page's heading.
func (o *outline) findIntroductionEnd() int {
	if o.heading == nil {
		return 0
	}
	prose := 0
	for _, b := range o.afterHeading() {
		prose += b.line.prose
		if prose >= leastStory {
			return b.start
		}
	}
	return len(o.boxes)
}
