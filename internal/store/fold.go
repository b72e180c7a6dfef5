package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/klauspost/compress/zstd"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

const (
	// A segment ends at the first multiple of the stride at which it has this many strides of messages, or this many bytes.
	segmentStrides = 32
	segmentBytes   = 4 << 20
	// firstPurgeStrides is how long after its first segment a Folder purges nothing. A worker whose ticket
	// is from before the job was folded need then not look for segments, unless the log has grown by as much.
	firstPurgeStrides = 16
	// blockBytes is the size at which a block is compressed. To read one message is to read its block.
	blockBytes = 128 << 10
)

// A Folder moves a running job's messages out of its log into segments, so that NATS keeps no subject for each.
//
// It stores a segment, describes it in the log, adds it to the index, and only then purges. What it purges
// is the segment before, so a reader who keeps up never leaves the stream. It can be killed between any two of those.
type Folder struct {
	Log   *JobLog
	Index *Index
	// Journaled returns the last input that the job's journal accounts for. Nothing after it is folded.
	Journaled func() uint64
	// MayPurge reports whether the Folder's dispatcher is sure that it still leads.
	MayPurge func() bool

	first  uint64 // the place of the first segment that it has described
	newest *segment
}

// Run folds until ctx ends. It returns only with an error.
func (f *Folder) Run(ctx context.Context) (err error) {
	f.newest, err = f.Log.newestSegment(ctx)
	if err != nil {
		return err
	}
	if err := f.Index.catchUp(ctx, f.Log); err != nil {
		return err
	}
	compressor, _ := zstd.NewWriter(nil, // the options are valid
		zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1), zstd.WithWindowSize(4*blockBytes))
	for {
		draft := newSegmentDraft(compressor)
		end, err := f.gather(ctx, draft)
		if err != nil {
			return err
		}
		if err := f.fold(ctx, draft, end); err != nil {
			return err
		}
		if draft.bytes >= segmentBytes {
			continue // to lag behind large messages would cost NATS memory
		}
		// To read a segment of small ones in one go costs far less than to follow each write.
		if err := f.awaitJournal(ctx, end+segmentStrides*f.Log.stride); err != nil {
			return err
		}
	}
}

// gather fills the next segment, and returns where it ends.
func (f *Folder) gather(ctx context.Context, draft *segmentDraft) (end uint64, _ error) {
	first, stride := cmp.Or(f.newest, &segment{End: 1}).End, f.Log.stride
	// One consumer with a filter for each topic would do. But while that lags,
	// the server may search all the subjects of a block for each message.
	messages := mergedFeeds{
		openFeed(ctx, f.Log.conn, f.Log.filter(streams.TopicJournal), first, false),
		openFeed(ctx, f.Log.conn, streams.AnyTopic.Subject(f.Log.job, ">"), first, false),
	}
	defer messages.stop()
	for {
		msg, err := messages.next()
		if err != nil {
			return 0, err
		}
		end = (draft.last/stride + 1) * stride
		isFull := draft.messages >= segmentStrides*stride || draft.bytes >= segmentBytes
		if isFull && msg.Sequence >= end {
			return end, nil
		}
		if topic, _ := streams.SplitSubject(msg.Subject); draft.open[topic] == nil {
			continue
		}
		isRepeat, err := f.Log.isRepeat(ctx, f.newest, msg)
		if err != nil {
			return 0, err
		}
		if !isRepeat {
			draft.add(msg)
		}
	}
}

// awaitJournal waits until the journal accounts for the log up to a place.
func (f *Folder) awaitJournal(ctx context.Context, place uint64) (err error) {
	for err == nil && f.Journaled() < place {
		err = stopwatch.Sleep(ctx, 20*time.Millisecond)
	}
	return err
}

func (f *Folder) fold(ctx context.Context, draft *segmentDraft, end uint64) error {
	if err := f.awaitJournal(ctx, end); err != nil {
		return err
	}
	previous := f.newest
	stored, keys, err := f.store(ctx, draft, end)
	if err != nil {
		return fmt.Errorf("store a segment: %w", err)
	}
	f.newest = stored
	f.Index.add(ctx, f.Log, stored, keys)

	f.first = cmp.Or(f.first, stored.seq)
	if !f.mayPurge(previous) {
		return nil
	}
	for _, topic := range foldedTopics() {
		if err := f.Log.conn.Purge(ctx, f.Log.filter(topic), jetstream.WithPurgeSequence(previous.End)); err != nil {
			return err
		}
	}
	return nil
}

// mayPurge reports whether the segment before the newest, which may be nil, can leave the stream now.
func (f *Folder) mayPurge(previous *segment) bool {
	stride := f.Log.stride
	if previous == nil || f.newest.seq < f.first+firstPurgeStrides*stride {
		return false
	}
	// A reader looks for new segments whenever it enters another stride. So that it knows
	// of every segment that has been purged, one is purged only in a later stride than it was described in.
	return previous.seq/stride < f.newest.seq/stride && f.MayPurge()
}

// store fails if another Folder has described a segment meanwhile.
func (f *Folder) store(ctx context.Context, draft *segmentDraft, end uint64) (_ *segment, keys segmentKeys, err error) {
	conn := f.Log.conn
	keys.entries = draft.finish()
	s := &segment{End: end, Previous: cmp.Or(f.newest, &segment{}).seq, Blocks: draft.blocks}
	var parts []streams.Part
	s.Object, parts, err = conn.PutParts(ctx, "segments/"+f.Log.job+"/"+rand.Text()[:12], draft.compressed)
	if err != nil {
		return nil, keys, err
	}
	for i, part := range parts {
		s.Blocks[i].Part = part
	}

	msg, err := conn.PackBytes(ctx, f.Log.keysSubject(), keys.entries)
	if err == nil {
		s.Keys, err = conn.Publish(ctx, msg)
	}
	if err == nil {
		msg, err = conn.Pack(ctx, f.Log.segmentSubject(), s)
	}
	if err == nil {
		s.seq, err = conn.PublishAfter(ctx, msg, s.Previous)
	}
	return s, keys, err
}

// A segmentDraft is a segment that is being filled. Only its open blocks are not compressed.
type segmentDraft struct {
	compressor *zstd.Encoder
	messages   uint64
	bytes      int
	last       uint64 // the sequence number of its last message

	open       map[streams.Topic]*openBlock
	blocks     []block
	compressed [][]byte // for each block
	keys       []keyEntry
}

type openBlock struct {
	data   []byte
	hashes []uint64
	last   uint64
}

type keyEntry struct {
	hash  uint64
	block uint32
}

func newSegmentDraft(compressor *zstd.Encoder) *segmentDraft {
	d := &segmentDraft{compressor: compressor, open: map[streams.Topic]*openBlock{}}
	for _, topic := range foldedTopics() {
		d.open[topic] = &openBlock{}
	}
	return d
}

func (d *segmentDraft) add(msg *logged) {
	d.messages, d.bytes, d.last = d.messages+1, d.bytes+len(msg.Data), msg.Sequence
	topic, _ := streams.SplitSubject(msg.Subject)
	b := d.open[topic]
	b.data, b.last = appendMessage(b.data, msg), msg.Sequence
	if topic != streams.TopicJournal { // which is only read in order
		b.hashes = append(b.hashes, hashOf(msg.Subject))
	}
	if len(b.data) >= blockBytes {
		d.closeBlock(topic)
	}
}

func (d *segmentDraft) closeBlock(topic streams.Topic) {
	b := d.open[topic]
	if len(b.data) == 0 {
		return
	}
	for _, hash := range b.hashes {
		d.keys = append(d.keys, keyEntry{hash, uint32(len(d.blocks))})
	}
	d.blocks = append(d.blocks, block{Topic: topic, Last: b.last})
	d.compressed = append(d.compressed, slices.Clone(d.compressor.EncodeAll(b.data, nil))) // without its spare room
	b.data, b.hashes = b.data[:0], b.hashes[:0]
}

// finish closes the open blocks, and returns the entries of the segment's keys.
func (d *segmentDraft) finish() (entries []byte) {
	for _, topic := range foldedTopics() {
		d.closeBlock(topic)
	}
	slices.SortFunc(d.keys, func(a, b keyEntry) int { return cmp.Or(cmp.Compare(a.hash, b.hash), cmp.Compare(a.block, b.block)) })
	for _, key := range d.keys {
		entries = binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(entries, key.hash), key.block)
	}
	return entries
}
