package streams

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// A Bucket is a [docstore.Store] in the keys of a KV bucket that have a prefix.
type Bucket struct {
	conn   *Conn
	kv     jetstream.KeyValue
	prefix string
}

// Bucket returns the keys of a KV bucket that have a prefix.
func (c *Conn) Bucket(kv jetstream.KeyValue, prefix string) Bucket { return Bucket{c, kv, prefix} }

// Get implements [docstore.Store].
func (b Bucket) Get(ctx context.Context, key string) ([]byte, error) {
	data, _, err := b.GetRevision(ctx, key)
	return data, err
}

// GetRevision returns a missing key as nil at revision 0.
func (b Bucket) GetRevision(ctx context.Context, key string) (data []byte, revision uint64, err error) {
	entry, err := Find(ctx, b.conn, func() (jetstream.KeyValueEntry, error) {
		return b.kv.Get(ctx, b.prefix+key)
	}, jetstream.ErrKeyNotFound)
	if entry == nil {
		return nil, 0, err
	}
	return unpackValue(entry.Value()), entry.Revision(), nil
}

// Update implements [docstore.Store].
func (b Bucket) Update(ctx context.Context, key string, change func(old []byte) ([]byte, error)) error {
	for {
		old, revision, err := b.GetRevision(ctx, key)
		if err != nil {
			return err
		}
		data, err := change(old)
		if err != nil || string(data) == string(old) {
			return err
		}
		conflict := false
		err = b.conn.Do(ctx, func() error {
			_, err := b.Swap(ctx, key, data, revision)
			conflict = errors.Is(err, ErrConflict)
			if conflict {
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

// Swap stores data, or removes the key if that is nil, unless the key has moved
// on from revision. Then it returns ErrConflict.
func (b Bucket) Swap(ctx context.Context, key string, data []byte, revision uint64) (_ uint64, err error) {
	key, data = b.prefix+key, b.conn.packValue(data)
	switch {
	case data == nil:
		err = b.kv.Delete(ctx, key, jetstream.LastRevision(revision))
	case revision == 0:
		revision, err = b.kv.Create(ctx, key, data)
	default:
		revision, err = b.kv.Update(ctx, key, data, revision)
	}
	if isConflict(err) || errors.Is(err, jetstream.ErrKeyExists) {
		return 0, ErrConflict
	}
	b.conn.noteFull(ctx, err) // a lease is written without Do
	return revision, err
}

// Keys implements [docstore.Store].
func (b Bucket) Keys(ctx context.Context) (keys []string, err error) {
	err = b.conn.Do(ctx, func() error {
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
