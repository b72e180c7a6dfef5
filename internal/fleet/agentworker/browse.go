package agentworker

import (
	"context"
	"errors"
	"net/http"
	"net/url"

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

	keepCookies, err := t.applyCookies(ctx, session)
	if err != nil {
		return err
	}
	defer keepCookies()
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
