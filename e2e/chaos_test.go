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

// starOf is a [testkit.Star] that has no page in common with another host's.
func starOf(host string, n int, body string) testkit.Pages {
	pages := testkit.Star(n, body)
	for path := range pages {
		pages[path] += "<p>On " + host
	}
	return pages
}

// startDocs starts three sites, of which each links to the one before it, and returns the start URLs of a crawl.
// Two of those are on further hosts, and redirect: one to another start URL, and one to a page that no link leads to.
func startDocs(t *testing.T, blocked string) (urls []string) {
	t.Helper()
	const treeSize = 9
	for site := range 3 {
		host := fmt.Sprint("127.0.0.", 61+site)
		pages := testkit.Pages{"/robots.txt": "User-agent: *\nDisallow: /private", "/": "<h1>" + host + "</h1>" + testkit.Links("/1")}
		for i := 1; i <= treeSize; i++ {
			children := testkit.Links(fmt.Sprint("/", min(2*i, treeSize)), fmt.Sprint("/", min(2*i+1, treeSize)))
			pages[fmt.Sprint("/", i)] = fmt.Sprintf("<h1>Page %d of %s</h1>", i, host) + children
		}
		if site == 0 {
			pages["/"] += testkit.Links("/private", "/missing", "/moved", "/away", "/large")
			maps.Copy(pages, testkit.Pages{
				"/moved": "-> /moved-here", "/moved-here": "<h1>Moved</h1>", "/away": "-> " + blocked,
				"/large":     strings.Repeat("<p>A long page, of which the text is a blob.", 8000),
				"/side-door": "<h1>The side door</h1>" + testkit.Links("/2", "/cellar"), "/cellar": "<h1>The cellar</h1>",
			})
		} else {
			// Its text is that of the site's own link, since whichever is found first gives the page its title.
			pages["/1"] += fmt.Sprintf(`<p><a href="%s/5">/5</a>`, urls[site-1])
		}
		urls = append(urls, testkit.NewSiteAt(t, host, pages).URL)
	}
	toStart := testkit.NewSiteAt(t, "127.0.0.64", testkit.Pages{"/": "-> " + urls[1] + "/"})
	toSideDoor := testkit.NewSiteAt(t, "127.0.0.65", testkit.Pages{"/": "-> " + urls[0] + "/side-door"})
	return append(urls, toStart.URL, toSideDoor.URL)
}

// chaosJobs starts the sites and the model, and returns a command line for each kind of work.
// Each job starts on several hosts, so that it falls into several shards.
func chaosJobs(t *testing.T, blocked string) (jobs map[string][]string, modelURL string) {
	t.Helper()
	const script = `<div id="app"></div><script>app.innerHTML = "<h1>Drawn at " + location.href + "</h1>"</script>`
	form := testkit.Pages{"/": testkit.Links("/next"), "/next": testkit.Links("/last"), "/last": "<h1>The answer is 42</h1>"}
	url := func(host string, handler http.Handler) string { return testkit.NewSiteAt(t, host, handler).URL }

	docs := startDocs(t, blocked)
	var scripted, forms, shopURLs []string
	shops := map[string]*shop.Shop{}
	for i := range 2 {
		host := fmt.Sprint("127.0.0.", 71+i)
		scripted = append(scripted, url(host, starOf(host, 4, fmt.Sprintf(`<img src="%s/image">`, blocked)+script)))
		forms = append(forms, url(fmt.Sprint("127.0.0.", 75+i), form))
		store := shop.New(shop.Config{Pages: 12, Seed: uint64(1 + i)})
		shopURLs = append(shopURLs, url(fmt.Sprint("127.0.0.", 81+i), store))
		shops[shopURLs[i]] = store
	}
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		_ = stopwatch.Sleep(r.Context, 100*time.Millisecond) // for faults to fall within calls
		for shopURL, store := range shops {
			if product, isProduct := store.Truth(strings.TrimPrefix(r.URL(), shopURL)); isProduct {
				return testkit.Found(product)
			}
		}
		switch {
		case len(r.Tools) == 0:
			return testkit.NotFound()
		case r.Shows("The answer is"):
			return testkit.Call("done", "data", r.Find(`The answer is (\d+)`))
		}
		return testkit.Call("click", "ref", r.Find(`link "/\w+" \[ref=(e\d+)\]`))
	})
	return map[string][]string{
		"crawl":   slices.Concat([]string{"crawl", "--scope", "*"}, docs),
		"map":     slices.Concat([]string{"map"}, docs),
		"render":  slices.Concat([]string{"crawl", "--render", "always"}, scripted),
		"extract": slices.Concat([]string{"crawl", "--schema", shop.Schema, "--render", "never", "--include", "/p/**"}, shopURLs),
		"agent":   {"agent", forms[0], "Find the answer", "--urls", forms[1], "--learn=false"},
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
	finished map[string]string            // kinds, by id
	live     *liveFeed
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
		case j.wasTurnedAway():
			w.run(kind, j.id)
		default:
			feed := j.exits(0).feed()
			if w.want[kind] == nil {
				w.want[kind] = essence(feed)
			}
			testkit.Equal(w.t, "the results of "+j.id, essence(feed), w.want[kind])
			w.finished[j.id] = kind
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
			w.t.Fatalf("these jobs have not ended: %v", w.runningIDs())
		}
	}
	w.restarting.Wait()
}

func (w *workload) runningIDs() (ids []string) {
	for _, j := range w.running {
		ids = append(ids, j.id)
	}
	return ids
}

// suffer deals faults while it keeps the jobs going. They come in quick succession, but a fleet that stands
// still has little to lose. So after a few, the next waits until the fleet has stored some more results.
func (w *workload) suffer(faults int, longest time.Duration) {
	const mostInARow, resultsBetween = 5, 20
	inARow, heard, next := 0, w.live.heard(), time.Now()
	for dealt := 0; dealt < faults && !w.t.Failed(); time.Sleep(50 * time.Millisecond) {
		w.cure()
		w.tend(true)
		if now := w.live.heard(); now >= heard+resultsBetween {
			inARow, heard = 0, now
		}
		if inARow < mostInARow && time.Now().After(next) && w.strike(longest) {
			dealt++
			inARow++
			next = time.Now().Add(w.between(50*time.Millisecond, 1500*time.Millisecond))
		}
		if time.Since(next) > 3*testkit.Timeout {
			w.t.Fatalf("the fleet has stopped, with these jobs: %v", w.runningIDs())
		}
	}
	w.finish()
}

// checkRecords reads each job again as a user would, and returns how many of its messages the live feed has missed.
func (w *workload) checkRecords() (missed int) {
	for id, kind := range w.finished {
		record := w.ask("results", id, "--json").feed()
		testkit.Equal(w.t, "the record of "+id, essence(record), w.want[kind])
		missed += w.live.check(id, record)
	}
	return missed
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
	c.env = append(c.env, "LLM_BASE_URL="+modelURL, "TRAWL_RATE=5")
	c.ask("domains", "block", blockedHost)
	for range 2 {
		c.addRole("dispatcher")
		c.addRole("mapper", "--slots", "6")
		c.addRole("agent-worker", "--slots", "2")
	}

	w := &workload{chaos: c, jobs: jobs, running: map[string]*chaosJob{}, want: map[string]map[string]string{}, finished: map[string]string{}}
	w.live = c.listen()
	w.tend(true)
	w.finish()
	for kind, results := range map[string]int{"crawl": 38, "map": 38, "render": 10, "extract": 24, "agent": 2} {
		testkit.Equal(t, "the undisturbed results of "+kind, len(w.want[kind])-1, results)
	}
	testkit.Equal(t, "undisturbed messages that the live feed has missed", w.checkRecords(), 0)

	pipeline.begin(faults)
	began := time.Now()
	w.suffer(faults, ackWait*4/3)
	t.Logf("the faults and the last jobs took %s", time.Since(began).Round(time.Second))
	if t.Failed() {
		return
	}
	missed := w.checkRecords()
	t.Logf("the live feed has heard %d messages, and missed %d", w.live.heard(), missed)
	pipeline.check()
	testkit.Equal(t, "connections to the blocked host", blocked.Connections(), 0)

	for _, m := range c.members {
		m.send(syscall.Signal(0)) // none may have ended by itself
	}
	for _, m := range c.all("agent-worker") {
		c.signal(m, syscall.SIGKILL)
	}
	testkit.AwaitExit(t, c.browsers)
	testkit.Eventually(t, "no browser's files are left", func() bool { return len(testkit.Must(filepath.Glob(c.tmp+"/*"))) == 0 })
	t.Logf("%d faults over %d jobs: %v", faults, len(w.finished), c.dealt)
}
