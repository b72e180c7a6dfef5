// Package pdf owns the step from a PDF to plain HTML that says the same.
//
// Package pdfium reads what is printed, package ocr reads the pages that are pictures, and package layout finds the structure.
package pdf

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
	"github.com/trawlfleet/trawl/internal/page/pdf/pdfium"
)

const (
	maxBytes = 32 << 20 // of text, and of HTML

	// A file may keep a processor busy for baseWork, and workPerMiB more for each MiB of its size. Tesseract has limits of its own.
	baseWork   = 30 * time.Second
	workPerMiB = 4 * time.Second
)

var (
	errTooMuchText = fmt.Errorf("the PDF comes to more than %d MiB as HTML; split it into smaller files", maxBytes>>20)
	errTooMuchWork = fmt.Errorf("the PDF takes more than %v of processor time, and %v for each MiB, to read", baseWork, workPerMiB)
	errBlank       = errors.New("the PDF's pages are blank")
)

// IsTooLarge reports whether an error of [Read] says that the file is over a limit.
func IsTooLarge(err error) bool {
	return errors.Is(err, pdfium.ErrTooLarge) || errors.Is(err, errTooMuchText) || errors.Is(err, errTooMuchWork)
}

// IsUnreadable reports whether an error of [Read] says that the file is damaged, blank or otherwise closed to this reader.
func IsUnreadable(err error) bool {
	return errors.Is(err, pdfium.ErrUnreadable) || errors.Is(err, errBlank)
}

// Options says how to read the pages that are pictures.
type Options struct {
	SkipsOCR bool
	Locale   string // their language, or "" for English
}

// A Document is a PDF as HTML.
type Document struct {
	// HTML is in UTF-8. Its head has the file's title, author, dates and number of pages.
	HTML []byte
	// Unread is set if there are pages whose text could not be recognised.
	Unread *Unread
}

// Read converts a PDF. If none of its pages could be read for being pictures, the error is an [*Unread].
func Read(ctx context.Context, file []byte, opts Options) (Document, error) {
	return readWithin(ctx, file, opts, baseWork+workPerMiB*time.Duration(len(file)>>20))
}

func readWithin(ctx context.Context, file []byte, opts Options, work time.Duration) (doc Document, err error) {
	if err := pdfium.Compile(); err != nil {
		return Document{}, err
	}
	stopwatch.LimitWork(ctx, work, errTooMuchWork, func(ctx context.Context) {
		doc, err = read(ctx, file, opts)
	})
	return doc, err
}

func read(ctx context.Context, data []byte, opts Options) (Document, error) {
	resume := stopwatch.Pause(ctx) // every sandbox may be busy with a long scan
	file, err := pdfium.Open(ctx, data)
	resume()
	if err != nil {
		return Document{}, err
	}
	defer file.Close()
	properties := propertiesOf(file)
	reader := layout.NewReader(ctx, file.Bookmarks())
	scans := &scanner{Options: opts, file: file}
	var size int
	for number := 1; number <= file.PageCount; number++ {
		page, err := file.Page(number)
		if err != nil {
			return Document{}, err
		}
		if err := scans.complete(ctx, page); err != nil {
			return Document{}, err
		}
		size += textSize(page)
		if size > maxBytes {
			return Document{}, errTooMuchText
		}
		reader.Add(&page.Page)
	}
	content := reader.Finish()
	switch {
	case ctx.Err() != nil:
		return Document{}, context.Cause(ctx)
	case size == 0 && scans.unread != nil:
		return Document{}, scans.unread
	case size == 0 && scans.tried != nil:
		return Document{}, &Unread{scans.tried, errNoText}
	case size == 0:
		return Document{}, errBlank
	}
	source := render(content, properties)
	if len(source) > maxBytes {
		return Document{}, errTooMuchText
	}
	return Document{HTML: source, Unread: scans.unread}, nil
}

func textSize(page *pdfium.Page) int {
	var size int
	for i := range page.Words {
		size += len(page.Words[i].Text) + 1
	}
	return size
}
