package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestWorkersHoldADomainsRateTogether(t *testing.T) {
	t.Parallel()
	const rate, pages = 5, 20
	f, site := newFleet(t), testkit.NewSite(t, testkit.Star(pages, "page"))
	// The dispatcher paces nothing here, so only Redis stands between the workers.
	f.role("dispatcher", "--concurrency", "100")
	f.setenv("TRAWL_RATE", fmt.Sprint(rate))
	f.role("mapper", "--slots", "2")
	f.role("mapper", "--slots", "2")
	const navigations = 6
	f.role("agent-worker", "--llm-base-url", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if r.Turn() == navigations {
			return testkit.Call("done")
		}
		return testkit.Call("goto", "url", fmt.Sprint("/", r.Turn()+1))
	}).URL)

	began := time.Now()
	overHTTP := f.start("trawl", "crawl", site.URL, "--json")
	f.start("trawl", "agent", site.URL, "Look around", "--render", "always").exits(0)
	testkit.Equal(t, "results", overHTTP.exits(0).feed().Summary.Tasks, 1+pages)

	// A slow machine can only delay a request, so none may come before its turn.
	hits := site.Hits()
	testkit.Equal(t, "requests", len(hits), 1+pages+1+navigations)
	for i, hit := range hits {
		if turn := began.Add(time.Duration(i) * time.Second / rate); hit.Time.Before(turn) {
			t.Errorf("request %d came %s before its turn", i, turn.Sub(hit.Time))
		}
	}
}

func TestNothingReachesAHostOutsideAllow(t *testing.T) {
	t.Parallel()
	outside := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{})
	site := testkit.NewSite(t, testkit.Pages{
		"/redirect": "-> " + outside.URL,
		"/": fmt.Sprintf(`<img src="%[1]s/image"> <iframe src="%[1]s/frame"></iframe> <img src="/redirect"> <a href="%[1]s/link">Leave</a>
			<script src="%[1]s/script"></script> <script>
			const worker = new Worker(URL.createObjectURL(new Blob(['fetch("%[1]s/worker").catch(() => {}).then(() => postMessage(0))'])));
			const socket = new WebSocket("%[1]s/socket".replace("http", "ws"));
			Promise.allSettled([fetch("%[1]s/fetch"), new Promise((r) => { worker.onmessage = r }), new Promise((r) => { socket.onclose = r })])
				.then(() => document.body.append("All tried"))</script>`, outside.URL),
	})
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.NotFound()
		}
		return []testkit.Answer{
			testkit.Call("wait", "text", "All tried"),
			testkit.Call("goto", "url", outside.URL),
			testkit.Call("goto", "url", "/redirect"),
			testkit.Call("click", "ref", r.Ref("link", "Leave")),
			testkit.Call("done"),
		}[r.Turn()]
	})
	f := newFleet(t)
	f.setenv("LLM_BASE_URL", model.URL)
	f.allRoles()

	// The operator admits all of 127.0.0.0/8 and the scope is any, so allow alone is tested.
	for _, render := range []string{"never", "always"} {
		r := f.start("trawl", "scrape", site.URL+"/redirect", "--allow", "127.0.0.1", "--render", render, "--json").exits(1).feed().Results[0]
		testkit.Equal(t, "a redirect, with render "+render, []any{r.Status, r.Denied}, []any{tasks.StatusBlocked, []string{"127.0.0.2"}})
	}
	r := f.start("trawl", "agent", site.URL, "Leave", "--allow", "127.0.0.1", "--scope", "*", "--max-wait", "1m", "--json").exits(0).feed().Results[0]
	testkit.Equal(t, "the page's own tries", r.Steps[0].Outcome, "The text has appeared.")
	for _, step := range r.Steps[1:4] {
		testkit.Contains(t, step.Outcome, "refused 127.0.0.2", "--allow 127.0.0.2")
	}
	testkit.Equal(t, "denied", r.Denied, []string{"127.0.0.2"})
	testkit.Equal(t, "connections", outside.Connections(), 0)
}
