package telemetry

import (
	"context"
	"errors"
	"net/http"
	"time"

	"go.opentelemetry.io/otel/attribute"
	"go.opentelemetry.io/otel/codes"
	"go.opentelemetry.io/otel/trace"

	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// The outcomes of a request to the model's endpoint.
const (
	modelOK      = "ok"
	modelRefused = "refused" // 400 and the like
	modelLimited = "rate_limited"
	modelFailed  = "failed" // 500 and above, or no answer
)

// ModelTransport returns a transport for the model's requests that counts, times and traces them.
func (t *Telemetry) ModelTransport(next *http.Transport) http.RoundTripper {
	return modelTransport{next, t}
}

type modelTransport struct {
	*http.Transport
	t *Telemetry
}

func (m modelTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	began := time.Now()
	_, span := m.t.tracer.Start(req.Context(), "model request", trace.WithSpanKind(trace.SpanKindClient),
		trace.WithAttributes(attribute.String("server.address", req.URL.Hostname())))
	defer span.End()
	resp, err := m.Transport.RoundTrip(req)

	outcome := modelFailed
	switch {
	case err != nil && errors.Is(req.Context().Err(), context.Canceled):
		return resp, err // the task was stopped, which says nothing of the model
	case err != nil, resp.StatusCode >= http.StatusInternalServerError:
	case resp.StatusCode == http.StatusTooManyRequests:
		outcome = modelLimited
	case resp.StatusCode >= http.StatusBadRequest:
		outcome = modelRefused
	default:
		outcome = modelOK
	}
	m.t.modelRequests.WithLabelValues(outcome).Inc()
	m.t.modelDuration.Observe(time.Since(began).Seconds())
	if outcome != modelOK {
		span.SetStatus(codes.Error, outcome)
	}
	return resp, err
}

// Limiter returns next, with its back-offs counted.
func (t *Telemetry) Limiter(next ratelimit.Limiter) ratelimit.Limiter { return limiter{next, t} }

type limiter struct {
	ratelimit.Limiter
	t *Telemetry
}

func (l limiter) BackOff(ctx context.Context, limit ratelimit.Limit, pause time.Duration, slow bool) error {
	err := l.Limiter.BackOff(ctx, limit, pause, slow)
	if err == nil {
		l.t.backOffs.Inc()
	}
	return err
}
