package store

import (
	"context"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"
	"sort"

	"github.com/cespare/xxhash/v2"
	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/klauspost/compress/zstd"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

const (
	// cachedSegments is how many descriptions a JobLog keeps, and cachedBlocks how many blocks a Store keeps.
	cachedSegments = 16
	cachedBlocks   = 32
	// maxBlockBytes is far above any block that is written: its size and one more message.
	maxBlockBytes = 128 << 20
)

// A segment describes an object that has a job's messages from the end of the segment
// before it up to End. It is a message of the log itself, and a stored format.
type segment struct {
	// End is the first sequence number that it does not cover. It is a multiple of the job's stride.
	End uint64 `json:"end"`
	// Previous and Keys are the places in the log of the segment before it, if any, and of its own keys.
	Previous uint64 `json:"previous,omitempty"`
	Keys     uint64 `json:"keys"`
	// Object is the id of the object that has its blocks.
	Object string  `json:"object"`
	Blocks []block `json:"blocks"`

	seq uint64 // its own place
}

type block struct {
	streams.Part
	Topic streams.Topic `json:"topic"`
	Last  uint64        `json:"last"` // the sequence number of its last message
}

func (l *JobLog) segmentSubject() string { return streams.TopicFold.Subject(l.job, "segment") }
func (l *JobLog) keysSubject() string    { return streams.TopicFold.Subject(l.job, "keys") }

// newestSegment returns nil if there is none.
func (l *JobLog) newestSegment(ctx context.Context) (*segment, error) {
	msg, err := l.conn.Last(ctx, l.segmentSubject())
	if msg == nil {
		return nil, err
	}
	return l.decodeSegment(ctx, msg)
}

// segmentFrom returns the first segment that is described at a place in the log or after it, or nil.
func (l *JobLog) segmentFrom(ctx context.Context, seq uint64) (*segment, error) {
	if known, ok := l.segmentCache().Get(seq); ok {
		return known, nil
	}
	msg, err := l.conn.Next(ctx, l.segmentSubject(), seq)
	if msg == nil {
		return nil, err
	}
	return l.decodeSegment(ctx, msg)
}

func (l *JobLog) decodeSegment(ctx context.Context, msg *logged) (*segment, error) {
	s := &segment{seq: msg.Sequence}
	if err := l.conn.Unpack(ctx, msg.Header, msg.Data, s); err != nil {
		return nil, fmt.Errorf("read a segment of %s: %w", l.job, err)
	}
	l.segmentCache().Add(s.seq, s)
	return s, nil
}

func (l *JobLog) segmentCache() *lru.Cache[uint64, *segment] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.segments == nil {
		l.segments, _ = lru.New[uint64, *segment](cachedSegments) // it fails only for a size below 1
	}
	return l.segments
}

// errSegmentGone is for a reader who knows of a segment that is not there.
func (l *JobLog) errSegmentGone() error {
	return fmt.Errorf("a segment of %s has gone while it was read: %w", l.job, ErrNoJob)
}

type blockKey struct {
	object string
	chunk  uint64
}

func newDecompressor() *zstd.Decoder {
	decoder, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlockBytes)) // the options are valid
	return decoder
}

// readBlock returns the messages of a segment's block, which must not be changed.
func (l *JobLog) readBlock(ctx context.Context, s *segment, b block) ([]*logged, error) {
	key := blockKey{s.Object, b.Chunk}
	if known, ok := l.store.blocks.Get(key); ok {
		return known, nil
	}
	var messages []*logged
	data, err := l.conn.GetPart(ctx, s.Object, b.Part)
	if err == nil {
		data, err = l.store.decompressor().DecodeAll(data, nil)
	}
	if err == nil {
		messages, err = parseBlock(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read the messages of %s before %d: %w", l.job, b.Last, err)
	}
	l.store.blocks.Add(key, messages)
	return messages, nil
}

// lastInBlock returns a block's last message on a subject, or nil.
func (l *JobLog) lastInBlock(ctx context.Context, s *segment, number int, subject string) (*logged, error) {
	if number >= len(s.Blocks) {
		return nil, nil
	}
	messages, err := l.readBlock(ctx, s, s.Blocks[number])
	for _, msg := range slices.Backward(messages) {
		if msg.Subject == subject {
			return msg, nil
		}
	}
	return nil, err
}

// segmentKeys says which blocks of a segment have which subjects. Each of its entries has the XXH64 of
// a subject in eight bytes and the number of a block in four, big-endian. They are sorted. This is a stored format.
type segmentKeys struct {
	seq     uint64 // their place in the log
	entries []byte
}

const keyEntryBytes = 12

func hashOf(subject string) uint64 { return xxhash.Sum64String(subject) }

func (k segmentKeys) len() int { return len(k.entries) / keyEntryBytes }

func (k segmentKeys) at(i int) (hash uint64, block int) {
	entry := k.entries[i*keyEntryBytes:]
	return binary.BigEndian.Uint64(entry), int(binary.BigEndian.Uint32(entry[8:]))
}

// blocksWith yields the blocks that may have a subject, the last one first.
func (k segmentKeys) blocksWith(subject string) iter.Seq[int] {
	wanted := hashOf(subject)
	after := sort.Search(k.len(), func(i int) bool {
		hash, _ := k.at(i)
		return hash > wanted
	})
	return func(yield func(int) bool) {
		for i := after - 1; i >= 0; i-- {
			if hash, block := k.at(i); hash != wanted || !yield(block) {
				return
			}
		}
	}
}

func (l *JobLog) keysOf(ctx context.Context, s *segment) (segmentKeys, error) {
	l.mu.Lock()
	keys := l.lastKeys
	l.mu.Unlock()
	if keys.seq == s.Keys {
		return keys, nil
	}
	msg, err := l.conn.Next(ctx, l.keysSubject(), s.Keys)
	if err != nil {
		return keys, err
	}
	if msg == nil || msg.Sequence != s.Keys {
		return keys, l.errSegmentGone()
	}
	entries, err := l.conn.Body(ctx, msg.Header, msg.Data)
	if err != nil {
		return keys, fmt.Errorf("read the keys of a segment of %s: %w", l.job, err)
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lastKeys = segmentKeys{s.Keys, entries}
	return l.lastKeys, nil
}

// search returns the last message on a subject in s and the segments before it, or nil.
// It reads the keys of each, back to the one that covers the place since.
func (l *JobLog) search(ctx context.Context, s *segment, subject string, since uint64) (*logged, error) {
	for s != nil && s.End > since {
		keys, err := l.keysOf(ctx, s)
		if err != nil {
			return nil, err
		}
		for number := range keys.blocksWith(subject) {
			if msg, err := l.lastInBlock(ctx, s, number, subject); msg != nil || err != nil {
				return msg, err
			}
		}
		if s.Previous == 0 {
			break
		}
		s, err = l.segmentFrom(ctx, s.Previous)
		if err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// lastSince returns the last message on a subject that had none up to a place, or nil.
func (l *JobLog) lastSince(ctx context.Context, subject string, since uint64) (*logged, error) {
	if msg, err := l.conn.Last(ctx, subject); msg != nil || err != nil {
		return msg, err
	}
	newest, err := l.newestSegment(ctx)
	if err != nil {
		return nil, err
	}
	return l.search(ctx, newest, subject, since)
}

// isRepeat reports whether msg is a second result of its task. The stream refuses one only while it has the first.
// So a worker that wakes from a long freeze can store another, once the first has been folded. newest may be nil.
func (l *JobLog) isRepeat(ctx context.Context, newest *segment, msg *logged) (bool, error) {
	open := cursorOf(msg.Header)
	if newest == nil || open == 0 {
		return false, nil
	}
	first, err := l.search(ctx, newest, msg.Subject, open)
	return first != nil && first.Sequence < msg.Sequence, err
}
