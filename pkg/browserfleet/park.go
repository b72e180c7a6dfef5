package browserfleet

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"sync"

	"github.com/go-rod/rod/lib/proto"
)

// Park readies a session for another page of the same origin, and frees its
// place in the pool until [Session.Resume]. That page then loads in a fraction
// of the time, since the process and the cache stay. The cookies and the
// origin's storage do not, though what frames of other origins have stored does.
//
// A session that is interactive, or has shown several origins, cannot be
// parked. After any error it must be closed.
func (s *Session) Park(ctx context.Context) error {
	origins := s.Origins()
	if s.opts.Interactive || s.browser.personal || len(origins) != 1 {
		return errors.New("the session is interactive, or has not kept to one origin")
	}
	if !s.owner.takesSessions(s.browser) {
		return errors.New("the browser is being replaced")
	}
	defer s.beginStorageVisits()()
	err := s.visitBlank(ctx, origins[0], func(page client, _ proto.PageFrameID, origin string) error {
		// The blank page has no script, so ours needs no world of its own.
		forgot, err := proto.RuntimeEvaluate{Expression: forgetJS + "forgetTab()"}.Call(page)
		if err != nil {
			return err
		}
		if forgot.ExceptionDetails != nil {
			return errors.New("the tab's own storage could not be cleared")
		}
		page.post(proto.PageResetNavigationHistory{})
		s.parkings++
		if s.parkings%pagesPerCollection == 0 {
			page.post(proto.HeapProfilerCollectGarbage{})
		}
		return page.send(proto.StorageClearDataForOrigin{Origin: origin, StorageTypes: storageTypes})
	})
	if err != nil {
		return fmt.Errorf("park the session: %w", err)
	}
	s.freeSlot()
	return nil
}

// pagesPerCollection is how many pages' remains a parked tab may keep. Left to itself, its process would keep dozens.
const pagesPerCollection = 8

// storageTypes is where a page can keep things of its own, apart from cookies.
const storageTypes = "local_storage,indexeddb,file_systems,cache_storage,service_workers"

//go:embed js/forget.js
var forgetJS string

// Resume waits for a place in the pool, and takes up a parked session as if it had
// been opened with these as [SessionOptions.Fetched] and [SessionOptions.Cookies].
func (s *Session) Resume(ctx context.Context, fetched *FetchedPage, cookies []InitialCookie) error {
	if err := s.owner.waitForRoom(ctx); err != nil {
		return err
	}
	s.freeSlot = sync.OnceFunc(func() { <-s.owner.slots })
	s.activity.update(func() { s.opts.Fetched, s.opts.Cookies = fetched, cookies })
	return s.within(ctx, func(_ context.Context, page client) error {
		// Only now, since the answer to a page's parting beacon may set one.
		if err := page.send(proto.NetworkClearBrowserCookies{}); err != nil {
			return err
		}
		s.setCookies(page)
		return s.Err()
	})
}
