package agentworker

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

const (
	// maxIdle is how long a tab waits for its job's next page, which at the default rate comes sooner.
	maxIdle = 2 * time.Second
	// maxUses bounds what a tab's process can leak, and the age of its connections.
	maxUses = 50
	// parkTimeout is for a page that will not be left. Its tab is closed instead.
	parkTimeout = 3 * time.Second
)

// A tab is a browser session with its proxy. Tasks that only render pages of
// one job and origin take turns at it, since opening one costs more than a page.
type tab struct {
	*browserfleet.Session
	proxy *access.Proxy
	end   context.CancelCauseFunc
	user  atomic.Pointer[tabUser]

	key    tabKey
	uses   int
	expiry *time.Timer // set while the tab is parked
}

// A tabKey says which tasks may share a tab. The zero key shares with none.
type tabKey struct {
	receipt      uint64 // the job's receipt
	site, origin string
}

type tabUser struct {
	ctx    context.Context
	client *access.Client
}

func (t *task) tabKey() tabKey {
	u, err := url.Parse(t.Target())
	if err != nil || t.approver != nil || t.gate != nil || t.Spec.Profile != "" || len(t.Spec.Secrets) > 0 {
		return tabKey{}
	}
	return tabKey{t.Receipt, t.Job + " " + t.Site, u.Scheme + "://" + u.Host}
}

// takeTab returns a tab that ends with ctx, unless release is first told that its page went well.
func (t *task) takeTab(ctx context.Context) (_ *tab, release func(wentWell bool), err error) {
	key := t.tabKey()
	tb := t.tabs.take(key)
	if tb != nil {
		tb.serve(ctx, t.Access)
		fetched, cookies := t.fetchedState()
		err = tb.Resume(ctx, fetched, cookies)
		if err != nil {
			tb.close()
		}
	}
	if errors.Is(err, browserfleet.ErrBusy) {
		return nil, nil, err
	}
	if tb == nil || err != nil {
		tb, err = t.openTab(ctx, key)
		if err != nil {
			return nil, nil, err
		}
	}
	detach := tb.endWith(ctx)
	return tb, func(wentWell bool) {
		defer stopwatch.Pause(ctx)() // this is for the next task's sake
		parking, cancel := context.WithTimeout(ctx, parkTimeout)
		defer cancel()
		tb.uses++
		if wentWell && key != (tabKey{}) && tb.uses < maxUses && tb.Park(parking) == nil && detach() {
			t.tabs.put(tb)
			return
		}
		detach()
		tb.close()
	}, nil
}

func (t *task) openTab(ctx context.Context, key tabKey) (_ *tab, err error) {
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	tb := &tab{key: key, end: end}
	defer tb.endWith(ctx)()
	tb.proxy, err = t.Access.StartProxy(life)
	if err == nil {
		if t.Tries.ViaBrowser {
			tb.proxy.RelayAll()
		}
		tb.serve(ctx, t.Access)
		tb.Session, err = t.cfg.Browsers.Acquire(life, t.sessionOptions(tb))
	}
	if err != nil {
		tb.close()
	}
	return tb, err
}

func (tb *tab) endWith(ctx context.Context) (detach func() bool) {
	return context.AfterFunc(ctx, func() { tb.end(context.Cause(ctx)) })
}

// serve gives the tab to a task, whose client then admits the page's requests and hears of their failures.
func (tb *tab) serve(ctx context.Context, client *access.Client) {
	tb.user.Store(&tabUser{ctx, client})
	tb.proxy.ReportTo(client)
}

// admit waits on the clock of the task that has the tab, and for no longer than the session lasts.
func (tb *tab) admit(session context.Context, u *url.URL) error {
	user := tb.user.Load()
	ctx, cancel := context.WithCancel(user.ctx)
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	return user.client.AdmitNavigation(ctx, u)
}

func (tb *tab) close() {
	if tb.Session != nil {
		tb.Close()
	}
	if tb.proxy != nil {
		tb.proxy.Close()
	}
	tb.end(nil)
}

// A tabPool holds parked tabs. It is safe for concurrent use.
type tabPool struct {
	mu     sync.Mutex
	parked []*tab // oldest first
	held   sync.WaitGroup
}

// take returns a parked tab for key, or nil. In that case it closes another, so
// that there are never more tabs than slots.
func (pool *tabPool) take(key tabKey) *tab {
	if tb := pool.remove(func(tb *tab) bool { return tb.key == key }); tb != nil {
		pool.held.Done()
		return tb
	}
	pool.discard(func(*tab) bool { return true })
	return nil
}

func (pool *tabPool) put(tb *tab) {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	pool.held.Add(1)
	pool.parked = append(pool.parked, tb)
	tb.expiry = time.AfterFunc(maxIdle, func() { pool.discard(func(other *tab) bool { return other == tb }) })
}

func (pool *tabPool) remove(match func(*tab) bool) *tab {
	pool.mu.Lock()
	defer pool.mu.Unlock()
	i := slices.IndexFunc(pool.parked, match)
	if i < 0 {
		return nil
	}
	tb := pool.parked[i]
	tb.expiry.Stop()
	pool.parked = slices.Delete(pool.parked, i, i+1)
	return tb
}

// discard closes the oldest tab that matches, and reports whether there was one.
func (pool *tabPool) discard(match func(*tab) bool) bool {
	tb := pool.remove(match)
	if tb != nil {
		tb.close()
		pool.held.Done()
	}
	return tb != nil
}

// close closes the parked tabs. Call it once no task is left.
func (pool *tabPool) close() {
	for pool.discard(func(*tab) bool { return true }) {
	}
	pool.held.Wait()
}
