package ratelimit

import (
	"context"
	"fmt"
	"strconv"
	"time"

	"github.com/redis/go-redis/v9"
)

// A State is what back-off has made of a limit.
type State struct {
	// Rate is the requests a second that it allows now; 0 is unlimited.
	Rate float64
	// Pause is how much longer it gives out no turn.
	Pause time.Duration
}

func (p pace) state(limit Limit, now time.Time) State {
	s := State{Rate: limit.Rate, Pause: max(p.resume.Sub(now), 0)}
	if p.gap > limit.Interval() {
		s.Rate = 1 / p.gap.Seconds()
	}
	return s
}

// Inspect implements [Limiter]. It never fails.
func (l *Local) Inspect(_ context.Context, limits ...Limit) (states []State, _ error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	for _, limit := range limits {
		states = append(states, l.get(limit.Key, now).state(limit, now))
	}
	return states, nil
}

// Inspect implements [Limiter].
func (r *Redis) Inspect(ctx context.Context, limits ...Limit) (states []State, err error) {
	pipe := r.client.Pipeline()
	clock := pipe.Time(ctx)
	var hashes []*redis.MapStringStringCmd
	for _, limit := range limits {
		hashes = append(hashes, pipe.HGetAll(ctx, redisKey(limit)))
	}
	if _, err := pipe.Exec(ctx); err != nil {
		return nil, fmt.Errorf("inspect the limits: %w", err)
	}
	for i, limit := range limits {
		// A field that is missing reads as 0, as it does in take.lua.
		resume, _ := strconv.ParseFloat(hashes[i].Val()["resume"], 64)
		gap, _ := strconv.ParseFloat(hashes[i].Val()["gap"], 64)
		p := pace{resume: time.UnixMicro(int64(resume)), gap: time.Duration(gap) * time.Microsecond}
		states = append(states, p.state(limit, clock.Val()))
	}
	return states, nil
}
