// Package telemetry owns what an operator sees of a running fleet: metrics,
// traces, and the ids on log lines. The packages below it offer small hooks and
// know nothing of either Prometheus or a collector.
//
// It keeps no global state, so several fleets can share a process.
package telemetry

import (
	"context"
	"log/slog"
	"net/url"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes one process's telemetry.
type Config struct {
	// Service names the process in traces.
	Service string

	// Collector takes the traces. Default: none are made.
	Collector *Collector

	Logger *slog.Logger
}

// Telemetry is a [store.Observer], and the other hooks of one process.
type Telemetry struct {
	metrics
	tracing
	log *slog.Logger
}

// New returns a Telemetry, which must be closed. It contacts nobody.
func New(cfg Config) *Telemetry {
	return &Telemetry{metrics: newMetrics(), tracing: newTracing(cfg), log: cfg.Logger}
}

// BeginStage implements [worker.Observer].
func (t *Telemetry) BeginStage(ctx context.Context, s worker.Stage) (context.Context, func()) {
	began, role := time.Now(), string(s.Tries.RoleFor(s.Need))
	// Two clocks meet here, the server's and this machine's.
	t.queueWait.WithLabelValues(role).Observe(max(began.Sub(s.Released), 0).Seconds())
	if s.Delivery > 1 {
		t.redeliveries.WithLabelValues(role).Inc()
	}
	ctx, span := t.startStage(withTask(ctx, s.Job, s.ID), s)

	return ctx, func() {
		defer span.End()
		took, outcome := time.Since(began), s.Ending()
		t.stageDuration.WithLabelValues(string(s.Need)).Observe(took.Seconds())
		span.SetAttributes(attribute.String("trawl.outcome", string(outcome)))
		if outcome != worker.EndingResult {
			t.log.DebugContext(ctx, "stage ended", "need", s.Need, "outcome", outcome, "duration_ms", took.Milliseconds())
			return
		}
		t.reportResult(ctx, s.Result)
	}
}

// reportResult tells only an error's code, since its message may quote the page.
func (t *Telemetry) reportResult(ctx context.Context, r *tasks.Result) {
	span := trace.SpanFromContext(ctx)
	span.SetAttributes(attribute.String("trawl.status", string(r.Status)), attribute.String("trawl.tier", string(r.Tier)))
	if r.Status == tasks.StatusError || r.Status == tasks.StatusTimeout {
		span.SetStatus(codes.Error, string(r.Error.Code))
	}
	if !t.log.Enabled(ctx, slog.LevelInfo) {
		return
	}
	attrs := []any{"url", bare(r.URL), "status", r.Status, "tier", r.Tier, "duration_ms", r.DurationMS}
	if r.Error != nil {
		attrs = append(attrs, "code", r.Error.Code)
	}
	t.log.InfoContext(ctx, "task ended", attrs...)
}

// bare returns a URL without the parts in which credentials travel.
func bare(raw string) string {
	u, err := url.Parse(raw)
	if err != nil {
		return ""
	}
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path, RawPath: u.RawPath}).String()
}

// Stored implements [store.Observer].
func (t *Telemetry) Stored(r *tasks.Result) {
	t.tasks.WithLabelValues(string(r.Status), string(r.Tier)).Inc()
	t.taskDuration.WithLabelValues(string(r.Tier)).Observe(float64(r.DurationMS) / 1000)
	if r.Error != nil {
		t.taskErrors.WithLabelValues(string(r.Error.Code)).Inc()
	}
	if r.Via != "" {
		t.answers.WithLabelValues(string(r.Via)).Inc()
	}
	t.tokensSaved.Add(float64(max(r.TokensSaved, 0)))
	for _, step := range r.Steps {
		via := tasks.ViaModel
		if step.Replayed {
			via = tasks.ViaFlow
		}
		t.steps.WithLabelValues(string(via), outcomeOf(step.Failed)).Inc()
	}
}

// Ended implements [store.Observer].
func (t *Telemetry) Ended(record *message.JobRecord, s *tasks.Summary) {
	t.jobs.WithLabelValues(string(s.Status)).Inc()
	if s.Status == tasks.StatusDone && s.Incomplete != nil {
		t.incompleteJobs.WithLabelValues(string(s.Incomplete.Code)).Inc()
	}
	if record != nil {
		t.recordJob(record, s)
	}
}

// Spent implements [store.Observer].
func (t *Telemetry) Spent(u tasks.Usage) {
	// The figures are a provider's, and a counter panics on a negative one.
	byKind := map[string]int64{"prompt": u.PromptTokens - u.CachedTokens, "cached": u.CachedTokens, "completion": u.CompletionTokens}
	for kind, tokens := range byKind {
		t.tokens.WithLabelValues(kind).Add(float64(max(tokens, 0)))
	}
	t.cost.Add(max(u.CostUSD.Dollars(), 0))
	if u.CostUSD.Unknown {
		t.unpriced.Inc()
	}
}

// Refused hears of a request that the guard has refused.
func (t *Telemetry) Refused(ctx context.Context, r *guard.Refusal) {
	t.refusals.WithLabelValues(string(r.Rule)).Inc()
	trace.SpanFromContext(ctx).AddEvent("request refused", trace.WithAttributes(attribute.String("trawl.rule", string(r.Rule))))
	t.log.DebugContext(ctx, "request refused", "rule", r.Rule)
}

// Waited hears how long a request has waited for its domain's turn.
func (t *Telemetry) Waited(ctx context.Context, wait time.Duration) {
	t.rateWait.Observe(wait.Seconds())
	trace.SpanFromContext(ctx).AddEvent("waited for a turn", trace.WithAttributes(attribute.Int64("trawl.wait_ms", wait.Milliseconds())))
}
