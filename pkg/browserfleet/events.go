package browserfleet

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

const (
	maxNotices = 10
	// A request that is open for longer is taken for a long poll, and not waited for.
	longPoll = 8 * time.Second
)

// activity is what the page has been doing, as its events tell.
type activity struct {
	mu          sync.Mutex
	loading     bool // a new document is on its way, or being parsed
	requests    map[proto.NetworkRequestID]time.Time
	lastTraffic time.Time
	status      int // of the current document
	header      http.Header
	refusal     error // Admit's, for the last navigation
	notices     []string
}

func (a *activity) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func (a *activity) notice(format string, args ...any) {
	a.update(func() {
		if len(a.notices) < maxNotices {
			a.notices = append(a.notices, fmt.Sprintf(format, args...))
		}
	})
}

// network reports whether a document is loading, and for how long no request
// that could change the page has been open.
func (a *activity) network() (loading bool, quiet time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for id, began := range a.requests {
		if time.Since(began) < longPoll {
			return a.loading, 0
		}
		delete(a.requests, id)
	}
	return a.loading, time.Since(a.lastTraffic)
}

// An event holds the fields that we read from any DevTools event. rod's own
// types would panic on a field that a newer browser has changed.
type event struct {
	method string

	FrameID      proto.PageFrameID
	RequestID    string
	LoaderID     string
	TargetID     proto.TargetTargetID
	Type         string
	Message      string
	URL          string
	Frame        struct{ ID proto.PageFrameID }
	ResourceType string
	Request      struct {
		URL     string
		Headers map[string]any
	}
	Response struct {
		Status  int
		Headers map[string]any
	}
	TargetInfo struct {
		TargetID         proto.TargetTargetID
		Type             string
		BrowserContextID proto.BrowserBrowserContextID
	}
}

func (e *event) ProtoEvent() string { return e.method }

// watch follows the session's events until it ends.
func (s *Session) watch(ctx context.Context, events <-chan *rod.Message) {
	defer s.end(ErrCrashed) // the connection is gone, unless the session has ended already
	s.activity.update(func() { s.activity.requests = map[proto.NetworkRequestID]time.Time{} })
	handlers := s.handlers(ctx)
	for msg := range events {
		if handle := handlers[msg.Method]; handle != nil && (msg.SessionID == s.page.SessionID || msg.SessionID == "") {
			e := &event{method: msg.Method}
			msg.Load(e)
			handle(e)
		}
	}
}

func (s *Session) handlers(ctx context.Context) map[string]func(*event) {
	a, main := &s.activity, s.page.FrameID
	setLoading := func(loading bool, frame proto.PageFrameID) {
		if frame == main {
			a.update(func() { a.loading, a.lastTraffic = loading, time.Now() })
		}
	}
	finished := func(e *event) {
		a.update(func() {
			if _, ok := a.requests[proto.NetworkRequestID(e.RequestID)]; ok {
				delete(a.requests, proto.NetworkRequestID(e.RequestID))
				a.lastTraffic = time.Now()
			}
		})
	}
	return map[string]func(*event){
		"Inspector.targetCrashed":   func(*event) { s.end(ErrCrashed) },
		"Inspector.detached":        func(*event) { s.end(fmt.Errorf("%w, or the page closed itself", ErrCrashed)) },
		"Page.frameStartedLoading":  func(e *event) { setLoading(true, e.FrameID) },
		"Page.frameStoppedLoading":  func(e *event) { setLoading(false, e.FrameID) },
		"Page.domContentEventFired": func(*event) { setLoading(false, main) },
		"Page.frameNavigated": func(e *event) {
			if e.Frame.ID == main {
				a.update(func() { clear(a.requests) })
			}
		},
		"Network.requestWillBeSent": func(e *event) {
			// A worker's script has no loader, and its end is told to the worker alone.
			if e.LoaderID != "" && (e.Type == "XHR" || e.Type == "Fetch" || e.Type == "Script" || e.Type == "Stylesheet") {
				a.update(func() { a.requests[proto.NetworkRequestID(e.RequestID)] = time.Now() })
			}
		},
		"Network.responseReceived": func(e *event) {
			if e.Type == "Document" && e.FrameID == main {
				a.update(func() { a.status, a.header = e.Response.Status, toHeader(e.Response.Headers) })
			}
		},
		"Network.loadingFinished": finished,
		"Network.loadingFailed":   finished,
		"Fetch.requestPaused": func(e *event) {
			var fetched *Response
			if s.isNavigation(e) {
				setLoading(true, e.FrameID)
				fetched = s.takeFetched(e)
			}
			s.workers.Go(func() { s.intercept(ctx, e, fetched) })
		},
		// An open dialog stops the page, so each is answered. Only leaving is agreed to.
		"Page.javascriptDialogOpening": func(e *event) {
			leaving := e.Type == "beforeunload"
			if !leaving {
				a.notice("The page showed a dialog (%s), which was dismissed: %.300q", e.Type, e.Message)
			}
			s.workers.Go(func() { _ = proto.PageHandleJavaScriptDialog{Accept: leaving}.Call(s.page) })
		},
		"Page.windowOpen": func(e *event) {
			a.notice("The page opened %.300q in a new window, which was closed. Use goto to open it here.", e.URL)
		},
		"Target.targetCreated": func(e *event) {
			if t := e.TargetInfo; t.Type == "page" && t.BrowserContextID == s.conn.BrowserContextID && t.TargetID != s.page.TargetID {
				s.workers.Go(func() { _, _ = proto.TargetCloseTarget{TargetID: t.TargetID}.Call(s.conn) })
			}
		},
	}
}

// Notices returns what has happened since the last call that the page does not
// show: dialogs, and new windows. They quote the page.
func (s *Session) Notices() (notices []string) {
	s.activity.update(func() { notices, s.activity.notices = s.activity.notices, nil })
	return notices
}
