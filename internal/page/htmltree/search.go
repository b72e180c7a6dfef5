package htmltree

import (
	"iter"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

// Top returns the outermost node around n, or n itself if it has no parent.
func Top(n *html.Node) *html.Node {
	for n.Parent != nil {
		n = n.Parent
	}
	return n
}

// Holds reports whether inner is outer, or lies within it.
func Holds(outer, inner *html.Node) bool {
	for inner != nil && inner != outer {
		inner = inner.Parent
	}
	return inner != nil
}

// Children returns the elements directly in n.
func Children(n *html.Node) (children []*html.Node) {
	for child := range n.ChildNodes() {
		if child.Type == html.ElementNode {
			children = append(children, child)
		}
	}
	return children
}

// NextElement returns the nearest element after n that has the same parent, or nil.
func NextElement(n *html.Node) *html.Node {
	after := n.NextSibling
	for after != nil && after.Type != html.ElementNode {
		after = after.NextSibling
	}
	return after
}

// IsBlank reports whether n is a comment, or text that is all white space.
func IsBlank(n *html.Node) bool {
	return n.Type == html.CommentNode || n.Type == html.TextNode && strings.TrimSpace(n.Data) == ""
}

// Next returns the first sibling after n that is not blank, or nil.
func Next(n *html.Node) *html.Node {
	after := n.NextSibling
	for after != nil && IsBlank(after) {
		after = after.NextSibling
	}
	return after
}

// Previous returns the last sibling before n that is not blank, or nil.
func Previous(n *html.Node) *html.Node {
	before := n.PrevSibling
	for before != nil && IsBlank(before) {
		before = before.PrevSibling
	}
	return before
}

// First returns the first child of n that is not blank, or nil.
func First(n *html.Node) *html.Node {
	if n.FirstChild != nil && IsBlank(n.FirstChild) {
		return Next(n.FirstChild)
	}
	return n.FirstChild
}

// IsAlone reports whether all that is beside n in its parent is blank.
func IsAlone(n *html.Node) bool { return Previous(n) == nil && Next(n) == nil }

// Leading yields the first nodes below root in document order, at most limit of them. A search that is made from
// many elements needs the limit, since they may lie within one another.
func Leading(root *html.Node, limit int) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		n := root.FirstChild
		for left := limit; n != nil && left > 0 && yield(n); left-- {
			n = following(n, root)
		}
	}
}

// following returns the node after n in document order, or nil at the end of root.
func following(n, root *html.Node) *html.Node {
	if n.FirstChild != nil {
		return n.FirstChild
	}
	for ; n != root; n = n.Parent {
		if n.NextSibling != nil {
			return n.NextSibling
		}
	}
	return nil
}

// Find returns the first element that matches among the first limit nodes below root, or nil.
func Find(root *html.Node, limit int, match func(*html.Node) bool) *html.Node {
	for n := range Leading(root, limit) {
		if n.Type == html.ElementNode && match(n) {
			return n
		}
	}
	return nil
}

// CountNodes returns how many nodes are below root, but stops counting at limit.
func CountNodes(root *html.Node, limit int) (count int) {
	for range Leading(root, limit) {
		count++
	}
	return count
}

// HasMoreNodes reports whether there are more than limit nodes below root.
func HasMoreNodes(root *html.Node, limit int) bool { return CountNodes(root, limit+1) > limit }

// FirstText returns the first text node that is not blank among the first limit nodes below root, or nil.
func FirstText(root *html.Node, limit int) *html.Node {
	for n := range Leading(root, limit) {
		if n.Type == html.TextNode && !IsBlank(n) {
			return n
		}
	}
	return nil
}

// Label returns the text of an element that is small enough to be a label, on one line. It is not ok for any other.
func Label(n *html.Node) (label string, ok bool) {
	const mostNodes, longest = 60, 200
	if HasMoreNodes(n, mostNodes) {
		return "", false
	}
	text := Excerpt(n, longest+1)
	if len(text) > longest {
		return "", false
	}
	return strings.Join(strings.Fields(text), " "), true
}

// Classes yields the names in n's class attribute, as far as they lie within its first 500 bytes.
func Classes(n *html.Node) iter.Seq[string] {
	const longest = 500
	classes := Attr(n, "class")
	return strings.FieldsSeq(classes[:min(len(classes), longest)])
}

// HasClass reports whether n has any of the classes.
func HasClass(n *html.Node, classes ...string) bool {
	for class := range Classes(n) {
		if slices.Contains(classes, class) {
			return true
		}
	}
	return false
}

// Words yields the words in a programmer's names, which end at anything but a letter and where camel case rises.
// "codeBlock_x tab-2" has "code", "Block", "x" and "tab".
func Words(names string) iter.Seq[string] {
	const longest = 500
	return func(yield func(string) bool) {
		end := min(len(names), longest)
		for i := 0; i < end; {
			start := i
			for i < end && isLetter(names[i]) && (i == start || names[i] >= 'a' || names[i-1] < 'a') {
				i++
			}
			if i == start {
				i++
			} else if !yield(names[start:i]) {
				return
			}
		}
	}
}

// HasWord reports whether any of words is among the [Words] in names, in either case.
func HasWord(names string, words ...string) bool {
	for word := range Words(names) {
		for _, wanted := range words {
			if len(word) == len(wanted) && strings.EqualFold(word, wanted) {
				return true
			}
		}
	}
	return false
}

// IsNamed reports whether any of words is a word in n's classes.
func IsNamed(n *html.Node, words ...string) bool { return HasWord(Attr(n, "class"), words...) }
