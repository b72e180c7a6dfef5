package access

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Client makes the requests of one task under a [Policy]. A browser may call AdmitNavigation
// and its proxy concurrently.
type Client struct {
	policy    *Policy
	job       *tasks.Job
	ticket    *message.Ticket
	keys      *secret.Keyring
	route     *route
	guard     *guard.Guard
	inScope   func(*url.URL) bool
	exclude   weburl.Globs
	ownSite   weburl.Scope
	jar       fetch.Jar
	transport http.RoundTripper // nil unless a browser makes the requests
	archives  Archives

	ownOrigin string // the origin of the ticket's target

	// begun is set once the task has done something that postponing it would waste.
	begun atomic.Bool
	// hostSeenUp is set once the task has seen that its host is up, so that a failure is its page's.
	hostSeenUp atomic.Bool

	mu       sync.Mutex
	at       *url.URL  // the last page that was asked for
	tried    time.Time // when that request began
	denied   map[string]bool
	failures map[string]error // each host's latest failure at the browser's proxy
}

// NewClient returns the Client for a ticket of job. It counts the task's tries in the ticket.
func (p *Policy) NewClient(job *tasks.Job, ticket *message.Ticket) (*Client, error) {
	root, err := url.Parse(ticket.Root)
	if err != nil {
		return nil, err
	}
	c := &Client{policy: p, job: job, ticket: ticket, denied: map[string]bool{}, failures: map[string]error{}}
	if target, err := url.Parse(ticket.Target()); err == nil {
		c.ownOrigin = originOf(target)
	}
	c.keys, err = p.cfg.Secrets.Keyring(job)
	if err != nil {
		return nil, err
	}
	proxy, err := c.keys.FillProxy(job.Proxy)
	if err != nil {
		return nil, err
	}
	c.route, err = p.routeVia(proxy)
	if err != nil {
		return nil, err
	}
	c.guard = c.route.guard.ForJob(guard.Lists{Allow: job.Allow, Block: job.Block})
	c.ownSite = weburl.Scope{}.WithDirectory(&url.URL{Host: ticket.Site, Path: "/"}, true)
	c.inScope, c.exclude = scopeOf(job, ticket, root)
	return c, c.checkCredentials(root)
}

// UseJar has jar keep the cookies of the task's requests over HTTP.
func (c *Client) UseJar(jar fetch.Jar) { c.jar = jar }

// ObeysRobots reports whether robots.txt and nofollow bind the task. An agent
// acts for a person, and is no crawler.
func (c *Client) ObeysRobots() bool {
	return !c.policy.cfg.IgnoreRobots && c.job.Kind != tasks.KindAgent
}

// InScope reports whether the job's scope has u.
func (c *Client) InScope(u *url.URL) bool { return c.inScope(u) }

// Check reports whether the guard and the job's scope let the task go to u.
func (c *Client) Check(ctx context.Context, u *url.URL) error {
	switch err := c.guard.Check(ctx, u); {
	case err != nil:
		return c.Explain(err)
	case !c.inScope(u):
		return tasks.Errorf(tasks.CodeOutOfScope, "%.300s is outside the job's scope; admit it with --scope %s", u.Redacted(), u.Hostname())
	case c.exclude.Match(u):
		return tasks.Errorf(tasks.CodeOutOfScope, "it leads to %.300s, which the job excludes", u.Redacted())
	case c.job.Profile != "" && c.ticket.Depth > 0 && weburl.LogsOut(u, ""):
		return tasks.Errorf(tasks.CodeOutOfScope, "it leads to %.300s, which would sign the profile out", u.Redacted())
	}
	return nil
}

// Permit returns an error if Check or robots.txt forbids u. It takes no turn.
// The error may be a [*message.RetryAfter].
func (c *Client) Permit(ctx context.Context, u *url.URL) (crawlDelay time.Duration, err error) {
	if err := c.Check(ctx, u); err != nil {
		return 0, err
	}
	if c.job.ReadsArchive() {
		return 0, nil
	}
	if !c.ObeysRobots() {
		return 0, c.healthOf(u).Check(c.begun.Load())
	}
	rules, err := c.Robots(ctx, u)
	if err != nil {
		return 0, err
	}
	if !rules.Allows(u) {
		return 0, tasks.Errorf(tasks.CodeRobots, "refused %.300s: the robots.txt of %s disallows it; "+
			"only the operator can overrule that, with --robots off (TRAWL_ROBOTS)", u.Redacted(), u.Host)
	}
	return rules.CrawlDelay(), nil
}

// admit checks that u is permitted, and waits for a turn at its domain. A task that can be
// repeated from its start is postponed while its host is down.
func (c *Client) admit(ctx context.Context, u *url.URL, repeatable bool) error {
	crawlDelay, err := c.Permit(ctx, u)
	if err != nil || c.job.ReadsArchive() {
		return err
	}
	if repeatable {
		if err := c.checkHostIfInDoubt(ctx, u); err != nil {
			return err
		}
	}
	if err := c.awaitTurn(ctx, u, crawlDelay); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.at, c.tried = u, time.Now()
	return nil
}

// awaitTurn waits for a turn at u's domain. A task that has had one is no longer postponed for another.
func (c *Client) awaitTurn(ctx context.Context, u *url.URL, crawlDelay time.Duration) error {
	err := c.policy.cfg.Pacer.AwaitTurn(ctx, pacing.Request{Job: c.job, URL: u, CrawlDelay: crawlDelay, MayPostpone: !c.begun.Load()})
	if err == nil {
		c.begun.Store(true)
	}
	return err
}

// Get fetches a page over HTTP. beforeHop sees each request before it is admitted, and
// its error ends the fetch. The page is returned whatever its status; the error
// is as from [Client.Judge].
func (c *Client) Get(ctx context.Context, target string, cookies []page.Cookie, beforeHop fetch.HopFunc) (*page.Source, error) {
	req := c.request(target, func(ctx context.Context, hop fetch.Hop) error {
		if err := beforeHop(ctx, hop); err != nil {
			return err
		}
		return c.admitHop(ctx, hop)
	})
	req.Cookies = cookies
	src, err := c.fetchAndJudge(ctx, req, func(req fetch.Request) (*page.Source, error) { return c.route.fetcher.Get(ctx, req) })
	if src != nil && c.job.Profile != "" {
		src.Cookies = nil // the profile has them, and they travel no further
	}
	return src, err
}

// Stream fetches a file of any size, and passes its body to read as it comes. The error is as from [Client.Judge].
func (c *Client) Stream(ctx context.Context, target string, read func(url string, body io.Reader) error) (*page.Source, error) {
	return c.fetchAndJudge(ctx, c.request(target, c.admitHop), func(req fetch.Request) (*page.Source, error) {
		return c.route.fetcher.Stream(ctx, req, read)
	})
}

func (c *Client) request(target string, admit fetch.HopFunc) fetch.Request {
	return fetch.Request{
		URL: target, Jar: c.jar, Timeout: time.Duration(c.job.NavTimeout), Admit: admit, Fence: c.guard.Check, Transport: c.transport,
	}
}

// admitHop readies one request of a fetch, or of its redirects. It adds the job's credentials to the
// request's headers, checks that it may go, and waits for its domain's turn.
func (c *Client) admitHop(ctx context.Context, hop fetch.Hop) error {
	c.describeVisitor(hop.Header)
	c.addCredentials(hop.Header, hop.URL)
	const isRepeatable = true
	return c.admit(ctx, hop.URL, isRepeatable)
}

func isRetryAfter(err error) bool { return errors.As(err, new(*message.RetryAfter)) }
