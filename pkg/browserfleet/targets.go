package browserfleet

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/go-rod/rod/lib/proto"
	"github.com/go-rod/stealth"
)

// MaxTabs is the most tabs that a session keeps open.
const MaxTabs = 8

// pageScript returns what runs in each frame before the page's own scripts. The blank page for reading storage is spared it.
func (s *Session) pageScript() string {
	return fmt.Sprintf("if (location.pathname !== %q) {\n%s;\n%s\n}", storagePath, stealth.JS, s.idle.script())
}

// pauseNewTargets has each new target wait until attach has seen to it.
func pauseNewTargets() proto.Request {
	return proto.TargetSetAutoAttach{AutoAttach: true, WaitForDebuggerOnStart: true, Flatten: true}
}

// setup returns what a target is told before it runs.
func (s *Session) setup(isTab bool) []proto.Request {
	var viewport Viewport
	s.activity.update(func() { viewport = s.activity.viewport })
	requests := []proto.Request{
		proto.FetchEnable{Patterns: s.patterns()},
		proto.PageEnable{},
		s.networkSetup(),
		proto.NetworkSetBypassServiceWorker{Bypass: true}, // it would answer navigations unseen
		proto.EmulationSetFocusEmulationEnabled{Enabled: true},
	}
	add := func(wanted bool, more ...proto.Request) {
		if wanted {
			requests = append(requests, more...)
		}
	}
	add(!s.browser.personal, proto.PageAddScriptToEvaluateOnNewDocument{Source: s.pageScript()}, s.identity(viewport))
	// To send our script anew for each page would cost more than reading the page does.
	add(!s.opts.Interactive && isTab, proto.PageAddScriptToEvaluateOnNewDocument{Source: script, WorldName: worldName})
	add(s.opts.Locale != "", localeSetup(s.opts.Locale)...)
	add(s.opts.Timezone != "", proto.EmulationSetTimezoneOverride{TimezoneID: s.opts.Timezone})
	add(s.holdsSockets(), proto.PageAddScriptToEvaluateOnNewDocument{Source: s.sockets.script()})
	add(isTab, proto.InspectorEnable{})
	add(isTab && (viewport != Viewport{} || !s.hasOwnWindow()), cmp.Or(viewport, DefaultViewport()).metrics())
	add(isTab && viewport.Mobile, proto.EmulationSetTouchEmulationEnabled{Enabled: true})
	add(s.opts.HandsOn, proto.RuntimeEnable{}, proto.LogEnable{})
	add(s.opts.HandsOn, proto.NetworkSetCacheDisabled{CacheDisabled: true}) // or an app that has been edited would show as it was
	add(s.opts.Interactive, proto.PageSetInterceptFileChooserDialog{Enabled: !s.hasOwnWindow()}, pauseNewTargets())
	return requests
}

// openFirstTab opens the tab that a session starts with.
func (s *Session) openFirstTab(ctx context.Context) error {
	browser := s.client(ctx, "")
	created, err := s.conn.blankTab().Call(browser)
	if err != nil {
		return err
	}
	attached, err := proto.TargetAttachToTarget{TargetID: created.TargetID, Flatten: true}.Call(browser)
	if err != nil {
		return err
	}
	s.activity.update(func() { s.activity.addTab(created.TargetID, attached.SessionID) })
	if err := s.client(ctx, attached.SessionID).send(s.setup(true)...); err != nil {
		return err
	}
	events := s.conn.Event()
	s.workers.Go(func() { s.watch(ctx, events) })
	// Only the browser as a whole can pause a popup before its first request.
	return browser.send(pauseNewTargets())
}

// attach sees to a new target. Those of other sessions come here too.
func (s *Session) attach(ctx context.Context, from proto.TargetSessionID, e *event) {
	a, info := &s.activity, e.TargetInfo
	target, resume := s.client(ctx, e.SessionID), proto.RuntimeRunIfWaitingForDebugger{}
	standsAlone := info.Type == "service_worker" || info.Type == "shared_worker"
	isOurs := info.BrowserContextID == s.conn.BrowserContextID
	if s.browser.personal {
		isOurs = !standsAlone && a.hasTab(info.OpenerID)
	}
	switch owner := a.tabOf(from); {
	case a.tabOf(e.SessionID) != nil: // openFirstTab has attached to it already
	case info.Type == "iframe" && owner != nil:
		a.update(func() { a.targets[e.SessionID], a.frames[proto.PageFrameID(info.TargetID)] = owner, e.SessionID })
		s.enableBackstop(ctx, info.TargetID)
		target.post(append(s.setup(false), resume)...)
	case info.Type != "page" && !standsAlone: // a worker whose requests are its page's
		if s.opts.HandsOn && owner != nil { // which is not told of them
			a.update(func() { a.targets[e.SessionID] = owner })
			target.post(proto.NetworkEnable{MaxTotalBufferSize: new(0), MaxResourceBufferSize: new(0)})
		}
		if s.holdsSockets() && owner != nil {
			a.update(func() { a.targets[e.SessionID] = owner })
			target.post(append(s.workerSetup(), pauseNewTargets())...)
		}
		target.post(resume)
	case !isOurs || a.hasTab(info.TargetID):
		// To resume another session's target would let it run before that session is ready.
		s.client(ctx, from).post(proto.TargetDetachFromTarget{SessionID: e.SessionID})
	case standsAlone && s.opts.Hold != nil && from == "":
		a.update(func() { a.targets[e.SessionID] = a.current })
		target.post(proto.FetchEnable{Patterns: s.patterns()})
		target.post(append(s.workerSetup(), resume)...)
	case standsAlone && s.holdsSockets():
		// The browser reports this worker as well as its page does. To resume it here would let it run before that has set it up.
		s.client(ctx, from).post(proto.TargetDetachFromTarget{SessionID: e.SessionID})
	case standsAlone:
		target.post(resume)
	default:
		s.enableBackstop(ctx, info.TargetID)
		s.adoptPopup(target, info.TargetID)
	}
}

// adoptPopup turns to a new tab, unless there is no room or no use for it. Such
// a one is not closed yet, since closing would let go of its first request.
func (s *Session) adoptPopup(target client, id proto.TargetTargetID) {
	a := &s.activity
	a.update(func() {
		if s.opts.Interactive && len(a.tabs) < MaxTabs {
			a.addTab(id, target.session)
			return
		}
		popup := newTab(id, target.session)
		popup.unwanted, a.targets[target.session] = true, popup
		a.addNotice("The page opened a new tab, which was closed: the limit is %d.", MaxTabs)
	})
	target.post(append(s.setup(true), proto.RuntimeRunIfWaitingForDebugger{})...)
}

// forget drops a target that has gone.
func (s *Session) forget(session proto.TargetSessionID) {
	a := &s.activity
	a.update(func() {
		t := a.targets[session]
		delete(a.targets, session)
		maps.DeleteFunc(a.frames, func(_ proto.PageFrameID, drawnBy proto.TargetSessionID) bool { return drawnBy == session })
		switch {
		case t == nil || t.session != session || t.unwanted:
		case len(a.tabs) == 1 && a.outlivesTabs:
			t.close()
		case len(a.tabs) == 1:
			s.end(fmt.Errorf("%w, or the page closed itself", ErrCrashed))
		default:
			a.tabs = slices.DeleteFunc(a.tabs, func(other *tab) bool { return other == t })
			t.close()
			if a.current == t {
				a.current = a.tabs[len(a.tabs)-1]
			}
		}
	})
}

// Tabs returns the address of each tab, which is "" before its first page, and
// the number of the current one, from 1. It answers after the session has ended, too.
func (s *Session) Tabs() (urls []string, current int) {
	s.activity.update(func() {
		for _, t := range s.activity.tabs {
			urls = append(urls, t.url)
		}
		current = slices.Index(s.activity.tabs, s.activity.current) + 1
	})
	return urls, current
}

// SwitchTab turns to the tab with this number, counting from 1 as in [Snapshot.Tabs].
func (s *Session) SwitchTab(ctx context.Context, number int) error {
	return s.act(ctx, func(ctx context.Context, _ client) error {
		if err := s.activity.turnTo(number); err != nil {
			return err
		}
		return s.client(ctx, s.top().session).send(proto.PageBringToFront{})
	})
}

func (a *activity) turnTo(number int) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	if number < 1 || number > len(a.tabs) {
		return fmt.Errorf("there is no tab %d; the last is %d", number, len(a.tabs))
	}
	a.current = a.tabs[number-1]
	return nil
}

func (a *activity) openTabs() (tabs []*tab) {
	a.update(func() { tabs = slices.Clone(a.tabs) })
	return tabs
}

// closeTab closes the current tab if it is not the last and unwanted says so.
func (s *Session) closeTab(ctx context.Context, unwanted func(*tab) bool) (closed bool) {
	var t *tab
	s.activity.update(func() { t, closed = s.activity.current, len(s.activity.tabs) > 1 && unwanted(s.activity.current) })
	if closed {
		s.forget(t.session)
		s.client(ctx, "").post(proto.TargetCloseTarget{TargetID: proto.TargetTargetID(t.id)})
	}
	return closed
}

// top returns the top frame of the current tab.
func (s *Session) top() *frame { return &s.activity.currentTab().frame }

func (a *activity) currentTab() (t *tab) {
	a.update(func() { t = a.current })
	return t
}
