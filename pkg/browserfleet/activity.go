package browserfleet

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"sync"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

const (
	// A request that is open for longer is taken for a long poll, and not waited for.
	longPoll = 8 * time.Second
	// A request that is made more often than this in one action is taken for polling.
	maxRepeats = 3
	// Requests that are made closer together than this count as one.
	burst = 30 * time.Millisecond
	// maxTracked bounds what a tab remembers of its requests.
	maxTracked = 1000
)

// activity is what the session's tabs have been doing, as their events tell.
type activity struct {
	mu      sync.Mutex
	tabs    []*tab
	current *tab
	targets map[proto.TargetSessionID]*tab              // the tabs, and the frames in them
	frames  map[proto.PageFrameID]proto.TargetSessionID // those with a process of their own

	refusal   error                // Admit's error for the last navigation
	screen    func(*Request) error // refuses requests while the page is being expanded
	notices   []Notice
	failures  []FailedRequest
	onDialog  func(Dialog) bool
	chooser   *chooser // the last that the page has opened
	downloads []*download

	attended bool           // a person works the session
	dialog   *PendingDialog // the dialog that waits for that person
	dialogs  int            // how many have been left to a person
	// outlivesTabs keeps the session when its last tab closes. That tab then stays the current one.
	outlivesTabs bool

	origins         []string // the origins that its tabs have shown
	visitingStorage bool     // the current tab visits origins for their storage

	viewport Viewport // as Resize has set it
	record   record
	backstop backstop
}

// A tab is guarded by its activity's lock, but for the first five fields, which never change.
type tab struct {
	frame
	life  context.Context // ends when it closes
	close context.CancelFunc
	// calmed has an element once a document has been parsed, or the last open request has ended.
	calmed chan struct{}

	unwanted bool // a popup that is closed at its first request; set before it runs

	navigated bool   // it has asked for a document
	posting   bool   // the last document that it asked for was by POST
	posted    bool   // the document that it shows was asked for by POST
	loading   bool   // a new document is on its way, or being parsed
	url       string // "" until it has one
	status    int
	header    http.Header
	documents int // how many it has shown

	requests    map[string]request // the open ones that could change the page
	overdue     map[string]request // those that are no longer waited for, and have had no response
	repeats     map[string]repeat  // how often similar requests were made since the last action began
	polls       map[string]bool    // the likenesses of requests that are known to be polls
	lastTraffic time.Time
	traffic     traffic

	resources resources
}

type repeat struct {
	count int
	last  float64 // by the browser's clock, in seconds
}

type request struct {
	method, url string
	likeness    string // its method, URL and body, without timestamps
	frame       proto.PageFrameID
	began       time.Time
	answered    bool // the headers of its response have come
}

func (a *activity) update(change func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	change()
}

func newTab(id proto.TargetTargetID, session proto.TargetSessionID) *tab {
	t := &tab{
		frame:    frame{id: proto.PageFrameID(id), session: session},
		requests: map[string]request{}, overdue: map[string]request{},
		repeats: map[string]repeat{}, polls: map[string]bool{}, lastTraffic: time.Now(),
		traffic: traffic{inFlight: map[string]bool{}}, calmed: make(chan struct{}, 1),
	}
	t.life, t.close = context.WithCancel(context.Background())
	return t
}

// addTab needs the lock held.
func (a *activity) addTab(id proto.TargetTargetID, session proto.TargetSessionID) {
	a.current = newTab(id, session)
	a.tabs, a.targets[session] = append(a.tabs, a.current), a.current
}

func (a *activity) tabOf(session proto.TargetSessionID) (t *tab) {
	a.update(func() { t = a.targets[session] })
	return t
}

func (a *activity) hasTab(id proto.TargetTargetID) bool {
	return slices.ContainsFunc(a.openTabs(), func(t *tab) bool { return t.id == proto.PageFrameID(id) })
}

// beginAction forgets what the last action set off. A request or a script that has outlasted
// the wait for that one is the page's own business.
func (a *activity) beginAction() {
	a.update(func() {
		t := a.current
		a.refusal, a.chooser = nil, nil
		for id := range t.requests {
			t.stopWaiting(id)
		}
		clear(t.repeats)
		if a.screen == nil { // an expansion's scroll may be for a script that is yet to run
			t.traffic.lastScript = time.Time{}
		}
	})
}

var (
	// timestamp matches what may differ between the requests of one poll, and number what else may.
	timestamp = regexp.MustCompile(`[\d.]{9,}`)
	number    = regexp.MustCompile(`\d+`)
)

// begin notes a request. With skipPolls it passes over one of a poll: a known
// one, or one of a series that differ only in their numbers.
func (t *tab) begin(e *event, skipPolls bool) {
	r := request{method: e.Request.Method, url: fmt.Sprintf("%.200s", e.Request.URL), frame: e.FrameID, began: time.Now()}
	if skipPolls {
		r.likeness = timestamp.ReplaceAllString(r.method+" "+r.url+e.Request.PostData, "")
		kind := number.ReplaceAllString(r.likeness, "")
		series := t.repeats[kind]
		if e.Timestamp-series.last > burst.Seconds() {
			series = repeat{series.count + 1, e.Timestamp}
		}
		if len(t.repeats) < maxTracked {
			t.repeats[kind] = series
		}
		if t.polls[r.likeness] || series.count > maxRepeats {
			return
		}
	}
	t.requests[e.RequestID] = r
}

// stopWaiting takes an open request for a long poll.
func (t *tab) stopWaiting(id string) {
	r := t.requests[id]
	delete(t.requests, id)
	t.markPoll(r.likeness)
	if !r.answered && id != linkDownload && len(t.overdue) < maxTracked {
		t.overdue[id] = r
	}
}

// open returns a request that is waited for, or is overdue.
func (t *tab) open(id string) (request, bool) {
	if r, ok := t.requests[id]; ok {
		return r, true
	}
	r, ok := t.overdue[id]
	return r, ok
}

func (t *tab) noteResponse(id string) {
	delete(t.overdue, id)
	if r, ok := t.requests[id]; ok {
		r.answered = true
		t.requests[id] = r
	}
}

func (t *tab) finish(id string) {
	delete(t.overdue, id)
	if _, ok := t.requests[id]; ok {
		delete(t.requests, id)
		t.lastTraffic = time.Now()
	}
}

// wakeSettle cuts short a pause of Settle.
func (t *tab) wakeSettle() {
	select {
	case t.calmed <- struct{}{}:
	default:
	}
}

// requestEnded is finish for a request that the browser has done with.
func (t *tab) requestEnded(id string) {
	t.finish(id)
	t.traffic.end(id)
	if len(t.traffic.inFlight) == 0 {
		t.wakeSettle()
	}
}

func (t *tab) markPoll(likeness string) {
	if len(t.polls) < maxTracked {
		t.polls[likeness] = true
	}
}

// network reports whether the current tab is loading a document, and for how
// long no request that could change it has been open.
func (a *activity) network() (loading bool, quiet time.Duration) {
	a.mu.Lock()
	defer a.mu.Unlock()
	t := a.current
	for id, r := range t.requests {
		if time.Since(r.began) < longPoll {
			return t.loading, 0
		}
		t.stopWaiting(id)
	}
	return t.loading, time.Since(t.lastTraffic)
}
