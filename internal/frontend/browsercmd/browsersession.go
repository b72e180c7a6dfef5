package browsercmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/profile"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// pageTimeout allows for a development server that builds a page when it is first asked for.
	pageTimeout = 30 * time.Second
	// keepInterval is how much of a login can be lost to a window that is closed just after it.
	keepInterval = 250 * time.Millisecond
)

// A browserSession is one browser session. Showing or hiding the window begins another, with its cookies and storage.
type browserSession struct {
	*browserfleet.Session
	visible bool
	profile string // that it wears
	start   string // the page on which it began
	fence   *fence
	undo    []func() // what end does, last first

	shown    *browserfleet.Snapshot // as the last command left the page
	reported time.Time              // up to which errors and refusals have been mentioned
	pending  int                    // downloads that were then on their way

	mu    sync.Mutex
	state browserfleet.State // as last seen
}

// A sessionPlan says how to begin a flight.
type sessionPlan struct {
	visible        bool
	profile, start string
	state          browserfleet.State
}

func (p *Driver) begin(ctx context.Context, plan sessionPlan) (_ *browserSession, err error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	f := &browserSession{visible: plan.visible, profile: plan.profile, start: plan.start, fence: &fence{guard: p.cfg.Guard}, undo: []func(){end}}
	defer func() {
		if err != nil {
			f.end()
		}
	}()
	if err := p.acquire(life, f); err != nil {
		return nil, err
	}
	f.OnDialog(func(browserfleet.Dialog) bool { return true })
	if p.viewport != (browserfleet.Viewport{}) {
		if err := f.Resize(ctx, p.viewport); err != nil {
			return nil, err
		}
	}
	if err := f.Restore(ctx, plan.state); err != nil {
		return nil, err
	}
	if plan.profile != "" {
		if err := p.applyProfile(life, f); err != nil {
			return nil, err
		}
	}
	f.state = plan.state
	if f.visible && !p.isPersonal() {
		f.keepLogin(life)
	}
	return f, nil
}

func (p *Driver) acquire(life context.Context, f *browserSession) (err error) {
	cfg := p.cfg.Browser
	cfg.Personal, cfg.Visible = p.isPersonal(), false
	opts := browserfleet.SessionOptions{Interactive: true, HandsOn: true, Timeout: pageTimeout, Admit: f.fence.check}
	if cfg.Personal {
		opts.Hold = f.fence.hold
	} else {
		proxy, err := p.cfg.Guard.StartProxy(life, f.fence.note)
		if err != nil {
			return err
		}
		opts.DocumentHeaders = p.cfg.Guard.TunnelMark
		opts.Proxy, f.undo = proxy.URL(), append(f.undo, proxy.Close)
	}
	pool := browserfleet.NewPool(cfg)
	if f.visible && !cfg.Personal {
		pool, err = browserfleet.NewVisiblePool(cfg)
		if err != nil {
			return err
		}
	}
	f.undo = append(f.undo, pool.Close)
	f.Session, err = pool.Acquire(life, opts)
	if err == nil {
		f.undo = append(f.undo, f.Close)
	}
	return err
}

// applyProfile borrows the profile as an agent would, which makes one that does not exist.
func (p *Driver) applyProfile(life context.Context, f *browserSession) error {
	store := p.cfg.Profiles()
	f.undo = append(f.undo, store.Close)
	loan, err := store.Acquire(life, &tasks.Job{ID: "trawl browser " + p.cfg.Name, Kind: tasks.KindAgent, Profile: f.profile}, f.start, func(string) {})
	if err != nil {
		return err
	}
	takeOff, err := loan.Apply(life, f.Session, f.start)
	if err == nil {
		f.undo = append(f.undo, takeOff)
	}
	return err
}

func (f *browserSession) end() {
	for _, undo := range slices.Backward(f.undo) {
		undo()
	}
	f.undo = nil
}

// keepLogin notes cookies and storage as they change, since a window takes them with it when it is closed.
func (f *browserSession) keepLogin(life context.Context) {
	ctx, stop := context.WithCancel(life)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for stopwatch.Sleep(ctx, keepInterval) == nil {
			if cookies, err := f.Cookies(ctx); err == nil {
				origin, items := f.PeekStorage(ctx)
				f.remember(cookies, items, func(i browserfleet.StorageItem) bool { return i.Origin == origin && i.Area != browserfleet.IndexedDB })
			}
		}
	})
	f.undo = append(f.undo, keeper.Wait, stop)
}

// remember replaces the cookies, and the items that wasRead matches. To sign out may leave none of those.
func (f *browserSession) remember(cookies []browserfleet.Cookie, items []browserfleet.StorageItem, wasRead func(browserfleet.StorageItem) bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.state = browserfleet.State{Cookies: cookies, Items: append(items, slices.DeleteFunc(slices.Clone(f.state.Items), wasRead)...)}
}

// pack returns what the next flight needs to go on from this one, whose page is then of no more use.
func (f *browserSession) pack(ctx context.Context) sessionPlan {
	here := f.here()
	if cookies, err := f.Cookies(ctx); err == nil {
		origins := f.Origins()
		origins = origins[max(len(origins)-profile.MaxOrigins, 0):]
		items, err := f.Storage(ctx, origins) // if that fails, what was last seen will do
		f.remember(cookies, items, func(i browserfleet.StorageItem) bool { return err == nil && slices.Contains(origins, i.Origin) })
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	return sessionPlan{visible: f.visible, profile: f.profile, start: here, state: f.state}
}

// here returns the address of the current tab, or the last that it had. It is "" before the first page.
func (f *browserSession) here() string {
	urls, current := f.Tabs()
	return urls[current-1]
}

func (f *browserSession) explainEnd() error {
	what := "the browser has crashed or been ended"
	if f.visible {
		what = "the window was closed"
	}
	return fmt.Errorf("%s; the page was at %s. Go on with open", what, cmp.Or(f.here(), "about:blank"))
}

// visit loads a page, and fails if what answers is the proxy and not the site.
func (f *browserSession) visit(ctx context.Context, u *url.URL) error {
	began, was := time.Now(), f.here()
	err := f.Navigate(ctx, u.String())
	if err == nil && was == u.String() && strings.Contains(was, "#") { // which has only scrolled
		err = f.Reload(ctx)
	}
	if err != nil && !errors.Is(err, browserfleet.ErrUnreachable) {
		return err
	}
	return cmp.Or(f.unreached(began), err)
}

// unreached returns the proxy's reason, if it has answered in the place of a page that was asked for since some time.
func (f *browserSession) unreached(since time.Time) error {
	here, _, _ := strings.Cut(f.here(), "#")
	for _, x := range slices.Backward(f.Network()) {
		if x.URL != here || x.Time.Before(since) {
			continue
		}
		if cause := f.fence.causeOf(x); cause != nil {
			u, _ := url.Parse(here) // as causeOf has
			return fmt.Errorf("%s could not be reached: %w", u.Redacted(), cause)
		}
		break
	}
	return nil
}
