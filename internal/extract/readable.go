package extract

import (
	"github.com/trawlfleet/trawl/internal/extract/dom"
	"github.com/trawlfleet/trawl/internal/page"
)

// Readable returns all of p that a model could be shown. Pages for which it is
// equal have the same answers.
func Readable(p *page.Page) string {
	if p.Root() == nil {
		return p.Text(false)
	}
	return ReadableIn(dom.New(p))
}

// ReadableIn is [Readable] for a page that has been laid out already.
func ReadableIn(doc *dom.Doc) string {
	text, _ := compact(doc, true)
	return text
}
