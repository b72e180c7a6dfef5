package inprocess

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestTwoFleetsInOneProcessCountApart(t *testing.T) {
	t.Parallel()
	busy, idle := testkit.FreeAddress(t), testkit.FreeAddress(t)
	newUser(t).serve("--http", idle)
	newUser(t).serve("--http", busy).job(0, "scrape", testkit.NewSite(t, testkit.Pages{"/": "page"}).URL)
	get := func(url string) string {
		request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+url, nil))
		resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		testkit.Check(t, err)
		defer resp.Body.Close()
		return string(testkit.Must(io.ReadAll(resp.Body)))
	}
	const done = `trawl_tasks_total{status="done",tier="http"} `
	testkit.Eventually(t, "the task is counted", func() bool { return strings.Contains(get(busy+"/metrics"), done+"1") })
	testkit.Contains(t, get(idle+"/metrics"), done+"0", "trawl_browser_memory_bytes 0")
	testkit.Eventually(t, "it is ready", func() bool { return get(idle+"/readyz") == "ok\n" })

	taken := newUser(t).run(1, "serve", "--nats-listen", "127.0.0.1:0", "--http", busy)
	testkit.Contains(t, taken.stderr.String(), "choose another address with --http")
}

func TestAnEmbeddedRunWorksWhateverItsTraceSettings(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	u := newUser(t).with("OTEL_EXPORTER_OTLP_ENDPOINT", "http://"+testkit.FreeAddress(t))
	for want, setting := range map[string][2]string{
		"collector is unavailable": {},
		"must be http/protobuf":    {"OTEL_EXPORTER_OTLP_PROTOCOL", "grpc"},
		"not a list of NAME=value": {"OTEL_EXPORTER_OTLP_HEADERS", rightSecret},
		"not an http or https URL": {"OTEL_EXPORTER_OTLP_ENDPOINT", "collector:4318"},
	} {
		c := u.with(setting[0], setting[1]).run(0, "scrape", site.URL)
		testkit.Equal(t, "the page", c.stdout.String(), "page\n")
		testkit.Contains(t, c.stderr.String(), want)
		testkit.Lacks(t, c.stderr.String(), "ecret")
	}
}
