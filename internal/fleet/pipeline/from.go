package pipeline

import (
	"context"
	"net/http"
	"net/url"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job with from fetches as any other does, but is answered by an archive. It opens no
// browser: where a page needs one, it reads what the archive's own job has rendered.

// findResponse returns the archive's response for a URL, or nil.
func (t *Task) findResponse(ctx context.Context, address string) (*capture.Capture, error) {
	c, err := t.Source().Response(ctx, address)
	if c == nil {
		return nil, err
	}
	if t.Page == nil { // what is fetched after the page is one of its downloads
		t.Captured = c.Time
	}
	return c, t.archiveAgain(ctx, *c)
}

// archiveAgain keeps what the job has read of one archive in its own, if it has one.
func (t *Task) archiveAgain(ctx context.Context, c capture.Capture) error {
	if t.Archive() == nil {
		return nil
	}
	c.Revisit = nil // this job is compared with another, or with none
	return t.archive(ctx, &c)
}

// goOnRendered hands the task on with the archive's rendering of the page at a URL, as a
// browser stage would. It returns Done if there is none.
func (t *Task) goOnRendered(ctx context.Context, address string) worker.Outcome {
	if t.Spec.Render == tasks.RenderNever {
		return worker.Outcome{Kind: worker.Done}
	}
	c, err := t.Source().Rendering(ctx, address, "")
	if c == nil {
		return worker.OutcomeOf(err)
	}
	if err := t.archiveAgain(ctx, *c); err != nil {
		return worker.OutcomeOf(err)
	}
	if c.Lacks != "" {
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeNotArchived, "the archive does not have all of the rendered page: %s", c.Lacks))
	}
	t.EnterTier(tasks.TierBrowser)
	t.Result.Partial, t.Captured = c.Rendering.Partial, c.Time
	rendered := &page.Source{URL: c.Rendering.FinalURL, Status: c.Status, Header: c.Header, Body: c.Body}
	if t.IsAtOtherPage(rendered.URL) {
		address = rendered.URL
	}
	return worker.HandOff(message.NeedReading, address, rendered)
}

// ReplaceRefusal goes on with the archive's rendering of a page that only a browser has got. at is
// the last URL of the fetch, which has returned src and err. It returns Done if that outcome stands.
func (t *Task) ReplaceRefusal(ctx context.Context, at *url.URL, src *page.Source, err error) worker.Outcome {
	if !t.Spec.ReadsArchive() || at == nil {
		return worker.Outcome{Kind: worker.Done}
	}
	isRefused := err == nil && src.Status >= http.StatusBadRequest
	if err != nil {
		code := tasks.AsError(err).Code
		isRefused = code == tasks.CodeChallenge || code == tasks.CodeNotArchived || code == tasks.CodeOutsideArchive
	}
	if !isRefused {
		return worker.Outcome{Kind: worker.Done}
	}
	return t.goOnRendered(ctx, at.String())
}

// preferRendering goes on with the archive's rendering of p, which is src parsed. If there
// is none it returns Done, and marks the result as partial if the page seems to need one.
func (t *Task) preferRendering(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	if !p.IsHTML() || t.Result.Tier == tasks.TierBrowser {
		return worker.Outcome{Kind: worker.Done}
	}
	if outcome := t.goOnRendered(ctx, src.URL); outcome.Kind != worker.Done {
		return outcome
	}
	u, err := weburl.Parse(p.URL)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	switch {
	case t.Spec.Render == tasks.RenderNever:
		return t.tryIfNeeded(ctx, src, p)
	case t.Spec.Render == tasks.RenderAlways:
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeNotArchived, "render is always, %s; set it to auto", onlyAsFetched))
	case weburl.IsRoute(u) && t.Depth > 0:
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeOutsideArchive, "the archive does not have this view of the page"))
	case weburl.IsRoute(u) || p.MayBeShell():
		t.MarkPartial(tasks.PartialNeedsBrowser, "the page seems to be made by its scripts, %s", onlyAsFetched)
	}
	return worker.OutcomeOf(t.noteUntriedSigns(ctx, src, p))
}

const onlyAsFetched = "and the archive has the page only as it was fetched"

// noteUntriedSigns marks the result as partial if p shows signs of having more, which the archive's job has not ruled out.
func (t *Task) noteUntriedSigns(ctx context.Context, src *page.Source, p *page.Page) error {
	signs := t.signsOn(p)
	src.HasSigns = len(signs) > 0
	if !src.HasSigns {
		return nil
	}
	c, err := t.Source().Response(ctx, src.URL)
	if c != nil && !c.IsVetted {
		t.MarkPartial(tasks.PartialNeedsBrowser, "the page has %s, %s", signs[0], onlyAsFetched)
	}
	return err
}

// noteUnrenderedData marks the result as partial if pages like p are known to lack values until their scripts have run.
func (t *Task) noteUnrenderedData(d recipe.Decision, p *page.Page) {
	isUnrendered := t.Spec.ReadsArchive() && t.Spec.Render == tasks.RenderAuto && t.Result.Tier == tasks.TierHTTP && p.IsHTML()
	if isUnrendered && d.Render == recipe.RenderHelps {
		t.MarkPartial(tasks.PartialNeedsBrowser, "scripts add values to pages like this one, %s", onlyAsFetched)
	}
}
