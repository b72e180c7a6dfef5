package normalize

import (
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// addFractionBar writes a slash in a fraction whose bar is drawn by its style, or is text that only a screen reader gets.
func addFractionBar(denominator *html.Node) {
	numerator := htmltree.PreviousElement(denominator)
	if numerator != nil && !isNumeratorSpan(numerator) {
		numerator = htmltree.PreviousElement(numerator)
	}
	if numerator == nil || !isNumeratorSpan(numerator) {
		return
	}
	if bar := htmltree.Next(numerator); bar != denominator {
		sign, _ := htmltree.Label(bar)
		if sign != "/" && sign != "⁄" || bar.Type == html.TextNode {
			addSpaceAfterWhole(numerator)
			return
		}
		htmltree.Remove(bar)
	}
	denominator.Parent.InsertBefore(htmltree.NewText("/"), denominator)
	addSpaceAfterWhole(numerator)
}

func isNumeratorSpan(n *html.Node) bool { return htmltree.HasClass(n, "num", "numerator") }

// addSpaceAfterWhole keeps the 1 of 1 3/4 from its numerator. The plus sign between them, if any, is hidden.
func addSpaceAfterWhole(numerator *html.Node) {
	before := textBeside(numerator, true)
	if before != nil && htmltree.HasClass(before.Parent, "sr-only") {
		plus := before.Parent
		before = textBeside(plus, true)
		htmltree.Remove(plus)
	}
	if endsInDigit(strings.TrimRight(dataOf(before), "\u2060")) {
		before.Data += " "
	}
}
