package store

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// ErrNoJob means that no job has the id that was asked for.
var ErrNoJob = errors.New("no such job")

// Submit stores a job for the dispatcher, and returns the stream's receipt. If
// the store has no room even for that, the error is a [*tasks.Error].
func (q *Queue) Submit(ctx context.Context, job *tasks.Job) (receipt uint64, err error) {
	ctx, cancel := unlessFull(ctx)
	defer cancel()
	msg, err := q.pack(ctx, tasks.SubmitSubject, job)
	if err != nil {
		return 0, err
	}
	injectTrace(ctx, msg)
	return q.publish(ctx, msg)
}

// Verdict waits until a dispatcher has dealt with a submission.
func (q *Queue) Verdict(ctx context.Context, receipt uint64) (*Verdict, error) {
	for delay := time.Millisecond; ; delay = min(delay*3/2, 250*time.Millisecond) {
		if v, err := read[Verdict](ctx, q, topicVerdict.subject(itoa(receipt))); v != nil || err != nil {
			return v, err
		}
		if err := stopwatch.Sleep(ctx, delay); err != nil {
			return nil, err
		}
	}
}

// Accepted is Verdict for a caller who needs only the job's id. A refusal is a [*tasks.Error].
func (q *Queue) Accepted(ctx context.Context, receipt uint64) (id string, err error) {
	verdict, err := q.Verdict(ctx, receipt)
	if err != nil {
		return "", err
	}
	summary, err := q.Summary(ctx, verdict.Job)
	if summary != nil && summary.Kind == "" { // it never had a record
		return "", summary.Error
	}
	return verdict.Job, err
}

// Status returns a job's summary, or its summary so far.
func (q *Queue) Status(ctx context.Context, job string) (*tasks.Summary, error) {
	if !tasks.ValidID(job) {
		return nil, ErrNoJob
	}
	summary, err := q.Summary(ctx, job)
	if err != nil {
		return nil, err
	}
	if summary != nil && summary.Kind != "" { // a refusal never had a record
		if err := q.checkListed(ctx, job); err != nil {
			return nil, err
		}
	}
	if summary != nil {
		if err := q.fillCompleteness(ctx, summary); err != nil {
			return nil, err
		}
		return summary, q.restoreFields(ctx, &summary.Blobs, summary)
	}
	progress, revision, err := load[tasks.Summary](ctx, q, keyProgress+job)
	if err != nil || revision != 0 {
		return &progress, err
	}
	record, err := q.Job(ctx, job)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, ErrNoJob
	}
	return new(record.Summary()), nil
}

// checkListed returns ErrNoJob for a job that has begun to expire.
func (q *Queue) checkListed(ctx context.Context, job string) error {
	record, err := q.last(ctx, topicJob.subject(job))
	if record == nil {
		return cmp.Or(err, ErrNoJob)
	}
	return nil
}

// whileListed returns a context that ends if job expires, so that a reader does
// not wait for results that are gone.
func (q *Queue) whileListed(ctx context.Context, job string) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	var watcher sync.WaitGroup
	watcher.Go(func() {
		for stopwatch.Sleep(ctx, 5*time.Second) == nil {
			if err := q.checkListed(ctx, job); errors.Is(err, ErrNoJob) {
				cancel(fmt.Errorf("the job %s expired while its results were read: %w", job, err))
			}
		}
	})
	return ctx, func() {
		cancel(nil)
		watcher.Wait()
	}
}

// Cancel orders a job to stop. The order is stored, so it holds for workers and
// dispatchers that are away. The job's summary says when it has stopped.
func (q *Queue) Cancel(ctx context.Context, job string) error {
	if summary, err := q.Status(ctx, job); err != nil || summary.Status != tasks.StatusRunning {
		return err
	}
	ctx, cancel := unlessFull(ctx)
	defer cancel()
	return q.halt(ctx, job, tasks.Errorf(tasks.CodeCanceled, "the job was canceled"))
}

// CancelPatience is how long a caller who is leaving waits for Stop.
const CancelPatience = 10 * time.Second

// Stop cancels a job, and returns its summary once it has ended.
func (q *Queue) Stop(ctx context.Context, job string) (*tasks.Summary, error) {
	if err := q.Cancel(ctx, job); err != nil {
		return nil, err
	}
	return q.Await(ctx, job)
}

// Events passes a job's live events to each, one at a time, until stop is called.
func (q *Queue) Events(job string, each func(tasks.Event)) (stop func(), err error) {
	sub, err := q.conn.Subscribe(tasks.EventSubject(job, "*"), func(msg *nats.Msg) {
		var event tasks.Event
		if json.Unmarshal(msg.Data, &event) == nil {
			each(event)
		}
	})
	return func() { _ = sub.Unsubscribe() }, err
}

// Jobs returns the Status of every accepted job, in no order.
func (q *Queue) Jobs(ctx context.Context) ([]*tasks.Summary, error) {
	ids, err := q.JobIDs(ctx)
	summaries := make([]*tasks.Summary, 0, len(ids))
	for _, id := range ids {
		switch summary, err := q.Status(ctx, id); {
		case err == nil:
			summaries = append(summaries, summary)
		case !errors.Is(err, ErrNoJob): // or it has just expired
			return nil, err
		}
	}
	return summaries, err
}
