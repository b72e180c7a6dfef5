package store

import (
	"context"
	"errors"
	"fmt"
	"strconv"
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

func (d *Dispatch) leaseKey() string {
	if shard := d.conn.ShardNumber(); shard != 0 {
		return keyLease + ".shard=" + strconv.Itoa(shard) // no id has an equals sign, so it is no job's key
	}
	return keyLease
}

// Lead waits until holder has the shard's lease, and then runs lead with a context that ends
// if the lease is lost. It takes one that is free only if mayTake agrees, given how long that has been so.
//
// The lease keeps a standby from pacing the same hosts. It is not what keeps
// the record right: a deposed dispatcher's journal writes fail by themselves.
func (d *Dispatch) Lead(
	ctx context.Context, holder string, mayTake func(free time.Duration) bool, lead func(context.Context, *Lease) error,
) error {
	value, err := shape.Marshal(holder)
	if err != nil {
		return err
	}
	revision, err := d.acquireLease(ctx, holder, value, mayTake)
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
			revision, err = d.conn.StateBucket().Swap(ctx, d.leaseKey(), value, revision)
			if err != nil {
				end(fmt.Errorf("renew the lease: %w", err))
				return
			}
			lease.renewed.Store(&began)
		}
		ctx, cancel := context.WithTimeout(ctx, time.Second)
		defer cancel()
		_ = d.conn.State.Delete(ctx, d.leaseKey(), jetstream.LastRevision(revision)) // or it runs out
	})
	err = lead(term, lease)
	end(nil)
	keeper.Wait()
	return err
}

// acquireLease takes the lease once it is free or has stood still for a term.
// Watching it, and not reading a time in it, needs no agreement between clocks.
func (d *Dispatch) acquireLease(ctx context.Context, holder string, value []byte, mayTake func(time.Duration) bool) (uint64, error) {
	var seen uint64
	since := time.Now()
	for {
		current, revision, err := streams.Load[string](ctx, d.conn, d.leaseKey())
		if err != nil {
			return 0, err
		}
		if revision != seen {
			seen, since = revision, time.Now()
		}
		free := time.Since(since)
		if revision != 0 {
			free -= leaseTerm
		}
		// A server that dies with its only dispatcher has no other to wait for.
		if current == holder || d.conn.IsEphemeral() || free >= 0 && mayTake(free) {
			revision, err = d.conn.StateBucket().Swap(ctx, d.leaseKey(), value, revision)
			if !errors.Is(err, streams.ErrConflict) {
				return revision, err
			}
		}
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return 0, err
		}
	}
}

// HasLeader reports whether a dispatcher is renewing the shard's lease, which may take the lease's term.
func (d *Dispatch) HasLeader(ctx context.Context) (bool, error) {
	_, first, err := d.conn.StateBucket().GetRevision(ctx, d.leaseKey())
	if first == 0 {
		return false, err
	}
	for began := time.Now(); time.Since(began) < leaseTerm; {
		if err := stopwatch.Sleep(ctx, leasePoll); err != nil {
			return false, err
		}
		_, revision, err := d.conn.StateBucket().GetRevision(ctx, d.leaseKey())
		if err != nil || revision != first {
			return err == nil, err
		}
	}
	return false, nil
}
