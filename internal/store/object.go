package store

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

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// Objects are in the object store's own format, so any client reads them. They
// are moved here a chunk at a time, with the stream's leader, because the client
// library is not safe while a cluster is in trouble: it sends chunks without
// waiting, and a repeat reorders them; and it reads from any replica, and takes
// the end of one that lags for the end of the object.

const (
	chunkBytes  = 256 << 10
	chunkPrefix = "$O." + blobBucket + ".C."
)

// errBlobLost means that a message points to an object that is not there.
var errBlobLost = errors.New("its content is missing from the object store")

func metaSubject(name string) string {
	return "$O." + blobBucket + ".M." + base64.URLEncoding.EncodeToString([]byte(name))
}

func digestOf(data []byte) string {
	hash := sha256.New()
	hash.Write(data)
	return jetstream.GetObjectDigestValue(hash)
}

func (q *Queue) putObject(ctx context.Context, name string, data []byte) error {
	info := jetstream.ObjectInfo{Bucket: blobBucket, NUID: rand.Text(), Size: uint64(len(data)), Digest: digestOf(data)}
	info.Name = name
	var last uint64
	for chunk := range slices.Chunk(data, chunkBytes) {
		lost := false
		err := q.do(ctx, func() (err error) {
			last, err = q.putChunk(ctx, chunkPrefix+info.NUID, chunk, last)
			if lost = errors.Is(err, errConflict); lost {
				return nil
			}
			return err
		})
		if err != nil {
			return err
		}
		if lost {
			return q.putObject(ctx, name, data)
		}
		info.Chunks++
	}
	return q.putMeta(ctx, &info)
}

func (q *Queue) putMeta(ctx context.Context, info *jetstream.ObjectInfo) error {
	meta, err := marshal(info)
	if err == nil {
		_, err = q.publish(ctx, &nats.Msg{Subject: metaSubject(info.Name), Data: meta, Header: nats.Header{jetstream.MsgRollup: {jetstream.MsgRollupSubject}}})
	}
	return err
}

// putChunk stores a chunk once, after the one at previous, and returns the place
// of the last one. The error is errConflict if the server has lost that one.
func (q *Queue) putChunk(ctx context.Context, subject string, chunk []byte, previous uint64) (uint64, error) {
	ack, err := q.js.Publish(ctx, subject, chunk, jetstream.WithExpectLastSequencePerSubject(previous))
	if err == nil {
		return ack.Sequence, nil
	}
	if !isConflict(err) {
		return previous, err
	}
	switch stored, getErr := q.chunks.GetLastMsgForSubject(ctx, subject); {
	case getErr == nil && stored.Sequence > previous:
		return stored.Sequence, nil // by an earlier try, whose receipt was lost
	case getErr == nil && stored.Sequence < previous, errors.Is(getErr, jetstream.ErrMsgNotFound) && previous > 0:
		return 0, errConflict
	}
	return previous, err
}

func (q *Queue) getBlob(ctx context.Context, name string) ([]byte, error) {
	for try := 1; ; try++ {
		data, err := q.getObject(ctx, name)
		// A server that has just woken may not know yet that it leads no longer.
		if !errors.Is(err, errBlobLost) || q.conn.ConnectedClusterName() == "" || try == 3 || stopwatch.Sleep(ctx, time.Second) != nil {
			return data, err
		}
	}
}

func (q *Queue) getObject(ctx context.Context, name string) ([]byte, error) {
	var info *jetstream.ObjectInfo
	err := q.do(ctx, func() (err error) {
		if info, err = q.blobs.GetInfo(ctx, name); errors.Is(err, jetstream.ErrObjectNotFound) || errors.Is(err, jetstream.ErrNameRequired) {
			return nil
		}
		return err
	})
	if info == nil {
		return nil, cmp.Or(err, errBlobLost)
	}
	var chunks [][]byte
	for after := uint64(0); len(chunks) < int(info.Chunks); {
		chunk, err := q.next(ctx, q.chunks, chunkPrefix+info.NUID, after+1)
		if chunk == nil {
			return nil, cmp.Or(err, errBlobLost)
		}
		chunks, after = append(chunks, chunk.Data), chunk.Sequence
	}
	data := bytes.Join(chunks, nil)
	if len(data) > 0 && digestOf(data) != info.Digest {
		return nil, errBlobLost
	}
	return data, nil
}
