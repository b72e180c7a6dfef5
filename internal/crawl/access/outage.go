package access

import (
	"context"
	"errors"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// This file turns a failure of a whole host into a wait, or into an error once the host is given up.

// A healthKey has the job in it, since the job's proxy or a short timeout
// may be why an origin fails.
type healthKey struct{ job, origin string }

// healthOf returns the health of u's origin, with what the ticket tells of it.
func (c *Client) healthOf(u *url.URL) *health.Tracker {
	origin := originOf(u)
	h := c.policy.origins.GetOrCreate(healthKey{c.job.ID, origin}, func() *health.Tracker { return health.NewTracker(origin) })
	if page := c.fleetViewOf(u).GoodPage; page != "" {
		h.NoteGoodPage(page)
	}
	return h
}

// fleetViewOf returns what the dispatcher has said of u's origin. It only speaks of the task's own.
func (c *Client) fleetViewOf(u *url.URL) message.Host {
	if originOf(u) != c.ownOrigin {
		return message.Host{}
	}
	return c.ticket.Host
}

// awaitHost has the task wait for a host that is down. The tries that it has
// spent were the host's fault, so it gets them back.
func (c *Client) awaitHost(at *url.URL, f health.Failure) error {
	return c.awaitRecovery(c.healthOf(at), at, f)
}

// awaitHostAfterFailure has the task wait for a host that has not answered a request.
func (c *Client) awaitHostAfterFailure(at *url.URL, failure *fetch.Error, tried time.Time) error {
	if c.browserMayRead(failure) {
		return c.retryViaBrowser(at, failure)
	}
	f := health.Failure{Cause: tasks.AsError(c.Explain(failure)), Tried: tried}
	// A name or a certificate that was good a moment ago may be mended. One that never was is the link's fault.
	f.Permanent = failure.Fault == fetch.Hopeless && !c.healthOf(at).HasAnswered()
	if errors.Is(failure, guard.ErrProxyRefused) {
		f.Cause = health.AsOutage(f.Cause)
	}
	return c.awaitHost(at, f)
}

// awaitHostAfterAnswer has the task wait for a host that has answered with an error.
func (c *Client) awaitHostAfterAnswer(ctx context.Context, at *url.URL, src *page.Source) error {
	f := health.Failure{Cause: statusError(src), Tried: time.Now(), Answered: true}
	if isRefusal(src) {
		f.Pause = pacing.AskedPause(src.Header)
	}
	if f.Pause > 0 {
		if err := c.policy.cfg.Pacer.Pause(ctx, at, f.Pause, false); err != nil {
			return err
		}
	}
	return c.awaitHost(at, f)
}

// awaitRecovery records a failure of a host or a service, and returns the wait for it, or the error once it is given up.
func (c *Client) awaitRecovery(h *health.Tracker, at *url.URL, f health.Failure) error {
	f.Timeout, f.DownFor = c.job.PatienceWithSites(), c.fleetViewOf(at).DownFor
	if c.job.Kind == tasks.KindAgent && f.Cause.Code == tasks.CodeHTTPStatus {
		f.Cause = tasks.Errorf(tasks.CodeSiteFailing, "%v; try again later", f.Cause)
	}
	err := h.Fail(f)
	retry, ok := errors.AsType[*message.RetryAfter](err)
	if !ok {
		return err
	}
	tries := &c.ticket.Tries
	tries.Failures, tries.Refusals, tries.Reloads = 0, 0, 0
	tries.Downtime += retry.For
	// A page that brings its host down each time would otherwise begin outage after outage.
	if tries.Downtime > 2*retry.Outage.Timeout+health.ErrorsOnlyTimeout {
		return health.AsOutage(tasks.Errorf(f.Cause.Code, "%s keeps going down: %v", at.Host, f.Cause))
	}
	return retry
}
