package config

import (
	"cmp"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/trawlfleet/trawl/internal/fleet/telemetry"
)

// TraceSettings come from OpenTelemetry's standard variables.
type TraceSettings struct {
	// Parent is the W3C traceparent of whatever started this command.
	Parent string

	service, endpoint, protocol, headers string
	sampler, samplerArg                  string
}

func (t *TraceSettings) load(lookUp func(string) string) {
	otlp := func(name string) string {
		return cmp.Or(lookUp("OTEL_EXPORTER_OTLP_TRACES_"+name), lookUp("OTEL_EXPORTER_OTLP_"+name))
	}
	t.Parent = lookUp("TRACEPARENT")
	if strings.EqualFold(lookUp("OTEL_SDK_DISABLED"), "true") || lookUp("OTEL_TRACES_EXPORTER") == "none" {
		return
	}
	t.service, t.protocol, t.headers = lookUp("OTEL_SERVICE_NAME"), otlp("PROTOCOL"), otlp("HEADERS")
	t.sampler, t.samplerArg = lookUp("OTEL_TRACES_SAMPLER"), lookUp("OTEL_TRACES_SAMPLER_ARG")
	t.endpoint = lookUp("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT")
	if base := lookUp("OTEL_EXPORTER_OTLP_ENDPOINT"); t.endpoint == "" && base != "" {
		t.endpoint = strings.TrimSuffix(base, "/") + "/v1/traces"
	}
}

// NewTelemetry only warns of settings that it cannot use, since these
// variables are often set for other programs.
func (t *TraceSettings) NewTelemetry(service string, log *slog.Logger) *telemetry.Telemetry {
	collector, err := t.collector()
	if err != nil {
		log.Warn("no traces are sent", "error", err)
	}
	return telemetry.New(telemetry.Config{Service: cmp.Or(t.service, service), Collector: collector, Logger: log})
}

// collector returns nil if no endpoint is set.
func (t *TraceSettings) collector() (_ *telemetry.Collector, err error) {
	if t.endpoint == "" {
		return nil, nil
	}
	if u, err := url.Parse(t.endpoint); err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_ENDPOINT is not an http or https URL; write it like http://127.0.0.1:4318")
	}
	if t.protocol != "" && t.protocol != "http/protobuf" {
		return nil, errors.New("OTEL_EXPORTER_OTLP_PROTOCOL must be http/protobuf, which collectors take on port 4318")
	}
	c := &telemetry.Collector{URL: t.endpoint, Header: http.Header{}, Ratio: 1}
	for pair := range strings.FieldsFuncSeq(t.headers, func(r rune) bool { return r == ',' }) {
		name, value, ok := strings.Cut(strings.TrimSpace(pair), "=")
		value, err := url.PathUnescape(strings.TrimSpace(value))
		name = strings.TrimSpace(name)
		if !ok || err != nil || !httpguts.ValidHeaderFieldName(name) || !httpguts.ValidHeaderFieldValue(value) {
			return nil, errors.New("OTEL_EXPORTER_OTLP_HEADERS is not a list of NAME=value, separated by commas")
		}
		c.Header.Add(name, value)
	}
	switch strings.TrimPrefix(t.sampler, "parentbased_") {
	case "", "always_on":
	case "always_off":
		c.Ratio = 0
	case "traceidratio":
		c.Ratio, err = strconv.ParseFloat(cmp.Or(t.samplerArg, "1"), 64)
		if err != nil || !(c.Ratio >= 0 && c.Ratio <= 1) {
			return nil, errors.New("OTEL_TRACES_SAMPLER_ARG must be from 0 to 1")
		}
	default:
		return nil, errors.New("OTEL_TRACES_SAMPLER must be always_on, always_off or traceidratio")
	}
	return c, nil
}
