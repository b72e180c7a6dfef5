// Package page owns the step from bytes to what people want of a page: its
// title, links, text and Markdown. It touches no network.
package page

import (
	"bytes"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const maxTitleRunes = 1000

// A Page is a parsed [Source].
type Page struct {
	URL   string
	Title string

	content []byte     // the source in UTF-8
	root    *html.Node // nil unless the source is HTML
	base    weburl.Base
	hrefs   map[string]string // references already resolved; "" if not http or https
}

// Parse reads src. HTML is parsed as a browser would; any other text is kept
// as it is. The error is a [*tasks.Error].
func Parse(src *Source) (*Page, error) {
	contentType := src.Header.Get("Content-Type")
	if contentType == "" {
		// The sniffer's charset is a guess, and would overrule the page's own.
		contentType = mediaType(http.DetectContentType(src.Body))
	}
	if err := CheckType(contentType); err != nil {
		return nil, err
	}
	p := &Page{URL: src.URL, content: toUTF8(src.Body, contentType), hrefs: map[string]string{}}
	if !isHTML(mediaType(contentType)) {
		return p, nil
	}

	var err error
	if p.root, err = html.Parse(bytes.NewReader(p.content)); err != nil {
		return nil, tasks.Errorf(tasks.CodeTooLarge, "the page is nested deeper than the parser's limit: %v", err)
	}
	if p.base, err = weburl.NewBase(src.URL); err != nil {
		return nil, err
	}
	p.readHead()
	return p, nil
}

// readHead takes the first title and the first base, wherever they stand.
func (p *Page) readHead() {
	var hasTitle, hasBase bool
	for n := range elements(p.root) {
		switch {
		case n.DataAtom == atom.Title && n.Namespace == "" && !hasTitle:
			hasTitle = true
			p.Title = fmt.Sprintf("%.*s", maxTitleRunes, collapse(textOf(n)))
		case n.DataAtom == atom.Base && attr(n, "href") != "" && !hasBase:
			hasBase = true
			if u, err := p.base.Resolve(attr(n, "href")); err == nil {
				p.base, _ = weburl.NewBase(u.String()) // it has just been parsed
			}
		}
	}
}

// Fill puts the page into r, in the formats that job asks for.
func (p *Page) Fill(r *tasks.Result, job *tasks.Job) error {
	r.FinalURL, r.Title = p.URL, p.Title
	for _, format := range job.Formats {
		switch format {
		case tasks.FormatMarkdown:
			markdown, err := p.Markdown()
			if err != nil {
				return err
			}
			r.Markdown = &markdown
		case tasks.FormatText:
			r.Text = new(p.Text())
		case tasks.FormatHTML:
			r.HTML = new(string(p.content))
		case tasks.FormatLinks:
			r.Links = p.Links()
		}
	}
	return nil
}

// elements yields the elements below root in document order, leaving out the
// inert contents of templates.
func elements(root *html.Node) iter.Seq[*html.Node] {
	return func(yield func(*html.Node) bool) {
		var visit func(*html.Node) bool
		visit = func(parent *html.Node) bool {
			for n := range parent.ChildNodes() {
				if n.Type == html.ElementNode && n.DataAtom != atom.Template && (!yield(n) || !visit(n)) {
					return false
				}
			}
			return true
		}
		if root != nil {
			visit(root)
		}
	}
}

func attrIndex(n *html.Node, name string) int {
	return slices.IndexFunc(n.Attr, func(a html.Attribute) bool { return a.Key == name })
}

func attr(n *html.Node, name string) string {
	if i := attrIndex(n, name); i >= 0 {
		return n.Attr[i].Val
	}
	return ""
}

// textOf returns all the text below n, visible or not.
func textOf(n *html.Node) string {
	var text strings.Builder
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text.WriteString(d.Data)
		}
	}
	return text.String()
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }
