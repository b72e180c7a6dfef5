package telemetry

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func tracingTo(t *testing.T, url string, ratio float64) (*Telemetry, *testkit.Buffer) {
	t.Helper()
	logger, log := testkit.Logger(t)
	return New(Config{Service: "test", Collector: &Collector{URL: url + "/v1/traces", Ratio: ratio}, Logger: logger}), log
}

func newRecord(id string) *message.JobRecord {
	return &message.JobRecord{Spec: &tasks.Job{ID: id}, Submitted: time.Date(2026, 3, 2, 0, 0, 0, 0, time.UTC)}
}

func runStage(ctx context.Context, process *Telemetry, record *message.JobRecord, position int, need message.Need) {
	ticket := message.Ticket{Task: message.Task{Job: record.Spec.ID, ID: fmt.Sprint(position)}, Need: need, Position: position}
	_, end := process.BeginStage(ctx, worker.Stage{Work: &worker.Work{Ticket: ticket}, Record: record})
	end()
}

// flush is Close for a loaded machine.
func flush(t *testing.T, processes ...*Telemetry) {
	t.Helper()
	for _, p := range processes {
		testkit.Check(t, p.provider.Shutdown(t.Context()))
	}
}

func TestProcessesAgreeOnWhichJobsAreSampled(t *testing.T) {
	t.Parallel()
	collector := testkit.NewCollector(t)
	dispatcher, _ := tracingTo(t, collector.URL, 0.5)
	process, _ := tracingTo(t, collector.URL, 0.5)
	const jobs = 100
	for i := range jobs {
		record := newRecord(fmt.Sprint(i))
		runStage(t.Context(), process, record, 0, message.NeedFetch)
		dispatcher.Ended(record, &tasks.Summary{Kind: tasks.KindScrape})
	}
	flush(t, dispatcher, process)

	var roots, parents []string
	for _, span := range collector.Spans("job scrape") {
		roots = append(roots, span.Trace+span.ID+span.Parent)
	}
	for _, span := range collector.Spans("fetch") {
		parents = append(parents, span.Trace+span.Parent)
	}
	testkit.Equal(t, "the tasks' parents", parents, roots)
	if len(roots) < jobs/4 || len(roots) > jobs*3/4 {
		t.Errorf("%d of %d jobs were traced", len(roots), jobs)
	}
}

func TestALateTaskIsATraceOfItsOwn(t *testing.T) {
	t.Parallel()
	collector, record := testkit.NewCollector(t), newRecord("large")
	process, _ := tracingTo(t, collector.URL, 1)
	runStage(t.Context(), process, record, maxTasksInTrace, message.NeedFetch)
	runStage(t.Context(), process, record, maxTasksInTrace, message.NeedModel)
	process.Ended(record, &tasks.Summary{Kind: tasks.KindCrawl})
	flush(t, process)

	job, fetch, model := collector.Spans("job crawl")[0], collector.Spans("fetch")[0], collector.Spans("model")[0]
	if fetch.Trace == job.Trace || fetch.Trace != model.Trace || fetch.ID == model.ID {
		t.Errorf("job %+v\nfetch %+v\nmodel %+v", job, fetch, model)
	}
	testkit.Equal(t, "links", fetch.Links, []string{job.ID})
}

func TestAFailingCollectorIsLoggedOnce(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.NotFoundHandler())
	process, log := tracingTo(t, site.URL, 1)
	for range 3 {
		runStage(t.Context(), process, newRecord("a"), 0, message.NeedFetch)
		testkit.Check(t, process.provider.ForceFlush(t.Context()))
	}
	process.Close()
	testkit.Equal(t, "requests and lines", []int{len(site.Hits()), strings.Count(log.String(), "answered 404")}, []int{3, 1})
}

func TestALineHasEachIDOnce(t *testing.T) {
	t.Parallel()
	var out testkit.Buffer
	NewLogger(&out, slog.LevelInfo, true).InfoContext(withTask(t.Context(), "j", "t"), "m", "job", "j")
	testkit.Contains(t, out.String(), `"msg":"m","job":"j","task":"t"}`)
}
