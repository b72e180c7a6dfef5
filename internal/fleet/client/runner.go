package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// MaxCallers is how many callers one process lets wait for their jobs at once.
	MaxCallers = 512
	// RetryAfter is how long a caller who got [ErrBusy] should wait.
	RetryAfter = 2 * time.Second

	// maxAnswerBytes bounds the results of one [Answer], which are all in memory.
	maxAnswerBytes = 256 << 20
)

// ErrBusy means that a [Runner] has as many callers as it takes. HTTP answers it with 429 and [RetryAfter].
var ErrBusy = errors.New("too many callers are waiting for their jobs; try again shortly, or submit a job and fetch its results later")

// A Runner runs small jobs for callers who wait for the results. It is safe for concurrent use.
type Runner struct {
	callers *semaphore.Weighted
}

// NewRunner returns a Runner that takes so many callers at once.
func NewRunner(maxCallers int) *Runner {
	return &Runner{callers: semaphore.NewWeighted(int64(maxCallers))}
}

// An Answer is a job that has ended, with its results in the order in which they came.
type Answer struct {
	Summary *tasks.Summary
	Results []*tasks.Result
}

// Run runs a job to its end, and cancels it if ctx ends first. A refusal is a [*tasks.Error].
// A job that has no id is given one, and may expire early, since its caller has its results.
func (r *Runner) Run(ctx context.Context, s *store.Store, job tasks.Job) (*Answer, error) {
	return r.RunFor(ctx, s, job, 0)
}

// RunFor is Run, but cancels a job that takes longer than limit, and returns what it has by then. A limit of 0 is none.
func (r *Runner) RunFor(ctx context.Context, s *store.Store, job tasks.Job, limit time.Duration) (*Answer, error) {
	if !r.callers.TryAcquire(1) {
		return nil, ErrBusy
	}
	defer r.callers.Release(1)

	if job.Schedule != "" {
		return nil, tasks.Invalidf("schedule", "cannot be waited for; remove it, or submit the job")
	}
	resolved, err := job.Resolve() // as the dispatcher will, so that a mistake leaves nothing in the store
	if err != nil {
		return nil, err
	}
	isTransient := job.ID == ""
	job.ID = cmp.Or(job.ID, NewID(resolved.Kind))

	if limit > 0 {
		// It is tried again, since the job may not have been accepted yet.
		stopCanceling := stopwatch.Every(ctx, limit, func(ctx context.Context) { _ = s.Jobs.Cancel(ctx, job.ID) })
		defer stopCanceling()
	}
	summary, after, err := s.Jobs.Run(ctx, &job, isTransient)
	if err != nil {
		if ctx.Err() != nil {
			abandon(ctx, s, after, job.ID)
		}
		return nil, err
	}
	if summary.Kind == "" { // it never had a record
		return nil, summary.Error
	}
	return readAnswer(ctx, s, summary, after)
}

// NewID is [tasks.NewID] with enough randomness for thousands of jobs a second.
func NewID(kind tasks.Kind) string { return tasks.NewID(kind) + strings.ToLower(rand.Text()[:8]) }

// abandon cancels the job of a submission whose caller has gone. If that fails, the job runs to its end.
func abandon(ctx context.Context, s *store.Store, receipt uint64, id string) {
	if receipt == 0 {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	_ = s.Jobs.CancelSubmission(ctx, receipt, id)
}

func readAnswer(ctx context.Context, s *store.Store, summary *tasks.Summary, after uint64) (*Answer, error) {
	answer, total := &Answer{Summary: summary}, 0
	err := s.Results.After(ctx, summary.Job, after, func(stored store.Stored) (bool, error) {
		total += stored.Size
		if total > maxAnswerBytes {
			message := fmt.Sprintf("the results are over the limit of %d MiB for one answer; fetch them as those of the job %s",
				maxAnswerBytes>>20, summary.Job)
			return true, &tasks.Error{Code: tasks.CodeTooLarge, Message: message}
		}
		answer.Results = append(answer.Results, stored.Result)
		return false, nil
	})
	return answer, err
}
