package cli_test

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func overloaded() testkit.Answer {
	return testkit.Answer{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"0.001"}}, Body: "overloaded"}
}

func probes(m *testkit.Model) (n int) {
	for _, r := range m.Requests() {
		if r.URL() == "about:blank" {
			n++
		}
	}
	return n
}

func TestAModelOutagePausesOnlyModelWork(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		if !mended.Load() {
			return overloaded()
		}
		return testkit.Found("page")
	})
	site, u := testkit.NewSite(t, testkit.Star(5, "page")), newUser(t).withModel(model).withBrowser().serve("--slots", "1")
	reading := u.start("crawl", site.URL, "--id", "reading", "--prompt", "The text", "--learn=false", "--render", "never", "--json")
	testkit.Eventually(t, "the model is found to be down, and down again", func() bool { return probes(model) >= 2 })

	testkit.Equal(t, "a rendered page meanwhile", u.job(0, "scrape", site.URL, "--render", "always").Results[0].Tier, tasks.TierBrowser)
	testkit.Contains(t, u.run(0, "status", "reading").stdout.String(), "running", "Results: none")
	mended.Store(true)
	testkit.Equal(t, "counts", reading.exits(0).feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 6})
}

func TestAnAgentKeepsItsPageAndNotItsSlotThroughAnOutage(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		switch {
		case !mended.Load() && (r.URL() == "about:blank" || r.Turn() == 1):
			return overloaded()
		case r.Turn() == 0:
			return testkit.Call("goto", "url", "/1")
		}
		return testkit.Call("done", "data", "page")
	})
	site := testkit.NewSite(t, testkit.Star(1, "page"))
	u := newUser(t).withModel(model).withBrowser().serve("--slots", "1")
	agent := u.start("agent", site.URL, "Open the first page", "--render", "always")
	testkit.Eventually(t, "the model is found to be down", func() bool { return probes(model) >= 1 })
	u.run(0, "scrape", testkit.NewSite(t, testkit.Pages{"/": "page"}).URL, "--render", "always")
	mended.Store(true)
	agent.exits(0)
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/1": 1})
}

func TestAPageThatBreaksTheModelIsNoOutage(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if strings.HasSuffix(r.URL(), "/2") {
			return overloaded()
		}
		return testkit.Found("page")
	})
	site := testkit.NewSite(t, testkit.Star(2, "page"))
	feed := newUser(t).withModel(model).job(0, "crawl", site.URL, "--prompt", "The text", "--learn=false", "--render", "never")
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), map[string]string{"/": "done", "/1": "done", "/2": "model"})
}

func TestPatienceWithAModelEnds(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return overloaded() })
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	r := newUser(t).withModel(model).job(1, "scrape", site.URL, "--prompt", "The text", "--llm-patience", "1s").Results[0]
	testkit.Contains(t, r.Error.Message, "overloaded", "LLM_PATIENCE")
}
