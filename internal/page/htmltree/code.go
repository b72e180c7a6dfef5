package htmltree

import (
	"bytes"
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// gutterDepth is how deep a line number may lie. It keeps nested gutters from
// being read over and over.
const gutterDepth = 6

// Code returns the text of a preformatted element with its spacing, but without
// line numbers, buttons, popups, the elements in omit, or empty lines at its ends.
func Code(pre *html.Node, omit map[*html.Node]bool) string {
	var scratch [2048]byte // enough for most listings
	code := string(appendCode(scratch[:0], pre, omit))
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
		case n.DataAtom == atom.Button || IsUnreadable(n) || omit[n] || IsLineNumber(n) || isPopup(n):
		case isLine(n):
			code = endLine(code)
			before := len(code)
			code = endLine(appendCode(code, n, omit))
			if len(code) == before {
				code = append(code, '\n')
			}
		default:
			before := len(code)
			code = appendCode(code, n, omit)
			if lacksLineBreak(n) && (len(code) == before || code[len(code)-1] != '\n') {
				code = append(code, '\n')
			}
		}
	}
	return code
}

func isLine(n *html.Node) bool {
	if n == nil {
		return false
	}
	return n.DataAtom == atom.Div || n.DataAtom == atom.P || n.DataAtom == atom.Li || n.DataAtom == atom.Tr || n.DataAtom == atom.Pre
}

// isPopup knows the boxes in which Twoslash and Verso show the type of a name under the pointer.
func isPopup(n *html.Node) bool {
	class := Attr(n, "class")
	return class == "twoslash-popup-container" || class == "hover-container"
}

// lacksLineBreak reports whether n is an inline element that only its style parts from the next line of code.
func lacksLineBreak(n *html.Node) bool {
	next := n.NextSibling
	return next != nil && next.Type == html.ElementNode && isStyledAsLine(next) && isStyledAsLine(n)
}

func isStyledAsLine(n *html.Node) bool {
	for _, a := range n.Attr {
		switch a.Key {
		case "data-line", "data-selectable-paragraph":
			return true
		case "class":
			if strings.Contains(a.Val, "line") && HasClass(n, "line", "code-line", "token-line", "ec-line", "grvsc-line") {
				return true
			}
		case "style":
			if hasDeclaration(a.Val, "display", "block") || hasDeclaration(a.Val, "display", "flex") {
				return true
			}
		}
	}
	return false
}

// hasDeclaration reports whether an inline style gives a property a value.
func hasDeclaration(style, property, value string) bool {
	_, rest, found := strings.Cut(style, property+":")
	return found && strings.HasPrefix(strings.TrimSpace(rest), value)
}

func endLine(code []byte) []byte {
	if len(code) == 0 || bytes.HasSuffix(code, []byte("\n")) {
		return code
	}
	return append(code, '\n')
}

// IsLineNumber reports whether an element within code holds the number of a line, or those of all lines.
func IsLineNumber(n *html.Node) bool {
	if !isNumbers(n, gutterDepth) {
		return false
	}
	hasDigits := FirstText(n, gutterDepth) != nil
	return isNamedGutter(n) || hasDigits && (isUnselectable(n) || isFirstColumn(n) || isNamedLineNumber(n))
}

// IsGutter reports whether n is named for line numbers. The same names are also put on
// the code that has them, so the text must agree.
func IsGutter(n *html.Node) bool { return isNumbers(n, gutterDepth) && isNamedGutter(n) }

func isNamedGutter(n *html.Node) bool {
	for class := range Classes(n) {
		switch class {
		case "line", "code-line", "token-line":
			return false // a line that is given a number, and that may hold nothing but one itself
		case "ln", "lnt", "lntd", "gl", "lineno", "linenos", "linenum", "linenumber", "line-number", "line-numbers", "lineNumber",
			"gutter", "rouge-gutter", "blob-num", "hljs-ln-numbers", "crayon-nums", "line-numbers-wrapper", "line-numbers-rows",
			"CodeMirror-linenumber", "CodeMirror-gutter-wrapper", "cm-gutters", "react-line-numbers":
			return true
		}
	}
	return false
}

// isNamedLineNumber knows a site's own names, such as "styles_lineNumber__x1" and "code-line-num".
func isNamedLineNumber(n *html.Node) bool {
	isLine := HasClass(n, "line", "code-line", "token-line")
	return !isLine && (IsNamed(n, "lineno", "linenumber") || IsNamed(n, "line") && IsNamed(n, "no", "num", "number", "numbers"))
}

// isUnselectable reports whether n is kept from those who copy the code, or who hear it read.
func isUnselectable(n *html.Node) bool {
	return hasDeclaration(Attr(n, "style"), "user-select", "none") || HasClass(n, "select-none") || Attr(n, "aria-hidden") == "true"
}

// isFirstColumn reports whether n is the first of two boxes that stand side by side in a row.
func isFirstColumn(n *html.Node) bool {
	second := n.NextSibling
	if n.PrevSibling != nil || second == nil || second.Type != html.ElementNode || second.NextSibling != nil {
		return false
	}
	row := n.Parent
	return row.DataAtom == atom.Tr || HasClass(row, "flex", "table-row") || hasDeclaration(Attr(row, "style"), "display", "table-row")
}

func isNumbers(n *html.Node, depth int) bool {
	if n.Type == html.TextNode {
		return !strings.ContainsFunc(n.Data, func(r rune) bool { return (r < '0' || r > '9') && !unicode.IsSpace(r) })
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
