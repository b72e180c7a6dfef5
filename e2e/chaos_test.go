//go:build unix

package e2e

import (
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var (
	chaosFaults = flag.Int("faults", 0, "how many faults TestChaos deals (default: one of each kind)")
	chaosSeed   = flag.Uint64("seed", 1, "the seed of their order and lengths")
)

const blockedHost = "127.0.0.66"

// shortTempDir leaves room in a path for the browser's socket.
func shortTempDir(t *testing.T) string {
	t.Helper()
	dir := testkit.Must(os.MkdirTemp("", "e2e")) //nolint:usetesting // t.TempDir is too long
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	return dir
}

// setAckWait is the first to use the fleet's servers, so that a silent worker loses its task sooner.
func (f *fleet) setAckWait(wait time.Duration, replicas int) {
	f.t.Helper()
	logger, _ := testkit.Logger(f.t)
	testkit.Must(store.Open(f.t.Context(), streams.Config{URL: f.natsAt, Wait: true, AckWait: wait, Replicas: replicas, Logger: logger}, nil)).Close()
}

// chaosJobs starts the sites and the model, and returns a command line for each kind of work.
func chaosJobs(t *testing.T, blocked string) (jobs map[string][]string, modelURL string) {
	t.Helper()
	docs := testkit.Pages{
		"/robots.txt": "User-agent: *\nDisallow: /private", "/moved": "-> /moved-here", "/moved-here": "<h1>Moved</h1>", "/away": "-> " + blocked,
		"/": testkit.Links("/1", "/private", "/missing", "/moved", "/away", "/large"), "/large": strings.Repeat("<p>A long page, of which the text is a blob.", 8000),
	}
	for i := 1; i < 32; i++ {
		docs[fmt.Sprint("/", i)] = fmt.Sprintf("<h1>Page %d</h1>", i) + testkit.Links(fmt.Sprint("/", min(2*i, 31)), fmt.Sprint("/", min(2*i+1, 31)))
	}
	scripted := testkit.Star(8, fmt.Sprintf(`<img src="%s/image"><div id="app"></div><script>app.innerHTML = "<h1>Drawn at " + location.pathname + "</h1>"</script>`, blocked))
	form := testkit.Pages{"/": testkit.Links("/next"), "/next": testkit.Links("/last"), "/last": "<h1>The answer is 42</h1>"}
	store := shop.New(shop.Config{Pages: 25, Seed: 1})

	url := func(host string, handler http.Handler) string { return testkit.NewSiteAt(t, host, handler).URL }
	docsURL, formURL := url("127.0.0.61", docs), url("127.0.0.64", form)
	shopURL := url("127.0.0.63", store)
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		_ = stopwatch.Sleep(r.Context, 100*time.Millisecond) // for faults to fall within calls
		switch product, isProduct := store.Truth(strings.TrimPrefix(r.URL(), shopURL)); {
		case isProduct:
			return testkit.Found(product)
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Shows("The answer is"):
			return testkit.Call("done", "data", r.Find(`The answer is (\d+)`))
		}
		return testkit.Call("click", "ref", r.Find(`link "/\w+" \[ref=(e\d+)\]`))
	})
	return map[string][]string{
		"crawl":   {"crawl", docsURL, "--scope", "*"},
		"map":     {"map", docsURL},
		"render":  {"crawl", url("127.0.0.62", scripted), "--render", "always"},
		"extract": {"crawl", shopURL, "--schema", shop.Schema, "--render", "never", "--include", "/p/**"},
		"agent":   {"agent", formURL, "Find the answer", "--urls", formURL + "/?again", "--learn=false"},
	}, model.URL
}

// A chaosJob is one run of a job, with the command that follows it.
type chaosJob struct {
	*process
	kind, id string
}

func (p *process) hasEnded() bool {
	select {
	case <-p.ended:
		return true
	default:
		return false
	}
}

// essence returns what must not depend on a job's luck, by URL.
func essence(feed *testkit.Feed) map[string]string {
	byURL := feed.Outcomes("")
	byURL["summary"] = string(feed.Summary.Status)
	for _, r := range feed.Results {
		if r.Status == tasks.StatusDone {
			var data any
			_ = json.Unmarshal(r.Data, &data) // for the order of its keys
			byURL[r.URL] = string(testkit.Must(json.Marshal([]any{r.FinalURL, r.Title, r.Markdown, data})))
		}
	}
	return byURL
}

// A workload keeps one run of each of some jobs going.
type workload struct {
	*chaos
	jobs     map[string][]string
	running  map[string]*chaosJob
	want     map[string]map[string]string // by kind, from its first run
	finished map[string]int               // results, by id
}

func (w *workload) run(kind, id string) {
	w.running[kind] = &chaosJob{w.start("trawl", append([]string{w.jobs[kind][0], "--id", id, "--json"}, w.jobs[kind][1:]...)...), kind, id}
}

// tend checks the runs that have ended, and with more starts others in their place.
func (w *workload) tend(more bool) {
	for kind := range w.jobs {
		switch j := w.running[kind]; {
		case j == nil && more:
			w.run(kind, fmt.Sprint(kind, "-", len(w.finished)))
		case j == nil || !j.hasEnded():
		case j.stdout.String() == "" && strings.Contains(j.stderr.String(), "check NATS_URL"):
			w.run(kind, j.id) // a command does not wait for a fleet that is down when it starts
		default:
			feed := j.exits(0).feed()
			if w.want[kind] == nil {
				w.want[kind] = essence(feed)
			}
			testkit.Equal(w.t, "the results of "+j.id, essence(feed), w.want[kind])
			w.finished[j.id] = len(feed.Results)
			delete(w.running, kind)
		}
	}
}

// finish waits for the runs that are going, and for the last faults to be cured.
func (w *workload) finish() {
	for deadline := time.Now().Add(3 * testkit.Timeout); len(w.running)+len(w.cures) > 0; time.Sleep(50 * time.Millisecond) {
		w.cure()
		w.tend(false)
		if time.Now().After(deadline) {
			w.t.Fatalf("these jobs have not ended: %v", slices.Collect(maps.Keys(w.running)))
		}
	}
}

// checkRecord checks in the stream itself that nothing came twice, or after its job's summary.
func (w *workload) checkRecord() {
	t := w.t
	conn := testkit.Must(nats.Connect(w.natsAt))
	defer conn.Close()
	var log jetstream.Stream
	testkit.Eventually(t, "the log has a leader", func() bool {
		var err error
		log, err = testkit.Must(jetstream.New(conn)).Stream(t.Context(), "TRAWL_LOG")
		return err == nil && log.CachedInfo().Cluster.Leader != ""
	})
	for id, results := range w.finished {
		filter, messages := "trawl.out."+id+".*", 0
		for _, n := range testkit.Must(log.Info(t.Context(), jetstream.WithSubjectFilter(filter))).State.Subjects {
			messages += int(n)
		}
		last := testkit.Must(log.GetLastMsgForSubject(t.Context(), filter))
		testkit.Equal(t, "the record of "+id, []any{messages, last.Subject}, []any{results + 1, "trawl.out." + id + ".done"})
	}
}

func TestChaos(t *testing.T) {
	t.Parallel()
	t.Log("seed", *chaosSeed)
	c := newChaos(t, *chaosSeed)
	pipeline := c.addPipeline()
	// The longest faults outlast the time that a silent worker has.
	faults, ackWait := *chaosFaults, 15*time.Second
	if faults == 0 {
		faults, ackWait = len(c.faults()), 6*time.Second
	}
	c.setAckWait(ackWait, 3)
	blocked := testkit.NewSiteAt(t, blockedHost, testkit.Pages{})
	jobs, modelURL := chaosJobs(t, blocked.URL)
	c.env = append(c.env, "LLM_BASE_URL="+modelURL, "TRAWL_RATE=10")
	c.start("trawl", "domains", "block", blockedHost).exits(0)
	for range 2 {
		c.add("dispatcher")
		c.add("mapper", "--slots", "6")
		c.add("agent-worker", "--slots", "2")
	}

	w := &workload{chaos: c, jobs: jobs, running: map[string]*chaosJob{}, want: map[string]map[string]string{}, finished: map[string]int{}}
	w.tend(true)
	w.finish()
	for kind, results := range map[string]int{"crawl": 37, "map": 37, "render": 9, "extract": 25, "agent": 2} {
		testkit.Equal(t, "the undisturbed results of "+kind, len(w.want[kind])-1, results)
	}

	pipeline.begin(faults)
	for dealt, next := 0, time.Now(); dealt < faults && !t.Failed(); time.Sleep(50 * time.Millisecond) {
		c.cure()
		w.tend(true)
		if time.Now().After(next) && c.strike(ackWait*4/3) {
			dealt, next = dealt+1, time.Now().Add(c.between(200*time.Millisecond, 6*time.Second))
		}
		if time.Since(next) > 3*testkit.Timeout {
			t.Fatalf("there is nothing left to harm")
		}
	}
	w.finish()
	w.checkRecord()
	pipeline.check()
	testkit.Equal(t, "connections to the blocked host", blocked.Connections(), 0)

	for _, m := range c.all("agent-worker") {
		c.signal(m, syscall.SIGKILL)
	}
	testkit.AwaitExit(t, c.browsers)
	testkit.Eventually(t, "no browser's files are left", func() bool { return len(testkit.Must(filepath.Glob(c.tmp+"/*"))) == 0 })
	t.Logf("%d faults over %d jobs: %v", faults, len(w.finished), c.dealt)
}
