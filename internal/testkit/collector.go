package testkit

import (
	"encoding/hex"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	tracepb "go.opentelemetry.io/proto/otlp/trace/v1"
	"google.golang.org/protobuf/proto"
)

// A Collector takes spans by OTLP over HTTP. Its URL is the value for OTEL_EXPORTER_OTLP_ENDPOINT.
type Collector struct {
	*Site
	spans syncList[Span]
}

// A Span is one that a Collector was sent. Its ids are in hex.
type Span struct {
	Name, Trace, ID, Parent string
	Links                   []string          // to spans
	Attributes              map[string]string // those that are strings, with the resource's
}

// NewCollector starts a Collector.
func NewCollector(t *testing.T) *Collector {
	t.Helper()
	c := &Collector{}
	c.Site = NewSite(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		var data tracepb.TracesData
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the sender has gone
		}
		if proto.Unmarshal(body, &data) != nil || r.URL.Path != "/v1/traces" ||
			!strings.HasSuffix(r.Header.Get("Content-Type"), "/x-protobuf") {
			t.Errorf("the collector was sent %s %v", r.URL, r.Header)
		}
		for _, resource := range data.ResourceSpans {
			for _, scope := range resource.ScopeSpans {
				for _, span := range scope.Spans {
					c.add(resource, span)
				}
			}
		}
	}))
	return c
}

func (c *Collector) add(from *tracepb.ResourceSpans, s *tracepb.Span) {
	span := Span{
		s.Name, hex.EncodeToString(s.TraceId), hex.EncodeToString(s.SpanId),
		hex.EncodeToString(s.ParentSpanId), nil, map[string]string{},
	}
	for _, attribute := range slices.Concat(from.Resource.Attributes, s.Attributes) {
		span.Attributes[attribute.Key] = attribute.Value.GetStringValue()
	}
	for _, link := range s.Links {
		span.Links = append(span.Links, hex.EncodeToString(link.SpanId))
	}
	c.spans.add(span)
}

// Spans returns the spans so far that have a name, or all for "".
func (c *Collector) Spans(name string) []Span {
	return slices.DeleteFunc(c.spans.all(), func(s Span) bool { return name != "" && s.Name != name })
}
