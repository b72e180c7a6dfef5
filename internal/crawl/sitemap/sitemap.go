// Package sitemap owns reading the lists of URLs that sites publish: sitemaps,
// sitemap indexes, plain text, RSS and Atom. It goes by the bytes, since names
// and content types are so often wrong.
package sitemap

import (
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Limits on one file. The protocol allows 50 MiB and 50,000 entries, which
// real sites exceed.
const (
	maxBytes      = 512 << 20 // after decompression
	maxEntries    = 2_000_000
	maxTokenBytes = 8 << 20 // one tag, line or run of text
)

// Errors that Read yields or wraps.
var (
	ErrNotSitemap = errors.New("it is not a sitemap, a feed or a list of URLs")
	ErrTooLarge   = errors.New("the sitemap is too large")
	ErrTruncated  = errors.New("the sitemap ends before its closing tag")
)

// An Entry is one URL of a sitemap.
type Entry struct {
	URL     string // absolute and canonical
	Title   string // only feeds and news sitemaps give one
	Sitemap bool   // the URL is another sitemap
}

// Read streams the entries of the file in r, whose URL is base. It passes over
// those that have no http or https URL. An error comes last, after the entries
// that could be read.
func Read(r io.Reader, base weburl.Base) iter.Seq2[Entry, error] {
	return limits{bytes: maxBytes, entries: maxEntries, token: maxTokenBytes}.read(r, base)
}

type limits struct{ bytes, entries, token int }

func (l limits) read(r io.Reader, base weburl.Base) iter.Seq2[Entry, error] {
	return func(yield func(Entry, error) bool) {
		next, err := l.open(r, base)
		for count := 0; err == nil; count++ {
			var entry Entry
			entry, err = next()
			switch {
			case err != nil:
			case count == l.entries:
				err = fmt.Errorf("%w: it has over %d entries", ErrTooLarge, l.entries)
			case !yield(entry, nil):
				return
			}
		}
		if !errors.Is(err, io.EOF) {
			yield(Entry{}, err)
		}
	}
}

// open returns a function that gives the next entry, or io.EOF.
func (l limits) open(r io.Reader, base weburl.Base) (next func() (Entry, error), err error) {
	head, r := peek(decode(decompress(r, l.bytes)))
	switch recognize(head) {
	case xmlFormat:
		return newXMLReader(r, base, l.token).next, nil
	case textFormat:
		return newTextReader(r, l.token).next, nil
	}
	// A failure to read may be why nothing was recognised.
	if _, err := io.CopyN(io.Discard, r, headBytes+1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return nil, ErrNotSitemap
}

func errLongToken(limit int) error {
	return fmt.Errorf("%w: one tag, line or text in it is over %d KiB", ErrTooLarge, limit>>10)
}
