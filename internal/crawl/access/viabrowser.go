package access

import (
	"bytes"
	"context"
	"errors"
	"io"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A task that meets a reply which net/http refuses runs again on a worker that has a browser. There the
// browser is only the transport of its fetches, so the fence, robots.txt, the rate and the limits hold as before.

func (c *Client) browserMayRead(failure *fetch.Error) bool {
	return failure.Fault == fetch.Malformed && !c.ticket.Tries.ViaBrowser
}

// retryViaBrowser returns the error that has the task run again with a browser, or that ends it if the job forbids one.
func (c *Client) retryViaBrowser(at *url.URL, failure *fetch.Error) error {
	if c.job.Render == tasks.RenderNever {
		return tasks.Errorf(tasks.CodeNeedsBrowser, "the answer for %.300s is malformed (%v); "+
			"a browser may read it, so leave out --render never", at.Redacted(), failure)
	}
	c.ticket.Tries.ViaBrowser = true
	return &message.RetryAfter{}
}

// FetchVia has browsers make the task's requests, if it has met a reply that only they can read.
func (c *Client) FetchVia(browsers *browserfleet.Pool) {
	if c.ticket.Tries.ViaBrowser && browsers != nil {
		c.transport = &browserTransport{c, browsers}
	}
}

// A browserTransport makes each request in a browser session of its own. It follows no redirect.
type browserTransport struct {
	client   *Client
	browsers *browserfleet.Pool
}

var errRedirected = errors.New("the redirect is for the fetch to follow")

func (b *browserTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	proxy, err := b.client.StartProxy(ctx)
	if err != nil {
		return nil, tasks.AsError(err)
	}
	defer proxy.Close()
	proxy.RelayAll()

	var location atomic.Pointer[url.URL]
	session, err := b.browsers.Acquire(ctx, browserfleet.SessionOptions{
		Proxy: proxy.URL(), CutOff: proxy.Close, Timeout: time.Duration(b.client.job.Timeout),
		Headers: func(u *url.URL) http.Header { return headersForBrowser(req, u) },
		Hold: func(_ context.Context, r *browserfleet.Request) error {
			if !r.Redirected {
				return nil
			}
			location.Store(r.URL)
			return errRedirected
		},
	})
	if err != nil {
		return nil, tasks.Errorf(tasks.CodeBrowser, "the site's answer is malformed, and only a browser may read it: %v", err)
	}
	defer session.Close()

	b.client.forgetProxyFailure(req.URL.Hostname())
	reply, err := session.Get(ctx, req.URL, page.MaxBytes)
	if failure := b.client.ProxyFailure(req.URL.Hostname()); failure != nil {
		return nil, failure
	}
	if to := location.Load(); to != nil {
		reply, err = &browserfleet.Reply{Status: http.StatusFound, Header: http.Header{"Location": {to.String()}}}, nil
	}
	if errors.Is(err, browserfleet.ErrUnreachable) {
		return nil, errors.New("the browser could not read it either")
	}
	if err != nil {
		return nil, err
	}
	cookies, err := session.Cookies(ctx)
	if err != nil {
		return nil, err
	}
	return responseOf(req, reply, cookies), nil
}

// headersForBrowser returns the headers of req for a browser's request to u, less those that a browser must choose itself.
func headersForBrowser(req *http.Request, u *url.URL) http.Header {
	if originOf(u) != originOf(req.URL) {
		return nil
	}
	header := req.Header.Clone()
	maps.DeleteFunc(header, func(name string, _ []string) bool {
		return name == "Accept-Encoding" || strings.HasPrefix(name, "Sec-")
	})
	return header
}

func responseOf(req *http.Request, reply *browserfleet.Reply, set []browserfleet.Cookie) *http.Response {
	reply.Header.Del("Content-Encoding")
	for _, c := range set {
		reply.Header.Add("Set-Cookie", cookiejar.SetCookieHeader(c))
	}
	body := io.Reader(bytes.NewReader(reply.Body))
	if len(reply.Body) > page.MaxBytes {
		body = io.MultiReader(body, failingReader{page.ErrTooLarge})
	}
	return &http.Response{StatusCode: reply.Status, Header: reply.Header, Body: io.NopCloser(body), ContentLength: -1, Request: req}
}
