package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Keys of the TRAWL_STATE bucket.
const (
	keyRules    = "rules"
	keyLease    = "lease"
	keySpend    = "spend."    // + job
	keyProgress = "progress." // + job
)

// load decodes the value of key. A missing key is the zero value at revision 0.
func load[T any](ctx context.Context, q *Queue, key string) (v T, revision uint64, err error) {
	var entry jetstream.KeyValueEntry
	err = q.do(ctx, func() (err error) {
		if entry, err = q.state.Get(ctx, key); errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		return err
	})
	if entry == nil {
		return v, 0, err
	}
	if err := json.Unmarshal(entry.Value(), &v); err != nil {
		return v, 0, fmt.Errorf("read %s in %s: %w", key, stateBucket, err)
	}
	return v, entry.Revision(), nil
}

// swap stores data if key is still at revision, and otherwise returns errConflict.
func (q *Queue) swap(ctx context.Context, key string, data []byte, revision uint64) (uint64, error) {
	var err error
	if revision == 0 {
		revision, err = q.state.Create(ctx, key, data)
	} else {
		revision, err = q.state.Update(ctx, key, data, revision)
	}
	if isConflict(err) || errors.Is(err, jetstream.ErrKeyExists) {
		return 0, errConflict
	}
	return revision, err
}

// update applies change to the value of key, again if another writer gets in between.
func update[T any](ctx context.Context, q *Queue, key string, change func(*T) error) error {
	for {
		v, revision, err := load[T](ctx, q, key)
		if err != nil {
			return err
		}
		if err := change(&v); err != nil {
			return err
		}
		data, err := marshal(v)
		if err != nil {
			return err
		}
		var conflict error
		err = q.do(ctx, func() error {
			_, err := q.swap(ctx, key, data, revision)
			if errors.Is(err, errConflict) {
				conflict, err = err, nil
			}
			return err
		})
		if conflict == nil {
			return err
		}
		if err := cmp.Or(err, stopwatch.Sleep(ctx, rand.N(5*time.Millisecond))); err != nil {
			return err
		}
	}
}

// Rules returns the fleet's rules for domains.
func (q *Queue) Rules(ctx context.Context) (ratelimit.Rules, error) {
	rules, _, err := load[ratelimit.Rules](ctx, q, keyRules)
	return rules, err
}

// UpdateRules changes the fleet's rules. change may be called more than once.
func (q *Queue) UpdateRules(ctx context.Context, change func(*ratelimit.Rules) error) error {
	return update(ctx, q, keyRules, change)
}

// Spent returns what the whole fleet has spent on a job's model calls.
func (q *Queue) Spent(ctx context.Context, job string) (tasks.Usage, error) {
	usage, _, err := load[tasks.Usage](ctx, q, keySpend+job)
	return usage, err
}

// Spend adds a model call to what Spent returns.
func (q *Queue) Spend(ctx context.Context, job string, usage tasks.Usage) error {
	return update(ctx, q, keySpend+job, func(total *tasks.Usage) error {
		total.Add(usage)
		return nil
	})
}

// SetProgress publishes a running job's summary so far. It leaves out the
// counts per site when there are too many to repeat so often.
func (q *Queue) SetProgress(ctx context.Context, summary tasks.Summary) error {
	const maxSites = 100
	if len(summary.Sites) > maxSites {
		summary.Sites = nil
	}
	data, err := marshal(summary)
	if err != nil {
		return err
	}
	return q.do(ctx, func() error {
		_, err := q.state.Put(ctx, keyProgress+summary.Job, data)
		return err
	})
}
