package streams

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

var errWatchEnded = errors.New("the server has ended a watch")

// Watch follows the keys of TRAWL_STATE that start with some tokens, until ctx ends or NATS fails.
// The first map that it sends to out has all their values, and each later one a key that has changed.
// The value of a deleted key is nil.
func Watch[T any](ctx context.Context, c *Conn, prefix string, out chan<- map[string]*T) error {
	var watcher jetstream.KeyWatcher
	err := c.Do(ctx, func() (err error) {
		watcher, err = c.State.Watch(ctx, prefix+">")
		return err
	})
	if err != nil {
		return err
	}
	defer func() { _ = watcher.Stop() }() // or the server forgets it
	changes, isCurrent := map[string]*T{}, false
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case entry, isOpen := <-watcher.Updates():
			switch {
			case !isOpen:
				return errWatchEnded
			case entry == nil: // the end of what was there
				isCurrent = true
			default:
				changes[entry.Key()] = decodeEntry[T](entry)
			}
		}
		if !isCurrent {
			continue
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case out <- changes:
			changes = map[string]*T{}
		}
	}
}

func decodeEntry[T any](entry jetstream.KeyValueEntry) *T {
	v := new(T)
	if entry.Operation() != jetstream.KeyValuePut || json.Unmarshal(unpackValue(entry.Value()), v) != nil {
		return nil
	}
	return v
}
