package worker

import (
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// A Observer hears of each ticket that a worker runs. It is called concurrently, and must not block.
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

// Outcome is for a stage that has ended.
func (s Stage) Outcome() Outcome {
	switch {
	case s.stored:
		return OutcomeResult
	case s.step.Wait.For > 0:
		return OutcomePutOff
	case s.step.Next != "":
		return OutcomeHandedOn
	case s.step.End != nil:
		return OutcomeSitemap
	}
	return OutcomeNone
}

// An Outcome says how a Stage ended.
type Outcome string

// The outcomes.
const (
	OutcomeResult   Outcome = "ended" // with the task's result
	OutcomeSitemap  Outcome = "read"
	OutcomeHandedOn Outcome = "handed_on"
	OutcomePutOff   Outcome = "put_off"
	OutcomeNone     Outcome = "left" // to another worker, or to none if the job was stopped
)

// observe tells the Observer of a ticket, unless its job is gone.
func (s *server) observe(ctx context.Context, w *Work, delivery *store.Delivery) (_ context.Context, end func()) {
	job, _ := s.jobOf(ctx, &w.Ticket) // attempt meets the same error
	if job == nil || s.Observer == nil {
		return ctx, func() {}
	}
	return s.Observer.BeginStage(ctx, Stage{w, job.record, delivery.Released, delivery.Count})
}
