package page

import (
	"io"
	"maps"
	"strings"

	"golang.org/x/net/html"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/maincontent"
	"github.com/trawlfleet/trawl/internal/page/markdown"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Text returns the page's readable text, with a line for each block. With main,
// it leaves out navigation and other boilerplate.
func (p *Page) Text(main bool) string {
	if p.csv != nil {
		return string(p.csv) // unlike a table's text, it keeps the places of empty cells
	}
	if p.root == nil {
		return string(p.content)
	}
	content := p.choose(main)
	return htmltree.Text(content.Root, content.Omit)
}

// WriteText writes what [Page.Text] returns of the whole page.
func (p *Page) WriteText(out io.Writer) error {
	if p.csv == nil && p.root != nil {
		return htmltree.WriteText(out, p.root)
	}
	_, err := io.WriteString(out, p.Text(false))
	return err
}

// Markdown returns the page as GitHub-flavoured Markdown with absolute links.
// With main, it leaves out boilerplate, and opens with the page's heading. The
// error is a [*tasks.Error].
func (p *Page) Markdown(main bool) (string, error) { return p.markdownWithAnchors(main, nil) }

// markdownWithAnchors is Markdown, and calls onAnchor as [markdown.Options] describes.
func (p *Page) markdownWithAnchors(main bool, onAnchor func(offset int, name string)) (string, error) {
	if p.root == nil {
		return p.plainMarkdown(), nil
	}
	content := p.choose(main)
	opts := markdown.Options{Resolve: p.refs.display, Omit: content.Omit, HasFormulas: p.hasFormulas, OnAnchor: onAnchor}
	roots := []*html.Node{content.Root}
	if content.Heading != nil {
		opts.Omit = maps.Clone(content.Omit)
		opts.Omit[content.Heading] = true
		roots = []*html.Node{content.Heading, content.Root}
	}
	text, err := markdown.Render(opts, roots...)
	if err != nil {
		return "", tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	}
	return text, nil
}

// plainMarkdown fences text whose spacing may matter, and which may hold anything. Markdown is passed on as it is.
func (p *Page) plainMarkdown() string {
	text := strings.TrimRight(string(p.content), "\r\n")
	switch {
	case text == "" || p.kind == markdownKind:
		return text
	case p.kind == jsonKind:
		return markdown.Fence(text, "json")
	case p.kind == xmlKind:
		return markdown.Fence(text, "xml")
	}
	return markdown.Fence(text, "")
}

func (p *Page) choose(main bool) maincontent.Content {
	if !main {
		return maincontent.Content{Root: p.root}
	}
	if !p.IsHTML() {
		return maincontent.Content{Root: p.root, Omit: p.runningText()}
	}
	if p.main == nil {
		p.main = new(maincontent.Find(p.root))
	}
	return *p.main
}
