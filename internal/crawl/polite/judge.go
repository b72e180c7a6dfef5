package polite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// How often a task is tried again while its host is up.
const (
	maxRetries      = 3  // after a passing failure
	maxRefusals     = 5  // answers of 429 or 503
	maxToldRefusals = 10 // that say when to come back
)

// notablePause is the shortest Retry-After that a job's summary tells of.
const notablePause = 5 * time.Second

// Judge decides what the outcome of a request means. It returns nil if the site
// has had its say, whatever the status; a [*store.Later] if the task should try
// again; and otherwise a [*tasks.Error].
func (p *Pass) Judge(ctx context.Context, src *page.Source, err error) error {
	p.mu.Lock()
	at, tried := p.at, p.tried
	p.mu.Unlock()
	failure, isNetwork := errors.AsType[*fetch.Error](err)
	switch {
	case isLater(err):
		return err
	case ctx.Err() != nil && src == nil && at != nil:
		return cmp.Or(p.judgeTimeout(ctx, at), err)
	case ctx.Err() != nil:
		return err
	case isNetwork && at != nil:
		return p.judgeFailure(at, failure, tried)
	case err != nil:
		return p.Explain(err)
	case at == nil:
		return checkChallenge(src) // the browser was handed the page, and did not ask for it
	}

	if denial := denialOf(src); denial != nil {
		return cmp.Or(p.judgeDenial(ctx, at, denial), checkChallenge(src))
	}
	switch {
	case isRefusal(src):
		return p.backOff(ctx, at, src)
	case isFailing(src):
		return p.retry(at, src.Status, setback{cause: statusError(src), tried: tried, answered: true})
	case page.CheckStatus(src.Status) == nil && p.ticket.Need != message.NeedSitemap:
		p.healthOf(at).recover(at.String())
	default:
		p.healthOf(at).recover("")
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
func (p *Pass) judgeTimeout(ctx context.Context, at *url.URL) error {
	if tasks.AsError(context.Cause(ctx)).Code != tasks.CodeTimeout || !p.healthOf(at).hasAnswered() {
		return nil
	}
	ctx, cancel := p.timeToProbe(ctx)
	defer cancel()
	return p.CheckHost(ctx, at)
}

// timeToProbe returns a context for a probe after the task's time is up. The probe needs a turn, and then nav_timeout.
func (p *Pass) timeToProbe(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeout(context.WithoutCancel(ctx), time.Minute+time.Duration(p.job.NavTimeout))
}

func (p *Pass) judgeFailure(at *url.URL, failure *fetch.Error, tried time.Time) error {
	if failure.Fault == fetch.Unreachable || failure.Fault == fetch.Hopeless {
		return p.outlastFailure(at, failure, tried)
	}
	err := p.retry(at, 0, setback{cause: tasks.AsError(p.Explain(failure)), tried: tried})
	if failure.Fault == fetch.Silent && p.ticket.Tries.Failures > 0 {
		// Each try takes all of nav_timeout, so the next is the last.
		p.ticket.Tries.Failures = max(p.ticket.Tries.Failures, maxRetries)
	}
	return err
}

// isLastTry reports whether one more failure or refusal may end the task.
func (p *Pass) isLastTry() bool {
	tries := p.ticket.Tries
	return tries.Failures >= maxRetries || tries.Refusals == maxRefusals-1 || tries.Refusals >= maxToldRefusals-1
}

// retry spends one of the task's retries, or returns the cause if none is left.
// During an outage it spends none. status is 0 if there was no answer.
func (p *Pass) retry(at *url.URL, status int, s setback) error {
	h := p.healthOf(at)
	h.noteFailure(at.String(), status, s)
	if h.isDown() {
		return p.outlast(at, s)
	}
	tries := &p.ticket.Tries
	tries.Failures++
	if tries.Failures > maxRetries {
		return s.cause
	}
	return &message.RetryAfter{For: retryBackoff.Delay(tries.Failures)}
}

// outlastFailure is outlast for a host that has not answered a request.
func (p *Pass) outlastFailure(at *url.URL, failure *fetch.Error, tried time.Time) error {
	s := setback{cause: tasks.AsError(p.Explain(failure)), tried: tried}
	// A name or a certificate that was good a moment ago may be mended. One that never was is the link's fault.
	s.hopeless = failure.Fault == fetch.Hopeless && !p.healthOf(at).hasAnswered()
	if errors.Is(failure, guard.ErrProxyRefused) {
		s.cause = asOutage(s.cause)
	}
	return p.outlast(at, s)
}

// outlastAnswer is outlast for a host that has answered with an error.
func (p *Pass) outlastAnswer(ctx context.Context, at *url.URL, src *page.Source) error {
	s := setback{cause: statusError(src), tried: time.Now(), answered: true}
	if isRefusal(src) {
		s.pause = retryAfter(src.Header)
	}
	if s.pause > 0 {
		if err := p.pauseDomain(ctx, at, s.pause, false); err != nil {
			return err
		}
	}
	return p.outlast(at, s)
}

// outlast has the task wait for a host that is down. The tries that it has
// spent were the host's fault, so it gets them back.
func (p *Pass) outlast(at *url.URL, s setback) error { return p.outlastOn(p.healthOf(at), at, s) }

// outlastOn is outlast with the health that the setback counts against.
func (p *Pass) outlastOn(h *health, at *url.URL, s setback) error {
	s.patience, s.downFor = p.job.PatienceWithSites(), p.toldOf(at).DownFor
	if p.job.Kind == tasks.KindAgent && s.cause.Code == tasks.CodeHTTPStatus {
		s.cause = tasks.Errorf(tasks.CodeSiteFailing, "%v; try again later", s.cause)
	}
	err := h.fail(s)
	later, ok := errors.AsType[*message.RetryAfter](err)
	if !ok {
		return err
	}
	tries := &p.ticket.Tries
	tries.Failures, tries.Refusals, tries.Reloads = 0, 0, 0
	tries.Downtime += later.For
	// A page that brings its host down each time would otherwise begin outage after outage.
	if tries.Downtime > 2*later.Outage.Timeout+errorPatience {
		return asOutage(tasks.Errorf(s.cause.Code, "%s keeps going down: %v", at.Host, s.cause))
	}
	return later
}

// backOff pauses and slows a domain for the whole fleet, and has the task wait
// unless its page keeps being refused by a host that serves others.
func (p *Pass) backOff(ctx context.Context, at *url.URL, src *page.Source) error {
	h, asked := p.healthOf(at), retryAfter(src.Header)
	rounds, lasted := h.noteRefusal(src, asked)
	if h.isDown() {
		return p.outlastAnswer(ctx, at, src)
	}
	tries := &p.ticket.Tries
	tries.Refusals++

	pause, most := asked, maxToldRefusals
	if asked == 0 {
		pause, most = retryBackoff.Delay(min(max(rounds, tries.Refusals), maxRefusals-1)), maxRefusals
	}
	isPagesFault := tries.Refusals >= most && p.vetted.Load()
	if isPagesFault && asked == 0 {
		pause = time.Second
	}
	// A page that is always refused says nothing new about the rate.
	if err := p.pauseDomain(ctx, at, pause, tries.Refusals == 1 && rounds < most); err != nil {
		return err
	}

	patience := p.job.PatienceWithSites()
	switch {
	case pause > longestWait(patience):
		return asOutage(tasks.Errorf(tasks.CodeRateLimited, "%v and asks for %s without a request, and site_patience is %s; try again then",
			statusError(src), pause.Round(time.Second), patience))
	case isPagesFault:
		return tasks.Errorf(tasks.CodeHTTPStatus, "%v, and kept doing so after %d pauses", statusError(src), tries.Refusals-1)
	}
	later := &message.RetryAfter{For: pause, Domain: true}
	if asked >= notablePause {
		reason := fmt.Sprintf("%v and asks for %s without a request", statusError(src), asked.Round(time.Second))
		later.Outage = &message.Outage{Origin: h.origin, Reason: reason, Lasted: lasted, Timeout: max(patience, lasted+asked)}
	}
	return later
}

func (p *Pass) pauseDomain(ctx context.Context, at *url.URL, pause time.Duration, slow bool) error {
	limit, err := p.gate.limitOn(ctx, at)
	if err != nil {
		return err
	}
	return p.gate.cfg.LimiterMonitor.Retry(ctx, func() error { return p.gate.cfg.Limiter.BackOff(ctx, limit, pause, slow) })
}

// longestWait returns the longest pause that a site may ask of a job with some
// site_patience. A short one is a rate limit and no outage, so it is always kept.
func longestWait(patience time.Duration) time.Duration { return max(patience, 10*time.Second) }

// retryAfter is 0 if the header is absent, and otherwise from a second to a day.
func retryAfter(header http.Header) time.Duration {
	wait, ok := stopwatch.RetryAfter(header)
	if !ok {
		return 0
	}
	return min(max(wait, time.Second), 24*time.Hour)
}
