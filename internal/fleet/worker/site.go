package worker

import (
	"context"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// SiteVisit returns what a task of a job per site knows from its earlier pages. It is empty at the start URL.
func (w *Work) SiteVisit(ctx context.Context) (*message.SiteVisit, error) {
	if w.Tries.Site.Pages == 0 {
		return &message.SiteVisit{}, nil
	}
	return w.finder.SiteVisitOf(ctx, &w.Ticket)
}

// GoToNextPage returns the outcome that has such a task fetch the first of visit.Next.
func GoToNextPage(visit *message.SiteVisit) Outcome {
	return Outcome{Kind: HandedOff, Need: message.NeedFetch, At: visit.Next[0].URL, visit: visit}
}

// finishSitePage counts the page at hand as done, and gives the next one tries of its own.
func (w *Work) finishSitePage(visit *message.SiteVisit) {
	w.maskVisit(visit)
	w.nextVisit = visit

	progress := w.Tries.Site
	progress.Pages++
	progress.Home = visit.Record.FinalURL
	progress.Spent.Add(w.Result.Usage)
	progress.Elapsed += w.Elapsed()
	w.Tries = message.Tries{Site: progress, ViaBrowser: w.Tries.ViaBrowser}
}

func (w *Work) maskVisit(visit *message.SiteVisit) {
	w.Keys.All.Result(&visit.Record)
	if visit.Missed != nil {
		visit.Missed = tasks.AsError(w.Keys.All.Error(visit.Missed))
	}
	for _, links := range [][]message.SiteLink{visit.Next, visit.Others} {
		for i := range links {
			w.Keys.Strict.Each(&links[i].URL, &links[i].Text)
		}
	}
}

// storeVisit stores what the task's next page needs, before the step that leads there.
func (s *server) storeVisit(ctx context.Context, w *Work) error {
	if w.nextVisit == nil {
		return nil
	}
	kept, err := w.finder.PutSiteVisit(ctx, &w.Ticket, w.nextVisit)
	if err != nil {
		return err
	}
	w.step.At, w.step.Tries.Site.Home = kept.Next[0].URL, kept.Record.FinalURL
	return nil
}
