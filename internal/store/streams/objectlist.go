package streams

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

var errListStalled = errors.New("the list of objects has not come to an end")

// ListObjects returns the descriptions of all objects, oldest first, and those that the client library has marked as deleted.
//
// That library's own List ends at the description which the server sends as the last. If that one is
// deleted before it is sent, none is. So a list that falls silent is begun again, with more patience.
func (c *Conn) ListObjects(ctx context.Context) ([]*jetstream.ObjectInfo, error) {
	for patience := 500 * time.Millisecond; ; patience *= 2 {
		objects, err := Find(ctx, c, func() ([]*jetstream.ObjectInfo, error) { return c.listObjectsOnce(ctx, patience) }, errListStalled)
		if objects != nil || err != nil {
			return objects, err
		}
	}
}

// listObjectsOnce returns a slice that is not nil, or an error.
func (c *Conn) listObjectsOnce(ctx context.Context, patience time.Duration) ([]*jetstream.ObjectInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	watcher, err := c.Blobs.Watch(ctx)
	if err != nil {
		return nil, err
	}
	defer func() { _ = watcher.Stop() }() // or the server forgets it
	objects := []*jetstream.ObjectInfo{}
	for {
		select {
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(patience):
			return nil, errListStalled
		case object, isOpen := <-watcher.Updates():
			if !isOpen {
				return nil, errWatchEnded
			}
			if object == nil {
				return objects, nil
			}
			objects = append(objects, object)
		}
	}
}
