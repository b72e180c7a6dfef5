package agentworker

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A loadError says that the task's page did not open, and what it had asked for by then.
type loadError struct {
	error
	resources []browserfleet.Resource
}

func (e *loadError) Unwrap() error { return e.error }

// failedLoad returns the loadError in err, if the site may be at fault for it and nothing has judged that yet.
func failedLoad(ctx context.Context, err error) (*loadError, bool) {
	load, ok := errors.AsType[*loadError](err)
	if !ok || errors.As(err, new(*message.RetryAfter)) || tasks.AsError(err).Outage {
		return nil, false
	}
	return load, ctx.Err() != nil || errors.Is(err, browserfleet.ErrTimeout) || errors.Is(err, browserfleet.ErrUnreachable)
}

// browse opens the task's page in a browser session behind the guard, and calls use.
func (t *task) browse(ctx context.Context, use func(*browserfleet.Session) error) (err error) {
	t.EnterTier(tasks.TierBrowser)
	tab, release, err := t.takeTab(ctx)
	if errors.Is(err, browserfleet.ErrCrashed) {
		return &worker.Lost{Cause: explainBrowser(err)}
	}
	if err != nil {
		return err
	}
	defer func() { release(err == nil) }()
	session := tab.Session
	t.session = session
	defer func() {
		if err != nil && !t.Committed() && session.BrowserDied(ctx) {
			err = &worker.Lost{Cause: explainBrowser(browserfleet.ErrCrashed)}
		}
	}()

	if t.Profile != nil {
		saveProfile, err := t.Profile.Apply(ctx, session, t.Target())
		if err != nil {
			return err
		}
		defer saveProfile()
	}
	if t.Page != nil {
		t.Access.NoteHandedPage(t.Page)
	}
	if err := t.open(ctx, session); err != nil {
		return &loadError{err, session.Resources()}
	}
	err = use(session)
	if t.Spec.Kind == tasks.KindAgent {
		t.memory.BrowserBytes, t.memory.PageBytes = session.Memory(ctx)
	}
	return err
}

func (t *task) sessionOptions(tb *tab) browserfleet.SessionOptions {
	opts := browserfleet.SessionOptions{
		Proxy: tb.proxy.URL(), Admit: tb.admit, DocumentHeaders: t.Access.TunnelMark,
		Timeout: time.Duration(t.Spec.NavTimeout), Conceal: &t.Keys.All, Interactive: t.approver != nil,
	}
	if opts.Interactive {
		opts.Vet, opts.Hold, opts.CutOff = t.approver.Vet, t.approver.Hold, tb.proxy.Close
	}
	if len(t.Spec.Headers) > 0 {
		opts.Headers = t.Access.Headers
	}
	opts.Fetched, opts.Cookies = t.fetchedState()
	return opts
}

// fetchedState returns the page and the cookies that the mapper got, so that the
// site need not serve the page twice.
func (t *task) fetchedState() (fetched *browserfleet.FetchedPage, cookies []browserfleet.InitialCookie) {
	cookies = t.jobCookies()
	if t.Page == nil {
		return nil, cookies
	}
	src := t.Page.UTF8() // both tiers must read the same text
	if !src.Altered {
		fetched = &browserfleet.FetchedPage{URL: src.URL, Header: src.Header, Body: src.Body}
	}
	for _, set := range src.Cookies {
		if cookie, err := http.ParseSetCookie(set.SetCookie); err == nil {
			cookies = append(cookies, browserfleet.InitialCookie{URL: set.URL, Cookie: cookie})
		}
	}
	return fetched, cookies
}

// jobCookies returns the job's cookies as the start URL's site would have set them.
func (t *task) jobCookies() (cookies []browserfleet.InitialCookie) {
	site := url.URL{Scheme: "http", Host: t.Site, Path: "/"}
	if strings.HasPrefix(t.Root, "https:") {
		site.Scheme = "https"
	}
	domain := strings.TrimPrefix(site.Hostname(), "www.")
	if _, err := netip.ParseAddr(domain); err == nil || !strings.Contains(domain, ".") {
		domain = ""
	}
	// A secret that is bound to www is not for its siblings.
	shared := t.Access.Cookies(&url.URL{Scheme: site.Scheme, Host: cmp.Or(domain, site.Host)})
	for name, value := range t.Access.Cookies(&site) {
		cookie := &http.Cookie{Name: name, Value: value, Path: "/", Secure: site.Scheme == "https"}
		if _, isShared := shared[name]; isShared && !strings.HasPrefix(name, "__Host-") { // a browser refuses those with a domain
			cookie.Domain = domain
		}
		cookies = append(cookies, browserfleet.InitialCookie{URL: site.String(), Cookie: cookie})
	}
	return cookies
}

// open navigates to the task's page.
func (t *task) open(ctx context.Context, session *browserfleet.Session) error {
	err := session.Navigate(ctx, t.Target())
	if err != nil && !errors.Is(err, browserfleet.ErrUnreachable) {
		return err
	}
	// To the browser, a site that the proxy could not reach is just a 502.
	if status := session.HTTPStatus(); err != nil || status == http.StatusBadGateway || status == http.StatusForbidden {
		if u, parseErr := url.Parse(t.Target()); parseErr == nil && t.Access.ProxyFailure(u.Hostname()) != nil {
			return t.Access.Judge(ctx, nil, t.Access.ProxyFailure(u.Hostname()))
		}
	}
	return err
}

// capture returns the page that the session shows now.
func (t *task) capture(ctx context.Context, session *browserfleet.Session) (*page.Source, error) {
	doc, err := session.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	t.Result.FinalURL, t.Result.HTTPStatus = doc.URL, doc.Status
	src := page.Rendered(t.Keys.Strict.Text(doc.URL), doc.Status, t.Keys.Strict.Text(doc.HTML))
	for name, values := range doc.Header {
		if name != "Content-Type" {
			src.Header[name] = values
		}
	}
	return src, nil
}

func (t *task) takePictures(ctx context.Context, session *browserfleet.Session) (err error) {
	if t.Spec.Wants(tasks.FormatScreenshot) {
		t.Result.Screenshot, err = session.Screenshot(ctx, *t.Spec.ScreenshotQuality)
	}
	if err == nil && t.Spec.Wants(tasks.FormatPDF) {
		t.Result.PDF, err = session.PDF(ctx)
	}
	return err
}

// explainBrowser gives a failure on the browser tier its code.
func explainBrowser(err error) error {
	switch {
	case err == nil || errors.As(err, new(*tasks.Error)) || errors.As(err, new(*message.RetryAfter)):
		return err
	case errors.Is(err, browserfleet.ErrTimeout):
		return tasks.Errorf(tasks.CodeTimeout, "%v; raise nav_timeout to wait longer", err)
	case errors.Is(err, browserfleet.ErrUnreachable):
		return tasks.Errorf(tasks.CodeNetwork, "%v", err)
	case errors.Is(err, browserfleet.ErrTooLarge):
		return page.ErrTooLarge
	case errors.Is(err, browserfleet.ErrBusy):
		return tasks.Errorf(tasks.CodeBrowser, "%v; raise TRAWL_BROWSER_POOL_SIZE or TRAWL_BROWSER_ACQUIRE_TIMEOUT", err)
	}
	return tasks.Errorf(tasks.CodeBrowser, "%v", err)
}
