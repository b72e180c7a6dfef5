package access

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/crawl/robotscache"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Robots returns the rules of u's origin. The error is a [*message.RetryAfter] or a
// [*tasks.Error], since nothing may be fetched while they are not known.
func (c *Client) Robots(ctx context.Context, u *url.URL) (*robots.Rules, error) {
	if c.job.ReadsArchive() {
		return c.archivedRobots(ctx, u)
	}
	file, h := c.policy.robots.File(originOf(u)), c.healthOf(u)
	if h.RobotsOutOfReach.Load() {
		return &robots.Rules{}, h.Check(c.begun.Load())
	}
	if rules := file.Rules(); rules != nil {
		return rules, h.Check(c.begun.Load())
	}

	unlock, err := file.Lock(ctx)
	if err != nil {
		return nil, err
	}
	defer unlock()
	if rules := file.Rules(); rules != nil {
		return rules, nil
	}
	if err := h.Check(false); err != nil {
		return nil, err
	}
	if rules := file.LoadShared(ctx); rules != nil {
		return rules, nil
	}
	rules, err := c.fetchRobots(ctx, u, file)
	if err == nil {
		h.NoteRobots()
	}
	return rules, err
}

// RobotsForSitemaps is Robots for the task that looks for a site's sitemaps. If the job's archive lacks the file,
// that is fetched even if it is known, so that a job which reads the archive finds the same sitemaps.
func (c *Client) RobotsForSitemaps(ctx context.Context, u *url.URL) (*robots.Rules, error) {
	rules, err := c.Robots(ctx, u)
	if err != nil || c.archives.Keep == nil || len(rules.Sitemaps()) == 0 {
		return rules, err
	}
	if kept, err := c.archives.Kept(ctx, originOf(u)+"/robots.txt"); kept != nil || err != nil {
		return rules, err
	}
	return c.fetchRobots(ctx, u, c.policy.robots.File(originOf(u)))
}

// fetchRobots asks the site for its rules, and stores them in file. It follows RFC 9309,
// and takes a 429 for a failure of the server.
func (c *Client) fetchRobots(ctx context.Context, u *url.URL, file *robotscache.File) (*robots.Rules, error) {
	tried, redirected := time.Now(), false
	var text []byte
	req := fetch.Request{
		URL: originOf(u) + "/robots.txt", Timeout: time.Duration(c.job.NavTimeout), Fence: c.guard.Check, Transport: c.transport,
		Admit: func(ctx context.Context, hop fetch.Hop) error {
			redirected = hop.Redirects > 0
			// The rest stays a browser's, since a site that turned the request away would seem to have no rules.
			fetch.Sign(hop.Header, cmp.Or(c.policy.cfg.Signature, robotscache.Token))
			return c.guard.Check(ctx, hop.URL)
		},
	}
	keep := c.capture(&req)
	src, err := c.route.fetcher.Stream(ctx, req, func(_ string, body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, robots.MaxBytes+1))
		return err
	})

	failure, isNetwork := errors.AsType[*fetch.Error](err)
	_, isRefused := errors.AsType[*guard.Refusal](err)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, fetch.ErrRedirects):
		return file.Store(nil, nil), nil
	case isRefused && redirected:
		// There is no file to be had for this job. Another job may be allowed to follow the redirect.
		c.healthOf(u).RobotsOutOfReach.Store(true)
		return &robots.Rules{}, nil
	case isRefused:
		return nil, c.Explain(err)
	case isNetwork:
		return nil, c.awaitHostAfterFailure(u, failure, tried)
	case err != nil:
		return nil, c.awaitHost(u, health.Failure{Cause: tasks.AsError(c.Explain(err)), Tried: tried})
	case src.Status >= http.StatusInternalServerError || src.Status == http.StatusTooManyRequests:
		if challenge := checkChallenge(src); challenge != nil {
			return nil, c.awaitHost(u, health.Failure{Cause: tasks.AsError(challenge), Tried: tried, Permanent: true})
		}
		cause := tasks.Errorf(tasks.CodeRobotsUnavailable, "nothing is fetched from %s until its robots.txt can be read, and for that %v",
			u.Host, page.CheckStatus(src.Status))
		return nil, c.awaitHost(u, health.Failure{Cause: cause, Tried: tried, Answered: true, Pause: pacing.AskedPause(src.Header)})
	}
	// A refusal may be meant for this worker alone, and what a job's own proxy says may not be the site's word.
	isForAll := src.Status < http.StatusMultipleChoices || src.Status == http.StatusNotFound || src.Status == http.StatusGone
	if isForAll && c.route == c.policy.direct {
		file.Share(ctx, text, src.Header)
	}
	return file.Store(text, src.Header), keep(ctx)
}
