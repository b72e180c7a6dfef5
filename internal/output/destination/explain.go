package destination

import (
	"context"
	"errors"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An explainer makes a destination's errors fit to be stored and shown.
type explainer struct {
	label string
	mask  *secret.Mask
}

// explain returns err as one line that names the destination and holds no secret. A refusal stays one, and the guard's becomes one.
func (e explainer) explain(err error) error {
	if err == nil {
		return nil
	}
	describe := func(cause error) string { return e.label + ": " + export.PlainLine(e.mask.Text(cause.Error())) }
	if refusal := asRefusal(err); refusal != nil {
		return tasks.Errorf(refusal.Code, "%s", describe(refusal))
	}
	return &failure{describe(err), err}
}

// asRefusal returns nil for any other error.
func asRefusal(err error) *tasks.Error {
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return tasks.Errorf(access.CodeOf(refusal), "%v", refusal)
	}
	refusal, _ := errors.AsType[*tasks.Error](err)
	return refusal
}

// A failure has a message of its own. Its cause is only for [errors.Is] and [errors.As].
type failure struct {
	message string
	cause   error
}

func (f *failure) Error() string { return f.message }
func (f *failure) Unwrap() error { return f.cause }

type explainedSink struct {
	sink.Sink
	explainer
}

func (s explainedSink) Write(ctx context.Context, r *tasks.Result) error {
	return s.explain(s.Sink.Write(ctx, r))
}

func (s explainedSink) Flush(ctx context.Context) (sink.Progress, error) {
	progress, err := s.Sink.Flush(ctx)
	return progress, s.explain(err)
}

func (s explainedSink) Finish(ctx context.Context, summary *tasks.Summary) error {
	return s.explain(s.Sink.Finish(ctx, summary))
}

type explainedAsker struct {
	explainedSink
	asker sink.Asker
}

func (s explainedAsker) Ask(ctx context.Context, ask *tasks.Ask) error {
	return s.explain(s.asker.Ask(ctx, ask))
}
