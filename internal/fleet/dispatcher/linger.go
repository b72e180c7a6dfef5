package dispatcher

import (
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

const (
	// shortLinger is how long a batch waits for more inputs if some mappers could take a ticket now.
	shortLinger = time.Millisecond
	// longLinger is how long it waits if tickets are waiting for the mappers anyway.
	longLinger = 10 * time.Millisecond
)

// A linger keeps a batch of inputs open for a moment, so that more of them share one write to the journal
// and one release of tickets. It ends early once a third of the mappers' tickets have been answered, so no mapper runs dry.
type linger struct {
	mappers *role
	outAt   int // how many tickets the mappers had when the batch began
	until   time.Time
	timeout <-chan time.Time // nil until the first wait
	wake    <-chan time.Time // fires when a task is due
}

func (s *scheduler) beginLinger(wake <-chan time.Time) *linger {
	mappers, longest := s.roles[message.Mapper], shortLinger
	if mappers.out >= mappers.cap {
		longest = longLinger
	}
	return &linger{mappers: mappers, outAt: mappers.out, until: time.Now().Add(longest), wake: wake}
}

// next returns one more input for the batch, if there is one or it is worth waiting for.
func (g *linger) next(inputs <-chan store.Input) (in store.Input, ok bool) {
	if len(inputs) > 0 {
		return <-inputs, true
	}
	if 3*g.mappers.out <= 2*g.outAt {
		return in, false
	}
	if g.timeout == nil {
		g.timeout = time.After(time.Until(g.until))
	}
	select {
	case in = <-inputs:
		return in, true
	case <-g.timeout:
	case <-g.wake:
	}
	return in, false
}
