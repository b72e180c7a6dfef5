package e2e

import (
	"net/http"
	"strings"
	"syscall"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/shop"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// gatedSite serves a star whose pages but the root wait until open is called.
func gatedSite(t *testing.T, pages int) (site *testkit.Site, open func()) {
	t.Helper()
	gate, star := make(chan struct{}), testkit.Star(pages, "page")
	return testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, isPage := star[r.URL.Path]; isPage && r.URL.Path != "/" {
			select {
			case <-gate:
			case <-r.Context().Done():
			}
		}
		star.ServeHTTP(w, r)
	})), func() { close(gate) }
}

func awaitRequests(t *testing.T, site *testkit.Site, n int) {
	t.Helper()
	testkit.Eventually(t, "the site is asked for pages", func() bool { return len(site.Hits()) >= n })
}

func TestAJobOutlivesEveryProcess(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	site, open := gatedSite(t, 20)
	roles := f.allRoles()
	crawl := f.start("trawl", "crawl", site.URL, "--id", "killed", "--archive", "--nav-timeout", "1h", "--json")
	awaitRequests(t, site, 5)
	for _, p := range roles {
		p.kill()
	}
	open()
	f.allRoles()

	testkit.Equal(t, "counts", crawl.exits(0).feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 21})
	archived := f.publish("again", `{"id":"again","from":"killed"}`)
	testkit.Equal(t, "pages in its archive", archived.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 21})
	testkit.Equal(t, "requests, with those of the four tasks that were running", len(site.Hits()), 21+4)
}

func TestAStoppedWorkerHandsItsTasksBack(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	site, open := gatedSite(t, 2)
	f.role("dispatcher")
	mapper := f.role("mapper")
	crawl := f.start("trawl", "crawl", site.URL, "--nav-timeout", "1h", "--json")
	awaitRequests(t, site, 3)
	testkit.Check(t, mapper.cmd.Process.Signal(syscall.SIGTERM))
	mapper.exits(0)
	open()
	f.role("mapper")
	testkit.Equal(t, "counts", crawl.exits(0).feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 3})
}

func TestNoBrowserOutlivesItsWorker(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site := testkit.NewSite(t, testkit.Pages{"/": `<script src="/stuck"></script>`, "/stuck": "hang"})
	scrape := f.start("trawl", "scrape", site.URL, "--nav-timeout", "1h")
	awaitRequests(t, site, 2)
	family := testkit.Descendants(scrape.cmd.Process.Pid)
	if len(family) < 4 {
		t.Fatalf("only %d processes run", len(family))
	}
	scrape.kill()
	testkit.AwaitExit(t, family)
}

func TestServicesSitOutAnOutage(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.setenv("TRAWL_RATE", "100")
	site, open := gatedSite(t, 10)

	// They start before their servers.
	f.nats.kill()
	f.redis.Stop()
	roles := []*process{f.start("dispatcher"), f.start("mapper"), f.start("agent-worker")}
	awaitAll := func(text string) {
		for _, p := range roles {
			p.awaitLog(text)
		}
	}
	awaitAll("NATS is unavailable")
	f.startNATS()
	awaitAll("Redis is unavailable")
	crawl := f.start("trawl", "crawl", site.URL, "--nav-timeout", "1h", "--json")
	roles[0].awaitLog("job accepted")
	testkit.Equal(t, "requests without a limiter", len(site.Hits()), 0)
	f.redis.Start()
	awaitAll("Redis is back")
	for _, p := range roles {
		log := p.stderr.String()
		testkit.Equal(t, "warnings of "+p.cmd.Path, []int{strings.Count(log, "NATS is unavailable"), strings.Count(log, "Redis is unavailable")}, []int{1, 1})
	}

	// And NATS dies while tasks run.
	awaitRequests(t, site, 5)
	f.nats.kill()
	open()
	f.startNATS()
	testkit.Equal(t, "counts", crawl.exits(0).feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 11})
}

func TestALearnerThatDiesHoldsNoOneUp(t *testing.T) {
	t.Parallel()
	const pages = 60
	store := shop.New(shop.Config{Pages: pages, Seed: 1})
	site, f := testkit.NewSite(t, store), newFleet(t)
	stuck := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		<-r.Context.Done()
		return testkit.NotFound()
	})
	f.role("dispatcher")
	f.role("mapper")
	doomed := f.role("agent-worker", "--slots", "32", "--llm-base-url", stuck.URL)
	crawl := f.start("trawl", "crawl", site.URL, "--schema", shop.Schema, "--render", "never", "--json")
	awaitRequests(t, site, pages)
	testkit.Eventually(t, "a task learns", func() bool { return len(stuck.Requests()) > 0 })
	doomed.kill()
	if calls := len(stuck.Requests()); calls > 6 {
		t.Errorf("32 slots made %d calls on a cold site", calls)
	}

	f.role("agent-worker", "--llm-base-url", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if product, ok := store.Truth(strings.TrimPrefix(r.URL(), site.URL)); ok {
			return testkit.Found(product)
		}
		return testkit.NotFound()
	}).URL)
	if s := crawl.exits(0).feed().Summary; s.Counts[tasks.StatusDone]+s.Counts[tasks.StatusSkipped] != pages || s.ByVia[tasks.ViaRecipe] == 0 {
		t.Errorf("counts %v, by %v", s.Counts, s.ByVia)
	}
}
