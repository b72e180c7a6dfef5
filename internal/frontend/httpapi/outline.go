package httpapi

import (
	"bytes"
	"slices"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// maxOutlineBytes is the most Markdown that is rendered. Longer text is shown as it is written.
const maxOutlineBytes = 1 << 20

// A node is an element of rendered Markdown, whose children are nodes and
// strings. The dashboard builds it piece by piece, and so never parses markup.
type node struct {
	Tag      string `json:"tag"`
	Href     string `json:"href,omitempty"`  // http or https
	Start    string `json:"start,omitempty"` // of a numbered list
	Children []any  `json:"children"`
}

var tags = []string{
	"p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "li", "blockquote", "pre", "code", "em", "strong", "del", "br", "hr",
	"table", "thead", "tbody", "tr", "th", "td",
}

func outline(markdown string) *node {
	if len(markdown) <= maxOutlineBytes {
		var rendered bytes.Buffer
		if newMarkdown().Convert([]byte(markdown), &rendered) == nil {
			if root, err := html.Parse(&rendered); err == nil {
				return nodeOf(root.LastChild.LastChild, false) // the body
			}
		}
	}
	return &node{Tag: "pre", Children: []any{markdown}}
}

// newMarkdown has no parser for HTML, which therefore stays text.
func newMarkdown() goldmark.Markdown {
	without := func(parsers []util.PrioritizedValue, unwanted any) []util.PrioritizedValue {
		return slices.DeleteFunc(parsers, func(p util.PrioritizedValue) bool { return p.Value == unwanted })
	}
	return goldmark.New(goldmark.WithParser(parser.NewParser(
		parser.WithBlockParsers(without(parser.DefaultBlockParsers(), parser.NewHTMLBlockParser())...),
		parser.WithInlineParsers(without(parser.DefaultInlineParsers(), parser.NewRawHTMLParser())...),
		parser.WithInlineParsers(util.Prioritized(lineBreakParser{}, 0)),
		parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
	)), goldmark.WithExtensions(extension.Table, extension.Strikethrough))
}

// lineBreakParser reads <br>, which is how Markdown breaks a line in a table's cell.
type lineBreakParser struct{}

func (lineBreakParser) Trigger() []byte { return []byte("<") }

func (lineBreakParser) Parse(_ ast.Node, block text.Reader, _ parser.Context) ast.Node {
	const tag = "<br>"
	if line, _ := block.PeekLine(); !bytes.HasPrefix(line, []byte(tag)) {
		return nil
	}
	block.Advance(len(tag))
	lineBreak := ast.NewText()
	lineBreak.SetHardLineBreak(true)
	return lineBreak
}

func nodeOf(el *html.Node, isInLink bool) *node {
	n := &node{Tag: "span", Children: []any{}}
	if slices.Contains(tags, el.Data) {
		n.Tag = el.Data
	}
	// An image becomes a link, since to load it would tell its site who is reading.
	for _, attribute := range el.Attr {
		switch attribute.Key {
		case "href", "src":
			if u, err := weburl.Parse(attribute.Val); err == nil && !isInLink {
				n.Tag, n.Href = "a", u.String()
			}
		case "start":
			n.Start = attribute.Val
		case "alt":
			n.Children = append(n.Children, "[image] "+attribute.Val)
		}
	}
	for child := range el.ChildNodes() {
		if child.Type == html.TextNode {
			n.Children = append(n.Children, child.Data)
		} else {
			n.Children = append(n.Children, nodeOf(child, isInLink || n.Tag == "a"))
		}
	}
	return n
}
