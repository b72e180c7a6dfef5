package polite

import (
	"math/rand/v2"
	"net/url"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
)

// How long an origin may be down before a job's tasks stop waiting for it.
const (
	strangerPatience = 5 * time.Second  // if it has never answered
	outagePatience   = 30 * time.Second // if it has
	// deadTime is how long they then fail without a request, before one tries again.
	deadTime = 30 * time.Second
)

// The health of an origin is kept for each job, since a job's proxy or its
// impatience may be what is wrong.
type healthKey struct{ job, origin string }

// health is how an origin has been answering, apart from what any one page does.
type health struct {
	fencedOff atomic.Bool // its robots.txt redirects to where the job may not go

	mu       sync.Mutex
	answered bool

	// An outage is a run of rounds in which nothing could be had of the origin.
	rounds  int
	began   time.Time
	retryAt time.Time
	cause   error
	dead    bool

	// refusals counts the rounds of 429 or 503 since the last other answer.
	refusals     int
	refusedUntil time.Time
}

func (p *Pass) healthOf(u *url.URL) *health {
	return obtain(&p.gate.mu, p.gate.health, healthKey{p.job.ID, originOf(u)}, func() *health { return &health{} })
}

// backoff returns the pause before the nth retry: a second, doubling, with jitter.
func backoff(n int) time.Duration {
	full := time.Second << min(max(n-1, 0), 6)
	return full*3/4 + rand.N(full/2)
}

// check returns what a task gets that comes during an outage. One that has
// begun cannot be put off, and takes its chance.
func (h *health) check(begun bool) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	switch wait := time.Until(h.retryAt); {
	case wait <= 0:
		return nil
	case h.dead:
		return h.cause
	case begun:
		return nil
	default:
		return &queue.Later{For: wait}
	}
}

// A setback is what one failed request says of its whole origin.
type setback struct {
	cause    error
	tried    time.Time     // when the request began
	answered bool          // with an error, such as a 503 for robots.txt
	hopeless bool          // so that waiting is of no use
	pause    time.Duration // that the site has asked for
}

// fail records a setback. It returns a [*queue.Later], or the cause once the
// origin is given up. Requests that fail together count as one round.
func (h *health) fail(s setback) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if !now.Before(h.retryAt) {
		if h.rounds++; h.rounds == 1 {
			h.began = s.tried
		}
		patience := strangerPatience
		if h.answered || s.answered {
			patience = outagePatience
		}
		h.cause, h.dead = s.cause, s.hopeless || s.pause > maxWait || h.rounds > 1 && now.Sub(h.began) >= patience
		wait := min(backoff(h.rounds), max(patience-now.Sub(h.began), time.Second)) // so that the last try comes as patience ends
		if h.dead {
			wait = deadTime
		}
		h.retryAt = now.Add(max(wait, s.pause))
	}
	if h.dead {
		return h.cause
	}
	return &queue.Later{For: h.retryAt.Sub(now)}
}

// recover records that the origin can be reached.
func (h *health) recover() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.answered, h.rounds, h.retryAt, h.dead = true, 0, time.Time{}, false
}

// accept records an answer that is not a refusal.
func (h *health) accept() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.refusals = 0
}

// refuse records a refusal, and returns how many rounds of them there have been.
func (h *health) refuse() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	// No pause is shorter than this, so requests within it were refused together.
	const together = 500 * time.Millisecond
	if now := time.Now(); now.After(h.refusedUntil) || h.refusals == 0 {
		h.refusals, h.refusedUntil = h.refusals+1, now.Add(together)
	}
	return h.refusals
}
