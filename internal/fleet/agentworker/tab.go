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
	expiry *time.Timer // while it is parked
}

// A tabKey says which tasks may share a tab. The zero key shares with none.
type tabKey struct {
	receipt      uint64 // of the job
	site, origin string
}

type tabUser struct {
	ctx  context.Context
	pass *access.Client
}

func (t *task) tabKey() tabKey {
	u, err := url.Parse(t.Target())
	if err != nil || t.gate != nil || t.Spec.Profile != "" || len(t.Spec.Secrets) > 0 {
		return tabKey{}
	}
	return tabKey{t.Receipt, t.Job + " " + t.Site, u.Scheme + "://" + u.Host}
}

// takeTab returns a tab that ends with ctx, unless giveBack is first told that its page went well.
func (t *task) takeTab(ctx context.Context) (_ *tab, giveBack func(wentWell bool), err error) {
	key := t.tabKey()
	b := t.tabs.take(key)
	if b != nil {
		b.serve(ctx, t.Access)
		fetched, cookies := t.handedOver()
		err = b.Resume(ctx, fetched, cookies)
		if err != nil {
			b.close()
		}
	}
	if errors.Is(err, browserfleet.ErrBusy) {
		return nil, nil, err
	}
	if b == nil || err != nil {
		b, err = t.openTab(ctx, key)
		if err != nil {
			return nil, nil, err
		}
	}
	detach := b.endWith(ctx)
	return b, func(wentWell bool) {
		defer stopwatch.Pause(ctx)() // this is for the next task's sake
		parking, cancel := context.WithTimeout(ctx, parkTimeout)
		defer cancel()
		b.uses++
		if wentWell && key != (tabKey{}) && b.uses < maxUses && b.Park(parking) == nil && detach() {
			t.tabs.put(b)
			return
		}
		detach()
		b.close()
	}, nil
}

func (t *task) openTab(ctx context.Context, key tabKey) (_ *tab, err error) {
	life, end := context.WithCancelCause(context.WithoutCancel(ctx))
	b := &tab{key: key, end: end}
	defer b.endWith(ctx)()
	b.proxy, err = t.Access.StartProxy(life)
	if err == nil {
		b.serve(ctx, t.Access)
		b.Session, err = t.cfg.Browsers.Acquire(life, t.sessionOptions(b))
	}
	if err != nil {
		b.close()
	}
	return b, err
}

func (b *tab) endWith(ctx context.Context) (detach func() bool) {
	return context.AfterFunc(ctx, func() { b.end(context.Cause(ctx)) })
}

// serve has what the tab's page does put to a task, and counted against it.
func (b *tab) serve(ctx context.Context, pass *access.Client) {
	b.user.Store(&tabUser{ctx, pass})
	b.proxy.ReportTo(pass)
}

// admit waits on the clock of the task that has the tab, and for no longer than the session lasts.
func (b *tab) admit(session context.Context, u *url.URL) error {
	user := b.user.Load()
	ctx, cancel := context.WithCancel(user.ctx)
	defer cancel()
	defer context.AfterFunc(session, cancel)()
	return user.pass.AdmitNavigation(ctx, u)
}

func (b *tab) close() {
	if b.Session != nil {
		b.Close()
	}
	if b.proxy != nil {
		b.proxy.Close()
	}
	b.end(nil)
}

// A tabPool holds parked tabs. It is safe for concurrent use.
type tabPool struct {
	mu     sync.Mutex
	parked []*tab // oldest first
	held   sync.WaitGroup
}

// take returns a parked tab for key, or nil. In that case it closes another, so
// that there are never more tabs than slots.
func (r *tabPool) take(key tabKey) *tab {
	if b := r.remove(func(b *tab) bool { return b.key == key }); b != nil {
		r.held.Done()
		return b
	}
	r.discard(func(*tab) bool { return true })
	return nil
}

func (r *tabPool) put(b *tab) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.held.Add(1)
	r.parked = append(r.parked, b)
	b.expiry = time.AfterFunc(maxIdle, func() { r.discard(func(other *tab) bool { return other == b }) })
}

func (r *tabPool) remove(match func(*tab) bool) *tab {
	r.mu.Lock()
	defer r.mu.Unlock()
	i := slices.IndexFunc(r.parked, match)
	if i < 0 {
		return nil
	}
	b := r.parked[i]
	b.expiry.Stop()
	r.parked = slices.Delete(r.parked, i, i+1)
	return b
}

// discard closes the oldest tab that matches, and reports whether there was one.
func (r *tabPool) discard(match func(*tab) bool) bool {
	b := r.remove(match)
	if b != nil {
		b.close()
		r.held.Done()
	}
	return b != nil
}

// close is for when no task is left.
func (r *tabPool) close() {
	for r.discard(func(*tab) bool { return true }) {
	}
	r.held.Wait()
}
