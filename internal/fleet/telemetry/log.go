package telemetry

import (
	"context"
	"io"
	"log/slog"

	"go.opentelemetry.io/otel/trace"
)

// NewLogger returns a logger that adds to each line the job, the task and the
// trace of its context.
func NewLogger(w io.Writer, level slog.Level, asJSON bool) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if asJSON {
		return slog.New(idHandler{slog.NewJSONHandler(w, options)})
	}
	return slog.New(idHandler{slog.NewTextHandler(w, options)})
}

type taskKey struct{}

type taskIDs struct{ job, task string }

func withTask(ctx context.Context, job, task string) context.Context {
	return context.WithValue(ctx, taskKey{}, taskIDs{job, task})
}

type idHandler struct{ slog.Handler }

func (h idHandler) Handle(ctx context.Context, r slog.Record) error {
	if ids, ok := ctx.Value(taskKey{}).(taskIDs); ok {
		r = r.Clone()
		addOnce(&r, "job", ids.job)
		addOnce(&r, "task", ids.task)
		if span := trace.SpanFromContext(ctx); span.IsRecording() {
			addOnce(&r, "trace_id", span.SpanContext().TraceID().String())
		}
	}
	return h.Handler.Handle(ctx, r)
}

// addOnce leaves alone a line that has the key: JSON readers differ on repeats.
func addOnce(r *slog.Record, key, value string) {
	for attr := range r.Attrs {
		if attr.Key == key {
			return
		}
	}
	r.AddAttrs(slog.String(key, value))
}

func (h idHandler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return idHandler{h.Handler.WithAttrs(attrs)}
}

func (h idHandler) WithGroup(name string) slog.Handler { return idHandler{h.Handler.WithGroup(name)} }
