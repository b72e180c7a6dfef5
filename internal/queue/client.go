package queue

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/stopwatch"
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

// Results passes a job's stored results to each, in order and with their blobs
// fetched, and returns its summary. With follow it waits for the job to end;
// otherwise it stops at the last result so far.
func (q *Queue) Results(ctx context.Context, job string, follow bool, each func(*tasks.Result) error) (*tasks.Summary, error) {
	summary, err := q.Status(ctx, job)
	if err != nil {
		return nil, err
	}
	filter := topicOut.subject(job, "*")
	var end *jetstream.RawStreamMsg
	if !follow {
		if end, err = q.last(ctx, filter); end == nil {
			return summary, err
		}
	}
	ctx, stop := q.whileListed(ctx, job)
	defer stop()
	err = q.scan(ctx, []string{filter}, 1, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (bool, error) {
		if _, tokens := splitSubject(msg.Subject()); tokens[1] == tasks.SummaryToken {
			var err error
			summary, err = q.Status(ctx, job)
			return true, err
		}
		var r tasks.Result
		if err := json.Unmarshal(msg.Data(), &r); err != nil {
			return false, fmt.Errorf("read %s: %w", msg.Subject(), err)
		}
		if err := q.restoreFields(ctx, &r.Blobs, &r); err != nil {
			return false, err
		}
		return end != nil && meta.Sequence.Stream >= end.Sequence, each(&r)
	})
	return summary, err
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
