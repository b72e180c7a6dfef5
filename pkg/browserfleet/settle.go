package browserfleet

import (
	"context"
	"time"
)

// A page has settled once neither its requests nor its content have moved for quietTime, or as soon as
// it is idle: nothing is under way that could move them. One that never rests is given up on, sooner if only content moves.
const (
	quietTime    = 150 * time.Millisecond
	maxAnimation = time.Second
	maxSettle    = longPoll
	pollInterval = 25 * time.Millisecond
)

// Settle waits until the page has settled, or has had long enough to. Every action does so
// itself, so a caller needs it only after SessionOptions.Hold has kept a request waiting.
func (s *Session) Settle(ctx context.Context) error {
	_, err := s.settle(ctx)
	return err
}

// settle is Settle, and reports whether the page was found idle.
func (s *Session) settle(ctx context.Context) (isIdle bool, err error) {
	for began := time.Now(); ; {
		still, err := s.stillFor(ctx)
		if err != nil {
			return false, err
		}
		loading, quiet := s.activity.network()
		waited := time.Since(began)
		quiet = min(quiet, waited)
		lacking := quietTime - min(quiet, still)
		if !loading && (lacking <= 0 || quiet >= maxAnimation) || waited >= maxSettle {
			return false, nil
		}
		nextLook := time.Now().Add(min(max(lacking, time.Millisecond), 2*pollInterval))
		if s.isIdle(ctx, s.top()) {
			return true, nil
		}
		if err := s.activity.awaitTraffic(ctx, time.Until(nextLook)); err != nil {
			return false, err
		}
	}
}

// stillFor waits for the current tab's document, and returns for how long its content has not moved.
func (s *Session) stillFor(ctx context.Context) (time.Duration, error) {
	var ms int64
	err := s.onCurrentTab(ctx, func(ctx context.Context, top *frame) error {
		if err := s.awaitDocument(ctx); err != nil {
			return err
		}
		return s.call(ctx, top, &ms, "stillFor", s.opts.Interactive)
	})
	return time.Duration(ms) * time.Millisecond, err
}

func (s *Session) awaitDocument(ctx context.Context) error {
	for {
		if loading, _ := s.activity.network(); !loading {
			return nil
		}
		if err := s.activity.awaitTraffic(ctx, pollInterval); err != nil {
			return err
		}
	}
}

// awaitTraffic waits until a document or the last open request has ended, for at most limit.
func (a *activity) awaitTraffic(ctx context.Context, limit time.Duration) error {
	select {
	case <-a.currentTab().calmed:
	case <-time.After(limit):
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	return nil
}
