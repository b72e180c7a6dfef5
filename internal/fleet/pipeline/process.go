package pipeline

import (
	"cmp"
	"context"
	"errors"
	"slices"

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
	if t.Spec.Wants(tasks.FormatSummary) && t.can.HandsOffModelWork {
		return worker.HandOff(message.NeedModel, src.URL, src)
	}
	whole := p
	p, err := p.Narrow(t.Spec.IncludeTags, t.Spec.ExcludeTags)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	t.Page, t.resultPage = src, p
	outcome := worker.Outcome{Kind: worker.Done}
	if t.Spec.NeedsModel() {
		outcome = t.extract(ctx, p)
	}
	// A page that lacks the data still has its formats, but no chunks, which would be taken for the job's content.
	lacksData := outcome.Err != nil && tasks.AsError(outcome.Err).Code == tasks.CodeNotFound
	if outcome.Kind != worker.Done && !lacksData {
		return outcome
	}
	if err := t.deliverRest(ctx, p, whole); err != nil {
		return worker.OutcomeOf(err)
	}
	if lacksData {
		formats := slices.DeleteFunc(slices.Clone(t.Spec.Formats), func(f tasks.Format) bool { return f == tasks.FormatChunks })
		return worker.OutcomeOf(cmp.Or(t.deliverFormats(t.resultPage, formats), outcome.Err))
	}
	if err := t.fetchEarlierChunks(ctx); err != nil {
		return worker.OutcomeOf(err)
	}
	if err := t.Deliver(t.resultPage); err != nil || t.Audits != "" {
		return worker.OutcomeOf(err)
	}
	return worker.OutcomeOf(t.download(ctx, t.resultPage))
}

// deliverRest gives the result the formats that [Task.Deliver] cannot. narrowed is what the job's tags leave of whole.
func (t *Task) deliverRest(ctx context.Context, narrowed, whole *page.Page) error {
	if t.Spec.Wants(tasks.FormatRawHTML) && narrowed != whole {
		t.Result.RawHTML = new(whole.HTML())
	}
	if !t.Spec.Wants(tasks.FormatSummary) || t.Audits != "" {
		return nil
	}
	summary, err := t.can.Summarize(ctx, t.resultPage)
	if err == nil {
		t.Result.Summary = &summary
	}
	return err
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
	if err := t.deliverFormats(p, t.Spec.Formats); err != nil {
		return err
	}
	if t.Spec.Kind != tasks.KindAgent {
		t.Result.Published, t.Result.Modified = p.Dates()
		t.fingerprint(p)
	}
	return nil
}

func (t *Task) deliverFormats(p *page.Page, formats []tasks.Format) error {
	r, main := t.Result, *t.Spec.MainContent
	for _, format := range formats {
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
		case tasks.FormatRawHTML:
			if r.RawHTML == nil {
				r.RawHTML = new(p.HTML())
			}
		case tasks.FormatCleanHTML:
			clean, err := p.CleanHTML(main)
			if err != nil {
				return err
			}
			r.CleanHTML = &clean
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
	return nil
}
