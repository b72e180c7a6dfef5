package agentworker

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A page that has settled and still looks like a shell may be waiting on a timer.
const (
	shellPatience = 3 * time.Second
	shellPoll     = 250 * time.Millisecond
)

// browse opens the task's page in a fenced browser session, and calls use.
func (t *task) browse(ctx context.Context, use func(*browserfleet.Session) error) error {
	t.Begin(tasks.TierBrowser)
	proxy, err := t.pass.StartProxy(ctx)
	if err != nil {
		return err
	}
	defer proxy.Close()

	opts := browserfleet.Options{Proxy: proxy.URL(), Admit: t.pass.AdmitNavigation, Timeout: time.Duration(t.Spec.NavTimeout)}
	// The site need not serve the page twice, unless it came with cookies that the browser lacks.
	if src := t.Page; src != nil && src.Status == http.StatusOK && !src.Stateful {
		opts.Fetched = &browserfleet.Response{URL: src.URL, Header: src.Header, Body: src.Body}
	}
	session, err := t.cfg.Browsers.Acquire(ctx, opts)
	if err != nil {
		return err
	}
	defer session.Close()

	if err := t.open(ctx, session); err != nil {
		return err
	}
	err = use(session)
	if t.Spec.Kind == tasks.KindAgent {
		t.memory.BrowserBytes, t.memory.PageBytes = session.Memory(ctx)
	}
	return err
}

// open navigates to the task's page.
func (t *task) open(ctx context.Context, session *browserfleet.Session) error {
	err := session.Navigate(ctx, t.Target())
	if err != nil && !errors.Is(err, browserfleet.ErrUnreachable) {
		return err
	}
	// To the browser, a site that the proxy could not reach is just a 502.
	if status := session.Status(); err != nil || status == http.StatusBadGateway || status == http.StatusForbidden {
		if u, parseErr := url.Parse(t.Target()); parseErr == nil {
			return cmp.Or(t.pass.ProxyFailure(u.Hostname()), err)
		}
	}
	return err
}

// render returns the task's page as its scripts leave it.
func (t *task) render(ctx context.Context) (p *page.Page, err error) {
	err = t.browse(ctx, func(session *browserfleet.Session) (err error) {
		for deadline := time.Now().Add(shellPatience); ; {
			if p, err = t.capture(ctx, session); err != nil {
				return err
			}
			if err := page.CheckStatus(t.Result.HTTPStatus); err != nil || !p.IsShell() || time.Now().After(deadline) {
				return err
			}
			if err := stopwatch.Sleep(ctx, shellPoll); err != nil {
				return err
			}
		}
	})
	return p, err
}

// capture returns the page that the session shows now.
func (t *task) capture(ctx context.Context, session *browserfleet.Session) (*page.Page, error) {
	doc, err := session.Document(ctx, page.MaxBytes)
	if err != nil {
		return nil, err
	}
	t.Result.HTTPStatus = doc.Status
	return page.Parse(page.Rendered(doc.URL, doc.Status, doc.HTML))
}

// explainBrowser gives a failure on the browser tier its code.
func explainBrowser(err error) error {
	if _, known := errors.AsType[*tasks.Error](err); known || err == nil {
		return err
	}
	switch {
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
