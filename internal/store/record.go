package store

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// markHeader repeats a result's status, tokens and cost, so that a long record
// can be counted and paged without its pages being read.
const markHeader = "Trawl-Mark"

// A Mark is what is known of a stored result without reading it.
type Mark struct {
	Seq    uint64 // its place in the log
	Time   time.Time
	Status tasks.Status
	Tokens int64
	Cost   tasks.Cost // the part that is known

	standing *Standing
	msg      jetstream.Msg // nil if only the headers have come
}

func markOf(r *tasks.Result) string {
	return fmt.Sprintf("%s %d %d", r.Status, r.Usage.TotalTokens, r.Usage.CostUSD.Nano)
}

func (m *Mark) parse(header string) {
	fields := append(strings.Fields(header), "", "", "")
	m.Status = tasks.Status(fields[0])
	m.Tokens, _ = strconv.ParseInt(fields[1], 10, 64)
	m.Cost.Nano, _ = strconv.ParseInt(fields[2], 10, 64)
}

// A Walk says how to go through a job's record.
type Walk struct {
	// After is the Seq of the last result that is not wanted.
	After uint64
	// Follow waits for the job to end. Otherwise the walk ends at the last result so far.
	Follow bool
	// Skim is for a walk that reads few of the results that it passes.
	Skim bool
}

// Walk passes each a mark for each of a job's results, in order, until it
// reports that it has had enough. It returns the job's summary.
func (q *Queue) Walk(ctx context.Context, job string, w Walk, each func(Mark) (enough bool, err error)) (*tasks.Summary, error) {
	summary, err := q.Status(ctx, job)
	if err != nil {
		return nil, err
	}
	filter := topicOut.subject(job, "*")
	var end *jetstream.RawStreamMsg
	if !w.Follow || summary.Status != tasks.StatusRunning {
		if end, err = q.last(ctx, filter); end == nil || end.Sequence <= w.After {
			return summary, err
		}
	}
	ctx, stop := q.whileListed(ctx, job)
	defer stop()
	from := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, OptStartSeq: w.After + 1, HeadersOnly: w.Skim}
	err = q.consume(ctx, from, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		if _, tokens := splitSubject(msg.Subject()); tokens[1] == tasks.SummaryToken {
			var err error
			summary, err = q.awaitSummary(ctx, job)
			return true, err
		}
		mark := Mark{Seq: meta.Sequence.Stream, Time: meta.Timestamp, standing: standingOf(msg.Headers())}
		if mark.parse(msg.Headers().Get(markHeader)); !w.Skim {
			mark.msg = msg
		}
		enough, err := each(mark)
		return enough || end != nil && mark.Seq >= end.Sequence, err
	})
	return summary, err
}

// awaitSummary returns the summary of a job that is known to have ended. In a
// cluster, a replica may deliver it a moment before the stream's leader can return it.
func (q *Queue) awaitSummary(ctx context.Context, job string) (*tasks.Summary, error) {
	for {
		summary, err := q.Status(ctx, job)
		if err != nil || summary.Status != tasks.StatusRunning {
			return summary, err
		}
		if err := stopwatch.Sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// Peek returns the result at a mark with its data and evidence, and perhaps without its formats, steps and report.
func (q *Queue) Peek(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	r, err := q.stored(ctx, job, m)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(r.Blobs, func(field string, _ tasks.Blob) bool {
		return !slices.Contains([]string{"data", "evidence", "ungrounded", "rejected", "diff", "previous"}, field)
	})
	return r, q.restoreFields(ctx, &r.Blobs, r)
}

func (q *Queue) stored(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	var data []byte
	if m.msg != nil {
		data = m.msg.Data()
	} else if msg, err := q.next(ctx, q.log, topicOut.subject(job, "*"), m.Seq); err != nil {
		return nil, err
	} else if msg == nil {
		return nil, ErrNoJob
	} else {
		data = msg.Data
	}
	r := &tasks.Result{}
	if err := unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("read result %d of %s: %w", m.Seq, job, err)
	}
	return r, nil
}

// Read returns the result at a mark, whole.
func (q *Queue) Read(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	r, err := q.stored(ctx, job, m)
	if err != nil {
		return nil, err
	}
	return r, q.restoreFields(ctx, &r.Blobs, r)
}

// Results passes a job's stored results to each, whole and in the order of
// [Queue.WalkSettled], and returns its summary. With follow it waits for the job to end.
func (q *Queue) Results(ctx context.Context, job string, follow bool, each func(*tasks.Result) error) (*tasks.Summary, error) {
	return q.WalkSettled(ctx, job, follow, func(m Mark) error {
		r, err := q.Read(ctx, job, m)
		if err != nil {
			return err
		}
		return each(r)
	})
}

// Result returns a task's result, whole, or nil if it has none.
func (q *Queue) Result(ctx context.Context, job, task string) (*tasks.Result, error) {
	if !tasks.ValidID(job) || !tasks.ValidID(task) || task == tasks.SummaryToken {
		return nil, nil
	}
	r, err := read[tasks.Result](ctx, q, topicOut.subject(job, task))
	if r == nil {
		return nil, err
	}
	return r, q.restoreFields(ctx, &r.Blobs, r)
}

// Connected reports whether a call would reach the server now, for a caller that will not sit out an outage.
func (q *Queue) Connected() bool { return q.conn.IsConnected() }

// Await waits for a job to end, and returns its summary.
func (q *Queue) Await(ctx context.Context, job string) (*tasks.Summary, error) {
	ctx, stop := q.whileListed(ctx, job)
	defer stop()
	ended := func(jetstream.Msg, *jetstream.MsgMetadata) (bool, error) { return true, nil }
	if err := q.scan(ctx, []string{topicOut.subject(job, tasks.SummaryToken)}, 1, ended); err != nil {
		return nil, err
	}
	return q.Status(ctx, job)
}
