package stopwatch

import (
	"time"

	"golang.org/x/sys/unix"
)

// startWorkClock returns a function that tells how much processor time the
// calling thread has used since. Any goroutine may call that.
func startWorkClock() func() time.Duration {
	// This is the id that pthread_getcpuclockid gives: the thread, and flags for its own scheduled time.
	const perThread, scheduledTime = 4, 2
	clock := int32(^unix.Gettid()<<3 | perThread | scheduledTime)

	var start unix.Timespec
	if unix.ClockGettime(clock, &start) != nil {
		return startProcessClock() // some sandboxes have no such clock
	}
	return func() time.Duration {
		now := start
		_ = unix.ClockGettime(clock, &now) // it has worked before, and the thread is still there
		return time.Duration(now.Nano() - start.Nano())
	}
}
