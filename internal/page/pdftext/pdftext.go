// Package pdftext owns the reading of PDF files.
//
// It runs PDFium, the reader in Chrome, as WebAssembly. That needs no cgo, and
// it confines a hostile file: the readers written in Go can be made to spin or
// to exhaust memory in ways that no recover can stop.
package pdftext

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/klippa-app/go-pdfium"
	pdfiumerrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	maxMemory = 256 << 20 // for each file
	maxText   = 32 << 20
	maxOpen   = 2 // files being read at once

	// A file may keep a processor busy for baseWork, and workPerMiB more for each MiB of its size.
	baseWork   = 30 * time.Second
	workPerMiB = 4 * time.Second
)

// The errors of Read that are the file's fault.
var (
	ErrUnreadable = errors.New("the PDF is damaged, or needs a password")
	ErrTooLarge   = fmt.Errorf("the PDF is over the limit of %d MiB of memory, %d MiB of text, or %v of processor time and %v for each MiB",
		maxMemory>>20, maxText>>20, baseWork, workPerMiB)
)

// A Document is what a PDF says.
type Document struct {
	Title, Author, Subject string
	// Text has a line for each printed line, and an empty one between pages.
	Text string
}

// sandboxes compiles PDFium when the first PDF comes. That takes seconds, so it
// is done once in a process. Each file still gets a sandbox of its own.
var sandboxes = sync.OnceValues(func() (pdfium.Pool, error) {
	const wasmPage = 64 << 10
	return webassembly.Init(webassembly.Config{
		MaxTotal: maxOpen,
		FSConfig: wazero.NewFSConfig(), // the default would mount the whole disk
		Stdout:   io.Discard,
		Stderr:   io.Discard,
		RuntimeConfig: wazero.NewRuntimeConfig().
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxMemory / wasmPage).
			WithCloseOnContextDone(true),
	})
})

// Read returns the text of a PDF file: all of it, or an error.
func Read(ctx context.Context, file []byte) (Document, error) {
	return readWithin(ctx, file, baseWork+workPerMiB*time.Duration(len(file)>>20))
}

func readWithin(ctx context.Context, file []byte, work time.Duration) (Document, error) {
	pool, err := sandboxes()
	if err != nil {
		return Document{}, fmt.Errorf("start the PDF reader: %w", err)
	}
	sandbox, err := pool.GetInstanceWithContext(ctx)
	if err != nil { // the pool calls a context's end a timeout
		return Document{}, fmt.Errorf("start the PDF reader: %w", cmp.Or(ctx.Err(), err))
	}
	// Killing is also how a sandbox is freed: closing it would run more of a
	// reader that may have crashed.
	kill := sync.OnceFunc(func() { _ = sandbox.Kill() })
	defer kill()

	var doc Document
	stopwatch.LimitWork(ctx, work, ErrTooLarge, func(limited context.Context) {
		defer context.AfterFunc(limited, kill)()
		doc, err = read(sandbox, file)
	})
	switch {
	case ctx.Err() != nil:
		return Document{}, ctx.Err()
	case err == nil:
		return doc, nil
	case isRefusal(err):
		return Document{}, ErrUnreadable
	}
	return Document{}, ErrTooLarge // PDFium aborts when it is refused memory
}

// isRefusal reports whether PDFium itself turned the file down.
func isRefusal(err error) bool {
	return slices.ContainsFunc([]error{
		pdfiumerrors.ErrSuccess, pdfiumerrors.ErrUnknown, pdfiumerrors.ErrFile, pdfiumerrors.ErrFormat,
		pdfiumerrors.ErrPassword, pdfiumerrors.ErrSecurity, pdfiumerrors.ErrPage,
	}, func(refusal error) bool { return errors.Is(err, refusal) })
}

func read(sandbox pdfium.Pdfium, file []byte) (Document, error) {
	opened, err := sandbox.OpenDocument(&requests.OpenDocument{File: &file})
	if err != nil {
		return Document{}, err
	}
	count, err := sandbox.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: opened.Document})
	if err != nil {
		return Document{}, err
	}
	var pages []string
	var size int
	for i := range count.PageCount {
		text, err := pageText(sandbox, opened.Document, i)
		if err != nil {
			return Document{}, err
		}
		size += len(text)
		if size > maxText {
			return Document{}, ErrTooLarge
		}
		if text != "" {
			pages = append(pages, text)
		}
	}
	info := func(tag string) string {
		meta, err := sandbox.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: opened.Document, Tag: tag})
		if err != nil {
			return "" // the text is worth having without it
		}
		return meta.Value
	}
	return Document{Title: info("Title"), Author: info("Author"), Subject: info("Subject"), Text: strings.Join(pages, "\n\n")}, nil
}

func pageText(sandbox pdfium.Pdfium, doc references.FPDF_DOCUMENT, index int) (string, error) {
	page := requests.Page{ByIndex: &requests.PageByIndex{Document: doc, Index: index}}
	loaded, err := sandbox.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return "", err
	}
	chars, err := sandbox.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: loaded.TextPage})
	if err != nil {
		return "", err
	}
	text, err := sandbox.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: loaded.TextPage, Count: chars.Count})
	if err != nil {
		return "", err
	}
	_, err = sandbox.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage})
	return strings.TrimSpace(strings.Map(dropMarks, text.Text)), err
}

// dropMarks removes carriage returns and PDFium's mark for the hyphen of a word
// that was broken across lines.
func dropMarks(r rune) rune {
	if r == '\uFFFE' || r < ' ' && r != '\n' && r != '\t' {
		return -1
	}
	return r
}
