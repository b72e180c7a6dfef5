package store

import (
	"context"
	"fmt"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

func siteVisitSubject(t *message.Ticket) string {
	return streams.TopicPage.Subject(t.Job, fmt.Sprintf("%s-site-%d", t.ID, t.Tries.Site.Pages))
}

// PutSiteVisit stores what a task knows after as many pages as its ticket counts, and returns what is stored.
// A ticket may run twice. Only the first run's visit is kept, so that both hand the task on to the same page.
func (f *Finder) PutSiteVisit(ctx context.Context, t *message.Ticket, visit *message.SiteVisit) (*message.SiteVisit, error) {
	first, err := f.putFirst(ctx, t, siteVisitSubject(t), visit)
	if first || err != nil {
		return visit, err
	}
	return f.SiteVisitOf(ctx, t)
}

// SiteVisitOf returns what a task knew after as many pages as its ticket counts.
func (f *Finder) SiteVisitOf(ctx context.Context, t *message.Ticket) (*message.SiteVisit, error) {
	visit, err := find[message.SiteVisit](ctx, f, t.Job, siteVisitSubject(t))
	if err == nil && (visit == nil || len(visit.Next) == 0) {
		return nil, fmt.Errorf("what the first %d pages of the site showed is missing from the log", t.Tries.Site.Pages)
	}
	return visit, err
}
