package pipeline

import (
	"context"
	"errors"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/extract/siterecord"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A siteReading is the model's answer for one page of a site.
type siteReading struct {
	reading
	record tasks.Result // the site's, with this page's values
	// next has the links that the model has picked, and others the rest of those that it was offered.
	next, others []message.SiteLink
}

// readForSite has the model read p, and adds its values and its links to what the task knows of the site.
func (t *Task) readForSite(ctx context.Context, p *page.Page) worker.Outcome {
	if t.hasVisited(p.URL) {
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeDuplicate, "%.300s leads to a page that has been read", t.URL))
	}
	if t.can.HandsOffModelWork {
		return worker.HandOff(message.NeedModel, t.Page.URL, t.Page)
	}
	read, err := t.askAboutSitePage(ctx, p)
	if err != nil {
		return worker.OutcomeOf(err)
	}
	if t.scriptsMayAddValues(read) {
		if outcome := t.readSitePageRendered(ctx, &read); outcome.Kind != worker.Done {
			return outcome
		}
	}
	if read.answer.Site.Unrelated && t.isAtSiteStart() {
		return worker.OutcomeOf(tasks.Errorf(tasks.CodeUnrelatedSite, "%.300s, titled %.100q, is a parked domain, a placeholder "+
			"or someone else's site, as the model judges it; check the address", read.page.URL, read.page.Title))
	}
	t.Result.FinalURL = read.page.URL
	t.site.Record, t.site.Next, t.site.Others = read.record, read.next, read.others
	return worker.Outcome{Kind: worker.Done}
}

func (t *Task) askAboutSitePage(ctx context.Context, p *page.Page) (siteReading, error) {
	s := t.site
	links := t.siteLinks(p)
	question := &extract.Site{Start: t.Root, Missing: s.missing()}
	for _, link := range links {
		question.Links = append(question.Links, page.Anchor{URL: link.URL, Text: link.Text})
	}
	for _, visited := range s.Record.Pages {
		if visited.Error == nil {
			question.Read = append(question.Read, page.Anchor{URL: visited.URL, Text: visited.Title})
		}
	}
	narrowed, err := p.Narrow(nil, t.Spec.ExcludeTags)
	if err != nil {
		return siteReading{}, err
	}
	answer, err := t.can.AskModel(ctx, narrowed, extract.Question{Site: question})
	if err != nil {
		return siteReading{}, err
	}

	read := siteReading{reading: reading{page: p, answer: answer}, record: s.Record}
	if !answer.Site.Unrelated {
		read.record = siterecord.Merge(s.shape, s.Record, p.URL, answer)
	}
	for _, i := range answer.Site.Next {
		read.next = append(read.next, links[i])
	}
	for i, link := range links {
		if !slices.Contains(answer.Site.Next, i) {
			read.others = append(read.others, link)
		}
	}
	return read, nil
}

// scriptsMayAddValues reports whether a fetched page is worth a second look in a browser. Sites often have a script write
// their e-mail address. A start page that leads somewhere is spared, since it is only read on the way.
func (t *Task) scriptsMayAddValues(fetched siteReading) bool {
	isOnTheWay := t.isAtSiteStart() && len(fetched.next) > 0 && *t.Spec.Limit > 1
	if !t.mayRender() || !fetched.page.HasScripts() || fetched.answer.Site.Unrelated || isOnTheWay {
		return false
	}
	return len(siterecord.Missing(t.site.shape, fetched.record.Data)) > 0
}

// readSitePageRendered replaces read with a reading of the rendered page, if scripts have added to it.
// Any outcome but Done ends the stage.
func (t *Task) readSitePageRendered(ctx context.Context, read *siteReading) worker.Outcome {
	before := *t.Result
	p, hasNewWords, err := t.can.Render(ctx, read.page)
	switch outcome := worker.OutcomeOf(err); {
	case outcome.IsOutage():
		return worker.HandOff(message.NeedBrowser, t.Page.URL, t.Page)
	case outcome.Kind == worker.Postponed, errors.As(err, new(*worker.Lost)):
		return outcome
	case err != nil:
		t.MarkPartial(tasks.PartialNeedsBrowser, "its scripts may add values, and it could not be opened in a browser: %v", err)
	case hasNewWords:
		rendered, err := t.askAboutSitePage(ctx, p)
		if err != nil {
			return worker.OutcomeOf(err)
		}
		fetchedValues, _ := read.count()
		if renderedValues, _ := rendered.count(); renderedValues >= fetchedValues {
			*read = rendered
			return worker.Outcome{Kind: worker.Done}
		}
	}
	t.Result.Tier, t.Result.FinalURL, t.Result.HTTPStatus = before.Tier, before.FinalURL, before.HTTPStatus
	return worker.Outcome{Kind: worker.Done}
}
