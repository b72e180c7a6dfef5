package htmltree

import (
	"slices"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// NewText returns a text node that is in no tree.
func NewText(text string) *html.Node { return &html.Node{Type: html.TextNode, Data: text} }

// NewElement returns an element that is in no tree. Its children must be in none either.
func NewElement(tag atom.Atom, children ...*html.Node) *html.Node {
	n := &html.Node{Type: html.ElementNode, DataAtom: tag, Data: tag.String()}
	for _, child := range children {
		n.AppendChild(child)
	}
	return n
}

// Rename gives n another tag.
func Rename(n *html.Node, tag atom.Atom) {
	n.DataAtom, n.Data, n.Namespace = tag, tag.String(), ""
}

// SetAttr gives n an attribute, or a new value for one that it has.
func SetAttr(n *html.Node, name, value string) {
	for i := range n.Attr {
		if n.Attr[i].Key == name {
			n.Attr[i].Val = value
			return
		}
	}
	n.Attr = append(n.Attr, html.Attribute{Key: name, Val: value})
}

// RemoveAttrs takes attributes from n.
func RemoveAttrs(n *html.Node, names ...string) {
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool { return slices.Contains(names, a.Key) })
}

// Remove takes n out of its tree, if it is in one.
func Remove(n *html.Node) {
	if n.Parent != nil {
		n.Parent.RemoveChild(n)
	}
}

// Replace puts other in the place of n, which must have a parent.
func Replace(n, other *html.Node) {
	n.Parent.InsertBefore(other, n)
	n.Parent.RemoveChild(n)
}

// Empty removes the children of n.
func Empty(n *html.Node) {
	for n.FirstChild != nil {
		n.RemoveChild(n.FirstChild)
	}
}

// Prepend makes child the first in parent.
func Prepend(parent, child *html.Node) { parent.InsertBefore(child, parent.FirstChild) }

// MoveChildren appends the children of one element to another.
func MoveChildren(from, to *html.Node) {
	for from.FirstChild != nil {
		child := from.FirstChild
		from.RemoveChild(child)
		to.AppendChild(child)
	}
}

// IsAttached reports whether n is a part of a document.
func IsAttached(n *html.Node) bool { return Top(n).Type == html.DocumentNode }
