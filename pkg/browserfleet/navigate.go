package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Errors of a navigation.
var (
	ErrTimeout     = errors.New("the page did not respond in time")
	ErrUnreachable = errors.New("the page could not be loaded")
)

// Navigate opens an http or https URL, and waits for the page to settle.
func (s *Session) Navigate(ctx context.Context, url string) error {
	// Other schemes never reach the proxy, and file: would read the disk.
	u, err := weburl.Parse(url)
	if err != nil {
		return err
	}
	failure, downloads := "", s.countDownloads()
	err = s.act(ctx, func(_ context.Context, page client) error {
		result, err := proto.PageNavigate{URL: u.String()}.Call(page)
		if err == nil && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" {
			failure = result.ErrorText
		}
		return err
	})
	// A navigation that turns into a download counts as aborted.
	if err == nil && failure != "" && s.countDownloads() == downloads {
		return fmt.Errorf("%w: %s", ErrUnreachable, failure)
	}
	return err
}

// Back goes to the previous page of the current tab. A popup that has none is closed.
func (s *Session) Back(ctx context.Context) error {
	return s.act(ctx, func(ctx context.Context, page client) error {
		request, err := s.stepBack(ctx, page)
		if request == nil {
			return err
		}
		s.activity.doubt()
		return page.send(request)
	})
}

// stepBack returns the request that goes to the previous page. If there is none, it closes a popup and returns nil.
func (s *Session) stepBack(ctx context.Context, page client) (proto.Request, error) {
	history, err := proto.PageGetNavigationHistory{}.Call(page)
	if err != nil {
		return nil, err
	}
	if i := history.CurrentIndex - 1; i >= 0 && history.Entries[i].URL != "about:blank" {
		return proto.PageNavigateToHistoryEntry{EntryID: history.Entries[i].ID}, nil
	}
	if !s.closeTab(ctx, func(t *tab) bool { return t != s.activity.tabs[0] }) {
		return nil, errors.New("there is no earlier page")
	}
	return nil, nil
}

// Reload loads the page again, unless that would send a form a second time.
func (s *Session) Reload(ctx context.Context) error {
	var posted bool
	s.activity.update(func() { posted = s.activity.current.posted })
	if posted {
		return errors.New("this page is the answer to a form, which reloading would send again; use goto or back")
	}
	s.activity.doubt()
	return s.act(ctx, func(_ context.Context, page client) error { return page.send(proto.PageReload{}) })
}

// act runs an action and waits for what it sets off. If that is a navigation
// which Admit refuses, the error is Admit's.
func (s *Session) act(ctx context.Context, action func(context.Context, client) error) error {
	s.activity.beginAction()
	err := s.within(ctx, func(ctx context.Context, page client) error {
		// A popup may close itself in answer to a click, before it has acknowledged it.
		err := s.whileOpen(ctx, s.top(), func(ctx context.Context) error { return action(ctx, s.client(ctx, page.session)) })
		if err != nil && !errors.Is(err, errTabClosed) {
			return err
		}
		return s.awaitDocument(ctx)
	})
	if err == nil {
		err = s.Settle(ctx)
	}
	if err != nil && ctx.Err() != nil && s.opts.HandsOn {
		s.stopLoading(context.WithoutCancel(ctx))
	}
	// A popup is left empty when its only navigation is refused, or becomes a download.
	s.closeTab(ctx, func(t *tab) bool { return t.navigated && t.url == "" })
	s.activity.update(func() {
		if s.activity.refusal != nil && s.Err() == nil {
			err = s.activity.refusal
		}
	})
	return err
}

// within runs f under the session's time limit, and names the real cause if it fails.
func (s *Session) within(ctx context.Context, f func(context.Context, client) error) error {
	limited, cancel := stopwatch.WithTimeout(ctx, s.opts.Timeout, fmt.Errorf("%w: the limit is %s", ErrTimeout, s.opts.Timeout))
	defer cancel()
	defer context.AfterFunc(s.conn.GetContext(), cancel)()

	err := f(limited, s.client(limited, s.top().session))
	if isConnectionLost(err) {
		s.end(ErrCrashed)
	}
	switch {
	case err == nil:
		return nil
	case s.Err() != nil:
		return s.Err()
	case limited.Err() != nil:
		if ctx.Err() == nil || !s.opts.HandsOn { // a person who gives up on a look has not given up on the page
			s.stopLoading(ctx)
		}
		return context.Cause(limited)
	}
	return err
}

// stopLoading abandons a navigation, during which the page would answer no call.
func (s *Session) stopLoading(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	_ = proto.PageStopLoading{}.Call(s.client(ctx, s.top().session)) // if it is stuck, the next call will say so
}
