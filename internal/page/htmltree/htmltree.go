// Package htmltree owns the parsed form of HTML: building it within bounds,
// walking it, and knowing how a browser lays its elements out.
package htmltree

import (
	"iter"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Elements yields the elements below root in document order, leaving out the
// inert contents of templates. A nil root has none.
func Elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		if root != nil {
			visit(root, yield)
		}
	}
}

func visit(parent *html.Node, yield func(*html.Node) bool) bool {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		if n.Type == html.ElementNode && n.DataAtom != atom.Template && (!yield(n) || !visit(n, yield)) {
			return false
		}
	}
	return true
}

// Enclosing returns n's nearest ancestor with a tag, or nil.
func Enclosing(n *html.Node, tag atom.Atom) *html.Node {
	for ancestor := range n.Ancestors() {
		if ancestor.DataAtom == tag {
			return ancestor
		}
	}
	return nil
}

// PreviousElement returns the nearest element before n that has the same parent, or nil.
func PreviousElement(n *html.Node) *html.Node {
	before := n.PrevSibling
	for before != nil && before.Type != html.ElementNode {
		before = before.PrevSibling
	}
	return before
}

// Attr returns the value of n's attribute, or "" if it has none of that name.
func Attr(n *html.Node, name string) string {
	for _, a := range n.Attr {
		if a.Key == name {
			return a.Val
		}
	}
	return ""
}

// HasToken reports whether n's attribute, a list such as class or rel, holds token.
func HasToken(n *html.Node, name, token string) bool {
	for field := range strings.FieldsSeq(Attr(n, name)) {
		if strings.EqualFold(field, token) {
			return true
		}
	}
	return false
}

// RawText returns all the text below n as it was written, readable or not.
func RawText(n *html.Node) string {
	if only := n.FirstChild; only != nil && only == n.LastChild && only.Type == html.TextNode {
		return only.Data
	}
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

// IsBlock reports whether n stands on lines of its own.
func IsBlock(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Body, atom.Caption, atom.Center, atom.Dd,
		atom.Details, atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer,
		atom.Form, atom.Header, atom.Hgroup, atom.Hr, atom.Legend, atom.Li, atom.Main, atom.Menu, atom.Nav, atom.Ol,
		atom.P, atom.Section, atom.Summary, atom.Table, atom.Td, atom.Th, atom.Tr, atom.Ul:
		return true
	}
	return HeadingLevel(n) > 0 || IsPreformatted(n)
}

// IsPreformatted reports whether the white space within n is shown as written.
func IsPreformatted(n *html.Node) bool {
	return n.DataAtom == atom.Pre || n.DataAtom == atom.Listing || n.DataAtom == atom.Xmp || n.DataAtom == atom.Plaintext
}

// IsControl reports whether n is a control, whose label stands apart from the
// words beside it.
func IsControl(n *html.Node) bool {
	return n.DataAtom == atom.Button || n.DataAtom == atom.Option || n.DataAtom == atom.Input
}

// HeadingLevel returns 1 to 6 for a heading, and 0 for any other node.
func HeadingLevel(n *html.Node) int {
	switch n.DataAtom {
	case atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		return int(n.Data[1] - '0')
	}
	return 0
}

// IsUnreadable reports whether n holds something other than the page's text.
func IsUnreadable(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Iframe, atom.Noframes,
		atom.Noembed, atom.Textarea, atom.Annotation, atom.Desc, atom.Audio, atom.Video:
		return true
	case atom.A:
		return isPermalink(n)
	case atom.Td:
		return IsGutter(n) && hasCodeBeside(n)
	}
	return n.Type == html.CommentNode || n.Type == html.DoctypeNode
}

// isPermalink recognises the sign that generated documents put beside a heading.
func isPermalink(a *html.Node) bool {
	if a.FirstChild == nil || a.FirstChild != a.LastChild {
		return false
	}
	switch strings.TrimSpace(a.FirstChild.Data) {
	case "¶", "#", "§", "🔗", "\u200b", "\uf0c1":
		return strings.Contains(Attr(a, "href"), "#")
	}
	return false
}
