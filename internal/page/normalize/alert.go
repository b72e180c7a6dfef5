package normalize

import (
	"cmp"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// alertNamed returns the kind of GitHub's alerts that is nearest to a generator's name for an admonition, or "".
func alertNamed(name string) string {
	switch name {
	case "note", "info", "information", "abstract", "summary", "todo", "question", "faq", "help", "example", "quote", "seealso":
		return "NOTE"
	case "tip", "hint", "success", "check":
		return "TIP"
	case "important":
		return "IMPORTANT"
	case "warning", "warn", "attention":
		return "WARNING"
	case "caution", "danger", "error", "failure", "bug":
		return "CAUTION"
	}
	return ""
}

// isAlertClass reports whether a class makes its element an admonition, whatever its kind.
func isAlertClass(class string) bool {
	switch class {
	case "admonition", "admonitionblock", "theme-admonition", "markdown-alert", "notecard", "starlight-aside",
		"confluence-information-macro":
		return true
	}
	return false
}

// isBoxClass reports whether a class makes its element an admonition if another names the kind.
func isBoxClass(class string) bool {
	switch class {
	case "alert", "callout", "custom-block", "notice", "notices", "hint", "book-hint", "hint-container":
		return true
	}
	return false
}

// markAlert marks an admonition with its kind, and marks its title.
func markAlert(n *html.Node) {
	title := titleOf(n)
	kind := kindOfAlert(n, title != nil)
	if kind == "" || htmltree.HasAttr(n.Parent, htmltree.AlertMark) && htmltree.IsAlone(n) {
		return
	}
	htmltree.SetAttr(n, htmltree.AlertMark, kind)
	if n.DataAtom == atom.Aside && !htmltree.HasAttr(n, "role") {
		htmltree.SetAttr(n, "role", "note") // it belongs to the text, which most asides do not
	}
	if title != nil {
		htmltree.SetAttr(title, htmltree.AlertTitleMark, kind)
	}
	// A folded admonition opens at a click on its title.
	for _, part := range htmltree.Children(n) {
		if title != nil && htmltree.IsNamed(part, "content", "body") && strings.Contains(htmltree.Attr(part, "style"), "display") {
			htmltree.RemoveAttrs(part, "style")
		}
	}
}

func kindOfAlert(n *html.Node, hasTitle bool) string {
	isAlert, isBox := htmltree.HasAttr(n, "data-callout"), false
	var kind string
	count := 0
	for class := range htmltree.Classes(n) {
		count++
		switch {
		case isAlertClass(class):
			isAlert = true
		case isBoxClass(class) && !isAlert && !isBox:
			isBox = true
		default:
			kind = cmp.Or(kind, alertNamed(strings.ToLower(class[strings.LastIndexAny(class, "-_")+1:])))
		}
	}
	kind = cmp.Or(alertNamed(htmltree.Attr(n, "data-callout")), kind)
	switch {
	case isAlert && (kind != "" || hasTitle):
		return cmp.Or(kind, "NOTE")
	case isBox && kind != "":
		return kind
	case count == 1:
		return bareKind(n, hasTitle)
	}
	return ""
}

// bareKind reads an element whose only class is the name of a kind. Such names are put on much else, so it needs another sign.
func bareKind(n *html.Node, hasTitle bool) string {
	class := strings.TrimSpace(htmltree.Attr(n, "class"))
	isCommon := class == "note" || class == "tip" || class == "important" || class == "warning" || class == "caution" || class == "danger"
	isFold := n.DataAtom == atom.Details && hasTitle
	if isFold || isCommon && (hasTitle || n.DataAtom == atom.Blockquote || n.DataAtom == atom.Aside) {
		return alertNamed(class)
	}
	return ""
}

// titleOf returns the element that has the first text of an admonition, if it is named as a title.
func titleOf(alert *html.Node) (title *html.Node) {
	const nearStart = 40 // nodes, which leave room for an icon
	text := htmltree.FirstText(alert, nearStart)
	if text == nil {
		return nil
	}
	for n := text.Parent; n != alert; n = n.Parent {
		isNamed := n.DataAtom == atom.Summary || htmltree.IsNamed(n, "title", "heading", "header", "icon")
		if _, isShort := htmltree.Label(n); isNamed && isShort {
			title = n
		}
	}
	return title
}
