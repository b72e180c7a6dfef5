package store

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Keys of the TRAWL_STATE bucket.
const (
	keyRules    = "rules"
	keyLease    = "lease"
	keySpend    = "spend."    // + job
	keyProgress = "progress." // + job
)

func (q *Queue) stateBucket() bucket { return bucket{q: q, kv: q.state} }

// load decodes the value of key. A missing key is the zero value at revision 0.
func load[T any](ctx context.Context, q *Queue, key string) (v T, revision uint64, err error) {
	data, revision, err := q.stateBucket().get(ctx, key)
	if err == nil {
		v, err = decodeState[T](key, data)
	}
	return v, revision, err
}

func decodeState[T any](key string, data []byte) (v T, err error) {
	if data != nil {
		if err := json.Unmarshal(data, &v); err != nil {
			return v, fmt.Errorf("read %s in %s: %w", key, stateBucket, err)
		}
	}
	return v, nil
}

// update applies change to the value of key, again if another writer gets in between.
func update[T any](ctx context.Context, q *Queue, key string, change func(*T) error) error {
	return q.stateBucket().Update(ctx, key, func(old []byte) ([]byte, error) {
		v, err := decodeState[T](key, old)
		if err == nil {
			err = change(&v)
		}
		if err != nil {
			return nil, err
		}
		return marshal(v)
	})
}

// put stores v under key, whatever is there.
func (q *Queue) put(ctx context.Context, key string, v any) error {
	data, err := marshal(v)
	if err != nil {
		return err
	}
	return q.do(ctx, func() error {
		_, err := q.state.Put(ctx, key, data)
		return err
	})
}

// loadAll decodes the values of the keys that start with some tokens, of which any may be "*".
func loadAll[T any](ctx context.Context, q *Queue, prefix string) (all []*T, err error) {
	err = q.do(ctx, func() error {
		watcher, err := q.state.Watch(ctx, prefix+">", jetstream.IgnoreDeletes())
		if err != nil {
			return err
		}
		defer func() { _ = watcher.Stop() }()
		all = nil
		for entry := range watcher.Updates() {
			if entry == nil { // the end of what was there
				return nil
			}
			if v := new(T); json.Unmarshal(entry.Value(), v) == nil {
				all = append(all, v)
			}
		}
		return cmp.Or(ctx.Err(), errNotConnected)
	})
	return all, err
}

// Rules returns the fleet's rules for domains.
func (q *Queue) Rules(ctx context.Context) (domainrules.Rules, error) {
	rules, _, err := load[domainrules.Rules](ctx, q, keyRules)
	return rules, err
}

// UpdateRules changes the fleet's rules. change may be called more than once.
func (q *Queue) UpdateRules(ctx context.Context, change func(*domainrules.Rules) error) error {
	return update(ctx, q, keyRules, change)
}

// Spent returns what the whole fleet has spent on a job's model calls.
func (q *Queue) Spent(ctx context.Context, job string) (tasks.Usage, error) {
	usage, _, err := load[tasks.Usage](ctx, q, keySpend+job)
	return usage, err
}

// Spend adds a model call to what Spent returns.
func (q *Queue) Spend(ctx context.Context, job string, usage tasks.Usage) error {
	q.cfg.Observer.Spent(usage)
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
	return q.put(ctx, keyProgress+summary.Job, summary)
}
