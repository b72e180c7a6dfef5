package stopwatch

import (
	"time"

	"github.com/cenkalti/backoff/v5"
)

// A Backoff is a series of pauses that double from First up to Max.
type Backoff struct {
	First, Max time.Duration
	// Jitter is the share by which a pause may be shorter or longer at random. Default: none.
	Jitter float64
}

// Delay returns the pause before the nth retry, counting from 1. It takes the count
// because a task's tries are kept in its ticket, and each may run on another worker.
func (b Backoff) Delay(n int) time.Duration {
	const maxDoublings = 32
	pauses := backoff.ExponentialBackOff{InitialInterval: b.First, MaxInterval: b.Max, Multiplier: 2, RandomizationFactor: b.Jitter}
	for range min(n-1, maxDoublings) {
		pauses.NextBackOff()
	}
	return pauses.NextBackOff()
}
