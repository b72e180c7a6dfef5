package streams

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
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

// OwnerOf returns the second part of an object's name, which for most is the id of their job.
func OwnerOf(name string) string {
	_, rest, _ := strings.Cut(name, "/")
	owner, _, _ := strings.Cut(rest, "/")
	return owner
}

// OwnerTag returns what the ids of an owner's objects have before a hyphen.
// It finds the chunks of one that was cut short, and so has no name.
func OwnerTag(owner string) string { return fmt.Sprintf("%.8X", sha256.Sum256([]byte(owner))) }

func digestOf(parts ...[]byte) string {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write(part)
	}
	return jetstream.GetObjectDigestValue(hash)
}

// PutObject stores data under a name.
func (c *Conn) PutObject(ctx context.Context, name string, data []byte) error {
	_, _, err := c.PutParts(ctx, name, [][]byte{data})
	return err
}

// A Part is a piece of an object that can be read alone.
type Part struct {
	Chunk uint64 `json:"chunk"` // the sequence number of its first chunk
	Size  int    `json:"size"`
}

// PutParts stores some pieces of data as one object. It returns the object's id, and where each piece is.
func (c *Conn) PutParts(ctx context.Context, name string, pieces [][]byte) (id string, parts []Part, err error) {
	info := jetstream.ObjectInfo{Bucket: BlobBucketName, NUID: OwnerTag(OwnerOf(name)) + "-" + rand.Text(), Digest: digestOf(pieces...)}
	info.Name = name
	var last uint64
	for _, piece := range pieces {
		part := Part{Size: len(piece)}
		for chunk := range slices.Chunk(piece, c.MaxInline()) {
			last, err = Find(ctx, c, func() (uint64, error) {
				return c.PutChunk(ctx, ChunkPrefix+info.NUID, chunk, last)
			}, ErrConflict)
			if err != nil {
				return "", nil, err
			}
			if last == 0 { // the server has lost the chunks so far
				return c.PutParts(ctx, name, pieces)
			}
			part.Chunk = cmp.Or(part.Chunk, last)
			info.Chunks++
		}
		parts = append(parts, part)
		info.Size += uint64(len(piece))
	}
	return info.NUID, parts, c.PutMeta(ctx, &info)
}

// GetPart returns a piece that PutParts has stored, or [ErrObjectLost].
func (c *Conn) GetPart(ctx context.Context, id string, part Part) ([]byte, error) {
	return c.retryLost(ctx, func() ([]byte, error) { return c.getPartOnce(ctx, id, part) })
}

func (c *Conn) getPartOnce(ctx context.Context, id string, part Part) ([]byte, error) {
	data := make([]byte, 0, min(part.Size, maxValue))
	for from := part.Chunk; len(data) < part.Size; {
		chunk, err := Find(ctx, c, func() (*jetstream.RawStreamMsg, error) {
			return c.Chunks.GetMsg(ctx, from, jetstream.WithGetMsgSubject(ChunkPrefix+id))
		}, jetstream.ErrMsgNotFound)
		if chunk == nil {
			return nil, cmp.Or(err, ErrObjectLost)
		}
		data, from = append(data, chunk.Data...), chunk.Sequence+1
	}
	return data, nil
}

// DeleteObject removes an object if it is there. The library's Delete would write a marker that stays.
func (c *Conn) DeleteObject(ctx context.Context, name string) error {
	info, err := c.objectInfo(ctx, name)
	if info == nil {
		return err
	}
	for _, subject := range []string{ChunkPrefix + info.NUID, MetaSubject(name)} {
		if err := c.Do(ctx, func() error { return c.Chunks.Purge(ctx, jetstream.WithPurgeSubject(subject)) }); err != nil {
			return err
		}
	}
	return nil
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
	return c.retryLost(ctx, func() ([]byte, error) { return c.getObjectOnce(ctx, name) })
}

// retryLost asks a cluster three times, since a server that has just woken may not know yet that it leads no longer.
func (c *Conn) retryLost(ctx context.Context, get func() ([]byte, error)) ([]byte, error) {
	for try := 1; ; try++ {
		data, err := get()
		if !errors.Is(err, ErrObjectLost) || c.NATS.ConnectedClusterName() == "" || try == 3 || stopwatch.Sleep(ctx, time.Second) != nil {
			return data, err
		}
	}
}

func (c *Conn) getObjectOnce(ctx context.Context, name string) ([]byte, error) {
	info, err := c.objectInfo(ctx, name)
	if info == nil {
		return nil, cmp.Or(err, ErrObjectLost)
	}
	data, err := c.getPartOnce(ctx, info.NUID, Part{Chunk: 1, Size: int(info.Size)})
	if len(data) > 0 && digestOf(data) != info.Digest {
		return nil, ErrObjectLost
	}
	return data, err
}

// objectInfo returns nil if there is no such object.
func (c *Conn) objectInfo(ctx context.Context, name string) (*jetstream.ObjectInfo, error) {
	return Find(ctx, c, func() (*jetstream.ObjectInfo, error) {
		return c.Blobs.GetInfo(ctx, name)
	}, jetstream.ErrObjectNotFound, jetstream.ErrNameRequired)
}
