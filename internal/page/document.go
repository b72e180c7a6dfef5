package page

import (
	"context"
	"errors"
	"mime"
	"net/http"
	"net/url"

	"golang.org/x/net/html"
	"golang.org/x/text/encoding/unicode"

	"github.com/trawlfleet/trawl/internal/page/document"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/pdf"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// convertedType marks the HTML of a document in a [Source]. Its parameter "from" is the file's own media type.
// It is not text/html, since a browser has nothing to add to such a page.
const convertedType = "application/vnd.trawl.document"

// Converted turns a PDF, an Office file or an EPUB into HTML that parses as the same page, and returns any other page as it is.
// The stages of a task pass that on, so a scan is recognised once. partial is set if some pages of a PDF could not be read.
// The error is a [*tasks.Error].
func (s *Source) Converted(ctx context.Context, opts pdf.Options) (converted *Source, partial *tasks.Partial, err error) {
	if len(s.Body) > MaxBytes {
		return nil, nil, ErrTooLarge
	}
	switch _, kind := s.sniff(); kind {
	case pdfKind:
		return s.convertPDF(ctx, opts)
	case documentKind:
		converted, err = s.convertDocument(ctx)
		return converted, nil, err
	default:
		return s, nil, nil
	}
}

func (s *Source) convertPDF(ctx context.Context, opts pdf.Options) (*Source, *tasks.Partial, error) {
	doc, err := pdf.Read(ctx, s.Body, opts)
	_, isScan := errors.AsType[*pdf.Unread](err)
	switch {
	case isScan:
		return nil, nil, tasks.Errorf(tasks.CodeNeedsOCR, "%v", err)
	case pdf.IsTooLarge(err):
		return nil, nil, tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	case pdf.IsUnreadable(err):
		return nil, nil, tasks.Errorf(tasks.CodeUnreadableFile, "%v", err)
	case err != nil:
		return nil, nil, err
	}
	return s.withHTML(pdfType, doc.HTML), partialFor(doc.Unread), nil
}

func partialFor(unread *pdf.Unread) *tasks.Partial {
	if unread == nil {
		return nil
	}
	return &tasks.Partial{Reason: tasks.PartialScanned, Message: unread.Error()}
}

func (s *Source) convertDocument(ctx context.Context) (*Source, error) {
	doc, err := document.Read(ctx, s.Body)
	switch {
	case errors.Is(err, document.ErrTooLarge):
		return nil, tasks.Errorf(tasks.CodeTooLarge, "%v", err)
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, document.ErrDamaged), errors.Is(err, document.ErrProtected):
		return nil, tasks.Errorf(tasks.CodeUnreadableFile, "%v", err)
	case err != nil:
		return nil, tasks.Errorf(tasks.CodeUnsupportedType, "%v", err)
	default:
		return s.withHTML(doc.MediaType, doc.HTML), nil
	}
}

func (s *Source) withHTML(from string, source []byte) *Source {
	return s.withBody(mime.FormatMediaType(convertedType, map[string]string{"from": from, "charset": "utf-8"}), source)
}

// readConverted reads what [Source.Converted] has made of a document.
func (p *Page) readConverted() error {
	_, parameters, _ := mime.ParseMediaType(p.header.Get("Content-Type")) // without them, the type stays as it is
	if from := parameters["from"]; from == pdfType || document.IsMediaType(from) {
		p.media = from
	}
	return p.readHTML()
}

// runningText returns the element with a PDF's running headers and footers, which are its boilerplate.
func (p *Page) runningText() map[*html.Node]bool {
	if p.media != pdfType {
		return nil
	}
	for n := range htmltree.Elements(p.root) {
		if htmltree.HasAttr(n, htmltree.RunningMark) {
			return map[*html.Node]bool{n: true}
		}
	}
	return nil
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
	converted, err := s.convertDocument(context.Background())
	if err != nil {
		return s
	}
	return converted
}

// DocumentText returns a PDF, an Office file or an EPUB as Markdown, in which an empty cell keeps its place.
// A last line says which pages could not be read, if any. isDocument is false for any other file.
func DocumentText(ctx context.Context, name string, file []byte, opts pdf.Options) (text string, isDocument bool, err error) {
	src := &Source{URL: "file:///" + url.PathEscape(name), Status: http.StatusOK, Body: file}
	if _, kind := src.sniff(); kind != pdfKind && !document.MayBegin(file) && !document.IsCompoundFile(file) {
		return "", false, nil
	}
	src, partial, err := src.Converted(ctx, opts)
	if err != nil {
		return "", true, err
	}
	p, err := Parse(src)
	if err != nil {
		return "", true, err
	}
	defer p.Release()
	text, err = p.Markdown(false)
	if partial != nil {
		text += "\n\nThis is not all of the file: " + partial.Message
	}
	return text, true, err
}

// PDFOptions returns how a job has PDFs read.
func PDFOptions(job *tasks.Job) pdf.Options {
	return pdf.Options{SkipsOCR: job.OCR == tasks.OCRNever, Locale: job.Locale}
}
