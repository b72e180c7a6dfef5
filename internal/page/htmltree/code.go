package htmltree

import (
	"bytes"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// gutterDepth is how deep a line number may lie. It keeps nested gutters from
// being read over and over.
const gutterDepth = 6

// Code returns the text of a preformatted element with its spacing, but without
// line numbers, buttons, the elements in omit, or empty lines at its ends.
func Code(pre *html.Node, omit map[*html.Node]bool) string {
	code := string(appendCode(nil, pre, omit))
	// A character reference can smuggle in a carriage return, and highlighters
	// indent with spaces that no compiler takes.
	for _, swap := range [][2]string{{"\r\n", "\n"}, {"\r", "\n"}, {"\u00a0", " "}} {
		code = strings.ReplaceAll(code, swap[0], swap[1])
	}
	return strings.TrimRight(strings.TrimLeft(code, "\n"), " \t\n")
}

func appendCode(code []byte, parent *html.Node, omit map[*html.Node]bool) []byte {
	for n := parent.FirstChild; n != nil; n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			if n.Data != "\n" || !isLine(n.PrevSibling) {
				code = append(code, n.Data...)
			}
		case n.DataAtom == atom.Br:
			code = append(code, '\n')
		case n.DataAtom == atom.Button || IsUnreadable(n) || omit[n] || isGutter(n):
		case isLine(n):
			code = endLine(code)
			before := len(code)
			code = endLine(appendCode(code, n, omit))
			if len(code) == before {
				code = append(code, '\n')
			}
		default:
			code = appendCode(code, n, omit)
		}
	}
	return code
}

func isLine(n *html.Node) bool {
	return n != nil && (n.DataAtom == atom.Div || n.DataAtom == atom.P || n.DataAtom == atom.Li || n.DataAtom == atom.Tr)
}

func endLine(code []byte) []byte {
	if len(code) == 0 || bytes.HasSuffix(code, []byte("\n")) {
		return code
	}
	return append(code, '\n')
}

// isGutter reports whether n holds line numbers. The same names are also put on
// the code that has them, so the text must agree.
func isGutter(n *html.Node) bool {
	for class := range strings.FieldsSeq(Attr(n, "class")) {
		switch class {
		case "ln", "lnt", "lntd", "gl", "lineno", "linenos", "linenum", "linenumber", "line-number", "line-numbers", "lineNumber",
			"gutter", "rouge-gutter", "blob-num", "hljs-ln-numbers", "crayon-nums":
			return isNumbers(n, gutterDepth)
		}
	}
	return false
}

func isNumbers(n *html.Node, depth int) bool {
	if n.Type == html.TextNode {
		return strings.Trim(n.Data, "0123456789 \t\n\u00a0") == ""
	}
	for child := range n.ChildNodes() {
		if depth == 0 || !isNumbers(child, depth-1) {
			return false
		}
	}
	return true
}

// hasCodeBeside reports whether cell is the first of a pair.
func hasCodeBeside(cell *html.Node) bool {
	cells := 0
	for n := cell.NextSibling; n != nil && cells < 2; n = n.NextSibling {
		if n.Type == html.ElementNode {
			cells++
		}
	}
	return cells == 1
}
