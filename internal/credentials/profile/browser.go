package profile

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// MaxOrigins is how many origins' storage a session is given, at a navigation each.
	MaxOrigins = 16
	// syncInterval is how much of a session's news is lost if its task is killed or runs out of time.
	syncInterval = time.Second
)

// A appliedLoan is a loan in a browser session.
type appliedLoan struct {
	*Loan
	session *browserfleet.Session
	domains []string

	mu    sync.Mutex // held from reading the session to saving that
	known state      // what the session held when it was last saved
}

// Apply puts the profile into a new session that will open target, and saves the
// session's changes as it goes. takeOff must be called when the session has no
// more use for its page, and saves the rest.
func (l *Loan) Apply(ctx context.Context, session *browserfleet.Session, target string) (takeOff func(), err error) {
	content, domains, err := l.latest(ctx)
	if err != nil {
		return nil, err
	}
	w := &appliedLoan{Loan: l, session: session, domains: domains, known: within(content, domains, time.Now())}
	w.known.Items = nearest(w.known.Items, target)
	l.tell(within(w.known, []string{weburl.Domain(hostOf(target))}, time.Now())) // first, in case there are too many
	l.tell(w.known)
	if err := session.Restore(ctx, w.known); err != nil {
		return nil, err
	}
	// What the browser has refused or rounded is no change of the site's.
	w.known.Cookies, err = session.Cookies(ctx)
	if err != nil {
		return nil, err
	}

	session.AfterRead(w.sync)
	syncing, stop := context.WithCancel(ctx)
	var syncer sync.WaitGroup
	syncer.Go(func() {
		for stopwatch.Sleep(syncing, syncInterval) == nil {
			w.sync(ctx)
		}
	})
	return func() {
		stop()
		syncer.Wait()
		w.sync(ctx)
		origins := keep(session.Origins(), func(origin string) bool { return covers(domains, hostOf(origin)) })
		origins = origins[:min(len(origins), MaxOrigins)]
		items, err := session.Storage(ctx, origins)
		if err != nil {
			l.warn(ctx, err)
			return
		}
		w.note(ctx, w.known.Cookies, items, func(i item) bool { return slices.Contains(origins, i.Origin) })
	}, nil
}

// nearest returns the items of the MaxOrigins origins that are nearest to target.
func nearest(items []item, target string) []item {
	host := hostOf(target)
	distance := func(origin string) int {
		return slices.Index([]bool{hostOf(origin) == host, weburl.Domain(hostOf(origin)) == weburl.Domain(host), true}, true)
	}
	var origins []string
	for _, i := range items {
		origins = append(origins, i.Origin)
	}
	origins = sortedSet(origins)
	slices.SortStableFunc(origins, func(a, b string) int { return cmp.Compare(distance(a), distance(b)) })
	return keep(items, func(i item) bool { return slices.Contains(origins[:min(len(origins), MaxOrigins)], i.Origin) })
}

// sync saves what can be read without disturbing the page.
func (w *appliedLoan) sync(ctx context.Context) {
	w.mu.Lock()
	defer w.mu.Unlock()
	cookies, err := w.session.Cookies(ctx)
	if err != nil {
		return // the session is over, and its task will say why
	}
	origin, items := w.session.PeekStorage(ctx)
	w.note(ctx, cookies, items, func(i item) bool { return i.Origin == origin && i.Area != browserfleet.IndexedDB })
}

// note saves the session's cookies, and items in the place of those that wasRead matches.
func (w *appliedLoan) note(ctx context.Context, cookies []cookie, items []item, wasRead func(item) bool) {
	now := within(state{Cookies: cookies, Items: append(items, slices.DeleteFunc(slices.Clone(w.known.Items), wasRead)...)}, w.domains, time.Now())
	now.Cookies = w.keepSession(w.known.Cookies, now.Cookies)
	w.tell(now)
	if w.save(ctx, w.known, now) {
		w.known = now
	}
}

// Attend has a person sign in at start, in a new session with a window, which
// begins with c's state. wait returns when they have finished. It returns the
// contents as they are then, and the other domains that they have been to and
// that have set a cookie, such as that of a single sign-on.
func (c Contents) Attend(ctx context.Context, session *browserfleet.Session, start string, wait func() error) (_ Contents, others []string, err error) {
	if err := session.Restore(ctx, state{Cookies: c.State.Cookies, Items: nearest(c.State.Items, start)}); err != nil {
		return c, nil, err
	}
	if err := wait(); err != nil {
		return c, nil, err
	}
	c.State.Cookies, err = session.Cookies(ctx)
	if err != nil {
		return c, nil, err
	}
	var own []string
	for _, origin := range session.Origins() {
		if host := hostOf(origin); covers(c.Domains, host) {
			own = append(own, origin)
		} else if covers(DomainsOf(c.State), host) {
			others = append(others, weburl.Domain(host))
		}
	}
	items, err := session.Storage(ctx, own)
	c.State.Items = slices.Concat(items, keep(c.State.Items, func(i item) bool { return !slices.Contains(own, i.Origin) }))
	return c, sortedSet(others), err
}

// MayNeedStorage reports whether the login for u may be in storage, which only
// a browser can use: the profile has storage for u's origin, and no HttpOnly cookie for u.
func (l *Loan) MayNeedStorage(ctx context.Context, u *url.URL) (bool, error) {
	content, _, err := l.latest(ctx)
	origin := u.Scheme + "://" + u.Host
	hasStorage := slices.ContainsFunc(content.Items, func(i item) bool { return i.Origin == origin })
	hasSession := slices.ContainsFunc(content.Cookies, func(c cookie) bool { return c.HTTPOnly && goesTo(c, u) })
	return hasStorage && !hasSession, err
}
