package worker

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	freezeCheckInterval = 250 * time.Millisecond
	// shortestFreeze is longer than a busy machine keeps a timer waiting.
	shortestFreeze = 3 * time.Second
)

// errFrozen leaves a ticket to run out. Even a nak would be heard as that of
// whoever holds it now.
var errFrozen = errors.New("the worker stood still while it held the task")

// A freezeDetector notices that the process has stood still, as under SIGSTOP or in a paused machine.
type freezeDetector struct {
	mu    sync.Mutex
	last  time.Time
	total time.Duration
}

// frozenFor returns how long the process has stood still in all. It counts a freeze
// that has just ended, whichever goroutine is the first to wake.
func (p *freezeDetector) frozenFor() time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	now := time.Now()
	if gap := now.Sub(p.last); gap > shortestFreeze && !p.last.IsZero() {
		p.total += gap
	}
	p.last = now
	return p.total
}

// watchForFreezes stops the running tasks after a freeze in which they have gone to other workers.
func (s *server) watchForFreezes(ctx context.Context) {
	for before := s.freezes.frozenFor(); stopwatch.Sleep(ctx, freezeCheckInterval) == nil; {
		freeze := s.freezes.frozenFor() - before
		before += freeze
		if !s.mayHaveLostTickets(freeze) {
			continue
		}
		s.Logger.WarnContext(ctx, "this worker stood still, and leaves its tasks to others", "for", freeze.Round(time.Second))
		s.mu.Lock()
		for _, interrupt := range s.running {
			interrupt(errFrozen)
		}
		s.mu.Unlock()
	}
}

// mayHaveLostTickets reports whether a ticket may have run out during a freeze.
func (s *server) mayHaveLostTickets(freeze time.Duration) bool {
	return freeze > s.ackWait()-s.heartbeatInterval()
}

// spoiledByFreeze reports whether an outcome may be a freeze's doing, since time
// limits run on. A page that was left to render may be half done. An agent's
// success stands, because repeating its work is worse.
func spoiledByFreeze(w *Work, err error) bool {
	return err != nil || w.Result.Tier == tasks.TierBrowser && w.Spec.Kind != tasks.KindAgent
}

// endedElsewhere reports whether the task, or its whole job, has been dealt with
// while this worker was out of touch.
func (s *server) endedElsewhere(ctx context.Context, w *Work) (bool, error) {
	if record, err := s.Store.Jobs.Record(ctx, w.Job); !w.BelongsTo(record) {
		return true, err
	}
	if ended, err := s.Store.Jobs.HasEnded(ctx, w.Job); ended || err != nil {
		return true, err
	}
	return w.finder.HasResult(ctx, w.Job, w.ID)
}
