package store

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"go.opentelemetry.io/otel/propagation"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An Observer hears what one process does through its queue. Its methods are
// called concurrently, and must not block.
type Observer interface {
	// BeginStage returns the context in which a ticket is run. end is called
	// when the worker is through with it.
	BeginStage(ctx context.Context, stage Stage) (_ context.Context, end func())

	// Stored and Ended hear of each result and summary in the one process that
	// wrote it first. A job that was refused has no record.
	Stored(*tasks.Result)
	Ended(*JobRecord, *tasks.Summary)

	// Spent hears of each model call.
	Spent(tasks.Usage)
}

// A Stage is one delivery of a ticket.
type Stage struct {
	*Work
	Record   *JobRecord
	Released time.Time
	Delivery uint64 // counting from 1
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

type unobserved struct{}

func (unobserved) BeginStage(ctx context.Context, _ Stage) (context.Context, func()) {
	return ctx, func() {}
}
func (unobserved) Stored(*tasks.Result)             {}
func (unobserved) Ended(*JobRecord, *tasks.Summary) {}
func (unobserved) Spent(tasks.Usage)                {}

// traceHeader carries a submitter's trace, in the W3C's format.
const traceHeader = "traceparent"

// injectTrace has msg name the span in ctx, if there is one.
func injectTrace(ctx context.Context, msg *nats.Msg) {
	carrier := propagation.MapCarrier{}
	if (propagation.TraceContext{}).Inject(ctx, carrier); carrier[traceHeader] != "" {
		msg.Header.Set(traceHeader, carrier[traceHeader])
	}
}

// traceParent returns the span that a message names. NATS headers keep their
// case, and HTTP's libraries capitalize this one.
func traceParent(header nats.Header) string {
	return fmt.Sprintf("%.55s", cmp.Or(header.Get(traceHeader), header.Get("Traceparent")))
}

// observe tells the Observer of a ticket, unless its job is gone.
func (s *server) observe(ctx context.Context, w *Work, meta *jetstream.MsgMetadata) (_ context.Context, end func()) {
	job, _ := s.jobOf(ctx, &w.Ticket) // attempt meets the same error
	if job == nil {
		return unobserved{}.BeginStage(ctx, Stage{})
	}
	return s.q.cfg.Observer.BeginStage(ctx, Stage{w, job.record, meta.Timestamp, meta.NumDelivered})
}
