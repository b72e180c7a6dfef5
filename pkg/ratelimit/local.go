package ratelimit

import (
	"context"
	"maps"
	"sync"
	"time"
)

// Local is a [Limiter] for one process. The zero Local is ready to use.
type Local struct {
	mu      sync.Mutex
	last    map[string]turn
	sweepAt int // the size of last at which expired turns are forgotten
}

type turn struct{ taken, expires time.Time }

// Take implements [Limiter]. It never fails.
func (l *Local) Take(_ context.Context, limits ...Limit) (time.Duration, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()

	var wait time.Duration
	for _, limit := range limits {
		if last := l.last[limit.Key]; last.expires.After(now) {
			wait = max(wait, last.taken.Add(limit.Interval()).Sub(now))
		}
	}
	if wait > 0 {
		return wait, nil
	}

	if l.last == nil {
		l.last = map[string]turn{}
	}
	if len(l.last) >= l.sweepAt {
		maps.DeleteFunc(l.last, func(_ string, t turn) bool { return t.expires.Before(now) })
		l.sweepAt = max(1024, 2*len(l.last))
	}
	for _, limit := range limits {
		if interval := limit.Interval(); interval > 0 {
			l.last[limit.Key] = turn{now, now.Add(interval + time.Second)}
		}
	}
	return 0, nil
}
