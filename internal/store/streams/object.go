package streams

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Objects are in the object store's own format, so any client reads them. They
// are moved here a chunk at a time, with the stream's leader, because the client
// library is not safe while a cluster is in trouble: it sends chunks without
// waiting, and a repeat reorders them; and it reads from any replica, and takes
// the end of one that lags for the end of the object.

const (
	// ChunkPrefix and an object's id make the subject of its chunks.
	ChunkPrefix = "$O." + BlobBucketName + ".C."
)

// ErrObjectLost means that a message points to an object that is not there.
var ErrObjectLost = errors.New("its content is missing from the object store")

// MetaSubject returns the subject of an object's description.
func MetaSubject(name string) string {
	return "$O." + BlobBucketName + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

func digestOf(data []byte) string {
	hash := sha256.New()
	hash.Write(data)
	return jetstream.GetObjectDigestValue(hash)
}

// PutObject stores data under a name.
func (c *Conn) PutObject(ctx context.Context, name string, data []byte) error {
	info := jetstream.ObjectInfo{Bucket: BlobBucketName, NUID: rand.Text(), Size: uint64(len(data)), Digest: digestOf(data)}
	info.Name = name
	var last uint64
	for chunk := range slices.Chunk(data, c.MaxInline()) {
		lost := false
		err := c.Do(ctx, func() (err error) {
			last, err = c.PutChunk(ctx, ChunkPrefix+info.NUID, chunk, last)
			lost = errors.Is(err, ErrConflict)
			if lost {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if lost {
			return c.PutObject(ctx, name, data)
		}
		info.Chunks++
	}
	return c.PutMeta(ctx, &info)
}

// PutMeta stores an object's description, in the place of any earlier one.
func (c *Conn) PutMeta(ctx context.Context, info *jetstream.ObjectInfo) error {
	meta, err := shape.Marshal(info)
	if err == nil {
		replacesEarlier := nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}
		_, err = c.Publish(ctx, &nats.Msg{Subject: MetaSubject(info.Name), Data: meta, Header: replacesEarlier})
	}
	return err
}

// PutChunk stores a chunk once, after the one at previous, and returns the place
// of the last one. The error is ErrConflict if the server has lost that one.
func (c *Conn) PutChunk(ctx context.Context, subject string, chunk []byte, previous uint64) (uint64, error) {
	ack, err := c.JetStream.Publish(ctx, subject, chunk, jetstream.WithExpectLastSequencePerSubject(previous))
	if err == nil {
		return ack.Sequence, nil
	}
	if !isConflict(err) {
		return previous, err
	}
	switch stored, getErr := c.Chunks.GetLastMsgForSubject(ctx, subject); {
	case getErr == nil && stored.Sequence > previous:
		return stored.Sequence, nil // by an earlier try, whose receipt was lost
	case getErr == nil && stored.Sequence < previous, errors.Is(getErr, jetstream.ErrMsgNotFound) && previous > 0:
		return 0, ErrConflict
	}
	return previous, err
}

// GetObject returns an object's content, or [ErrObjectLost].
func (c *Conn) GetObject(ctx context.Context, name string) ([]byte, error) {
	for try := 1; ; try++ {
		data, err := c.getObjectOnce(ctx, name)
		// A server that has just woken may not know yet that it leads no longer.
		if !errors.Is(err, ErrObjectLost) || c.NATS.ConnectedClusterName() == "" || try == 3 || stopwatch.Sleep(ctx, time.Second) != nil {
			return data, err
		}
	}
}

func (c *Conn) getObjectOnce(ctx context.Context, name string) ([]byte, error) {
	info, err := Find(ctx, c, func() (*jetstream.ObjectInfo, error) {
		return c.Blobs.GetInfo(ctx, name)
	}, jetstream.ErrObjectNotFound, jetstream.ErrNameRequired)
	if info == nil {
		return nil, cmp.Or(err, ErrObjectLost)
	}
	var chunks [][]byte
	for after := uint64(0); len(chunks) < int(info.Chunks); {
		chunk, err := c.Next(ctx, c.Chunks, ChunkPrefix+info.NUID, after+1)
		if chunk == nil {
			return nil, cmp.Or(err, ErrObjectLost)
		}
		chunks, after = append(chunks, chunk.Data), chunk.Sequence
	}
	data := bytes.Join(chunks, nil)
	if len(data) > 0 && digestOf(data) != info.Digest {
		return nil, ErrObjectLost
	}
	return data, nil
}
