package inprocess

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestARetryGoesOnFromWhatFailed(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve()} {
		var mended atomic.Int64
		pages := testkit.Pages{
			"/robots.txt": "User-agent: *\nDisallow: /docs/private",
			"/docs/":      testkit.Links("a", "sub/first", "private"), "/docs/a": "x",
			"/docs/sub/first": testkit.Links("../a", "../second", "/blog"), "/docs/second": testkit.Links("last"), "/docs/last": "y",
		}
		site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if strings.HasSuffix(r.URL.Path, "first") && mended.Load() < 1 || strings.HasSuffix(r.URL.Path, "second") && mended.Load() < 2 {
				w.WriteHeader(http.StatusTeapot)
				return
			}
			pages.ServeHTTP(w, r)
		}))
		u.run(0, "crawl", site.URL+"/docs/", "--id", "one", "--name", "nightly")

		mended.Add(1)
		second := u.job(0, "retry", "one", "--id", "two", "--formats", "text")
		testkit.Equal(t, name+": the retry", second.Outcomes(site.URL), map[string]string{"/docs/sub/first": "done", "/docs/second": "http_status"})
		first := second.Result(t, site.URL+"/docs/sub/first")
		testkit.Equal(t, name, []any{second.Summary.RetryOf, second.Summary.Name, first.Depth, first.Text != nil}, []any{"one", "", 1, true})

		mended.Add(1)
		third := u.job(0, "retry", "two", "--id", "three")
		testkit.Equal(t, name+": its retry", third.Outcomes(site.URL), map[string]string{"/docs/second": "done", "/docs/last": "done"})
		testkit.Contains(t, u.run(0, "retry", "three").stderr.String(), "nothing to retry")
		testkit.Equal(t, name+": requests", site.Counts(), map[string]int{"/docs/": 1, "/docs/a": 1, "/docs/sub/first": 2, "/docs/second": 2, "/docs/last": 1})

		testkit.Contains(t, u.run(1, "retry", "nobody").stderr.String(), `no job "nobody"`)
		testkit.Contains(t, u.run(2, "retry", "one", "--id", "one").stderr.String(), "an id of its own")
		testkit.Contains(t, u.run(2, "map", site.URL, "--retry-of", "one").stderr.String(), "of kind crawl")
	}
}

func TestARetryTakesUpWhatNeverStarted(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found("page") })
	pages := testkit.Star(100, "page")
	pages["/"] += "<p>page" // an answer that the page does not show would be rejected
	site, u := testkit.NewSite(t, pages), newUser(t).withModel(model)
	first := u.job(3, "crawl", site.URL, "--id", "poor", "--prompt", "The text", "--learn=false", "--render", "never", "--budget-tokens", "500", "--slots", "1")
	if first.Summary.Unstarted == 0 {
		t.Fatalf("every task started: %+v", first.Summary)
	}
	rest := u.job(0, "retry", "poor", "--budget-tokens", "0")
	testkit.Equal(t, "counts", rest.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 101 - first.Summary.Counts[tasks.StatusDone]})
	for url := range rest.Outcomes("") {
		if first.Outcomes("")[url] == "done" {
			t.Errorf("%s was read twice", url)
		}
	}
}

func TestARefusedPageIsRetriedOnlyWithAnotherFence(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "page"}), newUser(t)
	u.run(1, "scrape", site.URL, "--id", "fenced", "--allow", "example.com")
	testkit.Contains(t, u.run(0, "retry", "fenced").stderr.String(), "nothing to retry")
	testkit.Equal(t, "outcomes", u.job(0, "retry", "fenced", "--allow", "127.0.0.1").Outcomes(site.URL), map[string]string{"/": "done"})
}

func TestARunningJobIsNotRetried(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "hang"}), newUser(t).serve()
	u.run(0, "scrape", site.URL, "--id", "slow", "--nav-timeout", "1h", "--detach")
	testkit.Contains(t, u.run(2, "retry", "slow").stderr.String(), "has not ended")
}
