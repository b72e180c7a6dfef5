// Package document owns the step from an Office file, an EPUB or a CSV file to plain HTML that says the same.
//
// Text, Markdown, links and extraction then treat such a file as they treat any page. The HTML has no scripts,
// and all of a file's text is escaped in it. Nothing is read from or written to the disk or the network.
package document

import (
	"context"
	"errors"
	"fmt"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page/htmltree"
)

// The errors of [Read]. Each error that it returns wraps one of them, unless its context has ended.
var (
	ErrTooLarge    = errors.New("the document is over a limit")
	ErrDamaged     = errors.New("the document is damaged")
	ErrProtected   = errors.New("the document needs a password or a licence; save a copy without one")
	ErrUnsupported = errors.New("the file cannot be read")
	ErrNoText      = errors.New("the document shows no text; if it has only pictures, run them through OCR first")
)

// A Document is a file as HTML.
type Document struct {
	// MediaType is that of the file, going by its contents.
	MediaType string
	// HTML is in UTF-8. Its head has the file's title, author and dates.
	HTML []byte
}

// Read converts a DOCX, XLSX, PPTX, ODT, ODS, ODP or EPUB file. It returns all that the file shows, or an error.
func Read(ctx context.Context, file []byte) (doc Document, err error) {
	stopwatch.LimitWork(ctx, maxWork, errTooMuchWork, func(ctx context.Context) {
		doc, err = read(ctx, file)
	})
	return doc, err
}

// A reader converts one archive.
type reader struct {
	*builder
	archive *archive
}

func read(ctx context.Context, file []byte) (Document, error) {
	b := newBuilder(ctx)
	a, err := openArchive(file, b.progress)
	if err != nil {
		return Document{}, err
	}
	r := reader{builder: b, archive: a}
	mediaType := r.readArchive()
	if r.ok() && !htmltree.HasText(r.body, nil) {
		return Document{}, ErrNoText
	}
	source, err := r.render()
	return Document{MediaType: mediaType, HTML: source}, err
}

// readArchive runs the reader that the archive's parts call for, and returns its media type.
func (r reader) readArchive() string {
	switch {
	case r.archive.has(packageRelationships):
		return r.readOfficeXML()
	case r.archive.has(epubContainer):
		r.readEPUB()
		return epubType
	case r.archive.has(odfManifest) || r.archive.has(odfContent):
		return r.readOpenDocument()
	}
	r.fail(errOtherArchive)
	return ""
}

var errOtherArchive = fmt.Errorf("%w: it is an archive, but not a DOCX, XLSX, PPTX, ODT, ODS, ODP or EPUB file", ErrUnsupported)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %.300s; get or save it again", ErrDamaged, fmt.Sprintf(format, args...))
}
