package polite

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
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A broken page and a host that is down fail alike. A probe tells them apart by
// asking again for a page that the host has served. robots.txt is second best:
// a front server often has that while the site behind it is down.

const (
	// upLately is how long an answer vouches for its host. It is shorter than any pause before a retry.
	upLately = 500 * time.Millisecond
	// probeBytes is how much of its page a probe reads.
	probeBytes = 64 << 10
)

var errProbeRedirected = errors.New("a probe follows no redirect")

// vetHost is for before a request. If the host of u is in doubt, or the task is
// on its last try, it sees whether the host is up. The error is as from [Pass.CheckHost].
func (p *Pass) vetHost(ctx context.Context, u *url.URL) error {
	h := p.healthOf(u)
	if err := h.check(false); err != nil {
		return err
	}
	isLastTry := p.isLastTry() && !h.isDown()
	if !isLastTry && !h.wantsProbe() {
		return nil
	}
	return p.probeHost(ctx, u, time.Now().Add(-upLately))
}

// CheckHost is for after a failure that Judge has not seen, or that will not be
// retried. It returns nil if the host of u is up, and so was not at fault.
// Otherwise the error is a [*store.Later], or a [*tasks.Error] once the host is given up.
func (p *Pass) CheckHost(ctx context.Context, u *url.URL) error {
	wasDown := p.healthOf(u).isDown() || p.toldOf(u).DownFor > 0
	if err := p.probeHost(ctx, u, time.Now()); err != nil {
		return err
	}
	if wasDown && p.ticket.Tries.Failures == 0 {
		p.ticket.Tries.Failures++
		return &message.RetryAfter{} // it has only just come back
	}
	return nil
}

// probeHost probes the host of u, unless that has been seen to be up since a time.
func (p *Pass) probeHost(ctx context.Context, u *url.URL, since time.Time) error {
	defer stopwatch.Pause(ctx)()
	h := p.healthOf(u)
	select {
	case h.probing <- struct{}{}:
		defer func() { <-h.probing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if err := h.check(false); err != nil {
		return err // another task's probe has just failed
	}
	if h.wasUpSince(since) {
		p.vetted.Store(true)
		return nil
	}

	target := p.goodPageOf(h)
	isPage := target != ""
	if !isPage {
		target = h.origin + "/robots.txt"
	}
	src, tried, err := p.probe(ctx, target)
	common := h.commonFailure()
	failure, isNetwork := errors.AsType[*fetch.Error](err)
	switch {
	case isLater(err) || ctx.Err() != nil:
		return err
	case isNetwork:
		return p.outlastFailure(u, failure, tried)
	case src == nil:
		return p.Explain(err)
	case isFailing(src) && checkChallenge(src) == nil:
		return p.outlastAnswer(ctx, u, src)
	case isPage && !isFromCache(src.Header):
		h.recover("")
	case common == nil:
		h.presumeUp()
	case h.isDown():
		return nil // only the task's own page can show that it is back
	default:
		return p.outlast(u, setback{cause: common, tried: tried, answered: true})
	}
	p.vetted.Store(true)
	return nil
}

// goodPageOf returns a page that may be asked for again, or "". An agent's start URL may be good for one use only.
func (p *Pass) goodPageOf(h *health) string {
	if p.job.Kind == tasks.KindAgent {
		return ""
	}
	return h.lastGoodPage()
}

// probe asks for target in its turn, and returns the first answer and when it was asked for.
func (p *Pass) probe(ctx context.Context, target string) (src *page.Source, tried time.Time, err error) {
	admit := func(ctx context.Context, hop fetch.Hop) error {
		if hop.Redirects > 0 {
			return errProbeRedirected
		}
		if err := p.guard.Check(ctx, hop.URL); err != nil {
			return err
		}
		p.addCredentials(hop.Header, hop.URL)
		hop.Header.Set("Cache-Control", "no-cache")
		err := p.awaitTurn(ctx, hop.URL, p.knownCrawlDelay(hop.URL))
		tried = time.Now()
		return err
	}
	req := fetch.Request{URL: target, Jar: p.jar, Timeout: time.Duration(p.job.NavTimeout), Admit: admit}
	src, err = p.route.fetcher.Stream(ctx, req, func(_ string, body io.Reader) error {
		_, err := io.Copy(io.Discard, io.LimitReader(body, probeBytes))
		return err
	})
	return src, tried, err
}

func (p *Pass) knownCrawlDelay(u *url.URL) time.Duration {
	if rules := p.gate.robotsOf(u).fresh(); rules != nil && p.ObeysRobots() {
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
func (p *Pass) judgeDenial(ctx context.Context, u *url.URL, cause error) error {
	h := p.healthOf(u)
	denials, shutOut := h.noteDenial()
	goodPage := p.goodPageOf(h)
	if goodPage == "" || p.job.NeedsBrowser() { // a browser may yet get in
		return nil
	}
	if !shutOut && denials >= suspectPages {
		resume := stopwatch.Pause(ctx)
		src, _, _ := p.probe(ctx, goodPage) // with no answer, the next denial asks again
		resume()
		switch {
		case src == nil:
		case denialOf(src) == nil:
			h.recover("")
		default:
			h.noteShutOut()
			shutOut = true
		}
	}
	if !shutOut {
		return nil
	}
	return asOutage(tasks.Errorf(tasks.AsError(cause).Code, "%s now denies even the pages that it has served: %v", u.Host, cause))
}
