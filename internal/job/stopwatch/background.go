package stopwatch

import (
	"context"
	"sync"
	"time"
)

// Go calls run in a goroutine. stop ends the context of run, and waits for run to return.
func Go(ctx context.Context, run func(context.Context)) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { run(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}

// Every calls do in a goroutine, with a pause of interval before each call, until ctx
// ends or stop is called. stop ends the context of a call in progress, and waits for it.
func Every(ctx context.Context, interval time.Duration, do func(context.Context)) (stop func()) {
	return Go(ctx, func(ctx context.Context) {
		for Sleep(ctx, interval) == nil {
			do(ctx)
		}
	})
}
