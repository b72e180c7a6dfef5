package dispatcher

import (
	"context"
	"errors"
	"maps"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
)

const (
	// A dispatcher shows its presence every presenceInterval, and counts as gone after presenceTimeout.
	presenceInterval = 500 * time.Millisecond
	presenceTimeout  = 2 * time.Second
	// orphanTimeout is how long a shard is left to a dispatcher that leads fewer.
	orphanTimeout = 2 * time.Second
	// keepTimeout is how long a dispatcher gives nothing away, after the others have left a shard lying.
	keepTimeout = 30 * time.Second
)

var errGivenAway = errors.New("the shard was given to a dispatcher that leads fewer")

// sharing evens out how many shards each dispatcher leads. A free shard goes to one that leads the fewest, and one
// that leads two more than another gives one up. It is only about load: the leases decide who leads.
type sharing struct {
	id string

	mu        sync.Mutex
	leads     map[int]context.CancelCauseFunc // by shard
	others    map[string]otherDispatcher
	keepUntil time.Time
}

type otherDispatcher struct {
	leads int
	heard time.Time
}

func newSharing(id string) *sharing {
	return &sharing{id: id, leads: map[int]context.CancelCauseFunc{}, others: map[string]otherDispatcher{}}
}

// run returns only with an error.
func (s *sharing) run(ctx context.Context, dispatch *store.Dispatch) error {
	stop, err := dispatch.OnPresence(func(p store.Presence) { s.hear(p, time.Now()) })
	if err != nil {
		return err
	}
	defer stop()
	for {
		dispatch.ShowPresence(store.Presence{ID: s.id, Leads: s.evenOut(time.Now())})
		if err := stopwatch.Sleep(ctx, presenceInterval); err != nil {
			return err
		}
	}
}

func (s *sharing) hear(p store.Presence, now time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p.ID != s.id {
		s.others[p.ID] = otherDispatcher{p.Leads, now}
	}
}

// fewest returns the fewest shards that another dispatcher leads. The lock must be held.
func (s *sharing) fewest(now time.Time) int {
	maps.DeleteFunc(s.others, func(_ string, other otherDispatcher) bool { return now.Sub(other.heard) > presenceTimeout })
	fewest := math.MaxInt32
	for _, other := range s.others {
		fewest = min(fewest, other.leads)
	}
	return fewest
}

// evenOut gives up a shard if that is due, and returns how many are left. It keeps the lowest, since shard 0 has the deliveries.
func (s *sharing) evenOut(now time.Time) (leads int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.leads) >= s.fewest(now)+2 && now.After(s.keepUntil) {
		last := slices.Max(slices.Collect(maps.Keys(s.leads)))
		s.leads[last](errGivenAway)
		delete(s.leads, last)
		s.keepUntil = now.Add(3 * presenceInterval) // until the taker's count has been heard
	}
	return len(s.leads)
}

// mayTake reports whether this dispatcher should take a shard that has been free for some time.
func (s *sharing) mayTake(free time.Duration) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	now := time.Now()
	if len(s.leads) <= s.fewest(now) {
		return true
	}
	if free > orphanTimeout {
		s.keepUntil = now.Add(keepTimeout)
	}
	return free > orphanTimeout
}

// lead counts a shard as led until leave is called. The context ends if it is given away.
func (s *sharing) lead(ctx context.Context, shard int) (_ context.Context, leave func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.leads[shard] = cancel
	return ctx, func() {
		cancel(nil)
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.leads, shard)
	}
}
