package browserfleet

import (
	"context"
	"crypto/rand"
	_ "embed"
	"fmt"
	"time"

	"github.com/go-rod/rod/lib/proto"
)

//go:embed js/pending.js
var pendingJS string

// idleBinding is the function by which our script reports an idle page.
const idleBinding = "reportIdle"

// doubtTime is for how long a tab is not idle after something has begun that no event follows to its end.
const doubtTime = time.Second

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
// none over two frames. In any doubt it reports false.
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
	// hasCompany is set if the document has had a frame or a socket, which may speak at any time, or too many requests to follow.
	hasCompany bool
	lastDoubt  time.Time // see doubtTime
	// lastScript is when a script came that a script had asked for. Another thread may still be compiling it.
	lastScript time.Time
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
		t.lastScript = time.Now()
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
	hasCompany := len(a.tabs) > 1 || t.traffic.hasCompany
	isInDoubt := hasCompany || min(time.Since(t.traffic.lastDoubt), time.Since(t.traffic.lastScript)) < doubtTime
	return t.traffic.stirs, a.current == t && !isWaiting && !isInDoubt
}
