package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Readers need one order of a job's results, and one number for a place in it. If some results are in
// another shard than 0, each part tells shard 0 of each new span of its own log, and those messages are the order.

// spanBits is how many of the low bits of a result's place count from the start of its span. The others are the span's own place.
const spanBits = 20

// A span is a stretch of one shard's log. It is a stored format.
type span struct {
	Shard int    `json:"shard"`
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
}

// spansEndSubject follows the last span of all the job's parts.
func spansEndSubject(job string) string { return streams.TopicPart.Subject(job, "end") }

// Spans tells the readers of a job about the results of one of its parts.
type Spans struct {
	log     *JobLog
	subject string
	written uint64 // the place in shard 0 of the last span
	covered uint64 // where that ends
}

// OpenSpans goes on from the part's last span.
func (l *JobLog) OpenSpans(ctx context.Context) (*Spans, error) {
	s := &Spans{log: l, subject: streams.TopicPart.Subject(l.job, "span-"+strconv.Itoa(l.conn.ShardNumber()))}
	msg, err := l.store.Conn.Last(ctx, s.subject)
	if msg == nil {
		return s, err
	}
	last, err := streams.Decode[span](ctx, l.store.Conn, msg)
	if err != nil {
		return nil, err
	}
	s.written, s.covered = msg.Sequence, last.Last
	return s, nil
}

// Cover writes the spans for the results up to a place. It fails if anyone else has written one since they were opened.
func (s *Spans) Cover(ctx context.Context, last uint64) error {
	for s.covered < last {
		next := span{Shard: s.log.conn.ShardNumber(), First: s.covered + 1}
		if last-s.covered > 1<<spanBits { // so a long stretch without a result gets no span
			next.First = last
			err := s.log.each(ctx, streams.TopicOut, readSingly, s.covered+1, last, func(first *logged) (bool, error) {
				next.First = first.Sequence
				return true, nil
			})
			if err != nil {
				return err
			}
		}
		next.Last = min(last, next.First+1<<spanBits-1)
		msg, err := s.log.store.Conn.Pack(ctx, s.subject, next)
		if err == nil {
			s.written, err = s.log.store.Conn.PublishAfter(ctx, msg, s.written)
		}
		if err != nil {
			return fmt.Errorf("append to %s: %w", s.subject, err)
		}
		s.covered = next.Last
	}
	return nil
}

// EndSpans tells a job's readers that all its parts have written their last. Call it before the summary.
func (j *Jobs) EndSpans(ctx context.Context, job string) error {
	_, err := j.conn.WriteOnce(ctx, spansEndSubject(job), struct{}{})
	return err
}

// A spanReader reads the results of a job that is not all in shard 0.
type spanReader struct {
	store   *Store
	job     string
	layout  *message.Layout
	scan    scan
	cursors map[int]*cursor // by shard
}

// read is [Results.scan].
func (r *spanReader) read(ctx context.Context, each func(Mark) (bool, error)) (hasEnded bool, _ error) {
	defer func() {
		for _, c := range r.cursors {
			c.close()
		}
	}()
	home := r.store.logIn(r.job, r.layout, 0)
	last, err := r.scan.last(ctx, home, streams.TopicPart)
	if err != nil {
		return false, err
	}
	mode := r.scan.mode
	if mode == readHeaders {
		mode = readWhole
	}
	err = home.each(ctx, streams.TopicPart, mode, (r.scan.after+1)>>spanBits, last, func(msg *logged) (bool, error) {
		hasEnded = msg.Subject == spansEndSubject(r.job)
		if hasEnded {
			return true, nil
		}
		return r.readSpan(ctx, msg, each)
	})
	return hasEnded, err
}

func (r *spanReader) readSpan(ctx context.Context, msg *logged, each func(Mark) (bool, error)) (enough bool, _ error) {
	s, err := streams.Decode[span](ctx, r.store.Conn, msg)
	if err != nil {
		return false, err
	}
	base := msg.Sequence << spanBits
	c := r.cursors[s.Shard]
	if c == nil {
		skipped := max(r.scan.after+1, base) - base
		c = r.store.logIn(r.job, r.layout, s.Shard).cursor(streams.TopicOut, r.scan.mode, min(s.First+skipped, s.Last+1))
		r.cursors[s.Shard] = c
	}
	return c.each(ctx, s.Last, func(result *logged) (bool, error) {
		if isSummary(result) {
			return false, nil
		}
		return each(newMark(c.log, result, base+result.Sequence-s.First))
	})
}
