package store

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"log/slog"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// An Index gathers so many entries before it writes them to disk. That rises with each write, since to merge them in gets dearer.
const leastIndexBuffer, mostIndexBuffer = 40_000, 200_000

// The first bytes of an Index's keys on disk. The map's other users have other ones.
const (
	diskKeyLocation = 'i' // + the hash of a subject
	diskKeyCovered  = 'c' // + a job and a shard: the last segment whose keys are on disk
)

// An Index knows which block has each folded subject of a running job, and of the jobs that it builds on. The
// job's dispatcher keeps it, and answers the workers from it. It follows from the segments' keys, and only saves
// reading all of those. One goroutine adds to it.
type Index struct {
	disk *diskmap.Map
	log  *slog.Logger
	// onSegment is called before a segment is added.
	onSegment func()

	covered map[string]uint64 // by disk key, the last segment of each log that has been added
	buffer  int
	flushAt int

	mu      sync.Mutex
	recent  map[uint64]location // not yet on disk
	isReady map[string]bool     // by job
}

// A location is where a folded message is.
type location struct {
	Segment uint64 `json:"segment"`
	Block   uint32 `json:"block"`
	Shard   uint8  `json:"shard"`
}

// NewIndex returns the Index that has its entries on disk, where it may have some already.
func NewIndex(disk *diskmap.Map, log *slog.Logger, onSegment func()) *Index {
	return &Index{
		disk: disk, log: log, onSegment: onSegment, buffer: leastIndexBuffer, flushAt: leastIndexBuffer,
		covered: map[string]uint64{}, recent: map[uint64]location{}, isReady: map[string]bool{},
	}
}

// AddJob adds the segments of a job that has ended.
func (x *Index) AddJob(ctx context.Context, s *Store, job string) error {
	logs, err := s.logsOf(ctx, job)
	if err != nil {
		return err
	}
	return x.catchUp(ctx, logs...)
}

// catchUp adds the segments that it lacks of some logs of one job.
func (x *Index) catchUp(ctx context.Context, logs ...*JobLog) error {
	for _, l := range logs {
		after, err := x.lastCovered(ctx, l)
		if err != nil {
			return err
		}
		if err := x.addAfter(ctx, l, after); err != nil {
			return err
		}
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	x.isReady[logs[0].job] = true
	return nil
}

func (x *Index) addAfter(ctx context.Context, l *JobLog, after uint64) error {
	for {
		s, err := l.segmentFrom(ctx, after+1)
		if s == nil {
			return err
		}
		keys, err := l.keysOf(ctx, s)
		if err != nil {
			return err
		}
		x.add(ctx, l, s, keys)
		after = s.seq
	}
}

func coveredKey(l *JobLog) string {
	return fmt.Sprintf("%c%s.%d", diskKeyCovered, l.job, l.conn.ShardNumber())
}

// lastCovered returns the place of the last segment of a log that the Index has, or 0.
func (x *Index) lastCovered(ctx context.Context, l *JobLog) (uint64, error) {
	if seq, ok := x.covered[coveredKey(l)]; ok {
		return seq, nil
	}
	value, found, err := x.disk.Get([]byte(coveredKey(l)))
	if !found {
		return 0, err
	}
	seq, _ := binary.Uvarint(value)
	if s, err := l.segmentFrom(ctx, seq); s == nil || s.seq != seq { // NATS has lost its last writes
		return 0, err
	}
	x.onSegment()
	return seq, nil
}

func (x *Index) add(ctx context.Context, l *JobLog, s *segment, keys segmentKeys) {
	x.onSegment()
	x.mu.Lock()
	for i := range keys.len() {
		hash, block := keys.at(i)
		x.recent[hash] = location{s.seq, uint32(block), uint8(l.conn.ShardNumber())}
	}
	x.mu.Unlock()
	x.covered[coveredKey(l)] = s.seq
	if len(x.recent) < x.flushAt {
		return
	}
	if err := x.flush(ctx); err != nil && ctx.Err() == nil {
		x.log.WarnContext(ctx, "a job's index stays in memory, since the disk has failed", "job", l.job, "error", err)
	}
	x.buffer = min(x.buffer+x.buffer/16, mostIndexBuffer)
	x.flushAt = len(x.recent) + x.buffer
}

func (x *Index) flush(ctx context.Context) error {
	var batch diskmap.Batch
	var key, value []byte
	for hash, at := range x.recent {
		key = locationKey(key[:0], hash)
		value = binary.AppendUvarint(binary.AppendUvarint(append(value[:0], at.Shard), at.Segment), uint64(at.Block))
		batch.Set(key, value)
	}
	for key, seq := range x.covered {
		batch.Set([]byte(key), binary.AppendUvarint(nil, seq))
	}
	if err := x.disk.Apply(ctx, &batch); err != nil {
		return err
	}
	x.mu.Lock()
	defer x.mu.Unlock()
	clear(x.recent)
	return nil
}

func locationKey(key []byte, hash uint64) []byte {
	return binary.BigEndian.AppendUint64(append(key, diskKeyLocation), hash)
}

// A lookup asks the dispatcher of the running job Asker for a folded subject of Job.
type lookup struct {
	Asker string `json:"asker"`
	Job   string `json:"job"`
	Hash  uint64 `json:"hash"`
}

// A lookupReply with no field set says that no segment has the subject.
type lookupReply struct {
	At *location `json:"at,omitempty"`
	// Later is set while the index is being made, and Unknown if there is none to ask.
	Later   bool `json:"later,omitempty"`
	Unknown bool `json:"unknown,omitempty"`
}

func (x *Index) answer(request lookup) lookupReply {
	x.mu.Lock()
	at, isRecent := x.recent[request.Hash]
	isReady := x.isReady[request.Job]
	x.mu.Unlock()
	switch {
	case !isReady:
		return lookupReply{Later: true}
	case isRecent:
		return lookupReply{At: &at}
	}
	value, found, err := x.disk.Get(locationKey(nil, request.Hash))
	if !found || len(value) == 0 {
		return lookupReply{Unknown: err != nil}
	}
	r := &blockReader{rest: value[1:]}
	return lookupReply{At: &location{Shard: value[0], Segment: r.number(), Block: uint32(r.number())}}
}

func lookupSubject(shard int) string { return streams.TopicLookup.Subject(strconv.Itoa(shard)) }

// ServeLookups answers the shard's lookups while the lease is fresh, until stop is called.
// withIndex calls use with the Index of a running job, if there is one, and keeps it open meanwhile.
func (d *Dispatch) ServeLookups(lease *Lease, withIndex func(job string, use func(*Index))) (stop func(), err error) {
	sub, err := d.conn.NATS.Subscribe(lookupSubject(d.conn.ShardNumber()), func(msg *nats.Msg) {
		var request lookup
		if !lease.Fresh() || !isInbox(msg.Reply) || streams.Unmarshal(msg.Data, &request) != nil {
			return
		}
		reply := lookupReply{Unknown: true}
		withIndex(request.Asker, func(x *Index) { reply = x.answer(request) })
		data, _ := json.Marshal(reply) // numbers and booleans always encode
		_ = msg.Respond(data)          // or the worker asks again
	})
	return func() { _ = sub.Unsubscribe() }, err
}

// isInbox keeps a worker from having the dispatcher write, with its wider rights, to a store or to the server's API.
func isInbox(subject string) bool {
	return !strings.HasPrefix(subject, "trawl.") && !strings.HasPrefix(subject, "$")
}
