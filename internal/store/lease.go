package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/streams"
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
func (d *Dispatch) Lead(ctx context.Context, holder string, lead func(context.Context, *Lease) error) error {
	value, err := shape.Marshal(holder)
	if err != nil {
		return err
	}
	revision, err := d.acquireLease(ctx, holder, value)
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
			revision, err = d.conn.StateBucket().Swap(ctx, keyLease, value, revision)
			if err != nil {
				end(fmt.Errorf("renew the lease: %w", err))
				return
			}
			lease.renewed.Store(&began)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = d.conn.State.Delete(ctx, keyLease, jetstream.LastRevision(revision)) // or it runs out
	})
	err = lead(term, lease)
	end(nil)
	keeper.Wait()
	return err
}

// acquireLease takes the lease once it is free or has stood still for a term.
// Watching it, and not reading a time in it, needs no agreement between clocks.
func (d *Dispatch) acquireLease(ctx context.Context, holder string, value []byte) (uint64, error) {
	var seen uint64
	var since time.Time
	for {
		current, revision, err := streams.Load[string](ctx, d.conn, keyLease)
		if err != nil {
			return 0, err
		}
		if revision != seen {
			seen, since = revision, time.Now()
		}
		// A server that dies with its only dispatcher has no other to wait for.
		if revision == 0 || current == holder || time.Since(since) > leaseTerm || d.conn.IsEphemeral() {
			revision, err = d.conn.StateBucket().Swap(ctx, keyLease, value, revision)
			if !errors.Is(err, streams.ErrConflict) {
				return revision, err
			}
		}
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return 0, err
		}
	}
}

// HasLeader reports whether a dispatcher is renewing its lease, which may take the lease's term.
func (d *Dispatch) HasLeader(ctx context.Context) (bool, error) {
	_, first, err := d.conn.StateBucket().GetRevision(ctx, keyLease)
	if first == 0 {
		return false, err
	}
	for began := time.Now(); time.Since(began) < leaseTerm; {
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return false, err
		}
		_, revision, err := d.conn.StateBucket().GetRevision(ctx, keyLease)
		if err != nil || revision != first {
			return err == nil, err
		}
	}
	return false, nil
}
