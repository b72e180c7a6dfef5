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
	visible  bool
	profile  string // the name of the profile that it uses, or ""
	start    string // the page on which it began
	guard    *requestGuard
	cleanups []func() // what end does, last first

	shown    *browserfleet.Snapshot // the page as the last command left it
	reported time.Time              // errors and refusals up to this time have been reported
	pending  int                    // how many downloads were on their way at the last report

	mu    sync.Mutex
	state browserfleet.State // cookies and storage, as last seen
}

// A sessionPlan says how to begin a browser session.
type sessionPlan struct {
	visible        bool
	profile, start string
	state          browserfleet.State
}

func (d *Driver) begin(ctx context.Context, plan sessionPlan) (_ *browserSession, err error) {
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	s := &browserSession{
		visible: plan.visible, profile: plan.profile, start: plan.start,
		guard: &requestGuard{guard: d.cfg.Guard}, cleanups: []func(){end},
	}
	defer func() {
		if err != nil {
			s.end()
		}
	}()
	if err := d.acquire(life, s); err != nil {
		return nil, err
	}
	s.OnDialog(func(browserfleet.Dialog) bool { return true })
	if d.viewport != (browserfleet.Viewport{}) {
		if err := s.Resize(ctx, d.viewport); err != nil {
			return nil, err
		}
	}
	if err := s.Restore(ctx, plan.state); err != nil {
		return nil, err
	}
	if plan.profile != "" {
		if err := d.applyProfile(life, s); err != nil {
			return nil, err
		}
	}
	s.state = plan.state
	if s.visible && !d.isPersonal() {
		s.keepLogin(life)
	}
	return s, nil
}

func (d *Driver) acquire(life context.Context, s *browserSession) (err error) {
	cfg := d.cfg.Browser
	cfg.Personal, cfg.Visible = d.isPersonal(), false
	opts := browserfleet.SessionOptions{Interactive: true, HandsOn: true, Timeout: pageTimeout, Admit: s.guard.check}
	if cfg.Personal {
		opts.Hold = s.guard.hold
	} else {
		proxy, err := d.cfg.Guard.StartProxy(life, s.guard.note)
		if err != nil {
			return err
		}
		opts.DocumentHeaders = d.cfg.Guard.TunnelMark
		opts.Proxy, s.cleanups = proxy.URL(), append(s.cleanups, proxy.Close)
	}
	pool := browserfleet.NewPool(cfg)
	if s.visible && !cfg.Personal {
		pool, err = browserfleet.NewVisiblePool(cfg)
		if err != nil {
			return err
		}
	}
	s.cleanups = append(s.cleanups, pool.Close)
	s.Session, err = pool.Acquire(life, opts)
	if err == nil {
		s.cleanups = append(s.cleanups, s.Close)
	}
	return err
}

// applyProfile leases the profile as an agent would, which makes one that does not exist.
func (d *Driver) applyProfile(life context.Context, s *browserSession) error {
	store := d.cfg.Profiles()
	s.cleanups = append(s.cleanups, store.Close)
	job := &tasks.Job{ID: "trawl browser " + d.cfg.Name, Kind: tasks.KindAgent, Profile: s.profile}
	lease, err := store.Acquire(life, job, s.start, func(string) {})
	if err != nil {
		return err
	}
	release, err := lease.Apply(life, s.Session, s.start)
	if err == nil {
		s.cleanups = append(s.cleanups, release)
	}
	return err
}

func (s *browserSession) end() {
	for _, undo := range slices.Backward(s.cleanups) {
		undo()
	}
	s.cleanups = nil
}

// keepLogin notes cookies and storage as they change, since a window takes them with it when it is closed.
func (s *browserSession) keepLogin(life context.Context) {
	stop := stopwatch.Every(life, keepInterval, func(ctx context.Context) {
		if cookies, err := s.Cookies(ctx); err == nil {
			origin, items := s.PeekStorage(ctx)
			s.remember(cookies, items, func(i browserfleet.StorageItem) bool {
				return i.Origin == origin && i.Area != browserfleet.IndexedDB
			})
		}
	})
	s.cleanups = append(s.cleanups, stop)
}

type itemFilter func(browserfleet.StorageItem) bool

// remember replaces the cookies, and the items that wasRead matches. To sign out may leave none of those.
func (s *browserSession) remember(cookies []browserfleet.Cookie, items []browserfleet.StorageItem, wasRead itemFilter) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.state = browserfleet.State{Cookies: cookies, Items: append(items, slices.DeleteFunc(slices.Clone(s.state.Items), wasRead)...)}
}

// nextPlan returns what the next browser session needs to go on from this one, whose page is then of no more use.
func (s *browserSession) nextPlan(ctx context.Context) sessionPlan {
	here := s.currentURL()
	if cookies, err := s.Cookies(ctx); err == nil {
		origins := s.Origins()
		origins = origins[max(len(origins)-profile.MaxOrigins, 0):]
		items, err := s.Storage(ctx, origins) // if that fails, what was last seen will do
		s.remember(cookies, items, func(i browserfleet.StorageItem) bool { return err == nil && slices.Contains(origins, i.Origin) })
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return sessionPlan{visible: s.visible, profile: s.profile, start: here, state: s.state}
}

// currentURL returns the address of the current tab, or the last that it had. It is "" before the first page.
func (s *browserSession) currentURL() string {
	urls, current := s.Tabs()
	return urls[current-1]
}

func (s *browserSession) explainEnd() error {
	what := "the browser has crashed or been ended"
	if s.visible {
		what = "the window was closed"
	}
	return fmt.Errorf("%s; the page was at %s. Go on with open", what, cmp.Or(s.currentURL(), "about:blank"))
}

// visit loads a page, and fails if what answers is the proxy and not the site.
func (s *browserSession) visit(ctx context.Context, u *url.URL) error {
	began, was := time.Now(), s.currentURL()
	err := s.Navigate(ctx, u.String())
	if err == nil && was == u.String() && strings.Contains(was, "#") { // which has only scrolled
		err = s.Reload(ctx)
	}
	if err != nil && !errors.Is(err, browserfleet.ErrUnreachable) {
		return err
	}
	return cmp.Or(s.unreached(began), err)
}

// unreached returns the proxy's reason, if it has answered in the place of a page that was asked for since some time.
func (s *browserSession) unreached(since time.Time) error {
	here, _, _ := strings.Cut(s.currentURL(), "#")
	for _, x := range slices.Backward(s.Network()) {
		if x.URL != here || x.Time.Before(since) {
			continue
		}
		if cause := s.guard.causeOf(x); cause != nil {
			u, _ := url.Parse(here) // as causeOf has
			return fmt.Errorf("%s could not be reached: %w", u.Redacted(), cause)
		}
		break
	}
	return nil
}
