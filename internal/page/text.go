package page

import (
	"strings"
	"unicode"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
)

// Text returns the page's readable text, with a line for each block.
func (p *Page) Text() string {
	if p.root == nil {
		return string(p.content)
	}
	var w textWriter
	w.node(p.root, false)
	return w.out.String()
}

// A textWriter collapses white space as a browser does.
type textWriter struct {
	out strings.Builder
	gap byte // what separates the next word from the last: 0, ' ', '\t' or '\n'
}

func (w *textWriter) node(n *html.Node, preformatted bool) {
	switch {
	case n.Type == html.TextNode && preformatted:
		w.write(n.Data)
	case n.Type == html.TextNode:
		w.words(n.Data)
	case !isUnreadable(n):
		gap := gapAround(n)
		w.separate(gap)
		for child := range n.ChildNodes() {
			w.node(child, preformatted || n.DataAtom == atom.Pre)
		}
		w.separate(gap)
	}
}

func (w *textWriter) words(text string) {
	for text != "" {
		word := strings.TrimLeftFunc(text, unicode.IsSpace)
		if len(word) < len(text) {
			w.separate(' ')
		}
		end := strings.IndexFunc(word, unicode.IsSpace)
		if end < 0 {
			end = len(word)
		}
		w.write(word[:end])
		text = word[end:]
	}
}

// separate asks for a gap. Of several in a row, the widest is written.
func (w *textWriter) separate(gap byte) {
	const byWidth = "\x00 \t\n"
	if strings.IndexByte(byWidth, gap) > strings.IndexByte(byWidth, w.gap) {
		w.gap = gap
	}
}

func (w *textWriter) write(text string) {
	if text == "" {
		return
	}
	if w.gap != 0 && w.out.Len() > 0 {
		w.out.WriteByte(w.gap)
	}
	w.gap = 0
	w.out.WriteString(text)
}

func gapAround(n *html.Node) byte {
	switch n.DataAtom {
	case atom.Td, atom.Th:
		return '\t'
	case atom.Button, atom.Option, atom.Input:
		return ' '
	case atom.Address, atom.Article, atom.Aside, atom.Blockquote, atom.Br, atom.Caption, atom.Center, atom.Dd, atom.Details,
		atom.Dialog, atom.Div, atom.Dl, atom.Dt, atom.Fieldset, atom.Figcaption, atom.Figure, atom.Footer, atom.Form,
		atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6, atom.Header, atom.Hr, atom.Legend, atom.Li, atom.Main,
		atom.Nav, atom.Ol, atom.P, atom.Pre, atom.Section, atom.Summary, atom.Table, atom.Tr, atom.Ul:
		return '\n'
	}
	return 0
}

// isUnreadable reports whether n holds something other than the page's text.
func isUnreadable(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Head, atom.Title, atom.Script, atom.Style, atom.Noscript, atom.Template, atom.Iframe, atom.Noframes, atom.Noembed, atom.Textarea:
		return true
	}
	return n.Type == html.CommentNode
}
