// Package fetch owns the HTTP tiers: it gets one page with colly, within limits
// on size, time and redirects, and after a refusal tries again with Chrome's
// TLS handshake.
package fetch

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"time"

	"github.com/gocolly/colly/v2"
	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxRedirects is the most redirects that one fetch follows.
const MaxRedirects = 10

// ErrRedirects is the error for more than MaxRedirects.
var ErrRedirects = tasks.Errorf(tasks.CodeRedirects, "the page redirects more than the limit of %d times", MaxRedirects)

// maxRemembered bounds each of the things that a Fetcher remembers about hosts.
const maxRemembered = 10_000

// A DialFunc opens a connection, as [net.Dialer.DialContext] does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// A Fetcher gets pages over one pool of connections. It is safe for concurrent use.
type Fetcher struct {
	// Signature ends the user agent of every request. Set it before the first.
	Signature string

	transports
	completed   lrumap.Map[string, transports] // for the hosts that leave out an intermediate certificate
	wantsChrome lrumap.Map[string, struct{}]   // the domains for which only chrome has worked
}

// transports has a transport for each kind of handshake.
type transports struct {
	plain  *http.Transport
	chrome *chromeTransport
}

func (t transports) closeIdleConnections() {
	t.plain.CloseIdleConnections()
	t.chrome.closeIdleConnections()
}

// New returns a Fetcher that opens every connection through dial.
func New(dial DialFunc) *Fetcher {
	plain := &http.Transport{
		DialContext:            markFailures(dial),
		ForceAttemptHTTP2:      true,
		DisableCompression:     true, // a body decodes itself, within limits
		TLSClientConfig:        &tls.Config{},
		TLSHandshakeTimeout:    handshakeTimeout,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
	}
	closeEvicted := func(_ string, t transports) { t.closeIdleConnections() }
	completed, _ := lru.NewWithEvict(maxCompletedHosts, closeEvicted) // it fails only for a size below 1
	return &Fetcher{
		transports:  transports{plain, newChromeTransport(plain)},
		completed:   lrumap.Map[string, transports]{Cache: completed},
		wantsChrome: lrumap.New[string, struct{}](maxRemembered),
	}
}

// Close drops the idle connections.
func (f *Fetcher) Close() {
	f.closeIdleConnections()
	f.completed.Purge()
}

// A Request names a page to get.
type Request struct {
	URL string
	// Cookies came with the page that led here, if one did. The Source lists them before its own.
	Cookies []page.Cookie
	// Jar has the cookies to send, and takes those that are set. Default: they last for this one fetch.
	Jar Jar
	// Timeout is how long each request may wait for the start of its answer.
	Timeout time.Duration
	// Admit is called before each request, redirects included. It may block, and
	// change the request's headers. Its error ends the fetch.
	Admit HopFunc
	// Fence checks the URL of a certificate that the site has left out. Default: none is fetched.
	Fence func(context.Context, *url.URL) error
	// Transport, if set, makes the requests in the place of the Fetcher's own.
	Transport http.RoundTripper
	// Capture, if set, is given each response as it was received, before the fetch returns.
	Capture func(*capture.Capture)
}

// A HopFunc sees a request before it is sent.
type HopFunc func(context.Context, Hop) error

// A Hop is one request of a fetch.
type Hop struct {
	URL       *url.URL
	Header    http.Header
	Redirects int  // how many led here
	Stateful  bool // whether one of them set a cookie
}

// Get fetches a page, whatever its status.
// Once a server has answered, the Source describes its last answer, even beside
// an error.
func (f *Fetcher) Get(ctx context.Context, req Request) (*page.Source, error) {
	t, err := f.escalate(req, func(t *trip) error {
		t.isPage = true
		// NewCollector would let COLLY_* variables overrule these settings.
		var c colly.Collector
		c.Init()
		c.SetClient(t.client())
		c.Context = ctx
		c.AllowURLRevisit = true        // the dispatcher knows what has been seen
		c.ParseHTTPErrorResponse = true // the caller judges the status
		c.MaxBodySize = 0               // colly would cut the body silently; trip refuses it
		c.OnResponseHeaders(func(r *colly.Response) {
			r.Headers.Del("Content-Type") // colly would decode by this charset, and ignore the page's own
		})
		c.OnResponse(func(r *colly.Response) {
			if r.StatusCode >= http.StatusMultipleChoices { // the trip has read any other
				t.last.Body = r.Body
			}
		})
		return c.Visit(req.URL)
	})
	return t.last, err
}

// Stream fetches a file of any type and size, which is read as it comes. If
// the status is a success it passes the decoded body to read, which must set
// its own limit. Only otherwise does the Source have a body.
func (f *Fetcher) Stream(ctx context.Context, req Request, read func(url string, body io.Reader) error) (*page.Source, error) {
	t, err := f.escalate(req, func(t *trip) error {
		get, err := http.NewRequestWithContext(ctx, http.MethodGet, req.URL, nil)
		if err != nil {
			return err
		}
		resp, err := t.client().Do(get)
		if err != nil {
			return err
		}
		defer resp.Body.Close()
		if resp.StatusCode >= http.StatusMultipleChoices {
			t.last.Body, err = io.ReadAll(resp.Body)
			return err
		}
		return read(t.last.URL, resp.Body)
	})
	return t.last, err
}

// escalate makes a trip with the handshake that is known to work. If the site
// refuses Go's, it makes another with Chrome's.
func (f *Fetcher) escalate(req Request, run func(*trip) error) (t *trip, err error) {
	if req.Jar == nil {
		req.Jar = &cookiejar.Jar{}
	}
	attempt := func(chromeAt string) {
		t = &trip{fetcher: f, req: req, chromeAt: chromeAt, hop: Hop{Stateful: len(req.Cookies) > 0}}
		err = run(t)
		if wrapped, ok := errors.AsType[*url.Error](err); ok {
			err = wrapped.Err // it only repeats the URL
		}
	}
	attempt("")
	_, usedGoHandshake := t.used.(*http.Transport)
	at := t.hop.URL
	if at == nil || at.Scheme != "https" || !usedGoHandshake || !t.refused(err) {
		return t, err
	}
	domain := weburl.Domain(at.Hostname())
	attempt(domain)
	if t.last != nil && !t.refused(err) {
		f.wantsChrome.Add(domain, struct{}{})
	}
	return t, err
}

// transportFor returns the transport that makes a trip's request to u.
func (t *trip) transportFor(u *url.URL) http.RoundTripper {
	f := t.fetcher
	if t.req.Transport != nil {
		return t.req.Transport
	}
	if u.Scheme != "https" {
		return f.plain
	}
	choice, isCompleted := f.completed.Get(u.Hostname())
	if !isCompleted {
		choice = f.transports
	}
	domain := weburl.Domain(u.Hostname())
	if _, wantsChrome := f.wantsChrome.Get(domain); wantsChrome || domain == t.chromeAt {
		return choice.chrome
	}
	return choice.plain
}

func (t *trip) client() *http.Client {
	return &http.Client{Transport: t, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > MaxRedirects {
			return ErrRedirects
		}
		return nil
	}}
}
