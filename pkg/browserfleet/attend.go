package browserfleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// An attendance is a time during which a person has a session's own window.
type attendance struct {
	*Session
	freed []proto.TargetSessionID // the tabs that behave as a person expects
	// kept has each origin's sessionStorage as last seen, since that goes with its tab.
	kept map[string][]StorageItem
}

// Attend leaves an interactive session of a visible pool to the person at its
// window, with dialogs, file choosers and size as in any browser. It returns nil
// when they close the last tab, or done is closed, and the cause of ctx if that
// ends. A blank tab with the same storage takes the place of the last.
func (s *Session) Attend(ctx context.Context, done <-chan struct{}) error {
	_, err := s.attend(ctx, done)
	return err
}

// attend also returns the URL of the last tab, if the person has closed that.
func (s *Session) attend(ctx context.Context, done <-chan struct{}) (closedAt string, err error) {
	if !s.owner.cfg.showsWindows() || !s.opts.Interactive {
		return "", errors.New("only an interactive session of a visible pool has a window to leave to a person")
	}
	defer stopwatch.Pause(ctx)()
	at, a := &attendance{Session: s, kept: map[string][]StorageItem{}}, &s.activity
	a.update(func() { a.attended, a.outlivesTabs = true, true })
	s.client(ctx, s.top().session).post(proto.PageBringToFront{})
	err = at.wait(ctx, done)

	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), controlTimeout)
	defer cancel()
	var last *tab
	a.update(func() {
		a.attended, a.outlivesTabs = false, false
		if a.current.life.Err() != nil {
			last, closedAt = a.current, a.current.url
		}
	})
	s.answer(ctx, false, "")
	for _, session := range at.freed {
		s.client(ctx, session).post(s.interactiveTab()...)
	}
	if last != nil {
		if err := at.replace(ctx, last); err != nil {
			s.end(fmt.Errorf("%w: %w", ErrCrashed, err))
			return "", s.Err()
		}
	}
	return closedAt, err
}

// interactiveTab is the part of setup that would be in a person's way.
func (s *Session) interactiveTab() []proto.Request {
	return []proto.Request{
		DefaultViewport().metrics(),
		proto.PageSetInterceptFileChooserDialog{Enabled: true},
	}
}

func (at *attendance) wait(ctx context.Context, done <-chan struct{}) error {
	polls := time.NewTicker(2 * mirrorPollInterval)
	defer polls.Stop()
	for {
		current := at.activity.currentTab()
		if current.life.Err() != nil {
			return nil
		}
		at.refresh(ctx, current)
		select {
		case <-polls.C:
		case <-done:
			return nil
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-at.conn.GetContext().Done():
			return at.Err()
		}
	}
}

func (at *attendance) refresh(ctx context.Context, current *tab) {
	ctx, cancel := context.WithTimeout(ctx, quickCallTimeout)
	defer cancel()
	defer context.AfterFunc(current.life, cancel)()
	page := at.client(ctx, current.session)
	if origin, items, err := readStorage(page, current.id, SessionStorage); err == nil {
		at.kept[origin] = items
	}
	if !slices.Contains(at.freed, current.session) {
		at.freed = append(at.freed, current.session)
		page.post(proto.EmulationClearDeviceMetricsOverride{}, proto.PageSetInterceptFileChooserDialog{})
	}
}

// replace opens a tab in the place of the last, which has closed.
func (at *attendance) replace(ctx context.Context, last *tab) error {
	if err := at.client(ctx, "").send(at.conn.blankTab()); err != nil {
		return err
	}
	for at.top() == &last.frame { // until it has been adopted, as a popup is
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return err
		}
	}
	a := &at.activity
	a.update(func() { a.tabs = slices.DeleteFunc(a.tabs, func(t *tab) bool { return t == last }) })
	// A tab that is sent elsewhere before it has drawn its first page crashes.
	if _, err := (proto.PageCaptureScreenshot{}).Call(at.client(ctx, at.top().session)); err != nil {
		return err
	}
	var items []StorageItem
	for _, kept := range at.kept {
		items = append(items, kept...)
	}
	return at.Restore(ctx, State{Items: items})
}
