package document

import (
	"bytes"
	"fmt"
	"net/url"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

const epubContainer = "META-INF/container.xml"

var (
	// selfClosed matches an element that XHTML closes at once, and that HTML would leave open.
	selfClosed  = regexp.MustCompile(`<([a-zA-Z][\w:-]*)(\s[^<>]*)?/>`)
	hidingStyle = regexp.MustCompile(`(?i)display\s*:\s*none|visibility\s*:\s*hidden`)
)

// An epubChapter copies one file of a book into the document.
type epubChapter struct {
	reader
	name    string
	numbers map[string]int // of all chapters, by entryKey
}

func (r reader) readEPUB() {
	name := r.archive.xml(epubContainer).child("rootfiles", "rootfile").attr("full-path")
	book := r.archive.xml(name)
	r.describeBook(book.child("metadata"))

	items := book.child("manifest").index("item", "id")
	var chapters []string
	numbers := map[string]int{}
	for ref := range book.child("spine").all("itemref") {
		item := items[ref.attr("idref")]
		chapter := resolvePart(name, item.attr("href"))
		if numbers[entryKey(chapter)] == 0 && !strings.HasPrefix(item.attr("media-type"), "image/") {
			chapters = append(chapters, chapter)
			numbers[entryKey(chapter)] = len(chapters)
		}
	}
	// A book that is free to read may still have encrypted fonts.
	for _, encrypted := range r.archive.optionalXML("META-INF/encryption.xml").find("CipherReference") {
		if numbers[entryKey(resolvePart("", encrypted.attr("URI")))] > 0 {
			r.fail(ErrProtected)
		}
	}
	for _, chapter := range chapters {
		epubChapter{reader: r, name: chapter, numbers: numbers}.read()
	}
}

func (r reader) describeBook(metadata *element) {
	r.describe(properties{
		title:       metadata.child("title").content(),
		author:      joined(metadata, "creator"),
		description: metadata.child("description").content(),
		keywords:    joined(metadata, "subject"),
		language:    metadata.child("language").content(),
		created:     metadata.child("date").content(),
		modified:    metadata.index("meta", "property")["dcterms:modified"].content(),
	})
}

// read parses the chapter as HTML, since many books are not the well-formed XML that they should be.
func (c epubChapter) read() {
	source := c.archive.text(c.name)
	if len(source) > maxBytes {
		c.fail(errTooMuchContent)
	}
	if isCutShort(source) {
		c.fail(damaged("its chapter %q is cut short", c.name))
	}
	if !c.ok() {
		return
	}
	tree, err := htmltree.Parse(selfClosed.ReplaceAllFunc(source, closeElement))
	if err != nil {
		c.fail(fmt.Errorf("%w: %w", ErrTooLarge, err))
		return
	}
	defer tree.Release()
	section := c.add(c.body, atom.Section)
	c.set(section, "id", c.id(c.name, ""))
	for n := range htmltree.Elements(tree.Root) {
		if n.DataAtom == atom.Body {
			c.copyChildren(section, n)
			break
		}
	}
}

// isCutShort reports whether a chapter that declares itself to be XHTML lacks its end.
func isCutShort(source []byte) bool {
	isXHTML := bytes.HasPrefix(source, []byte("<?xml")) && bytes.Contains(source, []byte("<html"))
	return isXHTML && !bytes.Contains(source, []byte("</html")) && !bytes.Contains(source, []byte("</body"))
}

func closeElement(tag []byte) []byte {
	if name := selfClosed.FindSubmatch(tag)[1]; string(name) != "br" { // HTML reads </br> as another break
		return fmt.Appendf(nil, "%s></%s>", tag[:len(tag)-len("/>")], name)
	}
	return tag
}

func (c epubChapter) copyChildren(parent, source *html.Node) {
	for n := source.FirstChild; n != nil && c.ok(); n = n.NextSibling {
		switch {
		case n.Type == html.TextNode:
			c.text(parent, n.Data)
		case n.Type == html.ElementNode && isShown(n):
			copied := c.add(parent, n.DataAtom)
			copied.Data, copied.Namespace = n.Data, n.Namespace
			if htmltree.IsPreformatted(n) {
				htmltree.Rename(copied, atom.Pre) // the text of an xmp would be written without escapes
			}
			c.spend(0, len(n.Data))
			c.copyAttributes(copied, n)
			c.copyChildren(copied, n)
		}
	}
}

// isShown reports whether an element is a part of the book's text. A note counts even if it is hidden until its mark is pressed.
func isShown(n *html.Node) bool {
	switch n.DataAtom {
	case atom.Script, atom.Style, atom.Link, atom.Meta, atom.Base, atom.Title, atom.Template, atom.Noscript, atom.Noembed,
		atom.Noframes, atom.Iframe, atom.Frame, atom.Embed, atom.Audio, atom.Video, atom.Svg:
		return false
	case atom.Img:
		return isAbsolute(htmltree.Attr(n, "src")) // one in the archive has no address
	}
	isHidden := htmltree.HasAttr(n, "hidden") || hidingStyle.MatchString(htmltree.Attr(n, "style"))
	return !isHidden || strings.Contains(htmltree.Attr(n, "epub:type"), "note")
}

func (c epubChapter) copyAttributes(copied, n *html.Node) {
	for _, a := range n.Attr {
		switch a.Key {
		case "id", "name":
			c.set(copied, "id", c.id(c.name, a.Val))
		case "href":
			if target := c.target(a.Val); target != "" {
				c.set(copied, "href", target)
			}
		case "epub:type":
			if strings.Contains(a.Val, "noteref") {
				c.set(copied, "role", "doc-noteref")
			}
		case "src":
			if n.DataAtom == atom.Img {
				c.set(copied, a.Key, a.Val)
			}
		case "class", "role", "style", "lang", "dir", "title", "alt", "colspan", "rowspan", "start", "value", "type", "checked",
			"display", "encoding", "alttext", "mathvariant", "open", "close", "accent", "linethickness":
			c.set(copied, a.Key, a.Val)
		}
	}
}

// id makes an id of a chapter unique in the book.
func (c epubChapter) id(chapter, id string) string {
	return strings.TrimSuffix("c"+strconv.Itoa(c.numbers[entryKey(chapter)])+"-"+id, "-")
}

// target turns a link to a chapter into one to a place in the document. It returns "" for a link to any other part.
func (c epubChapter) target(ref string) string {
	if isAbsolute(ref) {
		return ref
	}
	file, id, _ := strings.Cut(ref, "#")
	chapter := c.name
	if file != "" {
		chapter = resolvePart(c.name, file)
	}
	if c.numbers[entryKey(chapter)] == 0 {
		return ""
	}
	return "#" + c.id(chapter, id)
}

func isAbsolute(ref string) bool {
	u, err := url.Parse(ref)
	return err == nil && u.IsAbs() && isWebTarget(ref)
}
