package access

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A broken page and a host that is down fail alike. A probe tells them apart by
// asking again for a page that the host has served. robots.txt is second best:
// a front server often has that while the site behind it is down.

const (
	// upLately is how long after an answer its host is taken to be up. It is shorter than any pause before a retry.
	upLately = 500 * time.Millisecond
	// probeBytes is how much of its page a probe reads.
	probeBytes = 64 << 10
)

var errProbeRedirected = errors.New("a probe follows no redirect")

// checkHostIfInDoubt probes the host of u before a request, if that host has been failing
// or the task is on its last try. The error is as from [Client.CheckHost].
func (c *Client) checkHostIfInDoubt(ctx context.Context, u *url.URL) error {
	h := c.healthOf(u)
	if err := h.Check(false); err != nil {
		return err
	}
	isLastTry := c.isLastTry() && !h.IsDown()
	if !isLastTry && !h.WantsProbe() {
		return nil
	}
	return c.probeHost(ctx, u, time.Now().Add(-upLately))
}

// CheckHost probes a host after a failure that Judge has not seen, or that will not be
// retried. It returns nil if the host of u is up, and so was not at fault.
// Otherwise the error is a [*message.RetryAfter], or a [*tasks.Error] once the host is given up.
func (c *Client) CheckHost(ctx context.Context, u *url.URL) error {
	wasDown := c.healthOf(u).IsDown() || c.fleetViewOf(u).DownFor > 0
	if err := c.probeHost(ctx, u, time.Now()); err != nil {
		return err
	}
	if wasDown && c.ticket.Tries.Failures == 0 {
		c.ticket.Tries.Failures++
		return &message.RetryAfter{} // it has only just come back
	}
	return nil
}

// probeHost probes the host of u, unless that has been seen to be up since a time.
func (c *Client) probeHost(ctx context.Context, u *url.URL, since time.Time) error {
	defer stopwatch.Pause(ctx)()
	h := c.healthOf(u)
	end, err := h.BeginProbe(ctx)
	if err != nil {
		return err
	}
	defer end()
	if h.WasUpSince(since) {
		c.hostSeenUp.Store(true)
		return nil
	}

	target := c.goodPageOf(h)
	isPage := target != ""
	if !isPage {
		target = h.Origin + "/robots.txt"
	}
	src, tried, err := c.probe(ctx, target)
	common := h.CommonFailure()
	failure, isNetwork := errors.AsType[*fetch.Error](err)
	switch {
	case isRetryAfter(err) || ctx.Err() != nil:
		return err
	case isNetwork:
		return c.awaitHostAfterFailure(u, failure, tried)
	case src == nil:
		return c.Explain(err)
	case isFailing(src) && checkChallenge(src) == nil:
		return c.awaitHostAfterAnswer(ctx, u, src)
	case isPage && !isFromCache(src.Header):
		h.MarkUp("")
	case common == nil:
		h.PresumeUp()
	case h.IsDown():
		return nil // only the task's own page can show that it is back
	default:
		return c.awaitHost(u, health.Failure{Cause: common, Tried: tried, Answered: true})
	}
	c.hostSeenUp.Store(true)
	return nil
}

// goodPageOf returns a page that may be asked for again, or "". An agent's start URL may be good for one use only.
func (c *Client) goodPageOf(h *health.Tracker) string {
	if c.job.Kind == tasks.KindAgent {
		return ""
	}
	return h.LastGoodPage()
}

// probe asks for target in its turn, and returns the first answer and when it was asked for.
func (c *Client) probe(ctx context.Context, target string) (src *page.Source, tried time.Time, err error) {
	admit := func(ctx context.Context, hop fetch.Hop) error {
		if hop.Redirects > 0 {
			return errProbeRedirected
		}
		if err := c.guard.Check(ctx, hop.URL); err != nil {
			return err
		}
		c.addCredentials(hop.Header, hop.URL)
		hop.Header.Set("Cache-Control", "no-cache")
		err := c.awaitTurn(ctx, hop.URL, c.knownCrawlDelay(hop.URL))
		tried = time.Now()
		return err
	}
	src, err = c.route.fetcher.Stream(ctx, c.request(target, admit), func(_ string, body io.Reader) error {
		_, err := io.Copy(io.Discard, io.LimitReader(body, probeBytes))
		return err
	})
	return src, tried, err
}

func (c *Client) knownCrawlDelay(u *url.URL) time.Duration {
	if rules := c.policy.robots.File(originOf(u)).Rules(); rules != nil && c.ObeysRobots() {
		return rules.CrawlDelay()
	}
	return 0
}

// isFromCache reports whether a cache has answered in the place of the site, which may then be down.
func isFromCache(header http.Header) bool {
	if age, _ := strconv.Atoi(header.Get("Age")); age > 0 {
		return true
	}
	for _, name := range []string{"Cache-Status", "CF-Cache-Status", "X-Cache", "X-Cache-Status"} {
		if state := strings.ToLower(header.Get(name)); strings.Contains(state, "hit") || strings.Contains(state, "stale") {
			return true
		}
	}
	return false
}

// judgeDenial returns an error that marks an outage if the host of u has shut
// the job out: it denies page after page, and also one that it has served.
func (c *Client) judgeDenial(ctx context.Context, u *url.URL, cause error) error {
	h := c.healthOf(u)
	denials, shutOut := h.NoteDenial()
	goodPage := c.goodPageOf(h)
	if goodPage == "" || c.job.NeedsBrowser() { // a browser may yet get in
		return nil
	}
	if !shutOut && denials >= health.SuspectPages {
		resume := stopwatch.Pause(ctx)
		src, _, _ := c.probe(ctx, goodPage) // with no answer, the next denial asks again
		resume()
		switch {
		case src == nil:
		case denialOf(src) == nil:
			h.MarkUp("")
		default:
			h.NoteShutOut()
			shutOut = true
		}
	}
	if !shutOut {
		return nil
	}
	return health.AsOutage(tasks.Errorf(tasks.AsError(cause).Code, "%s now denies even the pages that it has served: %v", u.Host, cause))
}
