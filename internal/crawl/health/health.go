// Package health owns what a worker knows of whether an origin is up: its run of
// failures, how long tasks wait for it, and when it is given up. It sends no request.
package health

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job waits for its site_patience for a host that has answered it. For one that never
// has, it waits this long at most, since the address may simply be wrong.
const (
	unreachableTimeout = 5 * time.Second  // the host cannot be reached
	ErrorsOnlyTimeout  = 30 * time.Second // the host gives only errors
)

const (
	// longestPause is the longest time between two tries of a host that is down.
	longestPause = 15 * time.Second
	// givenUpPause is how long tasks fail without a request once their host is given up, before one tries again.
	givenUpPause = 30 * time.Second
	// forgetAfter is how long a worker remembers a failure that nothing has followed.
	// Other workers may have seen the host come back meanwhile.
	forgetAfter = 2 * time.Minute
)

// A Tracker records how an origin has been answering, apart from what any one page does. It is safe for concurrent use.
type Tracker struct {
	Origin string
	// RobotsOutOfReach is set if its robots.txt redirects to where the job may not go.
	RobotsOutOfReach atomic.Bool

	probing *semaphore.Weighted // held by the one task that probes it

	mu       sync.Mutex
	answered bool      // it has given an answer other than a server error, if only for robots.txt
	goodPage string    // the last page that it has served
	upAt     time.Time // when it was last seen to be up
	streak   streak
	outage   downtime
}

// A downtime is a run of rounds in which nothing could be had of an origin.
type downtime struct {
	rounds  int // 0 while the origin is taken to be up
	timeout time.Duration
	retryAt time.Time
	cause   *tasks.Error
	givenUp bool
}

// NewTracker returns a Tracker of an origin, of which nothing is known yet.
func NewTracker(origin string) *Tracker {
	return &Tracker{Origin: origin, probing: semaphore.NewWeighted(1)}
}

// NoteGoodPage records a page that the origin has served to another worker.
func (h *Tracker) NoteGoodPage(page string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = true
	h.goodPage = cmp.Or(h.goodPage, page)
}

// NoteRobots records that robots.txt has been read. That does not show whether
// pages are served, so it only ends an outage that came before any page.
func (h *Tracker) NoteRobots() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered = true
	if h.goodPage == "" && len(h.streak.pages) == 0 {
		h.streak, h.outage = streak{}, downtime{}
	}
}

// MarkUp records that the origin is up. goodPage is the page that it has served, or "".
func (h *Tracker) MarkUp(goodPage string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.upAt = true, time.Now()
	h.streak, h.outage = streak{}, downtime{}
	h.goodPage = cmp.Or(goodPage, h.goodPage)
}

// HasAnswered reports whether the origin has ever been seen to be up.
func (h *Tracker) HasAnswered() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.answered
}

// LastGoodPage returns the URL of a page that the origin has served, or "".
func (h *Tracker) LastGoodPage() string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.goodPage
}

// IsDown reports whether an outage is going on.
func (h *Tracker) IsDown() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.outage.rounds > 0
}

// Check returns what a task gets that comes during an outage. One that has
// begun cannot be postponed, and may try all the same.
func (h *Tracker) Check(begun bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !time.Now().Before(h.outage.retryAt) || begun && !h.outage.givenUp {
		return nil
	}
	return h.outageError()
}

// outageError returns the wait for the present outage, or the failure once the
// origin is given up. It needs the lock held.
func (h *Tracker) outageError() error {
	if h.outage.givenUp {
		return h.outage.cause
	}
	lasted := time.Since(h.streak.began)
	report := &message.Outage{Origin: h.Origin, Reason: h.outage.cause.Message, Lasted: lasted, Timeout: h.outage.timeout}
	return &message.RetryAfter{For: time.Until(h.outage.retryAt), Outage: report}
}

// A Failure is what one failed request says of its whole origin.
type Failure struct {
	Cause     *tasks.Error
	Tried     time.Time     // when the request began
	Answered  bool          // the origin answered with an error, such as a 503 for robots.txt
	Permanent bool          // waiting is of no use, and Cause is returned as it is
	Pause     time.Duration // the site has asked for no request for this long

	Timeout time.Duration // the job's site_patience
	DownFor time.Duration // how long the rest of the fleet has known the origin to be down
}

// BeginProbe waits until no other task is probing the origin. It returns an
// error if another task's probe has just failed. Otherwise, call end after the probe.
func (h *Tracker) BeginProbe(ctx context.Context) (end func(), err error) {
	if h.probing.Acquire(ctx, 1) != nil {
		return nil, context.Cause(ctx)
	}
	end = func() { h.probing.Release(1) }
	if err := h.Check(false); err != nil {
		end()
		return nil, err
	}
	return end, nil
}

// Fail records a failure. It returns a [*message.RetryAfter], or a [*tasks.Error] once
// the origin is given up. Requests that fail together count as one round.
func (h *Tracker) Fail(f Failure) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if now.Before(h.outage.retryAt) {
		return h.outageError()
	}
	h.extendStreak(f.Tried, f.Pause)
	if elsewhere := f.Tried.Add(-f.DownFor); elsewhere.Before(h.streak.began) && elsewhere.After(h.upAt) {
		h.streak.began = elsewhere
	}

	down := &h.outage
	down.rounds++
	down.cause, down.timeout = f.Cause, h.timeoutFor(f)
	lasted := now.Sub(h.streak.began)
	hasHadSecondTry := down.rounds > 1 || h.answered
	down.givenUp = f.Permanent || f.Pause > pacing.LongestPause(f.Timeout) || hasHadSecondTry && lasted >= down.timeout

	left := max(down.timeout-lasted, time.Second) // so that the last try comes as the timeout ends
	wait := min(pacing.RetryDelay(down.rounds), longestPause, left)
	if down.givenUp {
		wait = givenUpPause
	}
	if down.givenUp && !f.Permanent {
		down.cause = h.giveUpError(f, lasted)
	}
	down.retryAt = now.Add(max(wait, f.Pause))
	return h.outageError()
}

func (h *Tracker) timeoutFor(f Failure) time.Duration {
	switch {
	case h.answered:
		return f.Timeout
	case f.Answered:
		return min(ErrorsOnlyTimeout, f.Timeout)
	}
	return min(unreachableTimeout, f.Timeout)
}

// giveUpError returns the error of the tasks whose origin is given up.
func (h *Tracker) giveUpError(f Failure, lasted time.Duration) *tasks.Error {
	_, host, _ := strings.Cut(h.Origin, "://")
	if h.answered && lasted >= f.Timeout {
		const format = "%s was down for %s, and site_patience is %s: %v"
		return AsOutage(tasks.Errorf(f.Cause.Code, format, host, lasted.Round(time.Second), f.Timeout, f.Cause))
	}
	if f.Pause > pacing.LongestPause(f.Timeout) {
		return AsOutage(tasks.Errorf(f.Cause.Code, "%s asks for %s without a request: %v", host, f.Pause.Round(time.Second), f.Cause))
	}
	return AsOutage(f.Cause)
}

// AsOutage returns a copy of cause that says that the fault is not the page's.
func AsOutage(cause *tasks.Error) *tasks.Error {
	marked := *cause
	marked.Outage = true
	return &marked
}
