package agentworker

import (
	"context"
	"errors"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/missing"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// tryInBrowser renders the fetched page if it shows signs of having more. It returns the
// rendered page if that has. With nil and Done, the page is to be read as it was fetched.
func (t *task) tryInBrowser(ctx context.Context) (*page.Page, worker.Outcome) {
	done := worker.Outcome{Kind: worker.Done}
	if !t.Page.IsHTML() {
		return nil, done
	}
	fetched, err := page.Parse(t.Page)
	if err != nil {
		return nil, worker.OutcomeOf(err)
	}
	defer fetched.Release()
	// Other tasks may have ruled the signs out while this one waited.
	signs := t.OpenSigns(ctx, fetched)
	isAgentsShell := t.Spec.Kind == tasks.KindAgent && fetched.MayBeShell() // which the agent itself will open
	if len(signs) == 0 || isAgentsShell {
		return nil, done
	}

	before := *t.Result
	rendered, outcome := t.render(ctx)
	switch {
	case outcome.Kind == worker.Done && t.judgeTrial(ctx, signs, fetched, rendered):
		return rendered, outcome
	case outcome.Kind == worker.Done:
	case outcome.Kind != worker.Failed || ctx.Err() != nil || errors.As(outcome.Err, new(*worker.Lost)) || outcome.IsOutage():
		return nil, outcome
	case t.session == nil:
		t.MarkPartial(tasks.PartialNeedsBrowser, "the page has %s, and no browser could be had: %v", signs[0], outcome.Err)
	default:
		t.MarkPartial(tasks.PartialLoadFailed, "the page has %s, and failed in a browser: %v", signs[0], explainBrowser(outcome.Err))
	}
	t.Result.Tier, t.Result.FinalURL, t.Result.HTTPStatus = before.Tier, before.FinalURL, before.HTTPStatus
	return nil, done
}

// judgeTrial reports whether the rendered page has more than the fetched one, and has the fleet remember that.
func (t *task) judgeTrial(ctx context.Context, signs []missing.Sign, fetched, rendered *page.Page) (hasMore bool) {
	hasWords := hasNewWords(extract.Readable(rendered), extract.Readable(fetched))
	for _, sign := range signs {
		var hadMore bool
		switch sign.Kind {
		case missing.List: // which may have loaded its next items before it was scrolled
			hadMore = t.hasExpanded || hasWords && isLonger(rendered, fetched)
		case missing.Frame:
			hadMore = t.hasInnerText
		default:
			hadMore = hasWords
		}
		hasMore = hasMore || hadMore
		if hadMore || t.Result.Partial == nil {
			t.RecordTrial(ctx, fetched.URL, sign.Template, sign.Items, hadMore)
		}
	}
	return hasMore || t.hasExpanded || t.hasInnerText
}

// isLonger reports whether scripts have added to a page's main content, and not only set a clock or raised a banner.
func isLonger(rendered, fetched *page.Page) bool {
	const noise = 12 // bytes
	return len(rendered.Text(true)) > len(fetched.Text(true))+noise
}
