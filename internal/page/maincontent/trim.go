package maincontent

import "golang.org/x/net/html/atom"

// trim drops what stands within the content and is no part of it.
func (o *outline) trim(main *box) {
	o.dropRepeats(main)
	o.dropForms(main)
	if o.genre == thread {
		o.dropProfiles(main)
	}
	o.dropTeasers(main)
	o.dropCredits(main)
}

// dropCredits drops what is said about a text, and a story's lists of links. In a page
// that is not prose, such things are the content.
func (o *outline) dropCredits(main *box) {
	const leastProse, mostTrimmed = 0.5, 0.3
	if share(main.prose, main.text) <= leastProse {
		return
	}
	o.dropIf(main, func(b *box) bool {
		isCaption := b.is(caption) && !b.has(picture)
		isExtra := o.genre == general && b.is(credit) || o.genre == story && (b.is(credit) || isCaption || isLinkList(b))
		return isExtra && share(b.prose, main.prose) <= mostTrimmed && !b.isEmbedded() && !o.holdsEssentials(b)
	})
}

// holdsEssentials reports whether b has something in it that no trimming may cost.
func (o *outline) holdsEssentials(b *box) bool {
	return b.code > 0 || b.has(footnote|tab) || b.holds(o.list) || b.holds(o.offer)
}

func isLinkList(b *box) bool {
	switch b.tag {
	case atom.Div, atom.Section, atom.Ul, atom.Ol, atom.Form:
		return b.linkShare() > 0.6
	case atom.P:
		return b.linkShare() > 0.8 && b.parent.tag != atom.Li
	}
	return false
}

// dropForms drops the forms in which a reader writes a reply or an address, unless the page has little else.
func (o *outline) dropForms(main *box) {
	const most, longestNotice = 0.3, 600
	if !main.has(textField) {
		return
	}
	o.dropIf(main, func(b *box) bool {
		if b.tag != atom.Form || !b.has(textField) || b.holds(o.heading) || o.holdsEssentials(b) {
			return false
		}
		isInRow := o.list != nil && o.list.holds(b)
		return !isInRow && !b.has(table) && b.prose < longestNotice && share(b.text, main.text) < most
	})
}

// dropProfiles drops the ranks and counts that stand by each post of a thread, if they can be told from the author's name.
func (o *outline) dropProfiles(main *box) {
	const longest = 4 * sentence
	o.dropIf(main, func(b *box) bool {
		if b.has(username) || b.isEmbedded() {
			return false
		}
		if b.parent.is(profile) && b.parent.inner&username != 0 {
			return b.parent.prose < longest
		}
		return b.is(profile) && b.prose < longest && b.parent.inner&username != 0
	})
}
