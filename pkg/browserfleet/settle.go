package browserfleet

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

// A page has settled once neither its requests nor its content have moved for quietTime, or as soon as
// it is idle: nothing is under way that could move them. One that never rests is given up on, sooner if only content moves.
const (
	quietTime    = 150 * time.Millisecond
	maxAnimation = time.Second
	maxSettle    = longPoll
	pollInterval = 25 * time.Millisecond
)

// Settle waits until the page has settled, or has had long enough to. Every action does so
// itself, so a caller needs it only after SessionOptions.Hold has kept a request waiting.
func (s *Session) Settle(ctx context.Context) error {
	_, err := s.settle(ctx)
	return err
}

// settle is Settle, and reports whether the page was found idle.
func (s *Session) settle(ctx context.Context) (isIdle bool, err error) {
	for began := time.Now(); ; {
		still, isIdle, err := s.watchContent(ctx)
		if err != nil || isIdle {
			return isIdle, err
		}
		loading, quiet := s.activity.network()
		waited := time.Since(began)
		quiet = min(quiet, waited)
		lacking := quietTime - min(quiet, still)
		if !loading && (lacking <= 0 || quiet >= maxAnimation) || waited >= maxSettle {
			return false, nil
		}
		if err := s.activity.awaitTraffic(ctx, min(max(lacking, time.Millisecond), 2*pollInterval)); err != nil {
			return false, err
		}
	}
}

// watchContent reports for how long the page's content has been still, and whether the page is idle.
func (s *Session) watchContent(ctx context.Context) (still time.Duration, isIdle bool, err error) {
	err = s.onCurrentTab(ctx, func(ctx context.Context, top *frame) error {
		if err := s.awaitDocument(ctx); err != nil {
			return err
		}
		if _, quiet := s.activity.network(); quiet == 0 {
			return nil // an open request settles the matter
		}
		var stillMS int64
		if err := s.call(ctx, top, &stillMS, "stillFor", s.opts.Interactive); err != nil {
			return err
		}
		still = time.Duration(stillMS) * time.Millisecond
		isIdle = s.isIdle(ctx, top)
		return nil
	})
	return still, isIdle, err
}

func (s *Session) awaitDocument(ctx context.Context) error {
	for {
		if loading, _ := s.activity.network(); !loading {
			return nil
		}
		if err := s.activity.awaitTraffic(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// awaitTraffic waits until a document or the last open request has ended, for at most limit.
func (a *activity) awaitTraffic(ctx context.Context, limit time.Duration) error {
	select {
	case <-a.currentTab().calmed:
	case <-time.After(limit):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}

//go:embed js/pending.js
var pendingJS string

// idleBinding is the function by which our script reports an idle page.
const idleBinding = "reportIdle"

// An idleProbe is how a session asks whether its page is idle.
type idleProbe struct {
	// question names the event that js/pending.js answers. It is random, so that a page cannot look for it.
	question string
	reports  chan string // the token of each probe that has found the page idle
}

func newIdleProbe() idleProbe {
	return idleProbe{question: "_" + rand.Text(), reports: make(chan string, 1)}
}

// script must run in a frame before any script of its own.
func (p idleProbe) script() string {
	return fmt.Sprintf("(() => {\n%s\ntrackPendingWork(%q); })()", pendingJS, p.question)
}

// report passes on a call of idleBinding, in the place of one that nobody has waited for.
func (p idleProbe) report(token string) {
	select {
	case <-p.reports:
	default:
	}
	p.reports <- token
}

// isIdle reports whether the page has no request, timer, animation or other work under way, and starts
// none over two frames. In any doubt it has, and Settle then waits for quietTime.
func (s *Session) isIdle(ctx context.Context, top *frame) bool {
	t := s.activity.tabOf(top.session)
	if t == nil || s.browser.personal {
		return false
	}
	stirs, isCalm := s.activity.calm(t)
	if !isCalm {
		return false
	}
	ctx, cancel := context.WithTimeout(ctx, quietTime)
	defer cancel()
	s.client(ctx, top.session).post(proto.RuntimeAddBinding{Name: idleBinding, ExecutionContextName: worldName})
	token := rand.Text()
	var isReported bool
	if s.call(ctx, top, &isReported, "probeIdle", s.idle.question, token) != nil || !isReported {
		return false
	}

	// A reply overtakes the events that were sent before it. The report is an event, and so comes after them all.
	for {
		select {
		case reported := <-s.idle.reports:
			if reported == token {
				stirsNow, isCalm := s.activity.calm(t)
				return isCalm && stirsNow == stirs
			}
		case <-ctx.Done():
			return false
		}
	}
}

// traffic is all that a tab's events tell of work under way, whether or not Settle would wait for its end.
type traffic struct {
	inFlight map[string]bool // the open requests, and whether each is for a script that a script has asked for
	stirs    int             // counts the requests that have begun
	// hasCompany is set if the document has a frame or a socket, which may speak at any time.
	hasCompany bool
	// lastDoubt is when something last began that no event follows to its end.
	lastDoubt time.Time
}

func (t *traffic) begin(e *event) {
	t.stirs++
	if len(t.inFlight) >= maxTracked {
		t.hasCompany = true
		return
	}
	t.inFlight[e.RequestID] = e.Type == "Script" && e.Initiator.Type != "parser"
}

func (t *traffic) end(id string) {
	if t.inFlight[id] {
		t.lastDoubt = time.Now() // another thread may still be compiling it
	}
	delete(t.inFlight, id)
}

// doubt keeps the current tab from counting as idle for a while, or until it has a new document.
func (a *activity) doubt() {
	a.update(func() { a.current.traffic.lastDoubt = time.Now() })
}

// calm reports whether t is the current tab and its events show nothing under way, and how many requests it has begun.
func (a *activity) calm(t *tab) (stirs int, isCalm bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	isWaiting := t.loading || len(t.requests)+len(t.traffic.inFlight) > 0
	// Tabs that one has opened can change each other.
	isInDoubt := len(a.tabs) > 1 || t.traffic.hasCompany || time.Since(t.traffic.lastDoubt) < maxAnimation
	return t.traffic.stirs, a.current == t && !isWaiting && !isInDoubt
}
