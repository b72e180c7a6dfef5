package store

import (
	"context"
	"fmt"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// A logged is a message of a log, from the stream or from a segment.
type logged = jetstream.RawStreamMsg

// foldedTopics are those on which a large job's older messages are in segments.
func foldedTopics() []streams.Topic {
	return []streams.Topic{streams.TopicOut, streams.TopicStep, streams.TopicPage, streams.TopicJournal}
}

// A JobLog is what one shard has of one job: the messages in its stream, and the segments
// into which the older ones have been folded. It is safe for concurrent use.
type JobLog struct {
	part   // whose conn is the shard's
	job    string
	stride uint64

	mu           sync.Mutex
	segments     *lru.Cache[uint64, *segment] // by their places in the log; nil until one is read
	lastKeys     segmentKeys
	removed      map[string]bool // the subjects of the results that have been corrected
	removalsRead uint64
}

// LogOf returns a job's log in one of its shards.
func (s *Store) LogOf(record *message.JobRecord, shard int) *JobLog {
	return s.logIn(record.Spec.ID, &record.Layout, shard)
}

func (s *Store) logIn(job string, layout *message.Layout, shard int) *JobLog {
	return &JobLog{part: part{s, s.Conn.Shard(shard)}, job: job, stride: layout.StrideOrDefault()}
}

// layoutOf returns where the results of a job are. Those of a copy are all in shard 0.
func (s *Store) layoutOf(ctx context.Context, job string) (*message.Layout, error) {
	record, err := s.Jobs.Record(ctx, job)
	if record == nil || record.Copied {
		return &message.Layout{}, err
	}
	return &record.Layout, nil
}

// logsOf returns the logs that have a job's results.
func (s *Store) logsOf(ctx context.Context, job string) (logs []*JobLog, _ error) {
	layout, err := s.layoutOf(ctx, job)
	if err != nil {
		return nil, err
	}
	for _, shard := range layout.AllParts() {
		logs = append(logs, s.logIn(job, layout, shard))
	}
	return logs, nil
}

// filter returns what matches the job's subjects on a topic.
func (l *JobLog) filter(topic streams.Topic) string {
	switch topic {
	case streams.TopicJournal:
		return topic.Subject(l.job)
	case streams.TopicStep:
		return topic.Subject(l.job, ">")
	default:
		return topic.Subject(l.job, "*")
	}
}

// end returns a place that none of the job's messages on a topic comes after, or 0.
func (l *JobLog) end(ctx context.Context, topic streams.Topic) (uint64, error) {
	last, err := l.conn.Last(ctx, l.filter(topic))
	if last != nil {
		return last.Sequence, nil
	}
	if err != nil {
		return 0, err
	}
	newest, err := l.newestSegment(ctx)
	if newest == nil {
		return 0, err
	}
	return newest.End - 1, nil
}

// LastResult returns a place that none of the results in this log comes after, or 0.
func (l *JobLog) LastResult(ctx context.Context) (uint64, error) { return l.end(ctx, streams.TopicOut) }

// IsFolded reports whether the log has a segment.
func (l *JobLog) IsFolded(ctx context.Context) (bool, error) {
	newest, err := l.newestSegment(ctx)
	return newest != nil, err
}

// RemoveResult takes a result that has been corrected out of the record. A segment
// cannot be changed, so if the log may have one, its readers are told to pass over the result.
func (l *JobLog) RemoveResult(ctx context.Context, task string, mayBeFolded bool) error {
	subject := streams.TopicOut.Subject(l.job, task)
	if mayBeFolded {
		if _, err := l.conn.Write(ctx, streams.TopicFold.Subject(l.job, "removed"), subject); err != nil {
			return err
		}
	}
	return l.conn.Purge(ctx, subject)
}

// readRemovals brings isRemoved up to date.
func (l *JobLog) readRemovals(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	for {
		msg, err := l.conn.Next(ctx, streams.TopicFold.Subject(l.job, "removed"), l.removalsRead+1)
		if msg == nil {
			return err
		}
		var subject string
		if err := streams.Unmarshal(msg.Data, &subject); err != nil {
			return fmt.Errorf("read %s: %w", msg.Subject, err)
		}
		if l.removed == nil {
			l.removed = map[string]bool{}
		}
		l.removed[subject], l.removalsRead = true, msg.Sequence
	}
}

func (l *JobLog) isRemoved(msg *logged) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.removed[msg.Subject]
}
