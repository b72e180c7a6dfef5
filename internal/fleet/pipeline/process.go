package pipeline

import (
	"cmp"
	"context"
	"errors"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/relevance"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Process takes a page that was fetched, or that an earlier stage handed off, to its outcome.
func (t *Task) Process(ctx context.Context, src *page.Source) worker.Outcome {
	if src == nil {
		return worker.OutcomeOf(errors.New("the page that was fetched is missing from the log"))
	}
	src, partial, err := src.Converted(ctx, page.PDFOptions(t.Spec))
	if err != nil {
		return worker.OutcomeOf(err)
	}
	t.Result.Partial = cmp.Or(t.Result.Partial, partial)
	p, err := page.Parse(src)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	defer p.Release()
	if next := p.Refresh(); next != "" && t.can.Fetch != nil {
		return t.followRefresh(ctx, src, next)
	}
	if outcome := t.Accept(ctx, src, p); outcome.Kind != worker.Done {
		return outcome
	}
	return t.Read(ctx, src, p)
}

// Accept is the first half of Process. It reports the links on p, which is src parsed,
// and returns Done if this stage is to read the page. A browser stage, which has
// parsed the page already, calls the halves itself.
func (t *Task) Accept(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	// The stage that asked for a model, or waited for a twin, has reported the links and ruled out a browser.
	if t.Need != message.NeedModel && t.Need != message.NeedComparing {
		t.reportLinks(p)
		t.reportSitemapLinks(src, p)
		if outcome := t.renderIfNeeded(ctx, src, p); outcome.Kind != worker.Done {
			return outcome
		}
	}
	if err := t.Select(p.URL, p.Title); err != nil || t.Need == message.NeedModel {
		return worker.OutcomeOf(err)
	}
	return t.compareContent(ctx, src, p)
}

// renderIfNeeded hands the task on if a browser has more of p, which is src parsed. It returns Done if the page is to be read as it is.
func (t *Task) renderIfNeeded(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	if t.Spec.ReadsArchive() {
		return t.preferRendering(ctx, src, p)
	}
	needsBrowser, err := t.pageNeedsBrowser(ctx, p)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	if needsBrowser {
		return worker.HandOff(message.NeedBrowser, src.URL, src)
	}
	return t.tryIfNeeded(ctx, src, p)
}

// Read is the second half of Process. It puts the page into the result, with the data that the job asks of it.
func (t *Task) Read(ctx context.Context, src *page.Source, p *page.Page) worker.Outcome {
	if t.site != nil {
		t.Page = src
		return t.readForSite(ctx, p)
	}
	p, err := p.Narrow(t.Spec.IncludeTags, t.Spec.ExcludeTags)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	t.Page, t.resultPage = src, p
	if t.Spec.NeedsModel() {
		if outcome := t.extract(ctx, p); outcome.Kind != worker.Done {
			return outcome
		}
	}
	if err := t.fetchEarlierChunks(ctx); err != nil {
		return worker.OutcomeOf(err)
	}
	if err := t.Deliver(t.resultPage); err != nil || t.Audits != "" {
		return worker.OutcomeOf(err)
	}
	return worker.OutcomeOf(t.download(ctx, t.resultPage))
}

// followRefresh takes a meta refresh for a redirect. One that stays within the scope of
// a start URL, as from /docs/ to /docs/intro/, does not narrow it.
func (t *Task) followRefresh(ctx context.Context, stub *page.Source, next string) worker.Outcome {
	t.Refreshes++
	if t.Refreshes > fetch.MaxRedirects {
		return worker.OutcomeOf(fetch.ErrRedirects)
	}
	if t.Depth == 0 && t.Spec.FollowsLinks() {
		to, toErr := weburl.Parse(next)
		from, fromErr := weburl.Parse(cmp.Or(t.scopeAt, stub.URL))
		t.scopeAt = ""
		if toErr == nil && fromErr == nil && urlscope.Scope(t.Spec, from)(to) {
			t.scopeAt = from.String()
		}
		t.KeepScope(t.scopeAt)
	}
	return t.can.Fetch(ctx, next, stub.Cookies)
}

// Select notes where the page is and its title, which may be unknown. It returns
// an error if the job has no use for the page beyond its links.
func (t *Task) Select(finalURL, title string) error {
	r := t.Result
	r.FinalURL, r.Title = finalURL, cmp.Or(title, t.Anchor)
	if !t.Includes(finalURL) {
		return ErrNotIncluded
	}
	if t.Spec.Search != "" {
		r.Score = relevance.New(t.Spec.Search).Score(finalURL, title, t.Anchor)
		if r.Score == 0 {
			return tasks.Errorf(tasks.CodeNoMatch, "its URL, title and anchor text have none of the words of search")
		}
	}
	return nil
}

// Deliver puts p into the result, in the formats that need no browser.
func (t *Task) Deliver(p *page.Page) error {
	r, main := t.Result, *t.Spec.MainContent
	for _, format := range t.Spec.Formats {
		switch format {
		case tasks.FormatMarkdown:
			markdown, err := p.Markdown(main)
			if err != nil {
				return err
			}
			r.Markdown = &markdown
		case tasks.FormatText:
			r.Text = new(p.Text(main))
		case tasks.FormatChunks:
			if err := t.deliverChunks(p); err != nil {
				return err
			}
		case tasks.FormatHTML:
			r.HTML = new(p.HTML())
		case tasks.FormatLinks:
			r.Links = p.Links()
		case tasks.FormatImages:
			r.Images = []tasks.Image{}
			for _, image := range p.Images() {
				r.Images = append(r.Images, tasks.Image(image))
			}
		case tasks.FormatMetadata:
			r.Metadata = p.Metadata()
		default:
		}
	}
	if t.Spec.Kind != tasks.KindAgent {
		r.Published, r.Modified = p.Dates()
		t.fingerprint(p)
	}
	return nil
}
