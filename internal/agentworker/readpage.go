package agentworker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
)

// readPage has the model answer a question about a page.
func (t *task) readPage(ctx context.Context, p *page.Page, q extract.Question) (*extract.Answer, error) {
	return extract.Read(ctx, t.complete, p, q)
}
