// Package ratelimit owns the answer to "may a request go now?".
//
// A [Limiter] spaces requests evenly, with a burst of one. [Redis] does so for
// a whole fleet and [Local] for one process; they behave alike. Redis also
// holds the copy of the fleet's [Rules] that workers read.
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
}
