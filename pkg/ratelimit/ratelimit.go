// Package ratelimit owns the answer to "may a request go now?".
//
// A [Limiter] spaces requests evenly, with a burst of one, and backs off when a
// site asks. [Redis] does so for a whole fleet and [Local] for one process;
// they behave alike.
package ratelimit

import (
	"context"
	"time"
)

// A Limit is a rate kept under a key, such as a domain.
type Limit struct {
	Key  string
	Rate float64 // requests a second; 0 is unlimited
}

// Interval returns the least time between two requests.
func (l Limit) Interval() time.Duration {
	if l.Rate <= 0 {
		return 0
	}
	return time.Duration(float64(time.Second) / l.Rate)
}

// A Limiter hands out turns.
type Limiter interface {
	// Take takes a turn under all the limits at once and returns 0, or takes
	// none and returns how long to wait before asking again. Nothing is
	// reserved, so a caller that gives up or dies costs the others no time.
	Take(ctx context.Context, limits ...Limit) (wait time.Duration, err error)

	// BackOff gives out no turn under the limit's key for the length of pause.
	// With slow it also halves the rate, which then recovers a little with each
	// turn. Requests that were refused together slow it only once.
	BackOff(ctx context.Context, limit Limit, pause time.Duration, slow bool) error

	// Inspect returns the state of each limit, and takes no turn.
	Inspect(ctx context.Context, limits ...Limit) ([]State, error)
}

// How a limit slows and recovers. The gap is the interval while it is slowed.
const (
	firstGap      = 200 * time.Millisecond // where the rate is high or unlimited
	maxGap        = 4 * time.Second        // where the rate is not lower still
	recovery      = 0.95                   // what each turn leaves of the gap
	negligibleGap = 10 * time.Millisecond
	memory        = time.Minute // how long an idle key is kept
)

func (l Limit) slowedGap() time.Duration { return max(2*l.Interval(), firstGap) }
