package maincontent

// findOutliers returns, in document order, the parts of the content that stand outside main.
func (o *outline) findOutliers(main *box) []*box {
	var outliers []*box
	if introduction := o.findIntroduction(main); introduction != nil {
		outliers = append(outliers, introduction)
	}
	for i := main.end; i < len(o.boxes); i++ {
		b := o.boxes[i]
		if b.dropped || !b.is(footnote) {
			continue
		}
		outliers = append(outliers, b)
		i = b.end - 1
	}
	return outliers
}

// findIntroduction returns the box with the page's heading and its first words, if that stands before a main region.
func (o *outline) findIntroduction(main *box) *box {
	b := o.heading
	if b == nil || b.dropped || b.inFrame || b.inMain || b.end > main.start || !main.inMain || o.genre != general {
		return nil
	}
	for !b.parent.holds(main) {
		b = b.parent
	}
	if b.prose-o.heading.prose < sentence/4 || b.linkShare() > 0.5 {
		return nil
	}
	return b
}

// widen returns the smallest box that holds main and the outliers, and drops all else within it.
func (o *outline) widen(main *box, outliers []*box) *box {
	if len(outliers) == 0 {
		return main
	}
	outer := main
	for !outer.holds(outliers[0]) || !outer.holds(outliers[len(outliers)-1]) {
		outer = outer.parent
	}
	wanted := map[*box]bool{}
	for _, part := range append(outliers, main) {
		for _, b := range o.subtree(part) {
			wanted[b] = true
		}
		for b := part.parent; b != nil && !wanted[b]; b = b.parent {
			wanted[b] = true
		}
	}
	o.dropIf(outer, func(b *box) bool { return !wanted[b] })
	return outer
}
