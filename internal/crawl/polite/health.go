package polite

import (
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A host that has answered a job gets the job's site_patience. One that has not
// gets these at most, since its address may simply be wrong.
const (
	strangerPatience = 5 * time.Second  // if it cannot be reached
	errorPatience    = 30 * time.Second // if it gives only errors
)

const (
	// longestPause is the longest time between two tries of a host that is down.
	longestPause = 15 * time.Second
	// deadTime is how long tasks fail without a request once their host is given up, before one tries again.
	deadTime = 30 * time.Second
	// forgetAfter is how long a worker remembers a failure that nothing has followed.
	// Other workers may have seen the host come back meanwhile.
	forgetAfter = 2 * time.Minute
)

// The health of an origin is kept for each job, since a job's proxy or its
// impatience may be what is wrong.
type healthKey struct{ job, origin string }

// health is how an origin has been answering, apart from what any one page does.
type health struct {
	origin    string
	fencedOff atomic.Bool   // its robots.txt redirects to where the job may not go
	probing   chan struct{} // held by the one task that probes it

	mu       sync.Mutex
	answered bool      // with anything but an error of its own, robots.txt included
	goodPage string    // the last page that it has served
	upAt     time.Time // when it was last seen to be up
	streak   streak
	outage   downtime
}

// A downtime is a run of rounds in which nothing could be had of an origin.
type downtime struct {
	rounds   int // 0 while the origin is taken to be up
	patience time.Duration
	retryAt  time.Time
	cause    *tasks.Error
	givenUp  bool
}

func newHealth(origin string) *health {
	return &health{origin: origin, probing: make(chan struct{}, 1)}
}

// healthOf returns the health of u's origin, with what the ticket tells of it.
func (p *Pass) healthOf(u *url.URL) *health {
	origin := originOf(u)
	h := obtain(&p.gate.mu, p.gate.health, healthKey{p.job.ID, origin}, func() *health { return newHealth(origin) })
	if page := p.toldOf(u).GoodPage; page != "" {
		h.hearOf(page)
	}
	return h
}

// toldOf returns what the dispatcher has said of u's origin. It only speaks of the task's own.
func (p *Pass) toldOf(u *url.URL) message.Host {
	if originOf(u) != p.ownOrigin {
		return message.Host{}
	}
	return p.ticket.Host
}

// hearOf records a page that the origin has served to another worker.
func (h *health) hearOf(page string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = true
	if h.goodPage == "" {
		h.goodPage = page
	}
}

// noteRobots records that robots.txt has been read. That does not show whether
// pages are served, so it only ends an outage that came before any page.
func (h *health) noteRobots() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = true
	if h.goodPage == "" && len(h.streak.pages) == 0 {
		h.streak, h.outage = streak{}, downtime{}
	}
}

// recover records that the origin is up. goodPage is the page that it has served, or "".
func (h *health) recover(goodPage string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.upAt = true, time.Now()
	h.streak, h.outage = streak{}, downtime{}
	if goodPage != "" {
		h.goodPage = goodPage
	}
}

func (h *health) hasAnswered() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answered
}

func (h *health) lastGoodPage() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.goodPage
}

func (h *health) isDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outage.rounds > 0
}

// retryBackoff gives the pauses between the tries of a page or a host.
var retryBackoff = stopwatch.Backoff{First: time.Second, Max: 64 * time.Second, Jitter: 0.25}

// check returns what a task gets that comes during an outage. One that has
// begun cannot be put off, and takes its chance.
func (h *health) check(begun bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !time.Now().Before(h.outage.retryAt) || begun && !h.outage.givenUp {
		return nil
	}
	return h.verdict()
}

// verdict returns the wait for the present outage, or the failure once the
// origin is given up. It needs the lock held.
func (h *health) verdict() error {
	if h.outage.givenUp {
		return h.outage.cause
	}
	report := &message.Outage{Origin: h.origin, Reason: h.outage.cause.Message, Lasted: time.Since(h.streak.began), Timeout: h.outage.patience}
	return &message.RetryAfter{For: time.Until(h.outage.retryAt), Outage: report}
}

// A setback is what one failed request says of its whole origin.
type setback struct {
	cause    *tasks.Error
	tried    time.Time     // when the request began
	answered bool          // with an error, such as a 503 for robots.txt
	hopeless bool          // so that waiting is of no use, and cause is returned as it is
	pause    time.Duration // that the site has asked for

	patience time.Duration // the job's site_patience
	downFor  time.Duration // as far as the rest of the fleet knows
}

// fail records a setback. It returns a [*store.Later], or a [*tasks.Error] once
// the origin is given up. Requests that fail together count as one round.
func (h *health) fail(s setback) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if now.Before(h.outage.retryAt) {
		return h.verdict()
	}
	h.extendStreak(s.tried, s.pause)
	if elsewhere := s.tried.Add(-s.downFor); elsewhere.Before(h.streak.began) && elsewhere.After(h.upAt) {
		h.streak.began = elsewhere
	}

	down := &h.outage
	down.rounds++
	down.cause, down.patience = s.cause, h.patienceFor(s)
	lasted := now.Sub(h.streak.began)
	hasHadSecondTry := down.rounds > 1 || h.answered
	down.givenUp = s.hopeless || s.pause > longestWait(s.patience) || hasHadSecondTry && lasted >= down.patience

	left := max(down.patience-lasted, time.Second) // so that the last try comes as patience ends
	wait := min(retryBackoff.Delay(down.rounds), longestPause, left)
	if down.givenUp {
		wait = deadTime
	}
	if down.givenUp && !s.hopeless {
		down.cause = h.describeLoss(s, lasted)
	}
	down.retryAt = now.Add(max(wait, s.pause))
	return h.verdict()
}

func (h *health) patienceFor(s setback) time.Duration {
	switch {
	case h.answered:
		return s.patience
	case s.answered:
		return min(errorPatience, s.patience)
	}
	return min(strangerPatience, s.patience)
}

// describeLoss returns the error of the tasks whose origin is given up.
func (h *health) describeLoss(s setback, lasted time.Duration) *tasks.Error {
	if h.answered && lasted >= s.patience {
		return asOutage(tasks.Errorf(s.cause.Code, "%s was down for %s, and site_patience is %s: %v", hostOf(h.origin), lasted.Round(time.Second), s.patience, s.cause))
	}
	if s.pause > longestWait(s.patience) {
		return asOutage(tasks.Errorf(s.cause.Code, "%s asks for %s without a request: %v", hostOf(h.origin), s.pause.Round(time.Second), s.cause))
	}
	return asOutage(s.cause)
}

// asOutage returns a copy of cause that says that the fault is not the page's.
func asOutage(cause *tasks.Error) *tasks.Error {
	marked := *cause
	marked.Outage = true
	return &marked
}
