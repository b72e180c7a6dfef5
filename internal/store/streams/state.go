package streams

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// StateBucket returns the whole of TRAWL_STATE.
func (c *Conn) StateBucket() Bucket { return Bucket{conn: c, kv: c.State} }

// Load decodes the value of key. A missing key is the zero value at revision 0.
func Load[T any](ctx context.Context, c *Conn, key string) (v T, revision uint64, err error) {
	data, revision, err := c.StateBucket().GetRevision(ctx, key)
	if err == nil {
		v, err = decodeState[T](key, data)
	}
	return v, revision, err
}

func decodeState[T any](key string, data []byte) (v T, err error) {
	if data != nil {
		if err := json.Unmarshal(data, &v); err != nil {
			return v, fmt.Errorf("read %s in %s: %w", key, StateBucketName, err)
		}
	}
	return v, nil
}

// Update applies change to the value of key, again if another writer gets in between.
func Update[T any](ctx context.Context, c *Conn, key string, change func(*T) error) error {
	return c.StateBucket().Update(ctx, key, func(old []byte) ([]byte, error) {
		v, err := decodeState[T](key, old)
		if err == nil {
			err = change(&v)
		}
		if err != nil {
			return nil, err
		}
		return shape.Marshal(v)
	})
}

// Put stores v under key, whatever is there.
func (c *Conn) Put(ctx context.Context, key string, v any) error {
	data, err := shape.Marshal(v)
	if err != nil {
		return err
	}
	return c.Do(ctx, func() error {
		_, err := c.State.Put(ctx, key, c.packValue(data))
		return err
	})
}

// LoadAll decodes the values of the keys that start with some tokens, of which any may be "*".
func LoadAll[T any](ctx context.Context, c *Conn, prefix string) (all []*T, err error) {
	err = c.Do(ctx, func() error {
		watcher, err := c.State.Watch(ctx, prefix+">", jetstream.IgnoreDeletes())
		if err != nil {
			return err
		}
		defer func() { _ = watcher.Stop() }()
		all = nil
		for entry := range watcher.Updates() {
			if entry == nil { // the end of what was there
				return nil
			}
			if v := new(T); json.Unmarshal(unpackValue(entry.Value()), v) == nil {
				all = append(all, v)
			}
		}
		return cmp.Or(ctx.Err(), errNotConnected)
	})
	return all, err
}
