package document

import (
	"bytes"
	"context"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// A builder makes the HTML of one document, within limits.
type builder struct {
	*progress
	root, head, body *html.Node
	notes            *html.Node // the list of footnotes, which ends the body
	noteCount        int

	elements, bytes int
}

func newBuilder(ctx context.Context) *builder {
	b := &builder{progress: &progress{ctx: ctx}, root: htmltree.NewElement(atom.Html), notes: htmltree.NewElement(atom.Ol)}
	b.head = b.add(b.root, atom.Head)
	b.body = b.add(b.root, atom.Body)
	b.set(b.add(b.head, atom.Meta), "charset", "utf-8")
	return b
}

// spend counts what is about to be added, and reports whether it may be.
func (b *builder) spend(elements, bytes int) bool {
	b.elements += elements
	b.bytes += bytes
	if b.elements > maxElements || b.bytes > maxBytes {
		b.fail(errTooMuchContent)
	}
	return b.err == nil
}

// add appends a new element to parent, which may be nil.
func (b *builder) add(parent *html.Node, tag atom.Atom) *html.Node {
	n := htmltree.NewElement(tag)
	if b.spend(1, 0) && parent != nil {
		parent.AppendChild(n)
	}
	return n
}

func (b *builder) set(n *html.Node, name, value string) {
	if b.spend(0, len(name)+len(value)) {
		htmltree.SetAttr(n, name, value)
	}
}

func (b *builder) text(parent *html.Node, text string) {
	if text != "" && b.spend(0, len(text)) {
		parent.AppendChild(htmltree.NewText(text))
	}
}

// lines adds text in which a line break is meant as one.
func (b *builder) lines(parent *html.Node, text string) {
	for line := range strings.Lines(text) {
		if !b.ok() {
			return
		}
		b.text(parent, strings.TrimRight(line, "\r\n"))
		if strings.HasSuffix(line, "\n") {
			b.add(parent, atom.Br)
		}
	}
}

// link returns the element for the text of a link. That is parent itself if the
// target is a place in the document, a file on the author's disk or a script.
func (b *builder) link(parent *html.Node, target string) *html.Node {
	if !isWebTarget(target) {
		return parent
	}
	if last := parent.LastChild; last != nil && last.DataAtom == atom.A && htmltree.Attr(last, "href") == target {
		return last // a link is cut into a run for each change of style
	}
	a := b.add(parent, atom.A)
	b.set(a, "href", target)
	return a
}

func isWebTarget(target string) bool {
	scheme, _, _ := strings.Cut(target, ":")
	switch strings.ToLower(scheme) {
	case "http", "https", "mailto", "tel":
		return true
	}
	u, err := url.Parse(target)
	return err == nil && u.Scheme == "" && u.Path != "" && !strings.Contains(target, `\`)
}

// A look is how a run of text is set.
type look struct{ bold, italic, struck, code, raised, lowered bool }

// styled returns the element for text that has a look.
func (b *builder) styled(parent *html.Node, l look) *html.Node {
	for _, mark := range [...]struct {
		isSet bool
		tag   atom.Atom
	}{{l.bold, atom.Strong}, {l.italic, atom.Em}, {l.struck, atom.S}, {l.code, atom.Code}, {l.raised, atom.Sup}, {l.lowered, atom.Sub}} {
		if mark.isSet {
			parent = b.last(parent, mark.tag)
		}
	}
	return parent
}

// last returns parent's last child if that has a tag and no attributes, and otherwise adds one.
func (b *builder) last(parent *html.Node, tag atom.Atom) *html.Node {
	if n := parent.LastChild; n != nil && n.DataAtom == tag && len(n.Attr) == 0 {
		return n
	}
	return b.add(parent, tag)
}

// note adds a footnote's mark to parent, and returns the element for the note's text.
func (b *builder) note(parent *html.Node) *html.Node {
	b.noteCount++
	number := strconv.Itoa(b.noteCount)
	raised := b.add(parent, atom.Sup)
	b.set(raised, "class", "footnote")
	mark := b.add(raised, atom.A)
	b.set(mark, "href", "#note-"+number)
	b.text(mark, number)
	note := b.add(b.notes, atom.Li)
	b.set(note, "id", "note-"+number)
	return note
}

// properties are what a file says about itself.
type properties struct{ title, author, description, keywords, language, created, modified string }

func (b *builder) describe(p properties) {
	b.text(b.add(b.head, atom.Title), p.title)
	if p.language != "" {
		b.set(b.root, "lang", p.language)
	}
	for _, meta := range []attribute{
		{"author", p.author}, {"description", p.description}, {"keywords", p.keywords},
		{"datePublished", p.created}, {"dateModified", p.modified},
	} {
		if meta.value != "" {
			n := b.add(b.head, atom.Meta)
			b.set(n, "name", meta.name)
			b.set(n, "content", meta.value)
		}
	}
}

// joined returns the texts of e's children of one name, as a list.
func joined(e *element, name string) string {
	var texts []string
	for child := range e.all(name) {
		texts = append(texts, child.content())
	}
	return strings.Join(texts, ", ")
}

// render returns the HTML, or the conversion's error.
func (b *builder) render() ([]byte, error) {
	if !b.ok() {
		return nil, b.err
	}
	if b.noteCount > 0 {
		b.body.AppendChild(b.notes)
	}
	out := bytes.NewBufferString("<!DOCTYPE html>")
	if err := html.Render(out, b.root); err != nil {
		return nil, damaged("%v", err)
	}
	if out.Len() > maxBytes {
		return nil, errTooMuchContent
	}
	return out.Bytes(), nil
}
