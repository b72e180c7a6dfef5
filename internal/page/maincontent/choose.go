package maincontent

import "golang.org/x/net/html/atom"

// findMain returns the smallest box that holds the content.
func (o *outline) findMain() *box {
	const enough = 0.4 // of the prose, for a main region to be believed
	main := o.root()
	for _, b := range o.boxes {
		if b.is(landmark) && (share(b.prose, main.prose) > enough || share(b.text, main.text) > 1-enough) {
			main = b
			break
		}
	}
	if body := o.findStoryBody(main); body != nil && (body.holds(o.list) || !main.holds(o.list)) {
		main = body
	}
	for {
		child := o.dominantChild(main)
		if child == nil {
			return main
		}
		main = child
	}
}

// findStoryBody returns the innermost box that is named a story's text, and has most of it.
func (o *outline) findStoryBody(main *box) (body *box) {
	const ofMain, ofOuter = 0.5, 0.7
	if o.genre == thread || o.genre == product {
		return nil
	}
	for _, b := range o.within(main) {
		if b.is(storyBody) && share(b.prose, main.prose) > ofMain && (body == nil || share(b.prose, body.prose) > ofOuter) {
			body = b
		}
	}
	if body != nil && o.isContinued(body) {
		return body.parent
	}
	return body
}

// isContinued reports whether a sibling of b belongs to the same text.
func (o *outline) isContinued(b *box) bool {
	for sibling := range o.children(b.parent) {
		if sibling != b && continues(sibling, b) {
			return true
		}
	}
	return false
}

// dominantChild returns the child that can stand for b, if there is one.
func (o *outline) dominantChild(b *box) *box {
	var best *box
	for child := range o.children(b) {
		if best == nil || child.prose > best.prose {
			best = child
		}
	}
	if best == nil || best.prose == 0 || best.end == best.start+1 || best.code < b.code || !isContainer(best) || !o.outweighs(best, b) {
		return nil
	}
	for child := range o.children(b) {
		if child != best && (continues(child, best) || o.opensThread(child, best)) {
			return nil
		}
	}
	return best
}

// outweighs reports whether the rest of parent can be given up for child.
func (o *outline) outweighs(child, parent *box) bool {
	const (
		ofStory, ofOthers = 0.75, 0.85 // shares of the prose
		blurb             = 600
	)
	losesHeading := parent.holds(o.heading) && !o.heading.dropped && !child.holds(o.heading)
	losesOffer := parent.holds(o.offer) && !child.holds(o.offer)
	losesList := parent.holds(o.list) && !child.holds(o.list)
	losesTabs := parent.has(tab) && !child.has(tab) && child.has(panel)
	losesOperations := parent.has(operation) && !child.has(operation)
	switch {
	case losesList, losesTabs, losesOperations:
		return false
	case o.genre == story:
		return share(child.prose, parent.prose) >= ofStory
	case losesHeading && o.genre != thread, losesOffer:
		return false
	case child.prose < blurb && child.text < parent.text:
		return false // it introduces an index or a listing, whose links are not prose
	}
	return share(child.prose, parent.prose) >= ofOthers
}

// isContainer reports whether b may be a whole text, and not only a part of one.
func isContainer(b *box) bool {
	switch b.tag {
	case atom.P, atom.Pre, atom.Ul, atom.Ol, atom.Dl, atom.Blockquote:
		return false
	case atom.Tbody, atom.Tr, atom.Td:
		return !b.inTable
	}
	return true
}

// opensThread reports whether b is the question before its answers, however
// much longer they are.
func (o *outline) opensThread(b, answers *box) bool {
	return o.genre == thread && o.heading != nil && o.heading.start < b.end && b.start < answers.start && b.prose >= sentence/2
}

// continues reports whether b belongs to the same text as its sibling.
func continues(b, sibling *box) bool {
	if b.is(contents) && b.start > sibling.start {
		return true
	}
	if b.prose < sentence {
		return false
	}
	const fewLinks = 0.2
	isOpening := !isContainer(b) || b.prose >= leastStory && b.linkShare() < fewLinks
	if isOpening && b.start < sibling.start {
		return true
	}
	isAlike := b.tag == sibling.tag && b.class == sibling.class
	return isAlike && (b.class != "" || b.tag == atom.Section)
}
