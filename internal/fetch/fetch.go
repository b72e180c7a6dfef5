// Package fetch owns the HTTP tier: it gets one page with colly, within limits
// on size, time and redirects.
package fetch

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"time"

	"github.com/gocolly/colly/v2"
	"golang.org/x/net/publicsuffix"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxRedirects is the most redirects that one fetch follows.
const MaxRedirects = 10

const userAgent = "Mozilla/5.0 (compatible; trawl)"

// A Fetcher gets pages over one pool of connections. It is safe for concurrent use.
type Fetcher struct{ transport *http.Transport }

// New returns a Fetcher that opens every connection through dial.
func New(dial func(ctx context.Context, network, address string) (net.Conn, error)) *Fetcher {
	return &Fetcher{&http.Transport{
		DialContext:            dial,
		ForceAttemptHTTP2:      true,
		TLSHandshakeTimeout:    30 * time.Second,
		MaxIdleConns:           1024,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: 256 << 10,
	}}
}

// Close drops the idle connections.
func (f *Fetcher) Close() { f.transport.CloseIdleConnections() }

// A Request names a page to get.
type Request struct {
	URL string
	// Patience is how long each request may wait for the start of its answer.
	Patience time.Duration
	// Admit is called before each request, redirects included, and may block.
	// Its error ends the fetch.
	Admit func(context.Context, Hop) error
}

// A Hop is one request of a fetch.
type Hop struct {
	URL       *url.URL
	Redirects int  // how many led here
	Stateful  bool // whether one of them set a cookie
}

// Get fetches a page, whatever its status. Cookies last for this one fetch.
// Once a server has answered, the Source describes its last answer, even beside
// an error.
func (f *Fetcher) Get(ctx context.Context, req Request) (*page.Source, error) {
	jar, err := cookiejar.New(&cookiejar.Options{PublicSuffixList: publicsuffix.List})
	if err != nil {
		return nil, err
	}
	t := &trip{transport: f.transport, req: req}

	// NewCollector would let COLLY_* variables overrule these settings.
	var c colly.Collector
	c.Init()
	c.SetClient(&http.Client{Transport: t, Jar: jar, CheckRedirect: limitRedirects})
	c.Context = ctx
	c.UserAgent = userAgent
	c.AllowURLRevisit = true        // the dispatcher knows what has been seen
	c.ParseHTTPErrorResponse = true // the caller judges the status
	c.MaxBodySize = 0               // colly would cut the body silently; trip refuses it
	c.OnRequest(func(r *colly.Request) {
		r.Headers.Set("Accept", "text/html,application/xhtml+xml,*/*;q=0.8")
	})
	c.OnResponseHeaders(func(r *colly.Response) {
		r.Headers.Del("Content-Type") // or colly would decode the charset, and ignore the page's own
	})
	c.OnResponse(func(r *colly.Response) { t.last.Body = r.Body })

	err = c.Visit(req.URL)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err // it only repeats the URL
	}
	return t.last, err
}

func limitRedirects(_ *http.Request, via []*http.Request) error {
	if len(via) > MaxRedirects {
		return tasks.Errorf(tasks.CodeRedirects, "the page redirects more than the limit of %d times", MaxRedirects)
	}
	return nil
}

// A trip is the transport of one fetch, and so sees each of its hops.
type trip struct {
	transport http.RoundTripper
	req       Request
	hop       Hop
	last      *page.Source
}

func (t *trip) RoundTrip(req *http.Request) (*http.Response, error) {
	t.hop.URL = req.URL
	if canonical, err := weburl.Parse(req.URL.String()); err == nil {
		t.hop.URL = canonical // a Location header is not, yet
	} else if !errors.Is(err, weburl.ErrScheme) {
		return nil, tasks.Errorf(tasks.CodeRedirects, "the page redirects to a bad URL: %v", err)
	}
	if err := t.req.Admit(req.Context(), t.hop); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(req.Context())
	impatience := time.AfterFunc(t.req.Patience, func() {
		cancel(tasks.Errorf(tasks.CodeTimeout, "the site did not answer within %s; raise nav_timeout to wait longer", t.req.Patience))
	})
	req = req.WithContext(ctx)
	req.URL = t.hop.URL
	resp, err := t.transport.RoundTrip(req)
	impatience.Stop()
	if err != nil {
		cancel(err)
		return nil, context.Cause(ctx) // the earlier of the two causes
	}
	resp.Body = &limitedBody{ReadCloser: resp.Body, left: page.MaxBytes, cancel: cancel}
	resp.Uncompressed = true // the transport has done it; colly would again, with no limit

	t.hop.Redirects++
	t.hop.Stateful = t.hop.Stateful || resp.Header.Get("Set-Cookie") != ""
	t.last = &page.Source{URL: t.hop.URL.String(), Status: resp.StatusCode, Header: resp.Header.Clone(), Stateful: t.hop.Stateful}
	if err := checkHeaders(resp); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp, nil
}

// checkHeaders refuses, before it is downloaded, a body that will not be read.
func checkHeaders(resp *http.Response) error {
	if resp.StatusCode >= http.StatusMultipleChoices {
		return nil
	}
	if err := page.CheckType(resp.Header.Get("Content-Type")); err != nil {
		return err
	}
	if coding := resp.Header.Get("Content-Encoding"); coding == "br" || coding == "zstd" || coding == "deflate" {
		return tasks.Errorf(tasks.CodeNetwork, "the site compressed the page with %s, which was not asked for", coding)
	}
	if resp.ContentLength > page.MaxBytes {
		return page.ErrTooLarge
	}
	return nil
}

// A limitedBody fails, where io.LimitReader would pretend to have ended.
type limitedBody struct {
	io.ReadCloser
	left   int
	cancel context.CancelCauseFunc
}

func (b *limitedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.left -= n; b.left < 0 {
		return 0, page.ErrTooLarge
	}
	return n, err
}

func (b *limitedBody) Close() error {
	defer b.cancel(nil)
	return b.ReadCloser.Close()
}
