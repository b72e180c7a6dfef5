package telemetry

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"net/url"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"

	"github.com/trawlfleet/trawl/internal/store/outage"
)

// A Collector takes spans by OTLP over HTTP.
type Collector struct {
	// URL is the whole address, with /v1/traces.
	URL    string
	Header http.Header
	// Ratio is the share of jobs that are traced, where the submitter has not decided.
	Ratio float64
}

// An uploader is the exporter's way to a Collector. The SDK's own for HTTP
// would link all of gRPC into each program, and read the environment itself.
type uploader struct {
	*Collector
	client  http.Client
	monitor *outage.Monitor
}

func newUploader(c *Collector, log *slog.Logger) *uploader {
	return &uploader{c, http.Client{
		Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true},
		// A redirect would take the headers, which may hold a key, to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, outage.NewMonitor("The trace collector", log)}
}

func (*uploader) Start(context.Context) error { return nil }

func (u *uploader) Stop(context.Context) error {
	u.client.CloseIdleConnections()
	return nil
}

// UploadTraces drops what the collector does not take. It returns no error,
// since the SDK would print each one through a handler that is global.
func (u *uploader) UploadTraces(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	if err := u.post(ctx, spans); err != nil {
		u.monitor.Down(err)
	} else {
		u.monitor.Up()
	}
	return nil
}

func (u *uploader) post(ctx context.Context, spans []*tracepb.ResourceSpans) error {
	body, err := proto.Marshal(&tracepb.TracesData{ResourceSpans: spans}) // the same on the wire as an export request
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, u.URL, bytes.NewReader(body))
	if err != nil {
		return err
	}
	maps.Copy(req.Header, u.Header)
	req.Header.Set("Content-Type", "application/x-protobuf")
	resp, err := u.client.Do(req)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return failure.Err // without the URL, which may hold a key
	} else if err != nil {
		return err
	}
	defer resp.Body.Close()
	_, _ = io.CopyN(io.Discard, resp.Body, 1<<16) // so that the connection is kept
	if resp.StatusCode/100 != 2 {
		return fmt.Errorf("it answered %d", resp.StatusCode)
	}
	return nil
}
