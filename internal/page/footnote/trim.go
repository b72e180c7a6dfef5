package footnote

import (
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// leadingNumber matches the number with which the text of a note may open: "1.", "1)", "1:" or "[1]".
var leadingNumber = regexp.MustCompile(`^\s*(?:\[(\d+)\]|(\d+)[.):]\s)`)

// trim finds a note's own number and its links back, which Markdown supplies.
func (f *finder) trim(note *Note) {
	hasWords := false
	var visit func(n *html.Node)
	visit = func(n *html.Node) {
		switch {
		case htmltree.IsBlank(n):
		case n.Type == html.TextNode:
			if !hasWords {
				f.trimNumber(n, note.sign)
			}
			hasWords = true
		case isLinkBack(n) || !hasWords && note.sign != "" && signOf(n) == note.sign && f.ByMark[n] != note:
			f.Trimmed[n] = ""
		default:
			for child := range n.ChildNodes() {
				visit(child)
			}
		}
	}
	for _, n := range note.Nodes {
		visit(n)
	}
}

func (f *finder) trimNumber(text *html.Node, sign string) {
	if match := leadingNumber.FindStringSubmatch(text.Data); match != nil && match[1]+match[2] == sign {
		f.Trimmed[text] = text.Data[len(match[0]):]
	}
}

// isLinkBack reports whether n is named as a link back to the text, or is a link within the page that has only an arrow.
func isLinkBack(n *html.Node) bool {
	isNamed := htmltree.IsNamed(n, "backref", "backrefs", "backlink", "reversefootnote") || htmltree.Attr(n, "role") == "doc-backlink"
	if !isNamed && (n.DataAtom != atom.A || !strings.HasPrefix(htmltree.Attr(n, "href"), "#")) {
		return false
	}
	label, ok := htmltree.Label(n)
	return ok && (isNamed || !strings.ContainsFunc(label, func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }))
}
