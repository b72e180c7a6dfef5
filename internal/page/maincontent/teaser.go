package maincontent

import "slices"

// dropTeasers drops the cards that follow a text and lead to other pages, although nothing
// names them as related. A page that is a list, or that has such cards within its text, keeps them all.
func (o *outline) dropTeasers(main *box) {
	const mostOfText, leastBefore = 0.4, 0.8
	if o.genre == thread || o.list != nil || !main.has(picture) {
		return
	}
	teasers := map[*box]bool{}
	var proseBefore int
	var rows []*box
	for _, b := range o.within(main) {
		proseBefore += b.line.prose
		if b.dropped || b.inner&picture == 0 {
			continue
		}
		rows = o.appendRows(rows[:0], b)
		if !o.areTeasers(rows) {
			continue
		}
		if proseBefore < leastStory || share(proseBefore, main.prose-b.prose) < leastBefore {
			return
		}
		teasers[b] = share(b.text, main.text) < mostOfText && !b.holds(o.heading) && !o.holdsEssentials(b)
	}
	if len(teasers) > 0 {
		o.dropIf(main, func(b *box) bool { return teasers[b] })
	}
}

// areTeasers reports whether rows are nearly all of their parent, and each is a teaser.
func (o *outline) areTeasers(rows []*box) bool {
	const fewest, nearlyAll = 3, 0.7
	if len(rows) < fewest || share(textOf(rows), rows[0].parent.text) < nearlyAll {
		return false
	}
	return !slices.ContainsFunc(rows, func(row *box) bool { return !o.isTeaser(row) })
}

// isTeaser reports whether a row is a picture with a linked title and little more. After a product's
// offer it is another product. Elsewhere it is a story, which in a manual or an index must have a byline or a date.
func (o *outline) isTeaser(row *box) bool {
	const shortestTitle, longest = 15, 400 // characters
	switch {
	case !row.has(picture) || row.linked < shortestTitle || row.text > longest:
		return false
	case o.genre == product:
		return o.offer != nil && o.offer.start < row.start
	}
	return (o.genre == story || row.has(credit)) && !row.hasPrice()
}
