package pipeline

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/siterecord"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// In a job per site, one task visits a site's pages in turn. Each page goes through the stages of any other. Where
// its task would end, this file hands the task on to the next page, or makes the result of what all have shown.

// maxRecordBytes is the size of data at which a site's lists stop growing.
const maxRecordBytes = 1 << 20

// A siteTask is the part of a [Task] that only a job per site has.
type siteTask struct {
	*message.SiteVisit
	shape *shape.Shape
	// earlier is the site's record in an earlier job. No single page is compared with it.
	earlier *store.PreviousResult
}

// noteEarlier takes in the earlier job's result, which may be nil.
func (s *siteTask) noteEarlier(earlier *store.PreviousResult) {
	if earlier != nil && earlier.Status == tasks.StatusDone {
		s.earlier = earlier
	}
}

func (s *siteTask) missing() []string { return siterecord.Missing(s.shape, s.Record.Data) }

// enterSite loads what the task's earlier pages have shown. Past the start URL, it makes
// the ticket that of the page at hand, so that the page is treated as one that a link has led to.
func (t *Task) enterSite(ctx context.Context) error {
	visit, err := t.SiteVisit(ctx)
	if err != nil {
		return err
	}
	t.site = &siteTask{SiteVisit: visit, shape: shape.Of(t.Spec.Schema)}
	if !t.isAtSiteStart() {
		link := visit.Next[0]
		t.URL, t.Anchor, t.Depth = link.URL, link.Text, link.Depth
		visit.Next = visit.Next[1:]
	}
	return nil
}

func (t *Task) isAtSiteStart() bool { return t.Tries.Site.Pages == 0 }

// leaveSitePage returns what follows a page of a site that has ended in outcome.
func (t *Task) leaveSitePage(ctx context.Context, outcome worker.Outcome) worker.Outcome {
	err := outcome.Err
	if err != nil && !outcome.IsOutage() {
		err = cmp.Or(context.Cause(ctx), err)
	}
	if err != nil && t.failsWholeSite(err) {
		t.Result.Pages = t.site.Record.Pages
		return outcome
	}
	t.noteSitePage(err)

	s := t.site
	switch {
	case len(s.missing()) == 0:
		s.Record.Partial = nil // whatever was left unread, the record lacks nothing
	case len(s.Next) == 0:
	case len(s.Record.Pages) >= *t.Spec.Limit:
		s.notePartial(tasks.PartialPageLimit, "the site has more pages that may hold values, such as %.300s; raise limit", s.Next[0].URL)
	case len(s.Record.Data) >= maxRecordBytes:
		s.notePartial(tasks.PartialTooLarge, "the record has grown to %d KiB, and the site has more pages; crawl it per page",
			maxRecordBytes>>10)
	default:
		return worker.GoToNextPage(s.SiteVisit)
	}
	return worker.OutcomeOf(t.deliverSiteRecord())
}

// failsWholeSite reports whether a page's error is the site's result. Any other only passes the page over.
func (t *Task) failsWholeSite(err error) bool {
	if t.isAtSiteStart() || errors.As(err, new(*worker.Lost)) {
		return true
	}
	cause := tasks.AsError(err)
	isHostDown := cause.Outage && cause.Code != tasks.CodeModel || cause.Code == tasks.CodeRobotsUnavailable
	if isHostDown {
		return hostOf(t.Target()) == hostOf(t.Tries.Site.Home) // a dead subdomain is only a dead link
	}
	return cause.LosesWork() || cause.StopsJob
}

func hostOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Host
}

// noteSitePage adds the page at hand to the site's account. err is nil if it was read.
func (t *Task) noteSitePage(err error) {
	s, r := t.site, t.Result
	visited := tasks.SitePage{URL: cmp.Or(r.FinalURL, t.URL), Title: r.Title}
	if t.isAtSiteStart() {
		s.Record.FinalURL, s.Record.Title, s.Record.HTTPStatus = r.FinalURL, r.Title, r.HTTPStatus
	}
	if s.Record.Tier != tasks.TierBrowser {
		s.Record.Tier = r.Tier
	}
	s.Record.Denied = slices.Compact(slices.Sorted(slices.Values(slices.Concat(s.Record.Denied, r.Denied))))
	if r.Partial != nil {
		s.notePartial(r.Partial.Reason, "%.300s: %s", visited.URL, r.Partial.Message)
	}
	if err != nil {
		visited.Error = tasks.AsError(err)
	}
	isGone := r.HTTPStatus == http.StatusNotFound || r.HTTPStatus == http.StatusGone
	if err != nil && !isGone && visited.Error.Code.Status() != tasks.StatusSkipped {
		missed := tasks.Errorf(visited.Error.Code, "%.300s may hold values, and could not be read: %v", t.URL, err)
		s.Missed = cmp.Or(s.Missed, missed)
		s.notePartial(tasks.PartialLoadFailed, "%v", missed)
	}
	s.Record.Pages = append(s.Record.Pages, visited)

	s.Visited = append(s.Visited, t.pageID(t.URL), t.pageID(visited.URL))
	s.Next = slices.DeleteFunc(s.Next, func(link message.SiteLink) bool { return t.hasVisited(link.URL) })
}

// notePartial says why the record may lack values that the site has. The first reason stands.
func (s *siteTask) notePartial(reason tasks.PartialReason, format string, args ...any) {
	s.Record.Partial = cmp.Or(s.Record.Partial, &tasks.Partial{Reason: reason, Message: fmt.Sprintf(format, args...)})
}

// pageID is the same for the URLs of one page.
func (t *Task) pageID(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return urlscope.TaskID(t.Spec, u)
}

func (t *Task) hasVisited(address string) bool {
	return slices.Contains(t.site.Visited, t.pageID(address))
}

// deliverSiteRecord makes the task's result of the site's record, or returns why it has none.
func (t *Task) deliverSiteRecord() error {
	r, record := t.Result, &t.site.Record
	r.FinalURL, r.Title, r.HTTPStatus, r.Tier = record.FinalURL, record.Title, record.HTTPStatus, record.Tier
	r.Pages, r.Denied = record.Pages, record.Denied
	if t.site.Missed != nil && !hasValues(record.Data) {
		r.Partial = nil
		return t.site.Missed // nulls would say that the site has no such values
	}
	r.Via, r.Data, r.Partial = tasks.ViaModel, record.Data, record.Partial
	r.Evidence, r.Ungrounded, r.Rejected, r.Conflicts = record.Evidence, record.Ungrounded, record.Rejected, record.Conflicts
	t.earlier = t.site.earlier
	return nil
}
