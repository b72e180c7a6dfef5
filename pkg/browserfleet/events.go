package browserfleet

import (
	"cmp"
	"context"
	"net/http"
	"strconv"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

// An event holds the fields that we read from any DevTools event. rod's own
// types would panic on a field that a newer browser has changed.
type event struct {
	method string
	from   proto.TargetSessionID
	tab    *tab // nil for an event of the browser

	FrameID       proto.PageFrameID
	ParentFrameID proto.PageFrameID
	RequestID     string
	LoaderID      string
	NetworkID     string
	Timestamp     float64
	Type          string
	Message       string
	ErrorText     string
	Canceled      bool
	Reason        string
	Frame         struct {
		ID                               proto.PageFrameID
		URL, URLFragment, UnreachableURL string
	}
	ResourceType        string
	RedirectedRequestID string
	Initiator           struct{ Type string }
	Request             struct {
		URL, Method, PostData string
		Headers               map[string]any
		HasPostData           bool
		PostDataEntries       []struct{ Bytes []byte }
	}
	Response struct {
		Status   int
		Headers  map[string]any
		MimeType string

		FromDiskCache, FromServiceWorker bool
	}

	SessionID  proto.TargetSessionID
	TargetInfo struct {
		TargetID         proto.TargetTargetID
		OpenerID         proto.TargetTargetID
		Type             string
		BrowserContextID proto.BrowserBrowserContextID
	}

	Name, Payload      string
	ExecutionContextID proto.RuntimeExecutionContextID

	BackendNodeID                  proto.DOMBackendNodeID
	GUID, SuggestedFilename, State string
	TotalBytes, ReceivedBytes      float64

	URL, ErrorMessage, DefaultPrompt string
	RedirectResponse                 *struct{ Status int }
	Args                             []remoteValue
	StackTrace                       stack
	ExceptionDetails                 exception
	Entry                            struct {
		Level, Text, URL string
		LineNumber       *int
	}
}

func (e *event) ProtoEvent() string { return e.method }

// watch follows the session's events until it ends.
func (s *Session) watch(ctx context.Context, events <-chan *rod.Message) {
	defer s.end(ErrCrashed) // the connection is gone, unless the session has ended already
	handlers := s.handlers(ctx)
	var recorders map[string]func(*event)
	if s.opts.HandsOn {
		recorders = s.activity.record.recorders()
	}
	for msg := range events {
		handle, record := handlers[msg.Method], recorders[msg.Method]
		if handle == nil && record == nil {
			continue
		}
		e := &event{method: msg.Method, from: msg.SessionID, tab: s.activity.tabOf(msg.SessionID)}
		if e.tab == nil && e.from != "" {
			continue
		}
		msg.Load(e)
		if record != nil {
			s.activity.update(func() { record(e) })
		}
		if handle != nil {
			handle(e)
		}
	}
}

func (s *Session) handlers(ctx context.Context) map[string]func(*event) {
	a := &s.activity
	locked := func(handle func(*event)) func(*event) {
		return func(e *event) { a.update(func() { handle(e) }) }
	}
	return map[string]func(*event){
		"Target.attachedToTarget":   func(e *event) { s.attach(ctx, e.from, e) },
		"Target.detachedFromTarget": func(e *event) { s.forget(e.SessionID) },
		"Inspector.targetCrashed": func(e *event) {
			if e.from == e.tab.session {
				s.end(ErrCrashed)
			}
		},

		"Page.frameStartedLoading": locked(func(e *event) { e.tab.setLoading(e.FrameID, true) }),
		"Page.frameStoppedLoading": locked(func(e *event) { e.tab.setLoading(e.FrameID, false) }),
		"Page.domContentEventFired": locked(func(e *event) {
			if e.from == e.tab.session {
				e.tab.setLoading(e.tab.id, false)
			}
		}),
		"Page.frameNavigated": locked(func(e *event) { s.frameNavigated(e); a.noteOrigin(e) }),
		"Page.navigatedWithinDocument": locked(func(e *event) {
			if e.FrameID == e.tab.id && e.tab.url != "" {
				e.tab.url = e.URL
			}
		}),
		"Page.frameAttached":            locked(func(e *event) { a.frameAttached(e); e.tab.traffic.hasCompany = true }),
		"Page.frameRequestedNavigation": locked(noteDoubt),
		"Page.frameScheduledNavigation": locked(noteDoubt),
		"Page.windowOpen":               locked(noteDoubt),
		"Page.frameDetached":            locked(s.frameDetached),

		"Network.requestWillBeSent": locked(s.requestBegan),
		"Network.responseReceived":  locked(a.responseReceived),
		"Network.loadingFinished":   locked(func(e *event) { e.tab.requestEnded(e.RequestID) }),
		"Network.loadingFailed":     locked(a.requestFailed),
		"Network.webSocketCreated":  func(e *event) { s.socketCreated(ctx, e) },
		"Debugger.paused":           func(e *event) { s.workerStopped(ctx, e) },
		"Runtime.bindingCalled":     func(e *event) { s.bindingCalled(ctx, e) },
		"Fetch.requestPaused": func(e *event) {
			if e.tab == nil {
				s.catch(ctx, e)
				return
			}
			var fetched *FetchedPage
			if isNavigation(e) {
				a.update(func() { navigationBegan(e) })
				fetched = s.takeFetched(e)
			}
			s.workers.Go(func() { s.intercept(ctx, e, fetched) })
		},

		"Page.javascriptDialogOpening": func(e *event) { s.workers.Go(func() { s.answerDialog(ctx, e) }) },
		"Page.fileChooserOpened":       locked(func(e *event) { a.chooser = &chooser{session: e.from, node: e.BackendNodeID} }),
		"Browser.downloadWillBegin":    func(e *event) { s.downloadBegan(ctx, e) },
		"Browser.downloadProgress":     func(e *event) { s.downloadMoved(ctx, e) },
	}
}

func (t *tab) setLoading(frame proto.PageFrameID, loading bool) {
	if frame == t.id {
		t.loading, t.lastTraffic = loading, time.Now()
		t.wakeSettle()
	}
}

func noteDoubt(e *event) { e.tab.traffic.lastDoubt = time.Now() }

func (s *Session) bindingCalled(ctx context.Context, e *event) {
	if e.Name == idleBinding {
		s.idle.report(e.Payload)
		return
	}
	s.messageHeld(ctx, e)
}

// linkDownload is the id under which a tab waits for a link with the attribute
// download. That pauses as a navigation does, but no event tells of its end.
const linkDownload = "download"

func navigationBegan(e *event) {
	t := e.tab
	if e.NetworkID == "" && t.url != "" {
		t.requests[linkDownload] = request{began: time.Now()}
		return
	}
	t.navigated, t.posting = true, e.Request.Method == http.MethodPost
	t.setLoading(e.FrameID, true)
}

func (s *Session) frameNavigated(e *event) {
	if t := e.tab; e.Frame.ID == t.id && e.Frame.URL != "about:blank" {
		t.url, t.posted = e.Frame.URL, t.posting
		t.documents++
		t.entry.Store(nil)
		if s.opts.HandsOn { // as the address bar has it
			t.url = cmp.Or(e.Frame.UnreachableURL, e.Frame.URL+e.Frame.URLFragment)
		}
		clear(t.requests)
		clear(t.overdue)
		clear(t.repeats)
		t.resources = resources{}
		t.traffic = traffic{inFlight: map[string]bool{}, stirs: t.traffic.stirs + 1}
	}
}

// frameDetached gives up on a frame's requests, whose end nobody will report.
func (s *Session) frameDetached(e *event) {
	if e.Reason == "swap" && s.opts.Interactive { // which follows it to its new process
		return
	}
	for _, requests := range []map[string]request{e.tab.requests, e.tab.overdue} {
		for id, r := range requests {
			if r.frame == e.FrameID {
				e.tab.finish(id)
			}
		}
	}
}

func (s *Session) requestBegan(e *event) {
	e.tab.traffic.begin(e)
	isFrame := e.Type == "Document" && e.FrameID != e.tab.id && (s.opts.Interactive || domainOf(e.Request.URL) == domainOf(e.tab.url))
	// A worker's script has no loader, and its end is told to the worker alone.
	if isFrame || e.LoaderID != "" && (e.Type == "XHR" || e.Type == "Fetch" || e.Type == "Script" || e.Type == "Stylesheet") {
		e.tab.begin(e, s.opts.Interactive)
	}
	isExpanding := s.activity.screen != nil // which may be in a frame
	if e.LoaderID != "" && (e.FrameID == e.tab.id || isExpanding) && (e.Type == "XHR" || e.Type == "Fetch" || e.Type == "Script") {
		e.tab.resources.begin(e)
	}
}

func (a *activity) responseReceived(e *event) {
	t, status := e.tab, e.Response.Status
	t.resources.answer(e)
	if e.Type == "Document" && e.FrameID == t.id {
		t.status, t.header = status, toHeader(e.Response.Headers)
	} else if r, ok := t.open(e.RequestID); ok && status >= http.StatusBadRequest && carriesData(e) {
		a.addFailure(FailedRequest{Method: r.method, URL: r.url, Cause: strconv.Itoa(status), Status: status})
		t.finish(e.RequestID) // a page seldom reads the body, and then it never ends
	}
	t.noteResponse(e.RequestID)
}

func (a *activity) requestFailed(e *event) {
	e.tab.resources.fail(e)
	if r, ok := e.tab.open(e.RequestID); ok && !e.Canceled && carriesData(e) {
		a.addFailure(FailedRequest{Method: r.method, URL: r.url, Cause: e.ErrorText})
	}
	e.tab.requestEnded(e.RequestID)
}

func carriesData(e *event) bool { return e.Type != "Script" && e.Type != "Stylesheet" }
