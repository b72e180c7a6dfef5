package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ErrNoJob means that no job has the id that was asked for.
var ErrNoJob = errors.New("no such job")

// Submit stores a job for the dispatcher, and returns the stream's receipt. If
// the store has no room even for that, the error is a [*tasks.Error].
func (j *Jobs) Submit(ctx context.Context, job *tasks.Job) (receipt uint64, err error) {
	return j.submit(ctx, job, false)
}

func (j *Jobs) submit(ctx context.Context, job *tasks.Job, isTransient bool) (receipt uint64, err error) {
	ctx, cancel := streams.FailWhenFull(ctx)
	defer cancel()
	msg, err := j.conn.Pack(ctx, tasks.SubmitSubject, job)
	if err != nil {
		return 0, err
	}
	if isTransient {
		msg.Header.Set(transientHeader, "true")
	}
	injectTrace(ctx, msg)
	return j.conn.Publish(ctx, msg)
}

// Verdict waits until a dispatcher has dealt with a submission.
func (j *Jobs) Verdict(ctx context.Context, receipt uint64) (*message.Verdict, error) {
	for delay := time.Millisecond; ; delay = min(delay*3/2, 250*time.Millisecond) {
		v, err := streams.Read[message.Verdict](ctx, j.conn, streams.TopicVerdict.Subject(streams.FormatReceipt(receipt)))
		if v != nil || err != nil {
			return v, err
		}
		if err := stopwatch.Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// AwaitsVerdict reports whether a submission is stored, and no dispatcher has dealt with it yet.
func (j *Jobs) AwaitsVerdict(ctx context.Context, receipt uint64) (bool, error) {
	verdict, err := j.conn.Last(ctx, streams.TopicVerdict.Subject(streams.FormatReceipt(receipt)))
	if verdict != nil || err != nil {
		return false, err
	}
	submission, err := j.submission(ctx, receipt)
	return submission != nil, err
}

// PutVerdict records the verdict on a submission, and reports whether it is news.
func (j *Jobs) PutVerdict(ctx context.Context, receipt uint64, v message.Verdict) (first bool, err error) {
	return j.conn.WriteOnce(ctx, streams.TopicVerdict.Subject(streams.FormatReceipt(receipt)), v)
}

// Put records a job, unless its id has a record.
func (j *Jobs) Put(ctx context.Context, record *message.JobRecord) error {
	_, err := j.conn.WriteOnce(ctx, streams.TopicJob.Subject(record.Spec.ID), record)
	return err
}

// Record returns the record of a job, or nil if there is none.
func (j *Jobs) Record(ctx context.Context, id string) (*message.JobRecord, error) {
	return streams.Read[message.JobRecord](ctx, j.conn, streams.TopicJob.Subject(id))
}

// IDs lists the accepted jobs, finished or not, in no order.
func (j *Jobs) IDs(ctx context.Context) ([]string, error) { return jobIDs(ctx, j.conn) }

func jobIDs(ctx context.Context, conn *streams.Conn) ([]string, error) {
	ids, err := conn.Subjects(ctx, conn.LogName(), streams.TopicJob.Subject("*"))
	for i, subject := range ids {
		_, tokens := streams.SplitSubject(subject)
		ids[i] = tokens[0]
	}
	return ids, err
}

// List returns the Status of every accepted job, in no order.
func (j *Jobs) List(ctx context.Context) ([]*tasks.Summary, error) {
	ids, err := j.IDs(ctx)
	summaries := make([]*tasks.Summary, 0, len(ids))
	for _, id := range ids {
		switch summary, err := j.Status(ctx, id); {
		case err == nil:
			summaries = append(summaries, summary)
		case !errors.Is(err, ErrNoJob): // or it has just expired
			return nil, err
		}
	}
	return summaries, err
}

// AsWritten returns an accepted job as it was submitted.
func (j *Jobs) AsWritten(ctx context.Context, record *message.JobRecord) (tasks.Job, error) {
	msg, err := j.submission(ctx, record.Receipt)
	if err != nil {
		return tasks.Job{}, err
	}
	if msg == nil {
		return tasks.Job{}, ErrNoJob
	}
	data, err := j.conn.Body(ctx, msg.Header, msg.Data)
	if err != nil {
		return tasks.Job{}, fmt.Errorf("read the submission of %s: %w", record.Spec.ID, err)
	}
	return tasks.ParseJob(data)
}

// submission returns the message with this receipt, or nil.
func (j *Jobs) submission(ctx context.Context, receipt uint64) (*jetstream.RawStreamMsg, error) {
	msg, err := streams.Find(ctx, j.conn, func() (*jetstream.RawStreamMsg, error) {
		return j.conn.Log.GetMsg(ctx, receipt)
	}, jetstream.ErrMsgNotFound)
	if msg != nil && msg.Subject != tasks.SubmitSubject {
		return nil, nil
	}
	return msg, err
}

// checkListed returns ErrNoJob for a job that has begun to expire.
func (j *Jobs) checkListed(ctx context.Context, job string) error {
	record, err := j.conn.Last(ctx, streams.TopicJob.Subject(job))
	if record == nil {
		return cmp.Or(err, ErrNoJob)
	}
	return nil
}

// whileListed returns a context that ends if job expires, so that a reader does
// not wait for results that are gone.
func (j *Jobs) whileListed(ctx context.Context, job string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stopWatching := stopwatch.Every(ctx, 5*time.Second, func(ctx context.Context) {
		if err := j.checkListed(ctx, job); errors.Is(err, ErrNoJob) {
			cancel(fmt.Errorf("the job %s expired while its results were read: %w", job, err))
		}
	})
	return ctx, func() {
		cancel(nil)
		stopWatching()
	}
}
