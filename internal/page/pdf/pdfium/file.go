// Package pdfium owns the step from a PDF's bytes to what is printed on its pages: words, rules and tags, with their places.
//
// It runs PDFium, the reader in Chrome, as WebAssembly with no files and no network. That needs no cgo, and it confines
// a hostile file: the readers written in Go can be made to spin or to exhaust memory in ways that no recover can stop.
package pdfium

import (
	"context"
	"errors"
	"fmt"

	"github.com/trawlfleet/trawl/internal/page/pdf/layout"
)

const (
	maxPages         = 100_000
	maxBookmarks     = 200_000
	maxBookmarkDepth = 32

	// PDFium keeps every object that it has parsed until the file is closed, so a long one is opened again at intervals.
	pagesPerOpening = 200
)

// The errors that are a file's fault.
var (
	ErrUnreadable = errors.New("the PDF cannot be read")
	ErrDamaged    = fmt.Errorf("%w: it is damaged; get or save it again", ErrUnreadable)
	ErrProtected  = fmt.Errorf("%w: it needs a password; save a copy without one", ErrUnreadable)
	// ErrScripted is for a file whose only page asks for Adobe's viewer.
	ErrScripted = fmt.Errorf("%w: it is a dynamic XFA form; print it to an ordinary PDF", ErrUnreadable)

	ErrTooLarge = fmt.Errorf("the PDF is over the limit of %d MiB of memory, %d pages, %d bookmarks, or %d characters or objects on a page",
		maxMemory>>20, maxPages, maxBookmarks, maxPageParts)
)

// A File is an open PDF. It is not safe for concurrent use.
type File struct {
	PageCount int

	*sandbox
	data, size   uint64 // the file's bytes in the sandbox
	document     handle
	form         handle // 0 if it has no form
	formSettings handle
	pagesLoaded  int // since it was last opened
	isTagged     bool
	fonts        map[string]*font
}

// Open waits for a free sandbox, and opens a file in it. The end of ctx stops whatever the file is doing.
func Open(ctx context.Context, data []byte) (*File, error) {
	s, err := newSandbox(ctx)
	if err != nil {
		return nil, err
	}
	f := &File{sandbox: s, size: uint64(len(data)), fonts: map[string]*font{}}
	f.data = f.allocate(f.size)
	copy(f.view(f.data, f.size), data)
	f.open()
	f.PageCount = f.callInt("FPDF_GetPageCount", f.document)
	f.isTagged = f.callBool("FPDFCatalog_IsTagged", f.document)
	switch {
	case f.PageCount <= 0:
		f.fail(ErrDamaged)
	case f.PageCount > maxPages:
		f.fail(ErrTooLarge)
	}
	if err := f.Err(); err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close frees the file's sandbox.
func (f *File) Close() { f.close() }

// Err returns the first error of any method. From then on, they all return nothing.
func (f *File) Err() error {
	switch {
	case f.err == nil || errors.Is(f.err, ErrUnreadable):
		return f.err
	case f.ctx.Err() != nil:
		return context.Cause(f.ctx)
	default:
		return ErrTooLarge // PDFium aborts when it is refused memory
	}
}

func (f *File) open() {
	const wrongPassword, unknownEncryption = 4, 5
	f.pagesLoaded = 0
	f.document = f.call("FPDF_LoadMemDocument", f.data, f.size, 0)
	if f.document == 0 {
		if cause := f.callInt("FPDF_GetLastError"); cause == wrongPassword || cause == unknownEncryption {
			f.fail(ErrProtected)
		}
		f.fail(ErrDamaged)
	}
	const noForm, dynamicXFA = 0, 2
	switch f.callInt("FPDF_GetFormType", f.document) {
	case noForm:
	case dynamicXFA:
		f.fail(ErrScripted)
	default:
		f.openForm()
	}
}

// openForm lets PDFium read the form's fields. It is given no callbacks, and has no JavaScript.
func (f *File) openForm() {
	const settingsBytes, version = 512, 1
	if f.formSettings == 0 {
		f.formSettings = f.allocate(settingsBytes)
	}
	settings := f.view(f.formSettings, settingsBytes)
	clear(settings)
	copy(settings, []byte{version})
	f.form = f.call("FPDFDOC_InitFormFillEnvironment", f.document, f.formSettings)
}

// loadPage returns a page, counted from 1, which the caller closes.
func (f *File) loadPage(number int) handle {
	if f.pagesLoaded == pagesPerOpening {
		f.call("FPDFDOC_ExitFormFillEnvironment", f.form)
		f.call("FPDF_CloseDocument", f.document)
		f.open()
	}
	f.pagesLoaded++
	page := f.call("FPDF_LoadPage", f.document, uint64(number-1))
	if page == 0 {
		f.fail(ErrDamaged)
	}
	return page
}

// Info returns an entry of what the file says about itself, such as "Title", or "".
func (f *File) Info(key string) string {
	return f.callText("FPDF_GetMetaText", f.document, f.name(key))
}

// Bookmarks returns those entries of the file's outline that lead to one of its pages, in order.
func (f *File) Bookmarks() []layout.Bookmark {
	var bookmarks []layout.Bookmark
	seen := map[handle]bool{} // an outline can be a loop
	var walk func(parent handle, level int)
	walk = func(parent handle, level int) {
		entry := f.call("FPDFBookmark_GetFirstChild", f.document, parent)
		for ; entry != 0 && !seen[entry]; entry = f.call("FPDFBookmark_GetNextSibling", f.document, entry) {
			seen[entry] = true
			if len(seen) > maxBookmarks {
				f.fail(ErrTooLarge)
			}
			if page := f.pageOf(entry); page > 0 {
				bookmarks = append(bookmarks, layout.Bookmark{Title: f.titleOf(entry), Level: level, Page: page})
			}
			if level < maxBookmarkDepth {
				walk(entry, level+1)
			}
		}
	}
	walk(0, 1)
	return bookmarks
}

func (f *File) pageOf(bookmark handle) int {
	destination := f.call("FPDFBookmark_GetDest", f.document, bookmark)
	if destination == 0 {
		return 0
	}
	return f.callInt("FPDFDest_GetDestPageIndex", f.document, destination) + 1
}

func (f *File) titleOf(bookmark handle) string {
	const longest = 500
	title := []rune(f.callText("FPDFBookmark_GetTitle", bookmark))
	return string(title[:min(len(title), longest)])
}
