package maincontent

import (
	"strings"
	"unicode"

	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	longestHeading = 300 // characters
	agreement      = 0.6 // the share of words by which a heading repeats the title
)

// findHeading returns the heading that agrees best with the title, favouring
// the highest level and then the earlier.
func (o *outline) findHeading() (best *box) {
	var bestScore float64
	last := &box{} // a heading within a heading is not read again
	for _, b := range o.boxes {
		isHigh := b.tag == atom.H1 || b.tag == atom.H2 || b.tag == atom.H3
		if !isHigh || b.text == 0 || b.text > longestHeading || last.holds(b) {
			continue
		}
		last = b
		if score := o.scoreHeading(b); score > bestScore {
			best, bestScore = b, score
		}
	}
	return best
}

// scoreHeading returns 0 for what cannot be the page's heading. One that is
// linked, or in the site's frame, is often the site's name.
func (o *outline) scoreHeading(b *box) float64 {
	const lastResort, least, forH1, againstLink = 0.1, 0.3, 0.5, 0.2
	shared, words := o.wordsInTitle(b)
	score := share(shared, max(words, len(o.title)))
	switch isH1 := b.tag == atom.H1; {
	case isH1 && b.inFrame && score < agreement:
		return lastResort
	case isH1:
		return score + forH1 - againstLink*b.linkShare()
	case b.inFrame || score < least:
		return 0
	}
	return score
}

// belongsFirst reports whether the heading, which is in main, can be moved to
// its start: it repeats the title, or only the likes of a date come before it.
func (o *outline) belongsFirst(main *box) bool {
	prose := 0
	for _, b := range o.boxes[main.start:o.heading.start] {
		prose += b.line.prose
	}
	return o.heading.tag == atom.H1 && (prose < sentence || share(o.wordsInTitle(o.heading)) >= agreement)
}

func (o *outline) wordsInTitle(b *box) (shared, words int) {
	for word := range wordsOf(htmltree.Text(b.node, nil)) {
		words++
		if o.title[word] {
			shared++
		}
	}
	return shared, words
}

func wordsOf(text string) map[string]bool {
	isSeparator := func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(text[:min(len(text), 2*longestHeading)]), isSeparator) {
		words[word] = true
	}
	return words
}
