package page

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"net/url"

	"golang.org/x/text/encoding/unicode"

	"github.com/trawlfleet/trawl/internal/page/document"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// convertedType marks the HTML of a document in a [Source]. Its parameter "from" is the file's own media type.
// It is not text/html, since a browser has nothing to add to such a page.
const convertedType = "application/vnd.trawl.document"

// readDocument reads an Office file or an EPUB.
func (p *Page) readDocument(file []byte) error {
	doc, err := document.Read(context.Background(), file)
	switch {
	case errors.Is(err, document.ErrTooLarge):
		return tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	case err != nil:
		return tasks.Errorf(tasks.CodeUnsupportedType, "%v", err)
	}
	p.media, p.content, p.encoding = doc.MediaType, doc.HTML, unicode.UTF8
	return p.readHTML()
}

// readConverted reads what [Source.Unpacked] has made of a document.
func (p *Page) readConverted() error {
	_, parameters, _ := mime.ParseMediaType(p.header.Get("Content-Type")) // without them, the type stays as it is
	if from := parameters["from"]; document.IsMediaType(from) {
		p.media = from
	}
	return p.readHTML()
}

// readCSV makes a table of the page's text, if that is one.
func (p *Page) readCSV() error {
	table := document.ReadCSV(string(p.content))
	if table == nil {
		p.kind = plainKind
		return nil
	}
	p.csv, p.content, p.encoding = p.content, table, unicode.UTF8
	return p.readHTML()
}

// Unpacked is [Source.UTF8], but also turns an Office file or an EPUB into text that parses as the same page.
// A secret can then be found in it and replaced. In the archive it is compressed, and any change would fail a checksum.
func (s *Source) Unpacked() *Source {
	if _, kind := s.sniff(); kind != documentKind {
		return s.UTF8()
	}
	doc, err := document.Read(context.Background(), s.Body)
	if err != nil {
		return s
	}
	return s.withBody(mime.FormatMediaType(convertedType, map[string]string{"from": doc.MediaType, "charset": "utf-8"}), doc.HTML)
}

// DocumentText returns an Office file or an EPUB as Markdown, in which an empty cell keeps its place.
// isDocument is false for any other file. The error is a [*tasks.Error].
func DocumentText(name string, file []byte) (text string, isDocument bool, err error) {
	if !document.MayBegin(file) && !document.IsCompoundFile(file) {
		return "", false, nil
	}
	p, err := Parse(&Source{URL: "file:///" + url.PathEscape(name), Status: http.StatusOK, Body: file})
	if err != nil {
		return "", true, err
	}
	defer p.Release()
	text, err = p.Markdown(false)
	return text, true, err
}
