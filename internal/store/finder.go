package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

const (
	// lookupTimeout is how long a dispatcher has to answer one lookup.
	lookupTimeout = 2 * time.Second
	// indexTimeout is how long a Finder waits for a dispatcher's index, before it reads the segments' keys itself.
	indexTimeout = 10 * time.Minute
)

// A Finder reads single messages of jobs, wherever they are kept. It is safe for concurrent use.
type Finder struct {
	store *Store
	// own is the log of the running job that it works for, whose dispatcher has an index. It is nil for a mere reader.
	own *JobLog
	// index is that of a reader who looks for many messages. Such a Finder is for one goroutine.
	index *Index

	mu       sync.Mutex
	logs     map[string][]*JobLog // by job
	isFolded map[string]bool
}

// FinderFor returns a Finder for the work on one part of a running job. Of that job, it reads only this part.
func (s *Store) FinderFor(record *message.JobRecord, shard int) *Finder {
	f := s.newFinder()
	f.own = s.LogOf(record, shard)
	f.logs[f.own.job] = []*JobLog{f.own}
	return f
}

// newFinder returns one for a few reads. It remembers where jobs are, which is wrong once an id is used again.
func (s *Store) newFinder() *Finder {
	return &Finder{store: s, logs: map[string][]*JobLog{}, isFolded: map[string]bool{}}
}

// newIndexedFinder returns one for a read or more for each page of a job. It makes files only for a large job, which remove deletes.
func (s *Store) newIndexedFinder() (f *Finder, remove func()) {
	disk := diskmap.New(filepath.Join(os.TempDir(), "trawl-index-"+rand.Text()), s.Conn.Logger)
	f = s.newFinder()
	f.index = NewIndex(disk, s.Conn.Logger, func() {})
	return f, func() {
		disk.Close()
		_ = diskmap.Remove(disk.Dir()) // it is among temporary files
	}
}

// logsOf returns a job's logs, with that of the Finder's own shard first.
func (f *Finder) logsOf(ctx context.Context, job string) ([]*JobLog, error) {
	f.mu.Lock()
	logs := f.logs[job]
	f.mu.Unlock()
	if logs != nil {
		return logs, nil
	}
	logs, err := f.store.logsOf(ctx, job)
	if err != nil {
		return nil, err
	}
	if f.own != nil {
		if i := indexOfShard(logs, f.own.conn.ShardNumber()); i > 0 {
			logs[0], logs[i] = logs[i], logs[0]
		}
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.logs[job] = logs
	return logs, nil
}

func indexOfShard(logs []*JobLog, shard int) int {
	return slices.IndexFunc(logs, func(l *JobLog) bool { return l.conn.ShardNumber() == shard })
}

// last returns a job's last message on a subject, or nil.
func (f *Finder) last(ctx context.Context, job, subject string) (*logged, error) {
	logs, err := f.logsOf(ctx, job)
	if err != nil {
		return nil, err
	}
	for _, l := range logs {
		if msg, err := l.conn.Last(ctx, subject); msg != nil || err != nil {
			return msg, err
		}
	}
	return f.lastFolded(ctx, logs, subject)
}

// find decodes a job's last message on a subject. It returns nil if there is none.
func find[T any](ctx context.Context, f *Finder, job, subject string) (*T, error) {
	msg, err := f.last(ctx, job, subject)
	if msg == nil {
		return nil, err
	}
	return streams.Decode[T](ctx, f.store.Conn, msg)
}

// lastFolded returns the last message on a subject in the segments of one job's logs, or nil.
func (f *Finder) lastFolded(ctx context.Context, logs []*JobLog, subject string) (*logged, error) {
	if isFolded, err := f.hasSegments(ctx, logs); !isFolded {
		return nil, err
	}
	reply, err := f.locate(ctx, logs, subject)
	if reply.At == nil && !reply.Unknown {
		return nil, err
	}
	l, msg, err := readAt(ctx, logs, reply.At, subject)
	if msg == nil && err == nil { // there is no index, or two subjects have one hash
		l, msg, err = searchAll(ctx, logs, subject)
	}
	if msg == nil {
		return nil, err
	}
	if topic, _ := streams.SplitSubject(subject); topic != streams.TopicOut {
		return msg, nil
	}
	if err := l.readRemovals(ctx); err != nil || l.isRemoved(msg) {
		return nil, err
	}
	return msg, nil
}

func (f *Finder) hasSegments(ctx context.Context, logs []*JobLog) (isFolded bool, err error) {
	f.mu.Lock()
	isFolded = f.isFolded[logs[0].job]
	f.mu.Unlock()
	for i := 0; i < len(logs) && !isFolded && err == nil; i++ {
		isFolded, err = logs[i].IsFolded(ctx)
	}
	if isFolded {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.isFolded[logs[0].job] = true
	}
	return isFolded, err
}

// locate looks a subject up in whichever index the Finder has.
func (f *Finder) locate(ctx context.Context, logs []*JobLog, subject string) (lookupReply, error) {
	switch {
	case f.own != nil:
		return f.ask(ctx, logs[0].job, subject), nil
	case f.index == nil:
		return lookupReply{Unknown: true}, nil
	}
	if err := f.index.catchUp(ctx, logs...); err != nil {
		return lookupReply{}, err
	}
	return f.index.answer(lookup{Job: logs[0].job, Hash: hashOf(subject)}), nil
}

// ask waits for a dispatcher that is taking over. For all of a fleet's workers to search the segments would only slow it.
func (f *Finder) ask(ctx context.Context, job, subject string) lookupReply {
	data, _ := json.Marshal(lookup{f.own.job, job, hashOf(subject)}) // strings and a number always encode
	request := &nats.Msg{Subject: lookupSubject(f.own.conn.ShardNumber()), Data: data}
	defer stopwatch.Pause(ctx)()
	backoff := stopwatch.Backoff{First: 10 * time.Millisecond, Max: 500 * time.Millisecond}
	for try, began := 1, time.Now(); time.Since(began) < indexTimeout; try++ {
		if reply, err := f.askOnce(ctx, request); err == nil && !reply.Later {
			return reply
		}
		hasEnded, err := f.store.Jobs.HasEnded(ctx, f.own.job)
		if hasEnded || err != nil || stopwatch.Sleep(ctx, backoff.Delay(try)) != nil {
			break
		}
	}
	return lookupReply{Unknown: true}
}

func (f *Finder) askOnce(ctx context.Context, request *nats.Msg) (reply lookupReply, _ error) {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	msg, err := f.store.Conn.NATS.RequestMsgWithContext(ctx, request)
	if err != nil {
		return reply, err
	}
	return reply, streams.Unmarshal(msg.Data, &reply)
}

// readAt returns the message on a subject that is at a location, or nil. The location may be nil too.
func readAt(ctx context.Context, logs []*JobLog, at *location, subject string) (*JobLog, *logged, error) {
	if at == nil || indexOfShard(logs, int(at.Shard)) < 0 {
		return nil, nil, nil
	}
	l := logs[indexOfShard(logs, int(at.Shard))]
	s, err := l.segmentFrom(ctx, at.Segment)
	if s == nil {
		return nil, nil, err
	}
	msg, err := l.lastInBlock(ctx, s, int(at.Block), subject)
	return l, msg, err
}

func searchAll(ctx context.Context, logs []*JobLog, subject string) (*JobLog, *logged, error) {
	for _, l := range logs {
		newest, err := l.newestSegment(ctx)
		if err != nil {
			return nil, nil, err
		}
		if msg, err := l.search(ctx, newest, subject, 0); msg != nil || err != nil {
			return l, msg, err
		}
	}
	return nil, nil, nil
}

// putFirst stores v on a subject of a ticket's job, unless that has had a message. It reports whether v holds.
func (f *Finder) putFirst(ctx context.Context, t *message.Ticket, subject string, v any) (first bool, err error) {
	conn := f.own.conn
	msg, err := conn.Pack(ctx, subject, v)
	if err != nil {
		return false, err
	}
	seq, err := conn.PublishAfter(ctx, msg, 0)
	if err != nil {
		return false, withoutConflict(err)
	}
	if !t.Folding && seq-t.Cursor < firstPurgeStrides*f.own.stride {
		return true, nil
	}
	earlier, err := f.lastFolded(ctx, []*JobLog{f.own}, subject)
	if earlier == nil || earlier.Sequence >= seq {
		return err == nil, err
	}
	// The stream had forgotten that one, so it is put back on top.
	_, err = conn.PublishAfter(ctx, &nats.Msg{Subject: subject, Header: maps.Clone(earlier.Header), Data: earlier.Data}, seq)
	return false, withoutConflict(err)
}

func withoutConflict(err error) error {
	if errors.Is(err, streams.ErrConflict) {
		return nil
	}
	return err
}
