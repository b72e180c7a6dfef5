package dispatcher_test

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/fleet/worker"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// dispatchWith starts a dispatcher that keeps jobs for retention.
func (r *rig) dispatchWith(retention time.Duration) (stop func()) {
	logger, _ := testkit.Logger(r.t)
	return r.run(dispatcher.New(dispatcher.Config{Store: r.Store, Rules: r.Rules, Retention: retention, Logger: logger}).Run)
}

// start submits a job, and returns the id under which it is stored.
func (r *rig) start(job tasks.Job) string {
	return testkit.Must(r.Jobs.Verdict(r.t.Context(), testkit.Must(r.Jobs.Submit(r.t.Context(), &job)))).Job
}

func (r *rig) finish(id string) (results []*tasks.Result, summary *tasks.Summary) {
	ctx, cancel := context.WithTimeout(r.t.Context(), testkit.Timeout)
	defer cancel()
	summary = testkit.Must(r.Results.Each(ctx, id, true, func(result *tasks.Result) error {
		results = append(results, result)
		return nil
	}))
	return results, summary
}

func (r *rig) awaitJobs(ids ...string) {
	r.t.Helper()
	testkit.Eventually(r.t, fmt.Sprint("the jobs are ", ids), func() bool {
		return slices.Equal(slices.Sorted(slices.Values(testkit.Must(r.Jobs.IDs(r.t.Context())))), ids)
	})
}

// bulky gives each result a blob and its job some state.
func (r *rig) bulky(ctx context.Context, w *worker.Work) error {
	w.Result.Markdown = new(strings.Repeat("x", 300_000))
	return r.Jobs.Spend(ctx, w.Job, tasks.Usage{Calls: 1})
}

func TestAJobThatExpiresLeavesNothing(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	js := r.jetStream()
	stop := r.dispatchWith(0)
	r.work(func(ctx context.Context, w *worker.Work) error {
		w.Found(w.URL, message.Step{Links: []message.Link{{"https://a.example/next"}}})
		return r.bulky(ctx, w)
	})
	large := tasks.Job{ID: "a", URLs: slices.Repeat([]string{"https://a.example/"}, 20_000)}
	r.finish(r.start(large))
	r.start(large)
	r.start(tasks.Job{ID: "refused"})
	input := attachment.Describe("input.txt", []byte("text"))
	testkit.Check(t, r.Files.SendInput(ctx, input, []byte("text")))
	r.finish(r.start(tasks.Job{URL: "a.example", Prompt: "Upload it", Inputs: []tasks.File{input}}))
	state := testkit.Must(js.KeyValue(ctx, "TRAWL_STATE"))
	testkit.Must(state.PutString(ctx, "ask.a.task.1", "?"))
	testkit.Must(state.PutString(ctx, "profiles.a", "of the same name"))
	stop()

	r.dispatchWith(time.Millisecond)
	var left []string
	defer func() {
		testkit.Equal(t, "left", left, []string{"trawl.checkpoint", "$KV.TRAWL_STATE.lease", "$KV.TRAWL_STATE.profiles.a"})
	}()
	testkit.Eventually(t, "the stores are empty", func() bool {
		left = nil
		for _, name := range []string{"TRAWL_LOG", "KV_TRAWL_STATE", "OBJ_TRAWL_BLOBS"} {
			info := testkit.Must(testkit.Must(js.Stream(ctx, name)).Info(ctx, jetstream.WithSubjectFilter(">")))
			left = append(left, slices.Sorted(maps.Keys(info.State.Subjects))...)
		}
		return len(left) <= 3
	})
}

func TestLatestRunsAndBaselinesOutlastRetention(t *testing.T) {
	t.Parallel()
	r, gate := setup(t), make(chan struct{})
	stop := r.dispatchWith(0)
	r.work(func(ctx context.Context, w *worker.Work) error {
		switch w.Job {
		case "running":
			select {
			case <-gate:
			case <-ctx.Done():
			}
		case "failed":
			return tasks.Errorf(tasks.CodeNetwork, "no route")
		}
		return r.bulky(ctx, w)
	})
	for _, job := range [][2]string{{"plain"}, {"baseline"}, {"monday", "nightly"}, {"tuesday", "nightly"}, {"failed", "nightly"}} {
		r.finish(r.start(tasks.Job{ID: job[0], Name: job[1], URL: "a.example"}))
	}
	r.start(tasks.Job{ID: "running", Since: "baseline", URL: "a.example"})
	stop()

	r.dispatchWith(time.Millisecond)
	r.awaitJobs("baseline", "failed", "running", "tuesday")
	close(gate)
	r.awaitJobs("failed", "tuesday")
	results, _ := r.finish("tuesday")
	testkit.Equal(t, "the latest run's blob", len(*results[0].Markdown), 300_000)

	results, _ = r.finish(r.start(tasks.Job{ID: "plain", Name: "again", URL: "b.example"}))
	testkit.Equal(t, "a new job under an old id", []any{len(results), results[0].URL}, []any{1, "https://b.example/"})
}

func TestAnExpiryThatWasCutShortFreesItsID(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	r.dispatchWith(0)
	r.work(succeed)
	r.finish(r.start(tasks.Job{ID: "a", URL: "a.example"}))
	purge, deposit := testkit.Must(r.Expiry.BeginPurge(ctx)), testkit.Must(r.Expiry.Footprint(ctx, testkit.Must(r.Jobs.Record(ctx, "a")).Receipt))
	testkit.Check(t, purge.Unlist(ctx, deposit))
	_, err := r.Jobs.Status(ctx, "a")
	testkit.Fails(t, err, "no such job")

	r.finish(r.start(tasks.Job{ID: "a", URL: "b.example"}))
	testkit.Check(t, purge.Remove(ctx, deposit)) // by a janitor that was frozen meanwhile
	results, _ := r.finish("a")
	testkit.Equal(t, "results", []any{len(results), results[0].URL}, []any{1, "https://b.example/"})
}

func TestANearlyFullStoreRefusesNewJobsAndFinishesTheOld(t *testing.T) {
	t.Parallel()
	r, ctx, gate := setup(t), t.Context(), make(chan struct{})
	stop := r.dispatchWith(0)
	r.work(func(ctx context.Context, w *worker.Work) error {
		if w.Job == "old" {
			return r.bulky(ctx, w)
		}
		select {
		case <-gate:
		case <-ctx.Done():
		}
		return nil
	})
	r.finish(r.start(tasks.Job{ID: "old", URL: "a.example"}))
	r.start(tasks.Job{ID: "running", URL: "a.example"})
	js := r.jetStream()
	blobs := testkit.Must(js.Stream(ctx, "OBJ_TRAWL_BLOBS")).CachedInfo().Config
	blobs.MaxBytes = 320_000
	testkit.Must(js.UpdateStream(ctx, blobs))
	stop()
	r.dispatchWith(0)

	refusal := testkit.Must(r.Jobs.Status(ctx, r.start(tasks.Job{ID: "new", URL: "a.example"})))
	testkit.Equal(t, "the refusal", []any{refusal.Status, refusal.Error.Code}, []any{tasks.StatusInvalid, tasks.CodeStoreFull})
	testkit.Contains(t, refusal.Error.Message, "320000 bytes", "TRAWL_RETENTION")
	close(gate)
	_, summary := r.finish("running")
	testkit.Equal(t, "the running job", summary.Counts, map[tasks.Status]int{tasks.StatusDone: 1})
}

func TestAFullStoreIsReadAndMakesRoom(t *testing.T) {
	t.Parallel()
	r, ctx := setupAt(t, testkit.StartNATS(t, &server.Options{JetStreamMaxStore: 2 << 20, JetStreamMaxMemory: 1 << 20}).ClientURL()), t.Context()
	stop := r.dispatchWith(0)
	r.work(func(_ context.Context, w *worker.Work) error {
		w.Result.Markdown = new(strings.Repeat("x", 100_000))
		return nil
	})
	pages := func(n int) (urls []string) {
		for i := range n {
			urls = append(urls, fmt.Sprint("a.example/", i))
		}
		return urls
	}
	r.finish(r.start(tasks.Job{ID: "old", URLs: pages(15)}))
	r.start(tasks.Job{ID: "running", Name: "kept", URLs: pages(15)})
	testkit.Eventually(t, "the store is full", r.Conn.Full)

	_, err := r.Jobs.Submit(ctx, &tasks.Job{URL: "a.example"})
	testkit.Equal(t, "the refusal", tasks.AsError(err).Code, tasks.CodeStoreFull)
	results, _ := r.finish("old")
	testkit.Equal(t, "the old job's results", len(results), 15)

	stop()
	r.dispatchWith(time.Millisecond)
	_, summary := r.finish("running")
	testkit.Equal(t, "once there is room", summary.Counts, map[tasks.Status]int{tasks.StatusDone: 15})
}

func TestARetryRepeatsNothingThatMayHaveActed(t *testing.T) {
	t.Parallel()
	r := setup(t)
	r.dispatchWith(0)
	r.work(func(ctx context.Context, w *worker.Work) error {
		_, code, _ := strings.Cut(w.URL, "example/")
		if w.Job != "first" {
			return nil
		}
		if code == "committed" {
			testkit.Check(t, w.Commit(ctx, "pay"))
		}
		return tasks.Errorf(tasks.Code(code), "it failed")
	})
	job := tasks.Job{ID: "first", URLs: []string{"a.example/outcome_unknown", "a.example/login_rejected", "a.example/committed", "a.example/timeout"}}
	r.finish(r.start(job))
	job.ID, job.RetryOf = "second", "first"
	results, _ := r.finish(r.start(job))
	testkit.Equal(t, "results", []any{len(results), results[0].URL}, []any{1, "https://a.example/timeout"})
}

func TestOnlyTheLatestTransientJobsAreKept(t *testing.T) {
	t.Parallel()
	r, ctx := setup(t), t.Context()
	stop := r.dispatchWith(0)
	r.work(r.bulky)
	r.finish(r.start(tasks.Job{ID: "submitted", URL: "a.example"}))
	for _, job := range [][2]string{{"tracked", "changes"}, {"gone1"}, {"gone2"}, {"latest"}} {
		_, _, err := r.Jobs.Run(ctx, &tasks.Job{ID: job[0], Name: job[1], URL: "a.example"}, true)
		testkit.Check(t, err)
	}
	stop()

	logger, _ := testkit.Logger(t)
	cfg := dispatcher.Config{Store: r.Store, Rules: r.Rules, Retention: time.Hour, MaxTransient: 1, ExpiryInterval: time.Millisecond, Logger: logger}
	r.run(dispatcher.New(cfg).Run)
	r.awaitJobs("latest", "submitted", "tracked")
	js := r.jetStream()
	testkit.Eventually(t, "nothing is left of the others", func() bool {
		var left []string
		for _, name := range []string{"TRAWL_LOG", "KV_TRAWL_STATE"} {
			info := testkit.Must(testkit.Must(js.Stream(ctx, name)).Info(ctx, jetstream.WithSubjectFilter(">")))
			left = slices.AppendSeq(left, maps.Keys(info.State.Subjects))
		}
		return !strings.Contains(fmt.Sprint(left), "gone") && strings.Count(fmt.Sprint(left), "verdict") == 3
	})
	testkit.Equal(t, "blobs", len(testkit.Must(r.Conn.Blobs.List(ctx))), 3)
}
