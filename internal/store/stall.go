package store

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	pulseInterval = 250 * time.Millisecond
	// leastStall is longer than a busy machine keeps a timer waiting.
	leastStall = 3 * time.Second
)

// errStalled leaves a ticket to run out. Even a nak would be heard as that of
// whoever holds it now.
var errStalled = errors.New("the worker stood still while it held the task")

// A pulse notices that the process has stood still, as under SIGSTOP or in a paused machine.
type pulse struct {
	mu    sync.Mutex
	last  time.Time
	total time.Duration
}

// stalled returns how long the process has stood still in all. It counts a stall
// that has just ended, whichever goroutine is the first to wake.
func (p *pulse) stalled() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if gap := now.Sub(p.last); gap > leastStall && !p.last.IsZero() {
		p.total += gap
	}
	p.last = now
	return p.total
}

// watchPulse stops the running tasks after a stall in which they have gone to other workers.
func (s *server) watchPulse(ctx context.Context) {
	for before := s.pulse.stalled(); stopwatch.Sleep(ctx, pulseInterval) == nil; {
		stall := s.pulse.stalled() - before
		if before += stall; !s.forfeits(stall) {
			continue
		}
		s.q.cfg.Logger.WarnContext(ctx, "this worker stood still, and leaves its tasks to others", "for", stall.Round(time.Second))
		s.mu.Lock()
		for _, interrupt := range s.running {
			interrupt(errStalled)
		}
		s.mu.Unlock()
	}
}

// forfeits reports whether a ticket may have run out during a stall.
func (s *server) forfeits(stall time.Duration) bool { return stall > s.ackWait()-s.beatInterval() }

// spoiledByStall reports whether an outcome may be a stall's doing, since time
// limits run on. A page that was left to render may be half done. An agent's
// success stands, because repeating its work is worse.
func spoiledByStall(w *Work, err error) bool {
	return err != nil || w.Result.Tier == tasks.TierBrowser && w.Spec.Kind != tasks.KindAgent
}

// overtaken reports whether the task, or its whole job, has been dealt with
// while this worker was out of touch.
func (s *server) overtaken(ctx context.Context, w *Work) (bool, error) {
	if record, err := s.q.Job(ctx, w.Job); !w.isOf(record) {
		return true, err
	}
	if summary, err := s.q.last(ctx, topicOut.subject(w.Job, tasks.SummaryToken)); summary != nil || err != nil {
		return true, err
	}
	return s.q.hasResult(ctx, w.Job, w.ID)
}
