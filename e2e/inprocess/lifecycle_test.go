package inprocess

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func awaitRequest(t *testing.T, site *testkit.Site, target string) {
	t.Helper()
	testkit.Eventually(t, target+" is asked for", func() bool { return site.Counts()[target] > 0 })
}

func TestAnIDIsUsedOnce(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve()} {
		site := testkit.NewSite(t, testkit.Star(2, "page"))
		first := u.run(0, "crawl", site.URL, "--id", "docs", "--name", "nightly", "--json")

		again := u.run(0, "crawl", site.URL, "--id", "docs", "--name", "nightly", "--json")
		testkit.Equal(t, name+": the replay", again.stdout.String(), first.stdout.String())
		testkit.Contains(t, again.stderr.String(), "replaying")
		testkit.Equal(t, name+": the record", u.run(0, "results", "docs", "--json").stdout.String(), first.stdout.String())

		refused := u.job(2, "map", site.URL, "--id", "docs").Summary
		testkit.Equal(t, name+": another job", []any{refused.Error.Code, refused.RequestedID}, []any{tasks.CodeIDUsed, "docs"})
		testkit.Equal(t, name+": requests", len(site.Hits()), 3)
		testkit.Contains(t, u.run(0, "jobs").stdout.String(), "docs  nightly  crawl", "3 done")
		testkit.Contains(t, u.run(0, "status", "docs").stdout.String(), "Job docs: done")
	}
}

func TestAnInterruptedRunResumes(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	pages := testkit.Star(4, "page")
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/3" && !mended.Load() {
			<-r.Context().Done()
		}
		pages.ServeHTTP(w, r)
	}))
	u, args := newUser(t), []string{"crawl", site.URL, "--id", "docs", "--concurrency", "1", "--nav-timeout", "1h", "--json"}

	first := u.start(args...)
	awaitRequest(t, site, "/3")
	testkit.Contains(t, u.run(0, "status", "docs").stdout.String(), "running")
	first.interrupt()
	testkit.Contains(t, first.exits(130).stderr.String(), "--id docs")
	testkit.Contains(t, u.run(0, "status", "docs").stderr.String(), "interrupted")

	mended.Store(true)
	second := u.run(0, args...)
	testkit.Contains(t, second.stderr.String(), "resuming")
	testkit.Equal(t, "counts", second.feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 5})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/1": 1, "/2": 1, "/3": 2, "/4": 1})
}

func TestCancelReachesRunningTasks(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve()} {
		site := testkit.NewSite(t, testkit.Star(10, "hang"))
		crawl := u.start("crawl", site.URL, "--id", "stuck", "--nav-timeout", "1h", "--timeout", "1h", "--json")
		testkit.Eventually(t, "the domain's window is full", func() bool { return len(site.Hits()) == 5 })

		u.run(0, "cancel", "stuck")
		s := crawl.exits(3).feed().Summary
		testkit.Equal(t, name, []any{s.Status, s.Counts, s.Unstarted},
			[]any{tasks.StatusCanceled, map[tasks.Status]int{tasks.StatusDone: 1, tasks.StatusCanceled: 4}, 6})
		testkit.Contains(t, u.run(0, "cancel", "stuck").stderr.String(), "had ended already")
	}
}

func TestAnInterruptedRunCanBeCanceled(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "hang"}), newUser(t)
	scrape := u.start("scrape", site.URL, "--id", "left", "--nav-timeout", "1h")
	awaitRequest(t, site, "/")
	scrape.interrupt()
	scrape.exits(130)
	testkit.Contains(t, u.run(0, "cancel", "left").stdout.String(), "canceled", "Unstarted: 1")
}

func TestADetachedJobIsFollowedLater(t *testing.T) {
	t.Parallel()
	host := newUser(t)
	site, u := testkit.NewSite(t, testkit.Star(3, "page")), host.serve()
	id := strings.TrimSpace(u.run(0, "map", site.URL, "--detach").stdout.String())
	testkit.Equal(t, "results", u.job(0, "results", id, "--follow").Summary.Tasks, 4)

	testkit.Contains(t, u.run(2, "map", site.URL, "--slots", "2").stderr.String(), "configures an embedded fleet")
	testkit.Contains(t, host.run(0, "jobs").stderr.String(), "export NATS_URL="+u.env["NATS_URL"])
	testkit.Contains(t, host.run(1, "serve", "--nats-listen", "127.0.0.1:0").stderr.String(), "another `trawl serve`")
}

func TestRulesForDomainsChangeAtRunTime(t *testing.T) {
	t.Parallel()
	redis := testkit.StartRedis(t)
	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve("--redis-url", redis.URL)} {
		site := testkit.NewSite(t, testkit.Pages{"/": "page"})
		outcome := func(status int) string { return u.job(status, "scrape", site.URL).Outcomes(site.URL)["/"] }

		u.run(0, "domains", "allow", "Example.COM")
		testkit.Equal(t, name+": off the allowlist", outcome(1), "not_allowed")
		u.run(0, "domains", "allow", "127.0.0.1")
		testkit.Equal(t, name+": on it", outcome(0), "done")
		u.run(0, "domains", "block", "127.0.0.1")
		testkit.Equal(t, name+": blocked", outcome(1), "blocklisted")
		testkit.Equal(t, name+": requests", len(site.Hits()), 1)

		u.run(0, "domains", "remove", "127.0.0.1")
		testkit.Equal(t, name+": rules", u.run(0, "domains", "rate", "example.com", "0.5", "--json").stdout.String(),
			`{"allow":["example.com"],"rates":{"example.com":0.5}}`+"\n")
	}
}

func TestAJobIsCanceledBeforeADispatcherHasAcceptedIt(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "page"}), newUser(t).with("NATS_URL", testkit.NATS(t))
	scrape := u.start("scrape", site.URL, "--id", "early", "--json")
	testkit.Eventually(t, "the job waits", func() bool { return strings.Contains(scrape.stderr.String(), "waits for a dispatcher") })
	testkit.Contains(t, u.run(0, "cancel", "early").stdout.String(), "will cancel it")
	testkit.Contains(t, u.run(1, "cancel", "other").stderr.String(), "there is no job")
	scrape.interrupt()
	testkit.Contains(t, scrape.exits(130).stderr.String(), "trawl cancel early")
}
