package normalize

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const (
	maxCellNodes = 40
	// maxMeaningBytes is room for a few words. Text that is hidden from the eye must not bring more than that into a page.
	maxMeaningBytes = 40
)

// mayHoldIcon reports whether a cell starts with something other than text for the eye.
func mayHoldIcon(cell *html.Node) bool {
	for n := range htmltree.Leading(cell, maxCellNodes) {
		if n.Type == html.TextNode && !htmltree.IsBlank(n) {
			return isForScreenReaders(n.Parent)
		}
		if n.Type == html.ElementNode && isIcon(n) {
			return true
		}
	}
	return htmltree.First(cell) == nil && len(cell.Attr) > 0
}

func isIcon(n *html.Node) bool {
	isBox := n.DataAtom == atom.I || n.DataAtom == atom.Span || n.DataAtom == atom.Div || n.DataAtom == atom.Em || n.DataAtom == 0
	isPicture := n.DataAtom == atom.Svg || n.DataAtom == atom.Img && htmltree.ImageSource(n) != ""
	return isPicture || isBox && len(n.Attr) > 0 && htmltree.First(n) == nil
}

func isForScreenReaders(n *html.Node) bool {
	return htmltree.HasClass(n, "sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text", "show-for-sr", "is-sr-only")
}

// spellIcons writes what the icons mean in a cell that shows nothing else.
func spellIcons(cell *html.Node) {
	icons, spoken, ok := partsOfIconCell(cell)
	if !ok {
		return
	}
	var meanings []string
	for _, icon := range icons {
		if meaning := meaningOf(icon, cell); meaning != "" && (len(meanings) == 0 || meanings[len(meanings)-1] != meaning) {
			meanings = append(meanings, meaning)
		}
	}
	meaning := strings.Join(meanings, " ")
	if spoken != nil {
		meaning = shortText(htmltree.RawText(spoken))
	}
	if meaning == "" && spoken == nil {
		meaning = cmp.Or(shortText(htmltree.Attr(cell, "aria-label")), signOfCell(cell))
	}
	if meaning == "" {
		return
	}
	if spoken != nil {
		htmltree.Remove(spoken)
	}
	cell.AppendChild(htmltree.NewText(meaning))
}

// partsOfIconCell returns a cell's icons, and its text for screen readers if it has any. It is not ok
// for a cell that has other text, a picture that speaks for itself, or something to press.
func partsOfIconCell(cell *html.Node) (icons []*html.Node, spoken *html.Node, ok bool) {
	if htmltree.HasMoreNodes(cell, maxCellNodes) {
		return nil, nil, false
	}
	for n := range cell.Descendants() {
		switch {
		case htmltree.IsBlank(n) || n.Parent.Namespace == "svg":
		case n.Type == html.TextNode:
			if !isForScreenReaders(n.Parent) || spoken != nil {
				return nil, nil, false
			}
			spoken = n.Parent
		case n.DataAtom == atom.A || htmltree.IsControl(n) || htmltree.Caption(n) != "" || speaksForItself(n):
			return nil, nil, false
		case isIcon(n):
			icons = append(icons, n)
		}
	}
	return icons, spoken, spoken != cell && (len(icons) > 0 || spoken == nil)
}

// speaksForItself reports whether n is an image that Markdown shows with its words, or a drawing that has text.
func speaksForItself(n *html.Node) bool {
	if n.DataAtom == atom.Svg {
		return htmltree.HasText(n, nil)
	}
	return n.DataAtom == atom.Img && htmltree.Attr(n, "alt") != "" && isAddress(htmltree.ImageSource(n))
}

// meaningOf returns the label of an icon or of a wrapper in its cell, or else the sign that the icon is named for.
func meaningOf(icon, cell *html.Node) string {
	for n := icon; n != cell; n = n.Parent {
		if label := shortText(cmp.Or(htmltree.Attr(n, "aria-label"), htmltree.Attr(n, "alt"), htmltree.Attr(n, "title"))); label != "" {
			return label
		}
	}
	names := htmltree.Attr(icon, "class") + " " + htmltree.Attr(icon, "data-icon") + " " + htmltree.Attr(icon, "data-testid")
	if icon.DataAtom == atom.Img {
		if source := htmltree.ImageSource(icon); isAddress(source) && len(fileOf(source)) <= len("check-circle-green.svg") {
			names = fileOf(source)
		}
	}
	for n := range icon.Descendants() {
		switch n.Data {
		case "title":
			if title := shortText(htmltree.RawText(n)); title != "" {
				return title
			}
		case "path":
			names += " " + nameOfOutline(htmltree.Attr(n, "d"))
		case "use":
			_, symbol, _ := strings.Cut(htmltree.Attr(n, "href"), "#")
			names += " " + symbol
		}
	}
	return signNamed(names)
}

// nameOfOutline knows the ticks and crosses of Material Design and Octicons by how their paths begin. MkDocs
// writes these icons into a page with no name.
func nameOfOutline(path string) string {
	const enough = 12 // bytes
	switch path[:min(len(path), enough)] {
	case "M21 7 9 19l-", "m9 20.42-6.2", "M.41 13.41 6", "M13.78 4.22a", "M21.03 5.72a":
		return "check"
	case "M19 6.41 17.", "M20 6.91 17.", "M3.72 3.72a.", "M5.72 5.72a.":
		return "close"
	}
	return ""
}

// signNamed returns a tick or a cross for the names that sets of icons give them, and otherwise "".
func signNamed(names string) string {
	for name := range strings.FieldsSeq(names) {
		switch {
		case htmltree.HasWord(name, "check", "checkmark", "tick", "yes"):
			return "✓"
		case htmltree.HasWord(name, "times", "xmark", "cross", "close") || isNamedX(name):
			return "✗"
		case htmltree.HasWord(name, "minus", "dash"):
			return "–"
		}
	}
	return ""
}

// isNamedX knows names such as "bi-x-lg", but not a rule of style such as "space-x-2".
func isNamedX(name string) bool {
	return htmltree.HasWord(name, "x", "no") && htmltree.HasWord(name, "icon", "bi", "fa", "lucide", "octicon", "feather", "ti")
}

// signOfCell reads an empty cell to which a style sheet adds the icon.
func signOfCell(cell *html.Node) string {
	switch {
	case htmltree.HasClass(cell, "yes", "check", "tick", "checkmark"):
		return "✓"
	case htmltree.HasClass(cell, "no", "cross"):
		return "✗"
	}
	return ""
}

func shortText(text string) string {
	text = strings.TrimSpace(text)
	if len(text) > maxMeaningBytes {
		return ""
	}
	return text
}
