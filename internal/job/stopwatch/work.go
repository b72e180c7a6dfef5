package stopwatch

import (
	"context"
	"runtime"
	"sync"
	"time"
)

// LimitWork runs work on the calling goroutine. The context that work gets ends,
// with cause, once work has kept a processor busy for limit. Time in which the
// machine ran something else, or the process was frozen, does not count.
func LimitWork(ctx context.Context, limit time.Duration, cause error, work func(context.Context)) {
	// The system counts processor time by thread, so work must have one to itself.
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	used := startWorkClock()

	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel(nil)
	watcher.Go(func() {
		// Work cannot run faster than the wall clock, so it is safe to sleep for what is left.
		for left := limit; left > 0; left = limit - used() {
			if Sleep(ctx, max(left, 10*time.Millisecond)) != nil {
				return
			}
		}
		cancel(cause)
	})
	work(ctx)
}
