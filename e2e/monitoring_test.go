package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
)

// httpURL returns where the process has said that it serves HTTP.
func (p *process) httpURL() string {
	p.t.Helper()
	p.awaitLog("serving HTTP")
	return regexp.MustCompile(`"serving HTTP","url":"([^"]+)"`).FindStringSubmatch(p.stderr.String())[1]
}

// An exposition is the text of one or more /metrics.
type exposition string

func scrape(t *testing.T, urls ...string) (all exposition) {
	t.Helper()
	for _, url := range urls {
		all += exposition(awaitStatus(t, url, http.StatusOK))
	}
	return all
}

// sum adds up the series of a metric that have all of labels, each written like tier="http".
func (e exposition) sum(metric string, labels ...string) (total float64) {
series:
	for _, m := range regexp.MustCompile(`(?m)^`+metric+`(\{.*\})? (\S+)$`).FindAllStringSubmatch(string(e), -1) {
		for _, label := range labels {
			if !strings.Contains(m[1], label) {
				continue series
			}
		}
		total += testkit.Must(strconv.ParseFloat(m[2], 64))
	}
	return total
}

func TestMetricsAgreeWithResultsAndWithWhatIsShipped(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, demosite.New())
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if strings.Contains(r.URL(), "/shop/") {
			return testkit.ReadProduct(r)
		}
		return testkit.WorkPortal(r)
	})
	c := composeUp(t, loadCompose(t, []string{"LLM_BASE_URL=" + model.URL, "LLM_MODEL=gpt-5.4-mini", "TRAWL_ALLOW_PRIVATE=127.0.0.1", "TRAWL_RATE=0"}))
	var urls []string
	for _, role := range []string{"dispatcher", "mapper", "agent-worker"} {
		urls = append(urls, c.guests[role][0].httpURL()+"/metrics")
	}
	hops := testkit.NewSite(t, testkit.Pages{"/": "-> /a", "/a": "page"})

	want := map[string]float64{}
	for _, args := range [][]string{
		{"crawl", site.URL + "/shop/", "--schema", "../examples/product.schema.json"},
		{"crawl", site.URL + "/shop/", "--schema", "../examples/product.schema.json"},
		{"agent", site.URL + "/portal/", "Which order in March is for compasses?"},
		{"scrape", hops.URL, "--rate", "0.2"},
		{"scrape", site.URL, "--block", "127.0.0.1"},
	} {
		feed := c.run("trawl", append(args, "--json")...).await().feed()
		want["trawl_jobs_total"]++
		want["trawl_model_tokens_total"] += float64(feed.Summary.Usage.TotalTokens)
		want["trawl_model_cost_usd_total"] += feed.Summary.Usage.CostUSD.Dollars()
		for _, r := range feed.Results {
			want[fmt.Sprintf(`trawl_tasks_total status=%q tier=%q`, r.Status, r.Tier)]++
			want[fmt.Sprintf(`trawl_task_duration_seconds_count tier=%q`, r.Tier)]++
			want["trawl_agent_steps_total"] += float64(len(r.Steps))
			if r.Via != "" {
				want[fmt.Sprintf(`trawl_answers_total via=%q`, r.Via)]++
			}
		}
	}
	want[`trawl_model_requests_total outcome="ok"`] = float64(len(model.Requests()))
	want[`trawl_guard_refusals_total rule="job_block"`], want["trawl_dispatcher_leading"] = 1, 1

	// A worker counts a result just after it has stored it.
	testkit.Eventually(t, "the fleet is idle", func() bool {
		got := scrape(t, urls[0])
		return got.sum("trawl_queue_idle_slots") == 32+4 && got.sum("trawl_jobs_running") == 0
	})
	var got exposition
	testkit.Eventually(t, "every gauge is read in time", func() bool {
		got = scrape(t, urls...)
		return got.sum("trawl_server_up") == 3*2 && got.sum("trawl_storage_limit_bytes") > 0 && got.sum("trawl_browser_memory_bytes") > 1<<20
	})
	for series, value := range want {
		parts := strings.Fields(series)
		testkit.Equal(t, series, fmt.Sprintf("%.6f", got.sum(parts[0], parts[1:]...)), fmt.Sprintf("%.6f", value))
	}
	for _, series := range [][]string{
		{"trawl_answers_total", `via="recipe"`}, {"trawl_model_cost_usd_total"}, {"trawl_agent_steps_total"}, {"trawl_rate_limit_wait_seconds_sum"},
	} {
		if got.sum(series[0], series[1:]...) <= 0 {
			t.Errorf("%s is 0", series)
		}
	}
	testkit.Lacks(t, string(got), "127.0.0.1", "gpt-")

	// The series of deliveries exist only while some are pending.
	for _, status := range []int{http.StatusServiceUnavailable, http.StatusNotFound} {
		hook := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(status) }))
		c.run("trawl", "scrape", site.URL, "--detach", "--deliver", hook.URL)
	}
	testkit.Eventually(t, "one delivery is retrying, and one is refused", func() bool {
		got = scrape(t, urls...)
		return got.sum("trawl_deliveries_pending", `state="retrying"`) == 1 && got.sum("trawl_deliveries_pending", `state="refused"`) == 1 &&
			got.sum("trawl_server_up") == 3*2 && got.sum("trawl_storage_limit_bytes") > 0
	})

	checkQueries(t, got, readFile("../deploy/alerts.yml")+strings.ReplaceAll(readFile("../deploy/dashboard.json"), `\"`, `"`))
	manual := readFile("../docs/monitoring.md")
	checkQueries(t, got, manual)
	rows := markdown(manual).rows(t, "Metrics", "Metric")
	agree(t, "metrics", codeIn(rows, 0), submatches(`# TYPE (trawl_\w+)`, string(got)))
	for _, row := range rows {
		for _, metric := range row[0].code() {
			series := submatches(`(?m)^`+metric+`(?:_count)?(\{.*\})`, string(got))
			agree(t, "the labels of "+metric, row[1].code(), submatches(`[{,](\w+)="`, strings.Join(series, "")))
		}
	}
}

// checkQueries holds the metrics that text names, and the labels that it selects or groups them by, to those that exist.
func checkQueries(t *testing.T, got exposition, text string) {
	t.Helper()
	has := func(pattern string) {
		if !regexp.MustCompile(`(?m)^(# TYPE )?` + pattern).MatchString(string(got)) {
			t.Errorf("no series matches %s", pattern)
		}
	}
	for _, m := range regexp.MustCompile(`(?:by \(([\w, ]+)\) [(a-z]+?)??\b(trawl_\w+)(?:\{(\w+)[!=~]+"([\w|]+)"\})?`).FindAllStringSubmatch(text, -1) {
		has(m[2] + `\b`)
		for label := range strings.FieldsSeq(strings.ReplaceAll(m[1], ",", " ")) {
			has(m[2] + `\{.*\b` + label + `=`)
		}
		for value := range strings.FieldsSeq(strings.ReplaceAll(m[4], "|", " ")) {
			has(m[2] + `\{.*\b` + m[3] + `="` + value + `"`)
		}
	}
}

func TestARoleIsAliveThroughoutAndReadyWhenItCanWork(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, testkit.Pages{"/": "hang"})
	f.setenv("TRAWL_HTTP", "127.0.0.1:0")
	f.nats.kill()
	mapper := f.start("mapper", "--grace", "10m", "--slots", "1")
	url := mapper.httpURL()
	notReady := func(why string) {
		t.Helper()
		testkit.Eventually(t, "readyz says "+why, func() bool {
			return strings.Contains(awaitStatus(t, url+"/readyz", http.StatusServiceUnavailable), why)
		})
		awaitStatus(t, url+"/healthz", http.StatusOK)
	}
	notReady("nats: ")
	testkit.Contains(t, f.start("mapper", "--check-ready", "--http", strings.TrimPrefix(url, "http://")).exits(1).stderr.String(), "not ready: nats")
	f.startNATS()
	awaitStatus(t, url+"/readyz", http.StatusOK)
	f.redis.Stop()
	notReady("redis: ")
	testkit.Contains(t, string(scrape(t, url+"/metrics")), `trawl_server_up{server="redis"} 0`)
	f.redis.Start()
	awaitStatus(t, url+"/readyz", http.StatusOK)

	dispatcher := f.role("dispatcher").httpURL()
	f.trawl("scrape", site.URL+"/?1", site.URL+"/?2", site.URL+"/?3", "--nav-timeout", "10m", "--timeout", "10m", "--session", "page", "--detach")
	testkit.Eventually(t, "the lag shows", func() bool {
		got := scrape(t, dispatcher+"/metrics")
		return len(site.Hits()) > 0 && got.sum("trawl_queue_lag") == 2 && got.sum("trawl_queue_running") == 1 && got.sum("trawl_tasks_open") == 3
	})
	testkit.Check(t, mapper.cmd.Process.Signal(syscall.SIGTERM))
	notReady("stopping")
}

func TestAJobIsOneTraceAcrossProcessesAndItsLogsNameIt(t *testing.T) {
	t.Parallel()
	const trace, submitter = "0af7651916cd43dd8448eb211c80319c", "b7ad6b7169203331"
	f, collector, site := newFleet(t), testkit.NewCollector(t), testkit.NewSite(t, testkit.Pages{"/": "page"})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found("page") }).URL)
	f.env = append(f.env, "OTEL_EXPORTER_OTLP_ENDPOINT="+collector.URL, "OTEL_EXPORTER_OTLP_HEADERS=x-key=a%20b", "OTEL_BSP_SCHEDULE_DELAY=50")
	roles := f.allRoles()
	f.setenv("TRACEPARENT", "00-"+trace+"-"+submitter+"-01")
	r := f.trawl("scrape", site.URL+"/?token=hidden", "--prompt", "The text", "--json").feed().Results[0]

	testkit.Eventually(t, "the spans arrive", func() bool {
		return len(collector.Spans("job scrape")) > 0 && len(collector.Spans("fetch")) > 0 && len(collector.Spans("model")) > 0
	})
	names := map[string]string{submitter: "submitter"}
	for _, span := range collector.Spans("") {
		names[span.ID] = span.Name
	}
	tree := map[string]string{}
	for _, span := range collector.Spans("") {
		testkit.Equal(t, "the trace of "+span.Name, span.Trace, trace)
		tree[span.Name] = span.Attributes["service.name"] + " under " + names[span.Parent]
	}
	testkit.Equal(t, "spans", tree, map[string]string{
		"job scrape": "trawl-dispatcher under submitter", "fetch": "trawl-mapper under job scrape",
		"model": "trawl-agent-worker under job scrape", "model request": "trawl-agent-worker under model",
	})
	testkit.Equal(t, "the header", collector.AllHits()[0].Header.Get("X-Key"), "a b")
	testkit.Lacks(t, fmt.Sprint(collector.Spans("")), "hidden")

	roles[2].awaitLog("task ended")
	var ended map[string]any
	for _, role := range roles {
		testkit.Lacks(t, role.stderr.String(), "hidden")
		for line := range strings.Lines(role.stderr.String()) {
			var fields map[string]any
			testkit.Check(t, json.Unmarshal([]byte(line), &fields))
			if fields["msg"] == "task ended" {
				ended = fields
			}
		}
	}
	testkit.Equal(t, "the task's line", []any{ended["job"], ended["task"], ended["trace_id"], ended["status"]}, []any{r.Job, r.Task, trace, "done"})
}
