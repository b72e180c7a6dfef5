// Package stopwatch owns waiting. Its time limits can be paused, so that a wait
// for a rate limit or for a server to come back does not count against a task.
package stopwatch

import (
	"context"
	"sync"
	"time"
)

// A watch measures running time: the time during which nobody has paused it.
type watch struct {
	mu      sync.Mutex
	pauses  int
	since   time.Time // the last moment at which running was brought up to date
	running time.Duration
}

type contextKey struct{}

// advance changes the number of pauses by delta, and returns the running time.
func (w *watch) advance(delta int) time.Duration {
	w.mu.Lock()
	defer w.mu.Unlock()
	now := time.Now()
	if w.pauses == 0 {
		w.running += now.Sub(w.since)
	}
	w.since = now
	w.pauses += delta
	return w.running
}

// WithTimeout returns a context that ends with cause after d of running time.
// Nested timeouts share one watch, so a Pause on any of them stops them all.
func WithTimeout(ctx context.Context, d time.Duration, cause error) (context.Context, context.CancelFunc) {
	w, ok := ctx.Value(contextKey{}).(*watch)
	if !ok {
		w = &watch{since: time.Now()}
		ctx = context.WithValue(ctx, contextKey{}, w)
	}
	ctx, cancel := context.WithCancelCause(ctx)
	end := w.advance(0) + d

	go func() {
		for left := d; left > 0; left = end - w.advance(0) {
			// The floor keeps a watch that is paused near its end from spinning.
			if Sleep(ctx, max(left, 10*time.Millisecond)) != nil {
				return
			}
		}
		cancel(cause)
	}()
	return ctx, func() { cancel(context.Canceled) }
}

// Pause stops the timeouts of ctx until resume is called. Pauses may overlap.
func Pause(ctx context.Context) (resume func()) {
	w, ok := ctx.Value(contextKey{}).(*watch)
	if !ok {
		return func() {}
	}
	w.advance(+1)
	return func() { w.advance(-1) }
}

// Sleep waits for d, or returns the cause of ctx if that ends first.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(d):
		return nil
	}
}
