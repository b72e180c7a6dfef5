package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

const (
	leaseTerm    = 4 * time.Second
	leaseRenewal = time.Second
	leasePoll    = 200 * time.Millisecond
)

// A Lease is the right to lead.
type Lease struct {
	renewed atomic.Pointer[time.Time] // when the last write that was stored began
}

// Fresh reports whether no standby can have taken over yet.
func (l *Lease) Fresh() bool { return time.Since(*l.renewed.Load()) < leaseTerm }

// Lead waits until holder has the dispatcher's lease, and then runs lead with a
// context that ends if the lease is lost.
//
// The lease keeps a standby from pacing the same hosts. It is not what keeps
// the record right: a deposed dispatcher's journal writes fail by themselves.
func (q *Queue) Lead(ctx context.Context, holder string, lead func(context.Context, *Lease) error) error {
	value, err := marshal(holder)
	if err != nil {
		return err
	}
	revision, err := q.acquireLease(ctx, holder, value)
	if err != nil {
		return err
	}
	lease := &Lease{}
	lease.renewed.Store(new(time.Now()))

	term, end := context.WithCancelCause(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() {
		// A write that is cut short leaves the revision unknown, so none is.
		ctx := context.WithoutCancel(ctx)
		for stopwatch.Sleep(term, leaseRenewal) == nil {
			began := time.Now()
			var err error
			if revision, err = q.stateBucket().swap(ctx, keyLease, value, revision); err != nil {
				end(fmt.Errorf("renew the lease: %w", err))
				return
			}
			lease.renewed.Store(&began)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = q.state.Delete(ctx, keyLease, jetstream.LastRevision(revision)) // or it runs out
	})
	err = lead(term, lease)
	end(nil)
	keeper.Wait()
	return err
}

// acquireLease takes the lease once it is free or has stood still for a term.
// Watching it, and not reading a time in it, needs no agreement between clocks.
func (q *Queue) acquireLease(ctx context.Context, holder string, value []byte) (uint64, error) {
	var seen uint64
	var since time.Time
	for {
		current, revision, err := load[string](ctx, q, keyLease)
		if err != nil {
			return 0, err
		}
		if revision != seen {
			seen, since = revision, time.Now()
		}
		// A server that dies with its only dispatcher has no other to wait for.
		if revision == 0 || current == holder || time.Since(since) > leaseTerm || q.cfg.Ephemeral {
			if revision, err = q.stateBucket().swap(ctx, keyLease, value, revision); !errors.Is(err, errConflict) {
				return revision, err
			}
		}
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return 0, err
		}
	}
}
