package browserfleet

import (
	"context"
	"time"

	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	pingInterval = time.Second
	// missedPings is how many in a row show a browser to be frozen. They are counted,
	// and not timed, in case it is this process that stands still.
	missedPings = 10
)

func (b *browser) ping(ctx context.Context, timeout time.Duration) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	_, err := proto.BrowserGetVersion{}.Call(b.control.Context(ctx))
	return err
}

// killIfFrozen returns when the browser has exited. A frozen one would have each
// of its pages time out, as if the site were at fault; a dead one is replaced.
func (b *browser) killIfFrozen() {
	ctx := b.control.GetContext()
	for missed := 0; !b.hasExited(); {
		if stopwatch.Sleep(ctx, pingInterval/4) != nil {
			return
		}
		if b.ping(ctx, pingInterval) == nil {
			missed = 0
			_ = stopwatch.Sleep(ctx, pingInterval)
		} else if missed++; missed == missedPings {
			b.kill()
		}
	}
}

// BrowserDied reports whether the session's whole browser has died, which is no
// fault of its page. It waits to learn what becomes of one that is frozen.
func (s *Session) BrowserDied(ctx context.Context) bool {
	return s.browser.ping(ctx, controlTimeout) != nil && ctx.Err() == nil
}
