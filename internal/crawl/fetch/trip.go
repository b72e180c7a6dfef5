package fetch

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// browserHeaders are those with which Chrome on Linux opens a page. They must
// agree with one another, since sites check that they do.
var browserHeaders = [][2]string{
	{"User-Agent", "Mozilla/5.0 (X11; Linux x86_64) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/156.0.0.0 Safari/537.36"},
	{"Sec-Ch-Ua", `"Chromium";v="156", "Not_A Brand";v="24"`},
	{"Sec-Ch-Ua-Mobile", "?0"},
	{"Sec-Ch-Ua-Platform", `"Linux"`},
	{"Accept", "text/html,application/xhtml+xml,application/xml;q=0.9,image/avif,image/webp,image/apng,*/*;q=0.8"},
	{"Accept-Encoding", "gzip, deflate, br, zstd"},
	{"Accept-Language", "en-US,en;q=0.9"},
	{"Upgrade-Insecure-Requests", "1"},
	{"Sec-Fetch-Dest", "document"},
	{"Sec-Fetch-Mode", "navigate"},
	{"Sec-Fetch-Site", "none"},
	{"Sec-Fetch-User", "?1"},
}

// A trip is the transport of one fetch, and so sees each of its hops.
type trip struct {
	fetcher  *Fetcher
	chromeAt string // a domain for which to try Chrome's handshake
	req      Request
	isPage   bool // the body must be a page, of a page's size

	hop  Hop
	used http.RoundTripper // the last hop's transport, or nil if that hop was not admitted
	last *page.Source
}

func (t *trip) RoundTrip(req *http.Request) (*http.Response, error) {
	t.hop.URL, t.used = req.URL, nil
	if canonical, err := weburl.Parse(req.URL.String()); err == nil {
		t.hop.URL = canonical // a Location header is not, yet
	} else if !errors.Is(err, weburl.ErrScheme) {
		return nil, tasks.Errorf(tasks.CodeRedirects, "the page redirects to a bad URL: %v", err)
	}
	resp, err := t.send(req, t.hop.URL)
	if err != nil && t.fetcher.completeChain(req.Context(), t.req, t.hop.URL.Hostname(), err) {
		resp, err = t.send(req, t.hop.URL)
	}
	if err == nil && resp.StatusCode == http.StatusNotFound && t.req.Transport == nil {
		resp, err = t.tryLonePercents(req, resp)
	}
	if err != nil {
		return nil, err
	}
	escapeLocation(resp.Header, t.hop.URL)
	t.fillJar(req.Context(), resp.Response)
	t.record(resp.Response)
	t.tee(resp)
	if err := t.openBody(resp.ctx, resp.cancel, resp.Response); err != nil {
		_ = resp.Body.Close()
		return nil, err
	}
	return resp.Response, nil
}

// An answer is a response whose body is yet to be read, with the context of its request.
type answer struct {
	*http.Response
	ctx    context.Context
	cancel context.CancelCauseFunc
}

func (a *answer) discard(cause error) {
	_ = a.Body.Close()
	a.cancel(cause)
}

// send has the hop admitted, and makes its request. u is the hop's URL, as it is to be written.
func (t *trip) send(req *http.Request, u *url.URL) (*answer, error) {
	t.hop.Header, t.used = headersFor(req), nil
	if err := t.req.Admit(req.Context(), t.hop); err != nil {
		return nil, err
	}
	Sign(t.hop.Header, t.fetcher.Signature)
	if err := t.sendJar(req.Context()); err != nil {
		return nil, err
	}

	ctx, cancel := context.WithCancelCause(req.Context())
	watchdog := time.AfterFunc(t.req.Timeout, func() { cancel(&Error{Silent, timedOut(t.req.Timeout)}) })
	req = req.WithContext(ctx)
	req.URL, req.Header, t.used = u, t.hop.Header, t.transportFor(u)
	resp, err := t.used.RoundTrip(req) //nolint:bodyclose // the answer has it
	watchdog.Stop()
	if err != nil {
		cancel(classify(err))
		return nil, context.Cause(ctx) // the earlier of the two causes
	}
	got := &answer{resp, ctx, cancel}
	if err := guard.CheckAnswer(resp); err != nil {
		got.discard(err)
		return nil, err
	}
	return got, nil
}

// headersFor makes each hop's headers afresh, so that none follows a redirect to
// another site. Only the one that the client derives from the hop's own URL stays.
func headersFor(req *http.Request) http.Header {
	header := make(http.Header, len(browserHeaders))
	for _, pair := range browserHeaders {
		header[pair[0]] = []string{pair[1]}
	}
	if values := req.Header["Authorization"]; values != nil {
		header["Authorization"] = values
	}
	return header
}

// Sign has the user agent in header end with signature.
func Sign(header http.Header, signature string) {
	if agent := header.Get("User-Agent"); !strings.HasSuffix(agent, signature) {
		header.Set("User-Agent", agent+" "+signature)
	}
}

func (t *trip) record(resp *http.Response) {
	src := &page.Source{URL: t.hop.URL.String(), Status: resp.StatusCode, Header: resp.Header.Clone(), Cookies: slices.Clip(t.req.Cookies)}
	if t.last != nil {
		src.Cookies = t.last.Cookies
	}
	for _, line := range resp.Header.Values("Set-Cookie") {
		src.Cookies = append(src.Cookies, page.Cookie{URL: src.URL, SetCookie: line})
	}
	for _, name := range []string{"Set-Cookie", "Content-Encoding", "Content-Length"} {
		src.Header.Del(name) // they are of the exchange, and no longer true of the page
	}
	t.last, t.hop.Stateful = src, t.hop.Stateful || len(src.Cookies) > 0
	t.hop.Redirects++
}

// refused reports whether the trip ended as a site that judges clients by their
// handshake would end it.
func (t *trip) refused(err error) bool {
	if failure, ok := errors.AsType[*Error](err); ok {
		return failure.Fault == Broken
	}
	if err != nil {
		return false
	}
	_, challenged := page.IsChallenge(t.last)
	return challenged || t.last.Status == http.StatusForbidden || t.last.Status == http.StatusNotAcceptable
}
