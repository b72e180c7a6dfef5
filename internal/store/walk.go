package store

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// markHeader repeats a result's status, tokens and cost, so that a long record
// can be counted and paged without its pages being read.
const markHeader = "Trawl-Mark"

// A Mark is what is known of a stored result without reading it.
type Mark struct {
	Seq    uint64 // its place in the job's record
	Time   time.Time
	Status tasks.Status
	Tokens int64
	Cost   tasks.Cost // the part that is known

	trust *message.Trust
	msg   *logged // nil if only the headers have come
	log   *JobLog
	at    uint64 // its place in that log
}

func newMark(log *JobLog, msg *logged, seq uint64) Mark {
	m := Mark{Seq: seq, Time: msg.Time, trust: trustOf(msg.Header), log: log, at: msg.Sequence}
	m.parse(msg.Header.Get(markHeader))
	if msg.Header.Get(nats.MsgSize) == "" { // which the server sends in place of the data
		m.msg = msg
	}
	return m
}

// reread returns the message at a mark, or the next one if that result has been removed. It is nil if there is none.
func (m Mark) reread(ctx context.Context) (found *logged, _ error) {
	err := m.log.each(ctx, streams.TopicOut, readSingly, m.at, noEnd, func(msg *logged) (bool, error) {
		found = msg
		return true, nil
	})
	return found, err
}

func isSummary(msg *logged) bool { return strings.HasSuffix(msg.Subject, "."+tasks.SummaryToken) }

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
	how := scan{after: w.After, follow: w.Follow && summary.Status == tasks.StatusRunning}
	if w.Skim {
		how.mode = readHeaders
	}
	ctx, stop := rs.store.Jobs.whileListed(ctx, job)
	defer stop()
	hasEnded, err := rs.scan(ctx, job, how, each)
	if hasEnded && err == nil && summary.Status == tasks.StatusRunning {
		return rs.store.Jobs.awaitSummary(ctx, job)
	}
	return summary, err
}

// A scan says which of a job's results to read, and how.
type scan struct {
	after  uint64
	mode   readMode
	follow bool
}

// last returns where the scan ends on a topic of a log.
func (s scan) last(ctx context.Context, log *JobLog, topic streams.Topic) (uint64, error) {
	if s.follow || s.mode == readSingly {
		return noEnd, nil
	}
	return log.end(ctx, topic)
}

// scan passes each the marks of a job's results, until it reports that it has had enough. It reports whether it has met the job's end.
func (rs *Results) scan(ctx context.Context, job string, how scan, each func(Mark) (enough bool, err error)) (hasEnded bool, _ error) {
	layout, err := rs.store.layoutOf(ctx, job)
	if err != nil {
		return false, err
	}
	if !layout.IsAtHome() {
		return (&spanReader{rs.store, job, layout, how, map[int]*cursor{}}).read(ctx, each)
	}
	log := rs.store.logIn(job, layout, 0)
	last, err := how.last(ctx, log, streams.TopicOut)
	if err != nil {
		return false, err
	}
	err = log.each(ctx, streams.TopicOut, how.mode, how.after+1, last, func(msg *logged) (bool, error) {
		if isSummary(msg) {
			hasEnded = true
			return last == noEnd, nil // the copy of a job has its summary first
		}
		return each(newMark(log, msg, msg.Sequence))
	})
	return hasEnded, err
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
	msg := m.msg
	if msg == nil {
		var err error
		msg, err = m.reread(ctx)
		if msg == nil {
			return nil, cmp.Or(err, ErrNoJob)
		}
	}
	r := &tasks.Result{}
	if err := streams.Unmarshal(msg.Data, r); err != nil {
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
