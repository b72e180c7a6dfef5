package maincontent

import (
	"strings"

	"golang.org/x/net/html"
)

// dropRepeats drops a variant whose every text stands elsewhere in the content too,
// such as a copy for phones or a carousel's cloned slide. One copy is always left.
func (o *outline) dropRepeats(main *box) {
	if !main.has(variant) {
		return
	}
	var all map[string]int
	budget := 4 * len(o.boxes) // variants may be nested, and each is read whole
	o.dropIf(main, func(b *box) bool {
		if budget < 0 || !o.mayBeRepeat(b) {
			return false
		}
		budget -= b.end - b.start
		if all == nil {
			all = o.countTexts(main)
		}
		own := o.countTexts(b)
		for text, count := range own {
			if all[text] <= count {
				return false
			}
		}
		for text, count := range own {
			all[text] -= count
		}
		return true
	})
}

// mayBeRepeat leaves out a short text, which may agree with another by chance, and a table, which is the better copy.
func (o *outline) mayBeRepeat(b *box) bool {
	return b.is(variant) && b.text >= sentence && !b.inTable && !b.has(panel|table) && !b.holds(o.heading) && !o.holdsEssentials(b)
}

// countTexts returns how often each text stands in what is left of b.
func (o *outline) countTexts(b *box) map[string]int {
	counts := map[string]int{}
	for _, inner := range o.subtree(b) {
		if inner.dropped || inner.direct == 0 {
			continue
		}
		for n := range inner.node.ChildNodes() {
			text := strings.TrimSpace(n.Data)
			if n.Type == html.TextNode && text != "" {
				counts[text]++
			}
		}
	}
	return counts
}
