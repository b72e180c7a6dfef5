// Package pacing owns when a request may be sent: turns at a domain's rate, which
// the whole fleet shares, and the pauses after a failure or a refusal.
package pacing

import (
	"context"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxCrawlDelay is the longest Crawl-delay that a task waits for, whatever its site_patience.
	maxCrawlDelay = 15 * time.Minute
	// shortWait is the longest that a task waits in its slot, if it could be postponed instead.
	shortWait = 2 * time.Second
)

// A Pacer hands out turns at domains. It is safe for concurrent use.
type Pacer struct {
	Rules *domainrules.Cache
	// Rate is for the domains that the rules give none; 0 is unlimited.
	Rate float64

	Limiter ratelimit.Limiter
	// LimiterMonitor waits out the limiter's failures, since no request is sent without a turn.
	LimiterMonitor *outage.Monitor

	// Waited is told how long a task has waited for a turn, or is postponed for one. Default: none.
	Waited func(context.Context, time.Duration)
}

// A Request asks for a turn.
type Request struct {
	Job *tasks.Job
	URL *url.URL
	// CrawlDelay is what the host's robots.txt asks for, or 0.
	CrawlDelay time.Duration
	// MayPostpone is set if the task would lose nothing by starting again later.
	MayPostpone bool
}

// AwaitTurn waits until a request may be sent. The wait does not count against the
// task's time limits. The error may be a [*message.RetryAfter].
func (p *Pacer) AwaitTurn(ctx context.Context, req Request) error {
	defer stopwatch.Pause(ctx)()
	longest := max(LongestPause(req.Job.PatienceWithSites()), min(req.CrawlDelay, maxCrawlDelay))
	var waited time.Duration
	defer func() {
		if waited > 0 && p.Waited != nil {
			p.Waited(ctx, waited)
		}
	}()
	for {
		wait, rateWait, err := p.takeTurn(ctx, req)
		switch {
		case err != nil || wait == 0:
			return err
		case wait > max(longest, 2*rateWait):
			const format = "%s asks, by Retry-After or Crawl-delay, for %s without a request, and site_patience is %s; try again then"
			tooLong := tasks.Errorf(tasks.CodeRateLimited, format, req.URL.Host, wait.Round(time.Second), req.Job.PatienceWithSites())
			tooLong.Outage = true
			return tooLong
		case wait > shortWait && req.MayPostpone:
			waited += min(wait, time.Minute)
			return &message.RetryAfter{For: min(wait, time.Minute), Domain: true}
		}
		wait = min(wait, domainrules.SpreadTime) // waking early lets a change of rate take effect
		waited += wait
		if err := stopwatch.Sleep(ctx, wait); err != nil {
			return err
		}
	}
}

// takeTurn takes a turn, or returns how long it is until the next. rateWait is the longest wait that our own rates could explain.
func (p *Pacer) takeTurn(ctx context.Context, req Request) (wait, rateWait time.Duration, err error) {
	domain, err := p.limitOn(ctx, req.URL)
	if err != nil {
		return 0, 0, err
	}
	own := ratelimit.Limit{Key: domain.Key + "/" + req.Job.ID, Rate: req.Job.Rate}
	limits := []ratelimit.Limit{domain, own}
	if req.CrawlDelay > 0 {
		limits = append(limits, ratelimit.Limit{Key: domain.Key + "/" + req.URL.Host + "/robots.txt", Rate: 1 / req.CrawlDelay.Seconds()})
	}
	err = p.LimiterMonitor.Retry(ctx, func() (err error) {
		wait, err = p.Limiter.Take(ctx, limits...)
		return err
	})
	return wait, max(domain.Interval(), own.Interval()), err
}

// Pause keeps the whole fleet from u's domain for a while. With slowDown, it also lowers the rate afterwards.
func (p *Pacer) Pause(ctx context.Context, u *url.URL, pause time.Duration, slowDown bool) error {
	limit, err := p.limitOn(ctx, u)
	if err != nil {
		return err
	}
	return p.LimiterMonitor.Retry(ctx, func() error { return p.Limiter.BackOff(ctx, limit, pause, slowDown) })
}

func (p *Pacer) limitOn(ctx context.Context, u *url.URL) (ratelimit.Limit, error) {
	rules, err := p.Rules.Rules(ctx)
	return rules.Limit(weburl.Domain(u.Hostname()), p.Rate), err
}

// RetryDelay returns the pause before the nth retry of a page or a host.
func RetryDelay(n int) time.Duration {
	return stopwatch.Backoff{First: time.Second, Max: 64 * time.Second, Jitter: 0.25}.Delay(n)
}

// LongestPause returns the longest pause that a site may ask of a job with some
// site_patience. A short one is a rate limit and no outage, so it is always kept.
func LongestPause(sitePatience time.Duration) time.Duration { return max(sitePatience, 10*time.Second) }

// AskedPause returns a response's Retry-After, kept between a second and a day. It is 0 if there is none.
func AskedPause(header http.Header) time.Duration {
	wait, ok := stopwatch.RetryAfter(header)
	if !ok {
		return 0
	}
	return min(max(wait, time.Second), 24*time.Hour)
}
