package store

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/docstore"
)

// A bucket is a [docstore.Shelf] in the keys of a KV bucket that have a prefix.
type bucket struct {
	q      *Queue
	kv     jetstream.KeyValue
	prefix string
}

// Shelf returns the fleet's shelf of this name, in TRAWL_SHELF.
func (q *Queue) Shelf(name string) docstore.Shelf { return bucket{q, q.shelves, name + "."} }

// ShelfWithoutHistory is Shelf in TRAWL_STATE, which keeps no earlier revisions.
func (q *Queue) ShelfWithoutHistory(name string) docstore.Shelf {
	return bucket{q, q.state, name + "."}
}

func (b bucket) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := b.get(ctx, key)
	return data, err
}

// get returns a missing key as nil at revision 0.
func (b bucket) get(ctx context.Context, key string) (data []byte, revision uint64, err error) {
	err = b.q.do(ctx, func() error {
		entry, err := b.kv.Get(ctx, b.prefix+key)
		if err == nil {
			data, revision = entry.Value(), entry.Revision()
		} else if errors.Is(err, jetstream.ErrKeyNotFound) {
			return nil
		}
		return err
	})
	return data, revision, err
}

func (b bucket) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	for {
		old, revision, err := b.get(ctx, key)
		if err != nil {
			return err
		}
		data, err := change(old)
		if err != nil || string(data) == string(old) {
			return err
		}
		conflict := false
		err = b.q.do(ctx, func() error {
			_, err := b.swap(ctx, key, data, revision)
			if conflict = errors.Is(err, errConflict); conflict {
				return nil
			}
			return err
		})
		if !conflict {
			return err
		}
		if err := stopwatch.Sleep(ctx, rand.N(5*time.Millisecond)); err != nil {
			return err
		}
	}
}

// swap stores data, or removes the key if that is nil, unless the key has moved
// on from revision. Then it returns errConflict.
func (b bucket) swap(ctx context.Context, key string, data []byte, revision uint64) (_ uint64, err error) {
	switch key = b.prefix + key; {
	case data == nil:
		err = b.kv.Delete(ctx, key, jetstream.LastRevision(revision))
	case revision == 0:
		revision, err = b.kv.Create(ctx, key, data)
	default:
		revision, err = b.kv.Update(ctx, key, data, revision)
	}
	if isConflict(err) || errors.Is(err, jetstream.ErrKeyExists) {
		return 0, errConflict
	}
	b.q.noteFull(ctx, err) // a lease is written without do
	return revision, err
}

func (b bucket) Keys(ctx context.Context) (keys []string, err error) {
	err = b.q.do(ctx, func() error {
		lister, err := b.kv.ListKeysFiltered(ctx, b.prefix+">")
		if err != nil {
			return err
		}
		keys = nil
		for key := range lister.Keys() {
			keys = append(keys, strings.TrimPrefix(key, b.prefix))
		}
		return ctx.Err()
	})
	slices.Sort(keys)
	return slices.Compact(keys), err
}
