package store

import (
	"context"
	"fmt"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxCorrections is how often one page's result can be replaced. The last time, a model reads it.
const MaxCorrections = 2

// CorrectionID returns the id of the task that replaces the result of the task id:
// the next number. A page's result can so be found from its URL, corrected or not.
func CorrectionID(id string) string {
	number, _ := strconv.ParseUint(id, 16, 64) // a page's id is in hexadecimal
	return fmt.Sprintf("%016x", number+1)
}

// Doubted returns the result that the task is to replace. It is nil in a retry, since the earlier job has it.
func (w *Work) Doubted(ctx context.Context) (*tasks.Result, error) {
	return w.q.Result(ctx, w.Job, w.Corrects)
}

// RemoveResult takes a result that has been corrected out of its job's record.
func (q *Queue) RemoveResult(ctx context.Context, job, task string) error {
	return q.do(ctx, func() error { return q.log.Purge(ctx, jetstream.WithPurgeSubject(topicOut.subject(job, task))) })
}

// hasResult reports whether a task has a result, or had one that was corrected.
func (q *Queue) hasResult(ctx context.Context, job, task string) (bool, error) {
	for range MaxCorrections + 1 {
		if msg, err := q.last(ctx, topicOut.subject(job, task)); msg != nil || err != nil {
			return msg != nil, err
		}
		task = CorrectionID(task)
	}
	return false, nil
}

// latestResult returns a task's result, or else the one that has replaced it
// within so many corrections. It is nil if there is none.
func (q *Queue) latestResult(ctx context.Context, job, task string, corrections int) (*tasks.Result, error) {
	for range corrections + 1 {
		r, err := read[tasks.Result](ctx, q, topicOut.subject(job, task))
		if r != nil || err != nil {
			return r, err
		}
		task = CorrectionID(task)
	}
	return nil, nil
}
