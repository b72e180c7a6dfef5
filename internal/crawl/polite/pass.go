package polite

import (
	"context"
	"errors"
	"io"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxCrawlDelay is the longest Crawl-delay that a task waits for, whatever its site_patience.
	maxCrawlDelay = 15 * time.Minute
	// shortWait is the longest that a task waits for its first turn with a slot held.
	shortWait = 2 * time.Second
)

// A Pass takes one task through a [Gate]. A browser may call AdmitNavigation
// and its proxy concurrently.
type Pass struct {
	gate    *Policy
	job     *tasks.Job
	ticket  *message.Ticket
	keys    *secret.Keyring
	route   *route
	guard   *guard.Guard
	inScope func(*url.URL) bool
	exclude weburl.Globs
	ownSite weburl.Scope
	jar     fetch.Jar

	ownOrigin string // that of the ticket's target

	// begun is set once the task has done something that putting it off would waste.
	begun atomic.Bool
	// vetted is set once the task has seen that its host is up, so that a failure is its page's.
	vetted atomic.Bool

	mu       sync.Mutex
	at       *url.URL  // of the last request for a page
	tried    time.Time // when that began
	denied   map[string]bool
	failures map[string]error // the proxy's last, by host
}

// Pass returns the pass for a ticket of job. It counts the task's tries in the ticket.
func (g *Policy) Pass(job *tasks.Job, ticket *message.Ticket) (*Pass, error) {
	root, err := url.Parse(ticket.Root)
	if err != nil {
		return nil, err
	}
	p := &Pass{gate: g, job: job, ticket: ticket, denied: map[string]bool{}, failures: map[string]error{}}
	if target, err := url.Parse(ticket.Target()); err == nil {
		p.ownOrigin = originOf(target)
	}
	p.keys, err = g.cfg.Secrets.Keyring(job)
	if err != nil {
		return nil, err
	}
	proxy, err := p.keys.FillProxy(job.Proxy)
	if err != nil {
		return nil, err
	}
	p.route, err = g.routeVia(proxy)
	if err != nil {
		return nil, err
	}
	p.guard = p.route.guard.ForJob(guard.Lists{Allow: job.Allow, Block: job.Block})
	p.ownSite = weburl.Scope{}.WithDirectory(&url.URL{Host: ticket.Site, Path: "/"}, true)
	if job.Kind.FollowsLinks() && ticket.Depth == 0 {
		// Wherever a start URL redirects is where the site is, and a sitemap may be anywhere.
		p.inScope = func(*url.URL) bool { return true }
	} else {
		p.inScope = urlscope.Scope(job, root)
		_, p.exclude = urlscope.Globs(job)
	}
	return p, p.checkCredentials(root)
}

// UseJar has jar keep the cookies of the task's requests over HTTP.
func (p *Pass) UseJar(jar fetch.Jar) { p.jar = jar }

// ObeysRobots reports whether robots.txt and nofollow bind the task. An agent
// acts for a person, and is no crawler.
func (p *Pass) ObeysRobots() bool { return !p.gate.cfg.IgnoreRobots && p.job.Kind != tasks.KindAgent }

// InScope reports whether the job's scope has u.
func (p *Pass) InScope(u *url.URL) bool { return p.inScope(u) }

// Check reports whether the fence and the job's scope let the task go to u.
func (p *Pass) Check(ctx context.Context, u *url.URL) error {
	switch err := p.guard.Check(ctx, u); {
	case err != nil:
		return p.Explain(err)
	case !p.inScope(u):
		return tasks.Errorf(tasks.CodeOutOfScope, "%.300s is outside the job's scope; admit it with --scope %s", u.Redacted(), u.Hostname())
	case p.exclude.Match(u):
		return tasks.Errorf(tasks.CodeOutOfScope, "it leads to %.300s, which the job excludes", u.Redacted())
	case p.job.Profile != "" && p.ticket.Depth > 0 && weburl.LogsOut(u, ""):
		return tasks.Errorf(tasks.CodeOutOfScope, "it leads to %.300s, which would sign the profile out", u.Redacted())
	}
	return nil
}

// Permit is Check, and then asks robots.txt. It takes no turn. The error may be a [*store.Later].
func (p *Pass) Permit(ctx context.Context, u *url.URL) (crawlDelay time.Duration, err error) {
	if err := p.Check(ctx, u); err != nil {
		return 0, err
	}
	if !p.ObeysRobots() {
		return 0, p.healthOf(u).check(p.begun.Load())
	}
	rules, err := p.Robots(ctx, u)
	if err != nil {
		return 0, err
	}
	if !rules.Allows(u) {
		return 0, tasks.Errorf(tasks.CodeRobots, "refused %.300s: the robots.txt of %s disallows it; only the operator can overrule that, with --robots off (TRAWL_ROBOTS)",
			u.Redacted(), u.Host)
	}
	return rules.CrawlDelay(), nil
}

// admit is Permit, and then waits for a turn at u's domain. A task that can be
// repeated from its start is put off while its host is down.
func (p *Pass) admit(ctx context.Context, u *url.URL, repeatable bool) error {
	crawlDelay, err := p.Permit(ctx, u)
	if err != nil {
		return err
	}
	if repeatable {
		if err := p.vetHost(ctx, u); err != nil {
			return err
		}
	}
	if err := p.awaitTurn(ctx, u, crawlDelay); err != nil {
		return err
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	p.at, p.tried = u, time.Now()
	return nil
}

// awaitTurn waits for a turn at u's domain. The wait does not count against the task's time limits.
func (p *Pass) awaitTurn(ctx context.Context, u *url.URL, crawlDelay time.Duration) error {
	defer stopwatch.Pause(ctx)()
	longest := max(longestWait(p.job.PatienceWithSites()), min(crawlDelay, maxCrawlDelay))
	var waited time.Duration
	defer func() {
		if waited > 0 && p.gate.cfg.Waited != nil {
			p.gate.cfg.Waited(ctx, waited)
		}
	}()
	for {
		wait, rateWait, err := p.takeTurn(ctx, u, crawlDelay)
		switch {
		case err != nil:
			return err
		case wait == 0:
			p.begun.Store(true)
			return nil
		case wait > max(longest, 2*rateWait):
			return asOutage(tasks.Errorf(tasks.CodeRateLimited, "%s asks, by Retry-After or Crawl-delay, for %s without a request, and site_patience is %s; try again then",
				u.Host, wait.Round(time.Second), p.job.PatienceWithSites()))
		case wait > shortWait && !p.begun.Load():
			waited += min(wait, time.Minute)
			return &message.RetryAfter{For: min(wait, time.Minute), Domain: true}
		}
		waited += min(wait, SpreadTime)
		// Waking early lets a change of rate take effect.
		if err := stopwatch.Sleep(ctx, min(wait, SpreadTime)); err != nil {
			return err
		}
	}
}

// takeTurn also returns the longest wait that our own rates could explain.
func (p *Pass) takeTurn(ctx context.Context, u *url.URL, crawlDelay time.Duration) (wait, rateWait time.Duration, err error) {
	domain, err := p.gate.limitOn(ctx, u)
	if err != nil {
		return 0, 0, err
	}
	own := ratelimit.Limit{Key: domain.Key + "/" + p.job.ID, Rate: p.job.Rate}
	limits := []ratelimit.Limit{domain, own}
	if crawlDelay > 0 {
		limits = append(limits, ratelimit.Limit{Key: u.Host + "/robots.txt", Rate: 1 / crawlDelay.Seconds()})
	}
	err = p.gate.cfg.LimiterMonitor.Retry(ctx, func() (err error) {
		wait, err = p.gate.cfg.Limiter.Take(ctx, limits...)
		return err
	})
	return wait, max(domain.Interval(), own.Interval()), err
}

// Get fetches a page over HTTP. prepare sees each hop before it is admitted, and
// its error ends the fetch. The page is returned whatever its status; the error
// is as from [Pass.Judge].
func (p *Pass) Get(ctx context.Context, target string, cookies []page.Cookie, prepare func(context.Context, fetch.Hop) error) (*page.Source, error) {
	req := p.request(target, prepare)
	req.Cookies = cookies
	src, err := p.route.fetcher.Get(ctx, req)
	return src, p.Judge(ctx, src, err)
}

// Stream is Get for a file that read takes as it comes.
func (p *Pass) Stream(ctx context.Context, target string, read func(url string, body io.Reader) error) (*page.Source, error) {
	src, err := p.route.fetcher.Stream(ctx, p.request(target, func(context.Context, fetch.Hop) error { return nil }), read)
	return src, p.Judge(ctx, src, err)
}

func (p *Pass) request(target string, prepare func(context.Context, fetch.Hop) error) fetch.Request {
	return fetch.Request{URL: target, Jar: p.jar, Timeout: time.Duration(p.job.NavTimeout), Admit: func(ctx context.Context, hop fetch.Hop) error {
		if err := prepare(ctx, hop); err != nil {
			return err
		}
		p.addCredentials(hop.Header, hop.URL)
		return p.admit(ctx, hop.URL, true)
	}}
}

func isLater(err error) bool { return errors.As(err, new(*message.RetryAfter)) }
