package page

import (
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/hiddentext"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// CleanHTML returns the elements that [Page.Markdown] is made of, as a document without a head, scripts, styles
// or comments, and with absolute links. Text that is not HTML comes in a pre. The error is a [*tasks.Error].
func (p *Page) CleanHTML(main bool) (string, error) {
	if p.root == nil {
		return "<html><body><pre>\n" + html.EscapeString(string(p.content)) + "</pre></body></html>", nil
	}
	content := p.choose(main)
	body := &html.Node{Type: html.ElementNode, DataAtom: atom.Body, Data: "body"}
	if content.Heading != nil {
		p.appendClean(body, content.Heading, nil)
	}
	p.appendClean(body, content.Root, func(n *html.Node) bool { return content.Omit[n] || n == content.Heading })

	var out strings.Builder
	if err := html.Render(&out, body); err != nil {
		return "", tasks.Errorf(tasks.CodeInternal, "the page cannot be written as HTML: %v", err)
	}
	return "<html>" + out.String() + "</html>", nil
}

// appendClean gives parent a copy of what can be read of n. isOmitted may be nil.
func (p *Page) appendClean(parent, n *html.Node, isOmitted func(*html.Node) bool) {
	isInvisible := htmltree.IsUnreadable(n) || n.DataAtom == atom.Meta || n.DataAtom == atom.Link || n.DataAtom == atom.Base
	if isInvisible || isOmitted != nil && isOmitted(n) {
		return
	}
	isWrapper := n.Type == html.DocumentNode || n.DataAtom == atom.Html || n.DataAtom == atom.Body
	if !isWrapper {
		copied := copyNode(n)
		p.cleanAttributes(copied)
		parent.AppendChild(copied)
		parent = copied
	}
	for child := range n.ChildNodes() {
		p.appendClean(parent, child, isOmitted)
	}
}

func (p *Page) cleanAttributes(n *html.Node) {
	source := htmltree.Attr(n, "src")
	if n.DataAtom == atom.Img {
		source = htmltree.ImageSource(n)
	}
	target := htmltree.Attr(n, "href")
	n.Attr = slices.DeleteFunc(n.Attr, func(a html.Attribute) bool {
		isMark := strings.Contains(a.Key, " ") || a.Key == hiddentext.Attribute
		return isMark || strings.HasPrefix(a.Key, "on") || slices.Contains([]string{"style", "href", "src", "srcset"}, a.Key)
	})
	for _, reference := range []html.Attribute{{Key: "href", Val: target}, {Key: "src", Val: source}} {
		if reference.Val == "" {
			continue
		}
		reference.Val = p.refs.display(reference.Val)
		if reference.Val != "" {
			n.Attr = append(n.Attr, reference)
		}
	}
}
