package browserfleet

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// MaxStorageItemBytes is the size of the largest [StorageItem] that is read from a session.
const MaxStorageItemBytes = 1 << 20

// A State is what sites have stored in a browser.
type State struct {
	Cookies []Cookie      `json:"cookies,omitempty"`
	Items   []StorageItem `json:"items,omitempty"`
}

// A Cookie is a cookie as a browser holds it.
type Cookie struct {
	Name  string `json:"name"`
	Value string `json:"value"`
	// Domain starts with a dot if the cookie goes to its subdomains too.
	Domain string `json:"domain"`
	Path   string `json:"path"`
	// Expires is in seconds since 1970, or 0 for as long as the browser runs.
	Expires  int64  `json:"expires,omitempty"`
	Secure   bool   `json:"secure,omitempty"`
	HTTPOnly bool   `json:"httpOnly,omitempty"`
	SameSite string `json:"sameSite,omitempty"` // Strict, Lax or None
	// Partition, if set, is the cookie's own site, like https://example.com, to whose pages it is kept.
	Partition string `json:"partition,omitempty"`
}

// Host returns the cookie's domain, without a leading dot.
func (c Cookie) Host() string { return strings.Trim(c.Domain, ".[]") }

// A StorageArea is a kind of storage that an origin has.
type StorageArea string

// The areas.
const (
	LocalStorage   StorageArea = "local"
	SessionStorage StorageArea = "session"
	IndexedDB      StorageArea = "indexeddb"
)

// A StorageItem is an entry of localStorage or sessionStorage, or a whole database of
// IndexedDB, whose Value is then JSON that only [Session.Restore] need understand.
type StorageItem struct {
	Origin string      `json:"origin"`
	Area   StorageArea `json:"area"`
	Name   string      `json:"name"`
	Value  string      `json:"value"`
}

//go:embed js/storage.js
var storageJS string

// storagePath is that of the blank page through which an origin's storage is reached. The site never hears of it.
const storagePath = "/.trawl-storage"

// Restore puts state into a session that has opened no page yet. It passes over
// what the browser refuses, as that would from a site.
func (s *Session) Restore(ctx context.Context, state State) error {
	byOrigin := map[string][]StorageItem{}
	for _, item := range state.Items {
		byOrigin[item.Origin] = append(byOrigin[item.Origin], item)
	}
	err := s.within(ctx, func(_ context.Context, page client) error {
		for _, c := range state.Cookies {
			if err := page.ask("Network.setCookie", cookieParams(c), new(any)); err != nil && !fromBrowser(err) {
				return err
			}
		}
		return nil
	})
	if err == nil && len(byOrigin) > 0 {
		err = s.visitOrigins(ctx, slices.Sorted(maps.Keys(byOrigin)), func(page client, top proto.PageFrameID, origin string) error {
			return runScript(page, top, storageJS, "writeStorage", nil, byOrigin[origin])
		})
	}
	if err != nil {
		return fmt.Errorf("restore cookies and storage: %w", err)
	}
	return nil
}

func cookieParams(c Cookie) map[string]any {
	params := map[string]any{
		"name": c.Name, "value": c.Value, "domain": c.Domain, "path": c.Path, "secure": c.Secure, "httpOnly": c.HTTPOnly,
	}
	if c.Expires != 0 {
		params["expires"] = c.Expires
	}
	if c.SameSite != "" {
		params["sameSite"] = c.SameSite
	}
	if c.Partition != "" {
		params["partitionKey"] = map[string]any{"topLevelSite": c.Partition, "hasCrossSiteAncestor": false}
	}
	return params
}

// Cookies returns the session's cookies, but for those that are partitioned under another site.
func (s *Session) Cookies(ctx context.Context) (cookies []Cookie, err error) {
	var reply struct {
		Cookies []struct {
			Cookie
			Expires      float64 `json:"expires"`
			PartitionKey struct{ TopLevelSite string }
		}
	}
	ctx, cancel := s.whileConnected(ctx, controlTimeout)
	defer cancel()
	request := proto.StorageGetCookies{BrowserContextID: s.conn.BrowserContextID}
	if err := s.client(ctx, "").ask(request.ProtoReq(), request, &reply); err != nil {
		return nil, cmp.Or(s.Err(), err)
	}
	for _, c := range reply.Cookies {
		c.Cookie.Expires, c.Partition = max(int64(c.Expires), 0), c.PartitionKey.TopLevelSite
		if c.Partition == "" || strings.HasSuffix(c.Partition, "://"+weburl.Domain(c.Host())) {
			cookies = append(cookies, c.Cookie)
		}
	}
	return cookies, nil
}

// PeekStorage returns the origin of the current page with its localStorage and
// sessionStorage, or nothing if the page does not answer soon. Like Cookies,
// it may be called while the session is in use.
func (s *Session) PeekStorage(ctx context.Context) (origin string, items []StorageItem) {
	ctx, cancel := s.whileConnected(ctx, quickCallTimeout)
	defer cancel()
	top := s.top()
	origin, items, _ = readStorage(s.client(ctx, top.session), top.id, LocalStorage, SessionStorage)
	return origin, items
}

// AfterRead has f called before each Snapshot or Document returns, for a caller
// who must know of any new cookie that the page may be showing.
func (s *Session) AfterRead(f func(context.Context)) { s.afterRead = f }

func (s *Session) noteRead(ctx context.Context) {
	if s.afterRead != nil {
		s.afterRead(ctx)
	}
}

// whileConnected bounds a call that, unlike those under within, must not stop the page if it fails.
func (s *Session) whileConnected(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithTimeout(ctx, limit)
	stop := context.AfterFunc(s.conn.GetContext(), cancel)
	return ctx, func() {
		stop()
		cancel()
	}
}

// Origins returns those of the pages that the session's tabs have shown, in order.
func (s *Session) Origins() (origins []string) {
	s.activity.update(func() { origins = slices.Clone(s.activity.origins) })
	return origins
}

// noteOrigin needs the lock held.
func (a *activity) noteOrigin(e *event) {
	u, err := weburl.Parse(e.Frame.URL)
	if err != nil || e.Frame.ID != e.tab.id || a.visitingStorage {
		return
	}
	if origin := u.Scheme + "://" + u.Host; !slices.Contains(a.origins, origin) && len(a.origins) < maxTracked {
		a.origins = append(a.origins, origin)
	}
}

// Storage returns what some origins have stored. Their sessionStorage is that of
// the current tab. To read any origin but its own, that tab leaves its page for good.
func (s *Session) Storage(ctx context.Context, origins []string) (items []StorageItem, err error) {
	var here string
	err = s.onCurrentTab(ctx, func(ctx context.Context, top *frame) (err error) {
		page := s.client(ctx, top.session)
		here, _, err = readStorage(page, top.id)
		if err == nil && slices.Contains(origins, here) {
			here, items, err = readStorage(page, top.id, LocalStorage, SessionStorage, IndexedDB)
		}
		return err
	})
	if err != nil || !slices.Contains(origins, here) { // the page may be stuck, or have moved on meanwhile
		here, items, err = "", nil, nil
	}
	if others := slices.DeleteFunc(slices.Clone(origins), func(origin string) bool { return origin == here }); len(others) > 0 {
		err = s.visitOrigins(ctx, others, func(page client, top proto.PageFrameID, _ string) error {
			_, more, err := readStorage(page, top, LocalStorage, SessionStorage, IndexedDB)
			items = append(items, more...)
			return err
		})
	}
	if err != nil {
		return nil, fmt.Errorf("read the storage: %w", err)
	}
	return items, nil
}

func readStorage(page client, top proto.PageFrameID, areas ...StorageArea) (origin string, items []StorageItem, err error) {
	var read struct {
		Origin string
		Items  []StorageItem
	}
	err = runScript(page, top, storageJS, "readStorage", &read, append([]StorageArea{}, areas...), MaxStorageItemBytes)
	return read.Origin, read.Items, err
}

// An originVisit reads or writes the storage of an origin, whose blank page the current tab shows.
type originVisit func(page client, top proto.PageFrameID, origin string) error

// visitOrigins calls visit with the current tab on a blank page of each origin, and leaves the tab as if it were new.
func (s *Session) visitOrigins(ctx context.Context, origins []string, visit originVisit) error {
	defer s.beginStorageVisits()()
	for _, origin := range origins {
		if err := s.visitBlank(ctx, origin, visit); err != nil {
			return fmt.Errorf("%s: %w", origin, err)
		}
	}
	return s.within(ctx, func(ctx context.Context, page client) error {
		err := page.send(proto.PageNavigate{URL: "about:blank"})
		// The history cannot be reset while that is on its way.
		for err == nil && fromBrowser(page.send(proto.PageResetNavigationHistory{})) {
			err = stopwatch.Sleep(ctx, pollInterval/5)
		}
		return err
	})
}

func (s *Session) beginStorageVisits() (end func()) {
	a := &s.activity
	var t *tab
	a.update(func() { t, a.visitingStorage = a.current, true })
	return func() {
		a.update(func() { a.visitingStorage, t.url, t.navigated, t.status, t.header = false, "", false, 0, nil })
	}
}

// visitBlank calls visit with the current tab on a blank page of one origin.
func (s *Session) visitBlank(ctx context.Context, origin string, visit originVisit) error {
	return s.within(ctx, func(ctx context.Context, page client) error {
		navigation, err := proto.PageNavigate{URL: origin + storagePath}.Call(page)
		if err == nil && navigation.ErrorText != "" {
			err = errors.New(navigation.ErrorText)
		}
		for arrived := false; err == nil && !arrived; {
			s.activity.update(func() { arrived = s.activity.current.url == origin+storagePath })
			if !arrived {
				err = s.activity.awaitTraffic(ctx, pollInterval/5)
			}
		}
		if err != nil {
			return err
		}
		return visit(page, s.top().id, origin)
	})
}

// storagePage answers a navigation of visitBlank, and returns nil for any other.
func (s *Session) storagePage(e *event) *FetchedPage {
	var visiting bool
	s.activity.update(func() { visiting = s.activity.visitingStorage })
	if u, err := url.Parse(e.Request.URL); !visiting || err != nil || u.Path != storagePath {
		return nil
	}
	return &FetchedPage{Header: http.Header{"Content-Type": {"text/html"}}, Body: []byte(`<link rel="icon" href="data:,">`)}
}
