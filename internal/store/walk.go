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

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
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

	trust *message.Trust
	msg   jetstream.Msg // nil if only the headers have come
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
func (rs *Results) Walk(ctx context.Context, job string, w Walk, each func(Mark) (enough bool, err error)) (*tasks.Summary, error) {
	summary, err := rs.store.Jobs.Status(ctx, job)
	if err != nil {
		return nil, err
	}
	filter := streams.TopicOut.Subject(job, "*")
	var end *jetstream.RawStreamMsg
	if !w.Follow || summary.Status != tasks.StatusRunning {
		end, err = rs.conn.Last(ctx, filter)
		if end == nil || end.Sequence <= w.After {
			return summary, err
		}
	}
	ctx, stop := rs.store.Jobs.whileListed(ctx, job)
	defer stop()
	from := jetstream.OrderedConsumerConfig{FilterSubjects: []string{filter}, OptStartSeq: w.After + 1, HeadersOnly: w.Skim}
	err = rs.conn.Consume(ctx, from, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		if _, tokens := streams.SplitSubject(msg.Subject()); tokens[1] == tasks.SummaryToken {
			var err error
			summary, err = rs.store.Jobs.awaitSummary(ctx, job)
			return true, err
		}
		mark := Mark{Seq: meta.Sequence.Stream, Time: meta.Timestamp, trust: trustOf(msg.Headers())}
		mark.parse(msg.Headers().Get(markHeader))
		if !w.Skim {
			mark.msg = msg
		}
		enough, err := each(mark)
		return enough || end != nil && mark.Seq >= end.Sequence, err
	})
	return summary, err
}

// Peek returns the result at a mark with its data and evidence, and perhaps without its formats, steps and report.
func (rs *Results) Peek(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	r, err := rs.stored(ctx, job, m)
	if err != nil {
		return nil, err
	}
	maps.DeleteFunc(r.Blobs, func(field string, _ tasks.Blob) bool {
		return !slices.Contains([]string{"data", "evidence", "ungrounded", "rejected", "diff", "previous", "input"}, field)
	})
	return r, rs.conn.RestoreFields(ctx, &r.Blobs, r)
}

func (rs *Results) stored(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	var data []byte
	if m.msg != nil {
		data = m.msg.Data()
	} else if msg, err := rs.conn.Next(ctx, rs.conn.Log, streams.TopicOut.Subject(job, "*"), m.Seq); err != nil {
		return nil, err
	} else if msg == nil {
		return nil, ErrNoJob
	} else {
		data = msg.Data
	}
	r := &tasks.Result{}
	if err := streams.Unmarshal(data, r); err != nil {
		return nil, fmt.Errorf("read result %d of %s: %w", m.Seq, job, err)
	}
	return r, nil
}

// Read returns the result at a mark, whole.
func (rs *Results) Read(ctx context.Context, job string, m Mark) (*tasks.Result, error) {
	r, err := rs.stored(ctx, job, m)
	if err != nil {
		return nil, err
	}
	return r, rs.conn.RestoreFields(ctx, &r.Blobs, r)
}
