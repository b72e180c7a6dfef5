package stopwatch

import (
	"context"
	"time"
)

// Running returns how long the timeouts of ctx have run, without their pauses.
func Running(ctx context.Context) time.Duration {
	w, ok := ctx.Value(contextKey{}).(*watch)
	if !ok {
		return 0
	}
	return w.advance(0)
}

// Extend gives the timeouts of ctx that have not ended d more to run, by
// setting their clock back. A negative d undoes an earlier Extend.
func Extend(ctx context.Context, d time.Duration) {
	w, ok := ctx.Value(contextKey{}).(*watch)
	if !ok {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.running -= d
}
