package footnote

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// noteRaised takes note of a raised number that has no link, unless it opens its line or could be an exponent.
func (f *finder) noteRaised(sup *html.Node) {
	isLink := func(n *html.Node) bool { return n.DataAtom == atom.A }
	if !isNumber(signOf(sup)) || isLink(sup.Parent) || htmltree.Find(sup, nearStart, isLink) != nil {
		return
	}
	if htmltree.IsNamed(sup, "footnote", "fn", "note") && !opensBlock(sup) || followsWord(sup) {
		f.unlinked = append(f.unlinked, sup)
	}
}

func opensBlock(n *html.Node) bool { return htmltree.Previous(n) == nil && htmltree.IsBlock(n.Parent) }

// followsWord reports whether n comes after punctuation or a word. A number, a variable or a unit such as "km" may be the base of a power.
func followsWord(n *html.Node) bool {
	const longestUnit = 3
	before := n.PrevSibling
	if before != nil && before.Type == html.ElementNode {
		before = before.LastChild
	}
	if before == nil || before.Type != html.TextNode {
		return false
	}
	last, _ := utf8.DecodeLastRuneInString(before.Data)
	word := before.Data[len(strings.TrimRightFunc(before.Data, unicode.IsLetter)):]
	return len(word) > longestUnit || unicode.IsPunct(last) && last != ')' && last != ']'
}

// mayOpenNotes reports whether n is a rule, or a list that is set apart from the text.
func mayOpenNotes(n *html.Node) bool {
	const mostWrappers = 2
	if n.DataAtom != atom.Ol {
		return n.DataAtom == atom.Hr
	}
	if n.Parent.DataAtom == atom.Aside && htmltree.HasAttr(n, "start") {
		return true
	}
	for i := 0; n != nil && i <= mostWrappers; n, i = n.Parent, i+1 {
		names := htmltree.Attr(n, "class") + " " + htmltree.Attr(n, "id") + " " + htmltree.Attr(n, "role")
		if htmltree.HasWord(names, "footnote", "footnotes", "endnotes") {
			return true
		}
	}
	return false
}

// addNumbered joins the raised numbers that have no link to the notes that have the same numbers.
func (f *finder) addNumbered() {
	marks := map[string][]*html.Node{}
	for _, sup := range f.unlinked {
		marks[signOf(sup)] = append(marks[signOf(sup)], sup)
	}
	for _, list := range f.lists {
		numbers, starts := itemsOf(list)
		for i, nodes := range extents(starts) {
			if len(marks[numbers[i]]) > 0 {
				f.add(numbers[i], nodes, marks[numbers[i]])
				delete(marks, numbers[i])
			}
		}
	}
}

// itemsOf returns the items of a list, or the paragraphs after a rule that open with 1, 2, 3 in a raised or bold type.
func itemsOf(list *html.Node) (numbers []string, starts []*html.Node) {
	if list.DataAtom == atom.Ol {
		first, err := strconv.Atoi(htmltree.Attr(list, "start"))
		if err != nil {
			first = 1
		}
		for i, item := range htmltree.Children(list) {
			numbers, starts = append(numbers, strconv.Itoa(first+i)), append(starts, item)
		}
		return numbers, starts
	}
	for n := htmltree.NextElement(list); n != nil && n.DataAtom != atom.Hr; n = htmltree.NextElement(n) {
		opening, number := htmltree.First(n), strconv.Itoa(len(starts)+1)
		if n.DataAtom == atom.P && opening != nil && opening.Type == html.ElementNode && signOf(opening) == number {
			numbers, starts = append(numbers, number), append(starts, n)
		}
	}
	return numbers, starts
}
