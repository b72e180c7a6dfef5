package polite

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/robots"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	robotsToken = "trawl"
	robotsTTL   = time.Hour // or less, if the site asks
)

// A robotsFile is what a worker knows of an origin's robots.txt.
type robotsFile struct {
	fetching chan struct{} // held by the one task that fetches it
	current  atomic.Pointer[robotsCopy]
}

type robotsCopy struct {
	rules   *robots.Rules
	expires time.Time
}

func (g *Policy) robotsOf(u *url.URL) *robotsFile {
	return obtain(&g.mu, g.robots, originOf(u), func() *robotsFile { return &robotsFile{fetching: make(chan struct{}, 1)} })
}

func (f *robotsFile) fresh() *robots.Rules {
	if c := f.current.Load(); c != nil && time.Now().Before(c.expires) {
		return c.rules
	}
	return nil
}

// Robots returns the rules of u's origin. The error is a [*queue.Later] or a
// [*tasks.Error], since nothing may be fetched while they are not known.
func (p *Pass) Robots(ctx context.Context, u *url.URL) (*robots.Rules, error) {
	file, h := p.gate.robotsOf(u), p.healthOf(u)
	if h.fencedOff.Load() {
		return &robots.Rules{}, h.check(p.begun.Load())
	}
	if rules := file.fresh(); rules != nil {
		return rules, h.check(p.begun.Load())
	}

	resume := stopwatch.Pause(ctx)
	select {
	case file.fetching <- struct{}{}:
		resume()
		defer func() { <-file.fetching }()
	case <-ctx.Done():
		resume()
		return nil, context.Cause(ctx)
	}
	if rules := file.fresh(); rules != nil {
		return rules, nil
	}
	if err := h.check(false); err != nil {
		return nil, err
	}
	if shared := p.gate.shared.get(ctx, originOf(u)); shared != nil {
		file.current.Store(shared)
		return shared.rules, nil
	}
	fetched, err := p.fetchRobots(ctx, u)
	if err != nil {
		return nil, err
	}
	h.noteRobots()
	file.current.Store(fetched)
	return fetched.rules, nil
}

// fetchRobots follows RFC 9309, and takes a 429 for a failure of the server.
func (p *Pass) fetchRobots(ctx context.Context, u *url.URL) (*robotsCopy, error) {
	tried, redirected := time.Now(), false
	var text []byte
	src, err := p.route.fetcher.Stream(ctx, fetch.Request{
		URL: originOf(u) + "/robots.txt", Timeout: time.Duration(p.job.NavTimeout),
		Admit: func(ctx context.Context, hop fetch.Hop) error {
			redirected = hop.Redirects > 0
			return p.guard.Check(ctx, hop.URL)
		},
	}, func(_ string, body io.Reader) (err error) {
		text, err = io.ReadAll(io.LimitReader(body, robots.MaxBytes+1))
		return err
	})

	failure, isNetwork := errors.AsType[*fetch.Error](err)
	_, isFenced := errors.AsType[*guard.Refusal](err)
	switch {
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case errors.Is(err, fetch.ErrRedirects):
		return &robotsCopy{&robots.Rules{}, time.Now().Add(robotsTTL)}, nil
	case isFenced && redirected:
		// There is no file to be had for this job. Another's fence may be wider.
		p.healthOf(u).fencedOff.Store(true)
		return &robotsCopy{rules: &robots.Rules{}}, nil
	case isFenced:
		return nil, p.Explain(err)
	case isNetwork:
		return nil, p.outlastFailure(u, failure, tried)
	case err != nil:
		return nil, p.outlast(u, setback{cause: tasks.AsError(p.Explain(err)), tried: tried})
	case src.Status >= http.StatusInternalServerError || src.Status == http.StatusTooManyRequests:
		if challenge := checkChallenge(src); challenge != nil {
			return nil, p.outlast(u, setback{cause: tasks.AsError(challenge), tried: tried, hopeless: true})
		}
		cause := tasks.Errorf(tasks.CodeRobotsUnavailable, "nothing is fetched from %s until its robots.txt can be read, and for that %v",
			u.Host, page.CheckStatus(src.Status))
		return nil, p.outlast(u, setback{cause: cause, tried: tried, answered: true, pause: retryAfter(src.Header)})
	}
	expires := time.Now().Add(lifetime(src.Header))
	// A refusal may be meant for this worker alone, and what a job's own proxy says may not be the site's word.
	isForAll := src.Status < http.StatusMultipleChoices || src.Status == http.StatusNotFound || src.Status == http.StatusGone
	if isForAll && p.route == p.gate.direct {
		p.gate.shared.put(ctx, sharedFile{originOf(u), text, expires})
	}
	return &robotsCopy{robots.Parse(text, robotsToken), expires}, nil
}

var maxAge = regexp.MustCompile(`(?i)(?:^|[, ])max-age=(\d{1,9})`)

func lifetime(header http.Header) time.Duration {
	// Many sites send max-age=0 with everything, and do not mean a request for each page.
	if m := maxAge.FindStringSubmatch(header.Get("Cache-Control")); m != nil {
		if seconds, _ := strconv.Atoi(m[1]); seconds > 0 {
			return min(time.Duration(seconds)*time.Second, robotsTTL)
		}
	}
	return robotsTTL
}
