package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func overloaded() testkit.Answer {
	return testkit.Answer{Status: http.StatusServiceUnavailable, Header: http.Header{"Retry-After": {"0.001"}}, Body: "overloaded"}
}

// starOfPages is a star on which every page, the first too, shows the word "page".
func starOfPages(n int) testkit.Pages {
	pages := testkit.Star(n, "page")
	pages["/"] += "<p>page"
	return pages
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
	site, u := testkit.NewSite(t, starOfPages(5)), newUser(t).withModel(model).withBrowser().serve("--slots", "1")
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
	site := testkit.NewSite(t, starOfPages(1))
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
	site := testkit.NewSite(t, starOfPages(2))
	feed := newUser(t).withModel(model).job(0, "crawl", site.URL, "--prompt", "The text", "--learn=false", "--render", "never")
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), map[string]string{"/": "done", "/1": "done", "/2": "model"})
}

func TestPatienceWithAModelEnds(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return overloaded() })
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	r := newUser(t).withModel(model).job(1, "scrape", site.URL, "--prompt", "The text", "--llm-patience", "1s").Results[0]
	testkit.Contains(t, r.Error.Message, "overloaded", "LLM_PATIENCE")
	testkit.Equal(t, "code and outage", []any{r.Error.Code, r.Error.Outage}, []any{tasks.CodeModel, true})
}

func isTestPage(r *testkit.Request) bool { return r.URL() == "https://probe.invalid/" }

// readText is a model that knows the pages of a star, and no other.
func readText(r *testkit.Request) testkit.Answer {
	if isTestPage(r) {
		return testkit.Say("I do not know this one.")
	}
	return testkit.Found("page")
}

func readEveryPage(url string, flags ...string) []string {
	return append([]string{"crawl", url, "--prompt", "The text", "--learn=false", "--render", "never", "--json"}, flags...)
}

func TestACallThatStallsIsTriedAgain(t *testing.T) {
	t.Parallel()
	var seen sync.Map
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		_, isRepeat := seen.LoadOrStore(r.URL(), true)
		if strings.HasSuffix(r.URL(), "/1") && !isRepeat || strings.HasSuffix(r.URL(), "/2") {
			<-r.Context.Done()
		}
		return testkit.Found("page")
	})
	site := testkit.NewSite(t, starOfPages(2))
	feed := newUser(t).withModel(model).run(0, readEveryPage(site.URL, "--timeout", "5s", "--model", "slowpoke")...).feed()
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/1": "done", "/2": "timeout"})
	testkit.Contains(t, feed.Result(t, site.URL+"/2").Error.Message, `the model "slowpoke" did not answer`)
}

func TestAModelThatAnswersNoCallIsAnOutageWhateverTheTimeout(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		<-r.Context.Done()
		return testkit.NotFound()
	})
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	r := newUser(t).withModel(model).job(1, "scrape", site.URL, "--prompt", "The text", "--timeout", "5s", "--llm-patience", "1ms").Results[0]
	testkit.Equal(t, "code and outage", []any{r.Error.Code, r.Error.Outage}, []any{tasks.CodeTimeout, true})
	testkit.Contains(t, r.Error.Message, `the model "default"`)
}

func refusal(status int, message string) testkit.Answer {
	return testkit.Answer{Status: status, Body: `{"error":{"message":"` + message + `"}}`}
}

func TestARefusalOfEveryCallEndsTheJobInAnyWords(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden, http.StatusUnprocessableEntity} {
		var calls atomic.Int64
		model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
			return refusal(status, fmt.Sprintf("This plan is paused (request r%d)", calls.Add(1)))
		})
		site := testkit.NewSite(t, starOfPages(20))
		summary := newUser(t).withModel(model).run(2, readEveryPage(site.URL)...).feed().Summary
		testkit.Equal(t, "code", summary.Error.Code, tasks.CodeModelRejected)
		testkit.Contains(t, summary.Error.Message, "This plan is paused")
	}
}

func TestARefusalOfOneCallFailsOnlyItsPage(t *testing.T) {
	t.Parallel()
	for _, status := range []int{http.StatusBadRequest, http.StatusForbidden} {
		model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
			if strings.HasSuffix(r.URL(), "/2") {
				return refusal(status, "Blocked by a rule")
			}
			return testkit.Found("page")
		})
		site := testkit.NewSite(t, starOfPages(2))
		feed := newUser(t).withModel(model).run(0, readEveryPage(site.URL)...).feed()
		testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/1": "done", "/2": "model"})
	}
}

func TestARateLimitIsNotBlamedOnTheAddress(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer {
		return testkit.Answer{Status: http.StatusTooManyRequests, Body: `[{"error":{"message":"Slow down.","details":[{"retryDelay":"3600s"}]}}]`}
	})
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	r := newUser(t).withModel(model).job(1, "scrape", site.URL, "--prompt", "The text", "--llm-patience", "2s").Results[0]
	testkit.Contains(t, r.Error.Message, "rate limits")
	testkit.Lacks(t, r.Error.Message, "LLM_BASE_URL")
	testkit.Equal(t, "calls", len(model.Requests()), 1)
}

func TestReasoningEffortReachesTheModel(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, readText)
	site := testkit.NewSite(t, testkit.Pages{"/": "page"})
	newUser(t).withModel(model).job(0, "scrape", site.URL, "--prompt", "The text", "--llm-reasoning-effort", "low")
	testkit.Equal(t, "effort", model.Requests()[0].Fields["reasoning_effort"], any("low"))
}
