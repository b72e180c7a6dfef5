package access

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// How often a task is tried again while its host is up.
const (
	maxRetries       = 3  // retries after a passing failure
	maxRefusals      = 5  // answers of 429 or 503
	maxTimedRefusals = 10 // such answers with a Retry-After
)

// notablePause is the shortest Retry-After that a job's summary tells of.
const notablePause = 5 * time.Second

// Judge decides what the outcome of a request means. It returns nil if the site
// has given a final answer, whatever the status; a [*message.RetryAfter] if the task should try
// again; and otherwise a [*tasks.Error].
func (c *Client) Judge(ctx context.Context, src *page.Source, err error) error {
	c.mu.Lock()
	at, tried := c.at, c.tried
	c.mu.Unlock()
	failure, isNetwork := errors.AsType[*fetch.Error](err)
	switch {
	case isRetryAfter(err):
		return err
	case ctx.Err() != nil && src == nil && at != nil:
		return cmp.Or(c.judgeTimeout(ctx, at), err)
	case ctx.Err() != nil:
		return err
	case isNetwork && at != nil:
		return c.judgeFailure(at, failure, tried)
	case err != nil:
		return c.Explain(err)
	case at == nil:
		return checkChallenge(src) // the browser was handed the page, and did not ask for it
	}

	if denial := denialOf(src); denial != nil {
		return cmp.Or(c.judgeDenial(ctx, at, denial), checkChallenge(src))
	}
	switch {
	case isRefusal(src):
		return c.backOff(ctx, at, src)
	case isFailing(src):
		return c.retry(at, src.Status, health.Failure{Cause: statusError(src), Tried: tried, Answered: true})
	case page.CheckStatus(src.Status) == nil && c.ticket.Need != message.NeedSitemap:
		c.healthOf(at).MarkUp(at.String())
	default:
		c.healthOf(at).MarkUp("")
	}
	return nil
}

// isRefusal reports whether the site asks to be left alone for a while.
func isRefusal(src *page.Source) bool {
	return src.Status == http.StatusTooManyRequests || src.Status == http.StatusServiceUnavailable
}

// isFailing reports whether an answer is one that a site gives while it is down or overloaded.
func isFailing(src *page.Source) bool {
	switch src.Status {
	case http.StatusRequestTimeout, http.StatusTooEarly, http.StatusInternalServerError, http.StatusBadGateway, http.StatusGatewayTimeout,
		http.StatusInsufficientStorage,
		508, 509, // a shared host's, for a site that is over its quota
		520, 521, 522, 523, 524, 525, 526, 527, 529, 530: // Cloudflare's and others', for an origin that is failing
		return true
	}
	return isRefusal(src)
}

// denialOf returns why an answer denies access, or nil if it does not.
func denialOf(src *page.Source) error {
	if challenge := checkChallenge(src); challenge != nil {
		return challenge
	}
	if src.Status == http.StatusUnauthorized || src.Status == http.StatusForbidden {
		return page.CheckStatus(src.Status)
	}
	return nil
}

func statusError(src *page.Source) *tasks.Error { return tasks.AsError(page.CheckStatus(src.Status)) }

func checkChallenge(src *page.Source) error {
	vendor, ok := page.IsChallenge(src)
	if !ok {
		return nil
	}
	return tasks.Errorf(tasks.CodeChallenge, "the site shows a CAPTCHA or a check for bots (%s), which Trawl never solves; "+
		"ask its owner for access, or pass it in a browser and give its cookies", vendor)
}

// judgeTimeout sees whether a task has run out of time because its whole host is silent.
func (c *Client) judgeTimeout(ctx context.Context, at *url.URL) error {
	if tasks.AsError(context.Cause(ctx)).Code != tasks.CodeTimeout || !c.healthOf(at).HasAnswered() {
		return nil
	}
	ctx, cancel := c.probeContext(ctx)
	defer cancel()
	return c.CheckHost(ctx, at)
}

// probeContext returns a context that outlives the task's time limit. The probe needs a turn, and then nav_timeout.
func (c *Client) probeContext(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute+time.Duration(c.job.NavTimeout))
}

func (c *Client) judgeFailure(at *url.URL, failure *fetch.Error, tried time.Time) error {
	if failure.Fault == fetch.Unreachable || failure.Fault == fetch.Hopeless || c.browserMayRead(failure) {
		return c.awaitHostAfterFailure(at, failure, tried)
	}
	err := c.retry(at, 0, health.Failure{Cause: tasks.AsError(c.Explain(failure)), Tried: tried})
	if failure.Fault == fetch.Silent && c.ticket.Tries.Failures > 0 {
		// Each try takes all of nav_timeout, so the next is the last.
		c.ticket.Tries.Failures = max(c.ticket.Tries.Failures, maxRetries)
	}
	return err
}

// isLastTry reports whether one more failure or refusal may end the task.
func (c *Client) isLastTry() bool {
	tries := c.ticket.Tries
	return tries.Failures >= maxRetries || tries.Refusals == maxRefusals-1 || tries.Refusals >= maxTimedRefusals-1
}

// retry spends one of the task's retries, or returns the cause if none is left.
// During an outage it spends none. status is 0 if there was no answer.
func (c *Client) retry(at *url.URL, status int, f health.Failure) error {
	h := c.healthOf(at)
	h.NoteFailure(at.String(), status, f)
	if h.IsDown() {
		return c.awaitHost(at, f)
	}
	tries := &c.ticket.Tries
	tries.Failures++
	if tries.Failures > maxRetries {
		return f.Cause
	}
	return &message.RetryAfter{For: pacing.RetryDelay(tries.Failures)}
}

// backOff pauses and slows a domain for the whole fleet, and has the task wait
// unless its page keeps being refused by a host that serves others.
func (c *Client) backOff(ctx context.Context, at *url.URL, src *page.Source) error {
	h, asked := c.healthOf(at), pacing.AskedPause(src.Header)
	rounds, lasted := h.NoteRefusal(src, asked)
	if h.IsDown() {
		return c.awaitHostAfterAnswer(ctx, at, src)
	}
	tries := &c.ticket.Tries
	tries.Refusals++

	pause, maxTries := asked, maxTimedRefusals
	if asked == 0 {
		pause, maxTries = pacing.RetryDelay(min(max(rounds, tries.Refusals), maxRefusals-1)), maxRefusals
	}
	isPagesFault := tries.Refusals >= maxTries && c.hostSeenUp.Load()
	if isPagesFault && asked == 0 {
		pause = time.Second
	}
	// A page that is always refused says nothing new about the rate.
	if err := c.policy.cfg.Pacer.Pause(ctx, at, pause, tries.Refusals == 1 && rounds < maxTries); err != nil {
		return err
	}

	sitePatience := c.job.PatienceWithSites()
	switch {
	case pause > pacing.LongestPause(sitePatience):
		return health.AsOutage(tasks.Errorf(tasks.CodeRateLimited, "%v and asks for %s without a request, "+
			"and site_patience is %s; try again then", statusError(src), pause.Round(time.Second), sitePatience))
	case isPagesFault:
		return tasks.Errorf(tasks.CodeHTTPStatus, "%v, and kept doing so after %d pauses", statusError(src), tries.Refusals-1)
	}
	retry := &message.RetryAfter{For: pause, Domain: true}
	if asked >= notablePause {
		reason := fmt.Sprintf("%v and asks for %s without a request", statusError(src), asked.Round(time.Second))
		retry.Outage = &message.Outage{Origin: h.Origin, Reason: reason, Lasted: lasted, Timeout: max(sitePatience, lasted+asked)}
	}
	return retry
}
