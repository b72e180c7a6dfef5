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
	paces   map[string]pace
	sweepAt int // the size of paces at which expired ones are forgotten
}

// A pace is what is kept under a key, here as in Redis.
type pace struct {
	last    time.Time     // when the last turn was taken
	resume  time.Time     // when a pause ends
	gap     time.Duration // the interval while slowed
	expires time.Time
}

// Take implements [Limiter]. It never fails.
func (l *Local) Take(_ context.Context, limits ...Limit) (time.Duration, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()

	var wait time.Duration
	for _, limit := range limits {
		p := l.get(limit.Key, now)
		wait = max(wait, p.last.Add(max(limit.Interval(), p.gap)).Sub(now), p.resume.Sub(now))
	}
	if wait > 0 {
		return wait, nil
	}
	for _, limit := range limits {
		p := l.get(limit.Key, now)
		p.gap = time.Duration(float64(p.gap) * recovery)
		if p.gap < negligibleGap {
			p.gap = 0
		}
		if interval := max(limit.Interval(), p.gap); interval > 0 {
			l.put(limit.Key, now, pace{last: now, gap: p.gap, expires: now.Add(interval + memory)})
		} else {
			delete(l.paces, limit.Key)
		}
	}
	return 0, nil
}

// BackOff implements [Limiter]. It never fails.
func (l *Local) BackOff(_ context.Context, limit Limit, pause time.Duration, slow bool) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	p := l.get(limit.Key, now)
	if slow && !p.resume.After(now) {
		p.gap = min(max(2*p.gap, limit.slowedGap()), max(maxGap, limit.slowedGap()))
	}
	if resume := now.Add(pause); resume.After(p.resume) {
		p.resume = resume
	}
	p.expires = p.resume.Add(limit.Interval() + memory)
	l.put(limit.Key, now, p)
	return nil
}

func (l *Local) get(key string, now time.Time) pace {
	if p := l.paces[key]; p.expires.After(now) {
		return p
	}
	return pace{}
}

func (l *Local) put(key string, now time.Time, p pace) {
	if l.paces == nil {
		l.paces = map[string]pace{}
	}
	if len(l.paces) >= l.sweepAt {
		maps.DeleteFunc(l.paces, func(_ string, p pace) bool { return p.expires.Before(now) })
		l.sweepAt = max(1024, 2*len(l.paces))
	}
	l.paces[key] = p
}
