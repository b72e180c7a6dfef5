package polite

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/fetch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// How often a task is tried again.
const (
	maxRetries        = 3 // after a passing failure
	maxTimeoutRetries = 1 // each of which takes all of nav_timeout

	maxRefusals     = 5  // answers of 429 or 503
	maxToldRefusals = 10 // that say when to come back
)

// Judge decides what the outcome of a request means. It returns nil if the site
// has had its say, whatever the status; a [*queue.Later] if the task should try
// again; and otherwise a [*tasks.Error].
func (p *Pass) Judge(ctx context.Context, src *page.Source, err error) error {
	p.mu.Lock()
	at := p.at
	p.mu.Unlock()
	failure, isNetwork := errors.AsType[*fetch.Error](err)
	switch {
	case isLater(err) || ctx.Err() != nil:
		return err
	case isNetwork && at != nil:
		return p.judgeFailure(at, failure)
	case err != nil:
		return p.Explain(err)
	}

	if err := checkChallenge(src); err != nil {
		return err
	}
	if at == nil {
		return nil // the browser was handed the page
	}
	h := p.healthOf(at)
	h.recover()
	switch src.Status {
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		return p.backOff(ctx, at, src, h.refuse())
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout,
		520, 521, 522, 523, 524: // Cloudflare's, for an origin that is failing
		return p.retry(page.CheckStatus(src.Status), maxRetries)
	}
	h.accept()
	return nil
}

func checkChallenge(src *page.Source) error {
	vendor, ok := page.IsChallenge(src)
	if !ok {
		return nil
	}
	return tasks.Errorf(tasks.CodeChallenge, "the site shows a CAPTCHA or a check for bots (%s), which Trawl never solves; "+
		"ask its owner for access, or pass it in a browser and give its cookies", vendor)
}

func (p *Pass) judgeFailure(at *url.URL, failure *fetch.Error) error {
	cause := p.Explain(failure)
	switch failure.Fault {
	case fetch.Broken:
		return p.retry(cause, maxRetries)
	case fetch.Silent:
		// Whether the page or the whole host is silent, robots.txt will tell.
		p.gate.robotsOf(at).doubt()
		return p.retry(cause, maxTimeoutRetries)
	default:
		return p.outlast(at, setback{cause: cause, tried: time.Now(), hopeless: failure.Fault == fetch.Hopeless})
	}
}

// retry spends one of the task's retries, or returns cause if none is left.
func (p *Pass) retry(cause error, most int) error {
	tries := &p.ticket.Tries
	if tries.Failures++; tries.Failures > most {
		return cause
	}
	return &queue.Later{For: backoff(tries.Failures)}
}

// outlast has the task wait for an origin that is down. Only the task that has
// found it so spends a try.
func (p *Pass) outlast(at *url.URL, s setback) error {
	err := p.healthOf(at).fail(s)
	if later, ok := errors.AsType[*queue.Later](err); ok {
		p.ticket.Tries.Downtime += later.For
	}
	if p.ticket.Tries.Downtime > 2*outagePatience {
		return s.cause
	}
	return err
}

// backOff pauses and slows a domain for the whole fleet, and has the task wait
// unless the site has been refusing for too long. Then each task gets one try.
func (p *Pass) backOff(ctx context.Context, at *url.URL, src *page.Source, rounds int) error {
	tries := &p.ticket.Tries
	tries.Refusals++
	rounds = max(rounds, tries.Refusals)

	pause, most := retryAfter(src.Header), maxToldRefusals
	if pause == 0 {
		if pause, most = backoff(rounds), maxRefusals; rounds >= most {
			pause = time.Second
		}
	}
	limit, err := p.gate.limitOn(ctx, at)
	if err != nil {
		return err
	}
	// A page that is always refused says nothing new about the rate.
	slow := tries.Refusals == 1 && rounds < most
	if err := p.gate.cfg.LimiterMonitor.Retry(ctx, func() error { return p.gate.cfg.Limiter.BackOff(ctx, limit, pause, slow) }); err != nil {
		return err
	}
	switch {
	case pause > maxWait:
		return tasks.Errorf(tasks.CodeRateLimited, "%v and asks for %s without a request, and the limit on waiting is %s; try again then",
			page.CheckStatus(src.Status), pause.Round(time.Second), maxWait)
	case rounds >= most:
		return tasks.Errorf(tasks.CodeHTTPStatus, "%v, and kept doing so after %d pauses", page.CheckStatus(src.Status), most-1)
	}
	return &queue.Later{For: pause, Domain: true}
}

// retryAfter is 0 if the header is absent, and otherwise from a second to a day.
func retryAfter(header http.Header) time.Duration {
	wait, ok := stopwatch.RetryAfter(header)
	if !ok {
		return 0
	}
	return min(max(wait, time.Second), 24*time.Hour)
}
