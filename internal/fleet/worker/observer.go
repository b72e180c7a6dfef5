package worker

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// An Observer hears of each ticket that a worker runs. It is called concurrently, and must not block.
type Observer interface {
	// BeginStage returns the context in which a ticket is run. end is called
	// when the worker is through with it.
	BeginStage(ctx context.Context, stage Stage) (_ context.Context, end func())
}

// A Stage is one delivery of a ticket.
type Stage struct {
	*Work
	Record   *message.JobRecord
	Released time.Time
	Delivery uint64 // counting from 1
}

// Ending reports what the worker stored. Call it only after the stage has ended.
func (s Stage) Ending() Ending {
	switch {
	case s.stored:
		return EndingResult
	case s.step.Wait.For > 0:
		return EndingPostponed
	case s.step.Next != "":
		return EndingHandedOff
	case s.step.End != nil:
		return EndingSitemap
	}
	return EndingNone
}

// An Ending is the label that metrics and traces give to a finished Stage.
type Ending string

// The endings.
const (
	EndingResult    Ending = "ended" // with the task's result
	EndingSitemap   Ending = "read"
	EndingHandedOff Ending = "handed_on"
	EndingPostponed Ending = "put_off"
	EndingNone      Ending = "left" // to another worker, or to none if the job was stopped
)

// observe tells the Observer of a ticket, unless its job is gone.
func (s *server) observe(ctx context.Context, w *Work, delivery *store.Delivery) (_ context.Context, end func()) {
	job, _ := s.jobOf(ctx, &w.Ticket) // attempt meets the same error
	if job == nil || s.Observer == nil {
		return ctx, func() {}
	}
	return s.Observer.BeginStage(ctx, Stage{w, job.record, delivery.Released, delivery.Count})
}
