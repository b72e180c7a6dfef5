package dispatcher

import (
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxParked bounds the submissions whose destinations are being checked at one time.
const maxParked = 256

// A parked is a submission that waits while its destinations are checked. That takes
// a round trip to each of them, for which the other jobs must not wait.
type parked struct {
	in store.Input
	// refusal is set before the submission is sent to the leader's unparked.
	refusal error
}

// park has the destinations of a resolved job checked, and then its submission handled again.
func (l *leader) park(ctx context.Context, in store.Input, spec *tasks.Job) error {
	if len(l.parked) == maxParked {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case p := <-l.unparked:
			if err := l.unpark(ctx, p); err != nil {
				return err
			}
		}
	}
	p := &parked{in: in}
	l.parked[in.Seq] = p
	l.checking.Go(func() {
		p.refusal = delivery.Check(ctx, l.Destinations, spec)
		l.unparked <- p // which has room for all
	})
	return nil
}

func (l *leader) unpark(ctx context.Context, p *parked) error {
	if ctx.Err() != nil { // the check was cut short, and says nothing
		return context.Cause(ctx)
	}
	defer delete(l.parked, p.in.Seq)
	if err := l.admit(ctx, p.in); err != nil {
		return err
	}
	return l.commit(ctx)
}

// handledCursor returns the input up to which all have been dealt with.
func (l *leader) handledCursor() uint64 {
	cursor := l.cursor
	for seq := range l.parked {
		cursor = min(cursor, seq-1)
	}
	return cursor
}
