package telemetry

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/exporters/otlp/otlptrace"
	"go.opentelemetry.io/otel/propagation"
	"go.opentelemetry.io/otel/sdk/resource"
	sdktrace "go.opentelemetry.io/otel/sdk/trace"
	"go.opentelemetry.io/otel/trace"
	"go.opentelemetry.io/otel/trace/noop"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxTasksInTrace keeps a large job's trace within what back ends store. Each
// later task has a trace of its own, with a link to the job's.
const maxTasksInTrace = 1000

// flushTimeout bounds what a dead collector adds to a command's time.
const flushTimeout = 2 * time.Second

// tracing makes a span for each job, and under it one for each ticket.
//
// A job outlives any process, so no process holds its span open. Its ids follow
// from the job's record, on which all agree, and the dispatcher that ends the
// job sends the span.
type tracing struct {
	tracer   trace.Tracer
	sampler  sdktrace.Sampler
	provider *sdktrace.TracerProvider // nil without a collector
}

func newTracing(cfg Config) tracing {
	if cfg.Collector == nil {
		return tracing{tracer: noop.Tracer{}}
	}
	t := tracing{sampler: sdktrace.TraceIDRatioBased(cfg.Collector.Ratio)}
	exporter, _ := otlptrace.New(context.Background(), newUploader(cfg.Collector, cfg.Logger)) // it fails only if the uploader's Start does
	t.provider = sdktrace.NewTracerProvider(
		sdktrace.WithBatcher(exporter),
		sdktrace.WithSampler(sdktrace.ParentBased(t.sampler)),
		sdktrace.WithIDGenerator(idGenerator{}),
		sdktrace.WithResource(resource.NewSchemaless(attribute.String("service.name", cfg.Service))),
	)
	t.tracer = t.provider.Tracer("github.com/trawlfleet/trawl")
	return t
}

// Close sends the last spans.
func (t tracing) Close() {
	if t.provider != nil {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		_ = t.provider.Shutdown(ctx) // the uploader logs its failures
	}
}

// WithParent returns a context whose submissions join the trace that a W3C
// traceparent names. An empty or malformed one is ignored, as that standard asks.
func WithParent(ctx context.Context, traceparent string) context.Context {
	return propagation.TraceContext{}.Extract(ctx, propagation.MapCarrier{"traceparent": traceparent})
}

// derive returns the same ids for the same name, in any process.
func (t tracing) derive(name string) trace.SpanContext {
	sum := sha256.Sum256([]byte(name))
	id := trace.TraceID(sum[:16])
	sampled := t.sampler.ShouldSample(sdktrace.SamplingParameters{TraceID: id}).Decision == sdktrace.RecordAndSample
	return trace.NewSpanContext(trace.SpanContextConfig{
		TraceID: id, SpanID: trace.SpanID(sum[16:24]), TraceFlags: trace.TraceFlags(0).WithSampled(sampled), Remote: true,
	})
}

// jobSpan returns the identity of a job's span, and the submitter's, which may be invalid.
func (t tracing) jobSpan(record *message.JobRecord) (job, submitter trace.SpanContext) {
	job = t.derive(fmt.Sprint(record.Spec.ID, " ", record.Submitted.UnixNano()))
	submitter = trace.SpanContextFromContext(WithParent(context.Background(), record.TraceParent))
	if submitter.IsValid() {
		job = submitter.WithSpanID(job.SpanID())
	}
	return job, submitter
}

func (t tracing) startStage(ctx context.Context, s worker.Stage) (context.Context, trace.Span) {
	if t.provider == nil {
		return ctx, noop.Span{}
	}
	options := []trace.SpanStartOption{trace.WithSpanKind(trace.SpanKindConsumer), trace.WithAttributes(
		attribute.String("trawl.job", s.Job), attribute.String("trawl.task", s.ID), attribute.String("url.full", bare(s.URL)),
		attribute.Int("trawl.stage", s.Stage), attribute.Int64("trawl.delivery", int64(s.Delivery)),
	)}
	job, _ := t.jobSpan(s.Record)
	parent := trace.ContextWithSpanContext(ctx, job)
	if s.Position >= maxTasksInTrace && job.IsSampled() {
		own := t.derive(job.SpanID().String() + s.ID).WithSpanID(trace.SpanID{})
		parent = context.WithValue(ctx, idsKey{}, own)
		options = append(options, trace.WithNewRoot(), trace.WithLinks(trace.Link{SpanContext: job}))
	}
	_, span := t.tracer.Start(parent, string(s.Need), options...)
	return trace.ContextWithSpan(ctx, span), span
}

func (t tracing) recordJob(record *message.JobRecord, s *tasks.Summary) {
	if t.provider == nil {
		return
	}
	job, submitter := t.jobSpan(record)
	ctx := context.WithValue(trace.ContextWithSpanContext(context.Background(), submitter), idsKey{}, job)
	_, span := t.tracer.Start(ctx, "job "+string(s.Kind), trace.WithTimestamp(record.Submitted), trace.WithAttributes(
		attribute.String("trawl.job", s.Job), attribute.String("trawl.status", string(s.Status)),
		attribute.Int("trawl.tasks", s.Tasks), attribute.Int64("trawl.tokens", s.Usage.TotalTokens),
	))
	if s.Error != nil {
		span.SetStatus(codes.Error, string(s.Error.Code))
	}
	span.End()
}

// idsKey holds the ids that the next span must have, in a [trace.SpanContext].
type idsKey struct{}

// An idGenerator gives the ids in the context, and random ones for those that it lacks.
type idGenerator struct{}

func (g idGenerator) NewIDs(ctx context.Context) (trace.TraceID, trace.SpanID) {
	fixed, _ := ctx.Value(idsKey{}).(trace.SpanContext)
	id := fixed.TraceID()
	if !id.IsValid() {
		rand.Read(id[:])
	}
	return id, g.NewSpanID(ctx, id)
}

func (idGenerator) NewSpanID(ctx context.Context, _ trace.TraceID) trace.SpanID {
	fixed, _ := ctx.Value(idsKey{}).(trace.SpanContext)
	id := fixed.SpanID()
	if !id.IsValid() {
		rand.Read(id[:])
	}
	return id
}
