package e2e

import (
	"net/http"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestTwinsAndASitesSessionOutliveTheFleet(t *testing.T) {
	t.Parallel()
	lamp := "<h1>Lamp</h1>"
	pages := testkit.Pages{"/": testkit.Links("/p/a", "/p/b", "/p/c", "/p/late"), "/p/a": lamp, "/p/b": lamp, "/p/c": lamp, "/p/late": "<h1>Stool</h1>"}
	restarted := make(chan struct{})
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/p/late" {
			select {
			case <-restarted:
			case <-r.Context().Done():
			}
		}
		if r.URL.Path == "/" {
			w.Header().Set("Set-Cookie", "sid=1")
		} else if r.Header.Get("Cookie") == "" {
			w.WriteHeader(http.StatusNotFound)
		}
		pages.ServeHTTP(w, r)
	}))
	stuck := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		<-r.Context.Done()
		return testkit.NotFound()
	})
	f := newFleet(t)
	dispatcher, mapper, reader := f.role("dispatcher"), f.role("mapper"), f.role("agent-worker", "--llm-base-url", stuck.URL)
	crawl := f.start("trawl", "crawl", site.URL, "--include", "/p/**", "--prompt", "The name", "--learn=false", "--nav-timeout", "1h", "--json")
	awaitRequests(t, site, len(pages))
	testkit.Eventually(t, "a twin is being read", func() bool { return len(stuck.Requests()) > 0 })
	for _, doomed := range []*process{dispatcher, mapper, reader} {
		doomed.kill()
	}
	close(restarted)

	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer { return testkit.Found(r.Find(`(Lamp|Stool)`)) })
	f.role("dispatcher")
	f.role("mapper")
	f.role("agent-worker", "--llm-base-url", model.URL)
	feed := crawl.exits(0).feed()
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 2, tasks.StatusSkipped: 3})
	testkit.Equal(t, "calls", len(model.Requests()), 2)
}
