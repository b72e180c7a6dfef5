//go:build !linux

package stopwatch

import "time"

// startWorkClock counts for the whole process, since here Go cannot read another thread's clock.
func startWorkClock() func() time.Duration { return startProcessClock() }
