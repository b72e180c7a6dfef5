package maincontent

import (
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	// maxButtons is how many of a page's buttons are tried as the one that buys.
	maxButtons = 12
	// maxClimb is how many levels above that button the price may stand.
	maxClimb = 4
)

var amount = regexp.MustCompile(`\p{Sc}\s?\d|\d\s?\p{Sc}`)

// keepOffer finds the controls with which a visitor buys what the page shows,
// and clears the labels that would drop them as chrome. Their words and states
// are often the only sign of whether a thing can be had.
func (o *outline) keepOffer() {
	o.offer = o.findOffer()
	if o.offer == nil && o.genre != product {
		o.dropLoose()
	}
	if o.offer != nil || o.genre == product || o.genre == general {
		o.keepDisabled()
	}
	if o.offer == nil {
		return
	}
	for _, b := range o.boxes[o.offer.start:o.offer.end] {
		if !b.isControl() || b.isAside(o.offer) || o.isInOtherForm(b) {
			continue
		}
		for _, inner := range o.within(b) {
			inner.labels &^= credit
		}
		for ; b != o.offer.parent; b = b.parent {
			b.labels &^= chrome | credit
		}
	}
}

// dropLoose drops the controls that would show a state and no words. It spares those
// by a price, since a product's page may have neither a button nor metadata.
func (o *outline) dropLoose() {
	tried := 0
	o.dropIf(o.root(), func(b *box) bool {
		if !b.is(loose) {
			return false
		}
		tried++
		return o.genre != general || tried > maxButtons || !b.mayOffer(o.root()) || !o.standsByPrice(b)
	})
}

// keepDisabled keeps the disabled controls of a product that stand apart from its
// offer. The first button by the price may be another than the one that buys.
func (o *outline) keepDisabled() {
	tried := 0
	for _, b := range o.afterHeading() {
		if !b.is(chrome|credit) || !b.isDisabledControl() || !b.mayOffer(o.root()) {
			continue
		}
		tried++
		if tried > maxButtons {
			return
		}
		if !o.isInOtherForm(b) && o.standsByPrice(b) {
			b.labels &^= chrome | credit
		}
	}
}

func (o *outline) afterHeading() []*box {
	if o.heading == nil {
		return o.boxes
	}
	return o.boxes[o.heading.start:]
}

// mayOffer reports whether b is shown, and is no part of the site's frame or of a piece of code.
func (b *box) mayOffer(root *box) bool {
	return !b.dropped && !b.inCode && b.parent != nil && !b.parent.inFrame && !b.isAside(root)
}

// findOffer returns the form, or else the parent, of the first button after the
// page's heading that stands by a price or is in a product's form.
func (o *outline) findOffer() *box {
	if o.genre == thread {
		return nil
	}
	tried := 0
	var priced *box
	for _, b := range o.afterHeading() {
		if !b.isButton || !b.mayOffer(o.root()) {
			continue
		}
		tried++
		if tried > maxButtons {
			break
		}
		form := b.closest(atom.Form)
		switch {
		case form != nil && !o.takesText(form) && (o.genre == product || o.standsByPrice(form)):
			return form
		case priced == nil && (form == nil || form.holds(o.heading)) && o.standsByPrice(b):
			priced = b.parent
		}
	}
	return priced
}

func (b *box) isControl() bool {
	return b.tag == atom.Select || b.isButton
}

func (b *box) isDisabledControl() bool {
	return (b.isControl() || b.tag == atom.A) && strings.Contains(htmltree.State(b.node), "disabled")
}

// isInOtherForm reports whether b is in a form that takes text, unless that wraps the page.
func (o *outline) isInOtherForm(b *box) bool {
	form := b.closest(atom.Form)
	return form != nil && !form.holds(o.heading) && !form.holds(o.offer) && o.takesText(form)
}

// isAside reports whether b, or what holds it within outer, is clutter, a menu or readers' comments.
func (b *box) isAside(outer *box) bool {
	for ; b != outer && !b.is(landmark); b = b.parent {
		if b.is(clutter|replies) || b.tag == atom.Nav || b.tag == atom.Footer || b.tag == atom.Dialog {
			return true
		}
	}
	return false
}

func (b *box) closest(tag atom.Atom) *box {
	for b != nil && b.tag != tag {
		b = b.parent
	}
	return b
}

// takesText reports whether a form is for a search, a login, an address or a comment.
func (o *outline) takesText(form *box) bool {
	for n := range htmltree.Elements(form.node) {
		kind := strings.ToLower(htmltree.Attr(n, "type"))
		isTextInput := n.DataAtom == atom.Input && slices.Contains([]string{"search", "password", "email"}, kind)
		if isTextInput || n.DataAtom == atom.Textarea && o.genre != product {
			return true
		}
	}
	return false
}

// standsByPrice reports whether an element a few levels above b has an amount of money, or an element named as a price.
func (o *outline) standsByPrice(b *box) bool {
	const nearbyBoxes, nearbyBytes = 200, 2000
	for range maxClimb {
		if b.parent == nil || b.is(landmark) || b.holds(o.heading) {
			break
		}
		b = b.parent
	}
	if b.code > 0 {
		return false // $1 is a script's argument
	}
	within := o.within(b)
	isNamedPrice := func(inner *box) bool {
		return strings.Contains(htmltree.Attr(inner.node, "class"), "price") || htmltree.Attr(inner.node, "itemprop") == "price"
	}
	return slices.ContainsFunc(within[:min(len(within), nearbyBoxes)], isNamedPrice) ||
		amount.MatchString(htmltree.Excerpt(b.node, nearbyBytes))
}
