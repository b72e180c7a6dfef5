package store

import (
	"cmp"
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"go.opentelemetry.io/otel/propagation"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An Observer hears what one process stores. Its methods are called concurrently, and must not block.
type Observer interface {
	// Stored and Ended hear of each result and summary in the one process that
	// wrote it first. A job that was refused has no record.
	Stored(*tasks.Result)
	Ended(*message.JobRecord, *tasks.Summary)

	// Spent hears of each model call.
	Spent(tasks.Usage)
}

type unobserved struct{}

func (unobserved) Stored(*tasks.Result)                     {}
func (unobserved) Ended(*message.JobRecord, *tasks.Summary) {}
func (unobserved) Spent(tasks.Usage)                        {}

// traceHeader carries a submitter's trace, in the W3C's format.
const traceHeader = "traceparent"

// injectTrace has msg name the span in ctx, if there is one.
func injectTrace(ctx context.Context, msg *nats.Msg) {
	carrier := propagation.MapCarrier{}
	(propagation.TraceContext{}).Inject(ctx, carrier)
	if carrier[traceHeader] != "" {
		msg.Header.Set(traceHeader, carrier[traceHeader])
	}
}

// traceParent returns the span that a message names. NATS headers keep their
// case, and HTTP's libraries capitalize this one.
func traceParent(header nats.Header) string {
	return fmt.Sprintf("%.55s", cmp.Or(header.Get(traceHeader), header.Get("Traceparent")))
}
