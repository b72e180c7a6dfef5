package client

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An Admission is a dispatcher's answer to a submission.
type Admission struct {
	// ID is the job's, which the dispatcher chooses for a job that has none.
	ID string
	// Repeat is set if the same job had that id already.
	Repeat bool
	// Refusal is the summary of a job that was refused, and otherwise nil.
	Refusal *tasks.Summary
	// Scheduled is the summary of a job whose schedule has been kept, and otherwise nil.
	Scheduled *tasks.Summary
}

// A Delay says what to do if no dispatcher answers soon. The zero Delay waits on.
type Delay struct {
	After time.Duration
	// KeepWaiting is called once. If it returns false, the job counts as accepted,
	// since it is stored and a dispatcher will take it up.
	KeepWaiting func() bool
}

// Submit stores a job, and waits for a dispatcher to accept or refuse it.
func Submit(ctx context.Context, s *store.Store, job *tasks.Job, delay Delay) (*Admission, error) {
	receipt, err := s.Jobs.Submit(ctx, job)
	if err != nil {
		return nil, err
	}
	if delay.KeepWaiting != nil {
		soon, cancel := context.WithTimeout(ctx, delay.After)
		defer cancel()
		_, err := s.Jobs.Verdict(soon, receipt)
		isLate := errors.Is(err, context.DeadlineExceeded)
		if isLate && !delay.KeepWaiting() {
			return &Admission{ID: cmp.Or(job.ID, tasks.ReceiptID(receipt))}, nil
		}
	}
	verdict, err := s.Jobs.Verdict(ctx, receipt)
	if err != nil {
		return nil, err
	}
	admission := &Admission{ID: verdict.Job, Repeat: verdict.Repeat}
	summary, err := s.Jobs.Summary(ctx, verdict.Job)
	switch {
	case summary == nil:
	case summary.Status == tasks.StatusScheduled:
		admission.Scheduled = summary
	case summary.Kind == "": // it never had a record
		admission.Refusal = summary
	}
	return admission, err
}

// stopTimeout is how long a caller who is leaving waits for its job to stop.
const stopTimeout = 10 * time.Second

// Stop cancels a job for a caller whose context may have ended, and returns the job's summary.
func Stop(ctx context.Context, s *store.Store, id string) (*tasks.Summary, error) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopTimeout)
	defer cancel()
	if err := s.Jobs.Cancel(ctx, id); err != nil {
		return nil, err
	}
	return s.Jobs.Await(ctx, id)
}
