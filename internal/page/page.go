// Package page owns the step from bytes to what people want of a page: its
// title, links, metadata, text and Markdown. It touches no network.
package page

import (
	"bytes"
	"context"
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"
	"golang.org/x/text/encoding"

	"github.com/trawlfleet/trawl/internal/page/hiddentext"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/maincontent"
	"github.com/trawlfleet/trawl/internal/page/normalize"
	"github.com/trawlfleet/trawl/internal/page/pdf"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const maxTitleRunes = 1000

// selfClosed matches what XHTML closes at once, but would swallow the rest of the page as HTML.
var selfClosed = regexp.MustCompile(`<(script|style|title|textarea|iframe|noscript)(\s[^<>]*)?/>`)

// A Page is a parsed [Source]. It remembers what it works out, so it is not safe
// for concurrent use.
type Page struct {
	URL   string
	Title string

	header   http.Header
	media    string
	kind     kind
	encoding encoding.Encoding
	content  []byte // the source in UTF-8, or a document's HTML
	csv      []byte // the source of a table that was read from CSV

	// These are set only for HTML, and for a document that has been turned into HTML.
	tree  *htmltree.Tree
	root  *html.Node
	metas []*html.Node // meta, link and script elements
	links []*html.Node // elements that may lead to another page
	refs  *resolver
	main  *maincontent.Content // nil until it is asked for

	hasFormulas bool
}

// Parse reads src. HTML is parsed as a browser would, a PDF, an Office file, an EPUB or CSV is turned into HTML first,
// and any other text is kept as it is. To have a scan read, call [Source.Converted] first.
// The error is a [*tasks.Error].
func Parse(src *Source) (*Page, error) {
	src, _, err := src.Converted(context.Background(), pdf.Options{SkipsOCR: true})
	if err != nil {
		return nil, err
	}
	p := &Page{URL: src.URL, header: src.Header}
	p.media, p.kind = src.sniff()
	if p.media == "text/plain" && namesMarkdown(p.URL) {
		p.kind = markdownKind
	}
	if p.kind == unsupported {
		return nil, errUnsupported(p.media)
	}
	err = p.readText(src.Body)
	if err != nil {
		return nil, tasks.AsError(err)
	}
	return p, nil
}

func (p *Page) readText(body []byte) error {
	p.content, p.encoding = decode(body, p.header.Get("Content-Type"), p.kind)
	switch p.kind {
	case htmlKind:
		return p.readHTML()
	case convertedKind:
		return p.readConverted()
	case csvKind:
		return p.readCSV()
	default:
		return nil
	}
}

func (p *Page) readHTML() (err error) {
	document := p.content
	if p.media == xhtmlType {
		document = selfClosed.ReplaceAll(document, []byte("<$1$2></$1>"))
	}
	p.tree, err = htmltree.Parse(document)
	if err != nil {
		return tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	}
	p.root = p.tree.Root
	// The first title and the first base count, wherever they stand.
	var hasTitle bool
	var base string
	var pass normalize.Pass
	for n := range htmltree.Elements(p.root) {
		pass.Note(n)
		switch n.DataAtom {
		case atom.Title:
			if n.Namespace == "" && !hasTitle {
				p.Title, hasTitle = clip(htmltree.RawText(n), maxTitleRunes), true
			}
		case atom.Base:
			if base == "" {
				base = htmltree.Attr(n, "href")
			}
		case atom.A, atom.Area, atom.Frame, atom.Iframe:
			p.links = append(p.links, n)
		case atom.Meta, atom.Link:
			p.links, p.metas = append(p.links, n), append(p.metas, n)
		case atom.Script:
			p.metas = append(p.metas, n)
		}
	}
	if !p.IsHTML() {
		document = nil // no script sets the TeX in a document's text, so it is not searched for any
	}
	pass.Apply(p.root, document)
	p.hasFormulas = pass.HasFormulas()
	p.refs, err = newResolver(p.URL, base, p.encoding)
	if err != nil {
		return fmt.Errorf("the page's URL: %w", err)
	}
	return p.refs.checkSize(len(p.links))
}

// Release gives the page's memory to the next one, and leaves it empty. What its
// methods have returned stays good, but for nodes. It need not be called.
func (p *Page) Release() {
	if p.tree != nil {
		p.tree.Release()
	}
	*p = Page{}
}

// IsHTML reports whether the page is HTML, which a browser can render.
func (p *Page) IsHTML() bool { return p.kind == htmlKind }

// IsDocument reports whether the page is a PDF, an Office file, an EPUB or CSV that has been turned into HTML.
func (p *Page) IsDocument() bool { return p.root != nil && !p.IsHTML() }

// HTML returns the page's source in UTF-8, or the HTML that a document was turned into.
func (p *Page) HTML() string {
	if !bytes.Contains(p.content, []byte(hiddentext.Attribute)) {
		return string(p.content)
	}
	return string(computedStyle.ReplaceAll(p.content, nil))
}

var computedStyle = regexp.MustCompile(` ` + hiddentext.Attribute + `="[^"]*"`)

// Validators returns the headers by which a later request can ask whether the page has changed.
func (p *Page) Validators() (etag, lastModified string) {
	const longest = 500
	return clip(p.header.Get("ETag"), longest), clip(p.header.Get("Last-Modified"), longest)
}

// clip collapses white space, and keeps at most limit characters.
func clip(text string, limit int) string {
	if len(text) <= limit && isCollapsed(text) {
		return text
	}
	var out strings.Builder
	out.Grow(min(len(text), limit))
	for word := range strings.FieldsSeq(text) {
		if out.Len() > 0 {
			out.WriteByte(' ')
			limit--
		}
		for _, r := range word {
			if limit <= 0 {
				return strings.TrimSpace(out.String())
			}
			out.WriteRune(r)
			limit--
		}
	}
	return out.String()
}

// isCollapsed reports whether text is printable ASCII, with single spaces between its words and none around them.
func isCollapsed(text string) bool {
	last := byte(' ')
	for i := range len(text) {
		c := text[i]
		if c < ' ' || c >= utf8.RuneSelf || c == ' ' && last == ' ' {
			return false
		}
		last = c
	}
	return last != ' '
}
