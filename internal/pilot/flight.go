package pilot

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/profile"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// pageTimeout allows for a development server that builds a page when it is first asked for.
	pageTimeout = 30 * time.Second
	// keepInterval is how much of a login can be lost to a window that is closed just after it.
	keepInterval = 250 * time.Millisecond
)

// A flight is one browser session. Showing or hiding the window begins another, with its cookies and storage.
type flight struct {
	*browserfleet.Session
	visible bool
	profile string // that it wears
	start   string // the page on which it began
	fence   *fence
	undo    []func() // what end does, last first

	shown    *browserfleet.Snapshot // as the last command left the page
	reported time.Time              // up to which errors and refusals have been mentioned

	mu      sync.Mutex
	cookies []browserfleet.StoredCookie    // as last seen
	items   map[string][]browserfleet.Item // the same, by origin
}

// A plan says how to begin a flight.
type plan struct {
	visible        bool
	profile, start string
	state          browserfleet.State
}

func (p *Pilot) begin(ctx context.Context, plan plan) (_ *flight, err error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	f := &flight{visible: plan.visible, profile: plan.profile, start: plan.start, fence: &fence{guard: p.cfg.Guard}, undo: []func(){end}}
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
		if err := p.wear(life, f); err != nil {
			return nil, err
		}
	}
	if f.remember(plan.state); f.visible && !p.isPersonal() {
		f.keepLogin(life)
	}
	return f, nil
}

func (p *Pilot) acquire(life context.Context, f *flight) (err error) {
	cfg := p.cfg.Browser
	cfg.Personal, cfg.Visible = p.isPersonal(), false
	opts := browserfleet.Options{Interactive: true, HandsOn: true, Timeout: pageTimeout, Admit: f.fence.check}
	if cfg.Personal {
		opts.Hold, opts.HoldAssets = f.fence.hold, true
	} else {
		proxy, err := p.cfg.Guard.StartProxy(life, f.fence.note)
		if err != nil {
			return err
		}
		opts.Proxy, f.undo = proxy.URL(), append(f.undo, proxy.Close)
	}
	pool := browserfleet.New(cfg)
	if f.visible && !cfg.Personal {
		if pool, err = browserfleet.NewVisible(cfg); err != nil {
			return err
		}
	}
	f.undo = append(f.undo, pool.Close)
	if f.Session, err = pool.Acquire(life, opts); err == nil {
		f.undo = append(f.undo, f.Close)
	}
	return err
}

// wear borrows the profile as an agent would, which makes one that does not exist.
func (p *Pilot) wear(life context.Context, f *flight) error {
	if !tasks.ValidID(f.profile) {
		return usagef("%.80q is no name for a profile; use 1 to 64 letters, digits, hyphens or underscores", f.profile)
	}
	store := p.cfg.Profiles()
	f.undo = append(f.undo, store.Close)
	loan, err := store.Borrow(life, &tasks.Job{ID: "trawl browser " + p.cfg.Name, Kind: tasks.KindAgent, Profile: f.profile}, f.start, func(string) {})
	if err != nil {
		return err
	}
	takeOff, err := loan.Wear(life, f.Session, f.start)
	if err == nil {
		f.undo = append(f.undo, takeOff)
	}
	return err
}

func (f *flight) end() {
	for _, undo := range slices.Backward(f.undo) {
		undo()
	}
	f.undo = nil
}

// keepLogin notes cookies and storage as they change, since a window takes them with it when it is closed.
func (f *flight) keepLogin(life context.Context) {
	ctx, stop := context.WithCancel(life)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		for stopwatch.Sleep(ctx, keepInterval) == nil {
			if cookies, err := f.Cookies(ctx); err == nil {
				_, items := f.PeekStorage(ctx)
				f.remember(browserfleet.State{Cookies: cookies, Items: items})
			}
		}
	})
	f.undo = append(f.undo, keeper.Wait, stop)
}

// remember replaces the cookies, and the storage of the origins that state has items of.
func (f *flight) remember(state browserfleet.State) {
	items := map[string][]browserfleet.Item{}
	for _, item := range state.Items {
		items[item.Origin] = append(items[item.Origin], item)
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.items == nil {
		f.items = items
	}
	f.cookies = state.Cookies
	maps.Copy(f.items, items)
}

// pack returns what the next flight needs to go on from this one, whose page is then of no more use.
func (f *flight) pack(ctx context.Context) plan {
	here := f.here()
	if cookies, err := f.Cookies(ctx); err == nil {
		origins := f.Origins()
		items, _ := f.Storage(ctx, origins[max(len(origins)-profile.MaxOrigins, 0):]) // or what was last seen will do
		f.remember(browserfleet.State{Cookies: cookies, Items: items})
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	state := browserfleet.State{Cookies: f.cookies, Items: slices.Concat(slices.Collect(maps.Values(f.items))...)}
	return plan{visible: f.visible, profile: f.profile, start: here, state: state}
}

// here returns the address of the current tab, or the last that it had. It is "" before the first page.
func (f *flight) here() string {
	urls, current := f.Tabs()
	return urls[current-1]
}

func (f *flight) explainEnd() error {
	what := "the browser has crashed or been ended"
	if f.visible {
		what = "the window was closed"
	}
	return fmt.Errorf("%s; the page was at %s. Go on with open", what, cmp.Or(f.here(), "about:blank"))
}

// visit opens a page, and fails if what answers is the proxy and not the site.
func (f *flight) visit(ctx context.Context, u *url.URL) error {
	began := time.Now()
	err := f.Navigate(ctx, u.String())
	if err != nil && !errors.Is(err, browserfleet.ErrUnreachable) {
		return err
	}
	if cause := f.fence.causeOf(browserfleet.Exchange{Time: began, URL: u.String(), Status: f.Status(), Failure: errorText(err)}); cause != nil {
		return fmt.Errorf("%s could not be reached: %w", u.Redacted(), cause)
	}
	return err
}

func errorText(err error) string {
	if err == nil {
		return ""
	}
	return err.Error()
}
