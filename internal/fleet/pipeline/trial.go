package pipeline

import (
	"context"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/browser/trials"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/page/missing"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A trial opens a fetched page in a browser because it shows signs of having more. If it has none,
// the result is of the page as it was fetched, so that it does not depend on which pages were tried.

// alwaysTried is the most start URLs of a job for which each is tried, whatever is known of its template.
const alwaysTried = 10

// tryIfNeeded hands a fetched page to a browser if it is worth a trial. It returns Done if the page is to be read as it is.
func (t *Task) tryIfNeeded(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	if t.Result.Tier != tasks.TierHTTP || t.Need == message.NeedBrowser || t.Spec.Kind == tasks.KindAgent {
		return worker.Outcome{Kind: worker.Done}
	}
	signs := t.signsOn(p)
	src.HasSigns = len(signs) > 0
	signs = t.worthTrying(ctx, p.URL, signs)
	remedy := "and render is never; set it to auto"
	if t.Spec.ConvertsFiles() {
		remedy = "and a file is never opened in a browser; scrape the page from its site"
	}
	switch {
	case t.Spec.Render == tasks.RenderNever && p.MayBeShell():
		t.MarkPartial(tasks.PartialNeedsBrowser, "the page seems to be made by its scripts, %s", remedy)
	case len(signs) == 0:
	case t.Spec.Render == tasks.RenderNever:
		t.MarkPartial(tasks.PartialNeedsBrowser, "the page has %s, %s", signs[0], remedy)
	default:
		onTrial := *src
		onTrial.IsOnTrial = true
		return worker.HandOff(message.NeedBrowser, src.URL, &onTrial)
	}
	return worker.Outcome{Kind: worker.Done}
}

// OpenSigns returns the signs on a fetched page that matter to the job, and that no trial has ruled out.
func (t *Task) OpenSigns(ctx context.Context, p *page.Page) []missing.Sign {
	return t.worthTrying(ctx, p.URL, t.signsOn(p))
}

func (t *Task) signsOn(p *page.Page) []missing.Sign {
	return slices.DeleteFunc(p.Signs(), func(sign missing.Sign) bool {
		isOnlyForLinks := t.Spec.Kind == tasks.KindMap // to which a frame is a link
		return sign.Kind == missing.List && t.Spec.Expand == tasks.ExpandNever || sign.Kind == missing.Frame && isOnlyForLinks
	})
}

func (t *Task) worthTrying(ctx context.Context, address string, signs []missing.Sign) []missing.Sign {
	return slices.DeleteFunc(signs, func(sign missing.Sign) bool { return !t.IsWorthTrying(ctx, address, sign.Template, sign.Items) })
}

// IsWorthTrying reports whether a place on the page at an address may hold more.
func (t *Task) IsWorthTrying(ctx context.Context, address, template string, items int) bool {
	isAskedFor := t.Depth == 0 && t.Position < alwaysTried
	return isAskedFor || t.pipeline.trials.IsWorthTrying(ctx, placeAt(address, template, items))
}

// RecordTrial tells the fleet whether such a place had more.
func (t *Task) RecordTrial(ctx context.Context, address, template string, items int, hadMore bool) {
	t.pipeline.trials.Record(ctx, placeAt(address, template, items), hadMore)
}

func placeAt(address, template string, items int) trials.Place {
	place := trials.Place{Template: template, URL: address, Items: items}
	if u, err := url.Parse(address); err == nil {
		place.Host = u.Host
	}
	return place
}

// MarkPartial says in the result that the page has more than was read. The first reason stands.
func (t *Task) MarkPartial(reason tasks.PartialReason, format string, args ...any) {
	if t.Result.Partial == nil {
		t.Result.Partial = &tasks.Partial{Reason: reason, Message: tasks.Errorf("", format, args...).Message}
	}
}
