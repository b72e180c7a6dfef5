package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// A Load is the state of one role's consumer.
type Load struct {
	Waiting int // tickets that no worker has taken
	Running int
	Idle    int // slots that are asking for a ticket
}

// Load asks once for the load on a role.
func (q *Queue) Load(ctx context.Context, role Role) (Load, error) {
	if !q.conn.IsConnected() {
		return Load{}, cmp.Or(asRefusal(q.conn.LastError()), errNotConnected)
	}
	info, err := q.consumerInfo(ctx, role)
	if err != nil {
		return Load{}, fmt.Errorf("ask for the %s consumer: %w", role, err)
	}
	return Load{int(info.NumPending), info.NumAckPending, info.NumWaiting}, nil
}

// A Store is the state of one stream, bucket or object store.
type Store struct {
	Name  string
	Bytes int64
	// Copies counts the servers that are up to date, of the Replicas that should be.
	Copies, Replicas int
	Clustered        bool
}

// Stores asks once for the state of each store.
func (q *Queue) Stores(ctx context.Context) ([]Store, error) {
	var stores []Store
	for _, name := range []string{logStream, readyStream, stateStream, "KV_" + shelfBucket, blobStream} {
		stream, err := q.js.Stream(ctx, name)
		if err != nil {
			return nil, fmt.Errorf("ask for %s: %w", name, err)
		}
		info := stream.CachedInfo()
		store := Store{Name: name, Bytes: int64(info.State.Bytes), Copies: 1, Replicas: info.Config.Replicas}
		if store.Clustered = q.conn.ConnectedClusterName() != ""; info.Cluster != nil {
			for _, peer := range info.Cluster.Replicas {
				if peer.Current && !peer.Offline {
					store.Copies++
				}
			}
		}
		stores = append(stores, store)
	}
	return stores, nil
}

// Storage asks once for the bytes that the NATS account uses, all copies counted,
// and for its limit, which is 0 if there is none.
func (q *Queue) Storage(ctx context.Context) (used, limit int64, err error) {
	account, err := q.js.AccountInfo(ctx)
	if err != nil {
		return 0, 0, err
	}
	for _, tier := range account.Tiers {
		if tier.Store > 0 { // ours
			return int64(tier.Store), max(tier.Limits.MaxStore, 0), nil
		}
	}
	return int64(account.Store), max(account.Limits.MaxStore, 0), nil
}

// HasLeader reports whether a dispatcher is renewing its lease, which may take the lease's term.
func (q *Queue) HasLeader(ctx context.Context) (bool, error) {
	_, first, err := q.stateBucket().get(ctx, keyLease)
	for began := time.Now(); err == nil && first != 0 && time.Since(began) < leaseTerm; {
		var revision uint64
		if _, revision, err = q.stateBucket().get(ctx, keyLease); err == nil && revision != first {
			return true, nil
		}
		err = cmp.Or(err, stopwatch.Sleep(ctx, leasePoll))
	}
	return false, err
}

// Server describes the server at the other end of the connection.
func (q *Queue) Server() string {
	description := fmt.Sprintf("version %s at %s", q.conn.ConnectedServerVersion(), q.conn.ConnectedAddr())
	if _, err := q.conn.TLSConnectionState(); err == nil {
		description += ", over TLS"
	}
	return description
}
