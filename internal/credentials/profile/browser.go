package profile

import (
	"cmp"
	"context"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// MaxOrigins is how many origins' storage a session is given, at a navigation each.
	MaxOrigins = 16
	// syncInterval is how often a session's changes are saved. A task that is killed loses only the latest.
	syncInterval = time.Second
)

// A browserSync saves the changes of a browser session to a profile.
type browserSync struct {
	*Handle
	session *browserfleet.Session
	domains []string

	mu    sync.Mutex // held from reading the session to saving that
	known state      // what the session held when it was last saved
}

// Apply puts the profile into a new session that will open target, and saves the
// session's changes as it goes. finish must be called when the session has no
// more use for its page, and saves the rest.
func (h *Handle) Apply(ctx context.Context, session *browserfleet.Session, target string) (finish func(), err error) {
	content, domains, err := h.latest(ctx)
	if err != nil {
		return nil, err
	}
	b := &browserSync{Handle: h, session: session, domains: domains, known: within(content, domains, time.Now())}
	b.known.Items = nearest(b.known.Items, target)
	h.revealCredentials(within(b.known, []string{weburl.Domain(hostOf(target))}, time.Now())) // first, in case there are too many
	h.revealCredentials(b.known)
	if err := session.Restore(ctx, b.known); err != nil {
		return nil, err
	}
	// What the browser has refused or rounded is no change of the site's.
	b.known.Cookies, err = session.Cookies(ctx)
	if err != nil {
		return nil, err
	}

	session.AfterRead(b.sync)
	// A save that has begun runs under ctx, so that stopping does not cut it short.
	stopSyncing := stopwatch.Every(ctx, syncInterval, func(context.Context) { b.sync(ctx) })
	return func() {
		stopSyncing()
		b.sync(ctx)
		origins := keep(session.Origins(), func(origin string) bool { return covers(domains, hostOf(origin)) })
		origins = origins[:min(len(origins), MaxOrigins)]
		items, err := session.Storage(ctx, origins)
		if err != nil {
			h.warn(ctx, err)
			return
		}
		b.note(ctx, b.known.Cookies, items, func(i item) bool { return slices.Contains(origins, i.Origin) })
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
func (b *browserSync) sync(ctx context.Context) {
	b.mu.Lock()
	defer b.mu.Unlock()
	cookies, err := b.session.Cookies(ctx)
	if err != nil {
		return // the session is over, and its task will say why
	}
	origin, items := b.session.PeekStorage(ctx)
	b.note(ctx, cookies, items, func(i item) bool { return i.Origin == origin && i.Area != browserfleet.IndexedDB })
}

// note saves the session's cookies, and items in the place of those that wasRead matches.
func (b *browserSync) note(ctx context.Context, cookies []cookie, items []item, wasRead func(item) bool) {
	unread := slices.DeleteFunc(slices.Clone(b.known.Items), wasRead)
	now := within(state{Cookies: cookies, Items: append(items, unread...)}, b.domains, time.Now())
	now.Cookies = b.keepSession(b.known.Cookies, now.Cookies)
	b.revealCredentials(now)
	if b.save(ctx, b.known, now) {
		b.known = now
	}
}

// Attend has a person sign in at start, in a new session with a window, which
// begins with c's state. wait returns when they have finished. It returns the
// contents as they are then, and the other domains that they have been to and
// that have set a cookie, such as that of a single sign-on.
func (c Contents) Attend(
	ctx context.Context, session *browserfleet.Session, start string, wait func() error,
) (_ Contents, others []string, err error) {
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
func (h *Handle) MayNeedStorage(ctx context.Context, u *url.URL) (bool, error) {
	content, _, err := h.latest(ctx)
	origin := u.Scheme + "://" + u.Host
	hasStorage := slices.ContainsFunc(content.Items, func(i item) bool { return i.Origin == origin })
	hasSession := slices.ContainsFunc(content.Cookies, func(c cookie) bool { return c.HTTPOnly && cookiejar.GoesTo(c, u) })
	return hasStorage && !hasSession, err
}
