package normalize

import (
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// linesClass takes the class of an editor or a highlighter that does without pre, and returns that of the element in it
// which holds the lines. That is the same class if the lines stand directly in it, and "" for any other class.
func linesClass(class string) string {
	switch class {
	case "CodeMirror":
		return "CodeMirror-code"
	case "cm-editor":
		return "cm-content"
	case "monaco-editor":
		return "view-lines"
	case "ace_editor":
		return "ace_text-layer"
	case "syntaxhighlighter":
		return "container"
	case "crayon-syntax":
		return "crayon-pre"
	case "urvanov-syntax-highlighter-syntax":
		return "urvanov-syntax-highlighter-pre"
	case "enlighter-default":
		return "enlighter-raw"
	case "js-file-line-container", "react-code-lines", "ql-code-block-container", "fragment":
		return class
	}
	return ""
}

// replaceEditor makes a pre of an editor, with nothing in it but its lines.
func replaceEditor(editor *html.Node) {
	lines := linesOf(editor)
	if lines == nil {
		return
	}
	if language := htmltree.Attr(lines, "data-language"); language != "" {
		htmltree.SetAttr(editor, htmltree.LanguageMark, language)
	}
	if lines != editor {
		htmltree.Empty(editor)
		htmltree.MoveChildren(lines, editor)
	}
	// The white space between two lines is the markup's own, unless the lines are bare text.
	for n := htmltree.First(editor); n != nil && n.Type == html.ElementNode; n = htmltree.Next(n) {
		if htmltree.IsBlock(n) || n.DataAtom == atom.Tbody {
			removeSpaceAround(n)
		}
	}
	if editor.DataAtom == atom.Table {
		removeSpaceInTable(editor)
	}
	htmltree.Rename(editor, atom.Pre)
	removeFurniture(editor)
}

func linesOf(editor *html.Node) *html.Node {
	if htmltree.HasClass(editor, "fragment") {
		// Doxygen's name for a listing is also that of a slide's step.
		if first := htmltree.First(editor); first == nil || !htmltree.HasClass(first, "line") {
			return nil
		}
	}
	for class := range htmltree.Classes(editor) {
		switch wanted := linesClass(class); wanted {
		case "":
		case class:
			return editor
		default:
			return findLines(editor, wanted)
		}
	}
	return nil
}

// findLines gives up at another editor, which makes a search of its own.
func findLines(editor *html.Node, wanted string) *html.Node {
	for n := range htmltree.Elements(editor) {
		for class := range htmltree.Classes(n) {
			if class == wanted {
				return n
			}
			if linesClass(class) != "" {
				return nil
			}
		}
	}
	return nil
}

func removeSpaceAround(n *html.Node) {
	for n.PrevSibling != nil && htmltree.IsBlank(n.PrevSibling) {
		htmltree.Remove(n.PrevSibling)
	}
	for n.NextSibling != nil && htmltree.IsBlank(n.NextSibling) {
		htmltree.Remove(n.NextSibling)
	}
}

func removeSpaceInTable(table *html.Node) {
	for _, group := range htmltree.Children(table) {
		for _, row := range htmltree.Children(group) {
			removeSpaceAround(row)
			for _, cell := range htmltree.Children(row) {
				removeSpaceAround(cell)
			}
		}
	}
}

// isListing reports whether a code element may be shown as a block, as a pre is.
func isListing(code *html.Node) bool {
	for _, a := range code.Attr {
		switch a.Key {
		case "class":
			if strings.Contains(a.Val, "block") && htmltree.HasClass(code, "block", "code-block", "codeblock") {
				return true
			}
		case "style":
			if strings.Contains(a.Val, "white-space") && strings.Contains(a.Val, "pre") && hasLines(code) {
				return true
			}
		}
	}
	return false
}

func hasLines(code *html.Node) bool {
	const nearStart = 100 // nodes
	for n := range htmltree.Leading(code, nearStart) {
		if n.DataAtom == atom.Br || n.Type == html.TextNode && strings.Contains(n.Data, "\n") {
			return true
		}
	}
	return false
}

// replaceListing makes a pre of a code element that is shown as a block.
func replaceListing(code *html.Node) {
	if htmltree.Enclosing(code, atom.Pre) != nil {
		return
	}
	htmltree.Rename(code, atom.Pre)
	// Verso cuts one listing into pieces, to show the output of each command after it.
	for next := htmltree.Next(code); isVersoPiece(code) && isVersoPiece(next); next = htmltree.Next(code) {
		htmltree.Remove(next)
		htmltree.Rename(next, atom.Div)
		code.AppendChild(next)
	}
}

func isVersoPiece(n *html.Node) bool {
	return n != nil && htmltree.HasClass(n, "hl") && htmltree.HasClass(n, "block", "lean-output")
}
