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
	text, _ := compact(dom.New(p), true)
	return text
}
