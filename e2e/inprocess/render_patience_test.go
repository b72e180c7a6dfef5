package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// shellFor returns a page that is empty until it has fetched its text from a URL.
func shellFor(data string) string {
	return fmt.Sprintf(`<div id="app"></div><script>fetch(%q).then(r => r.ok ? r.text() : "").then(text => app.innerHTML = text)</script>`, data)
}

// chainedShells returns the pages / and /2, whose data is under api. Only the first one's data links to the second.
func chainedShells(api string) testkit.Pages {
	return testkit.Pages{"/": shellFor(api + "/api/1"), "/2": shellFor(api + "/api/2")}
}

func serveData(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Access-Control-Allow-Origin", "*")
	fmt.Fprintf(w, `<p>data of %s</p><a href="/2">next</a>`, r.URL.Path)
}

func waysForARenderToFail() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"refused": nil, "silent": hang, "502": status(http.StatusBadGateway), "503": status(http.StatusServiceUnavailable),
	}
}

func (c *command) expectText(url, text string) {
	c.t.Helper()
	testkit.Contains(c.t, *c.feed().Result(c.t, url).Markdown, text)
}

func TestARenderOutlastsAnOutageOfItsSite(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{
		"/script": `<div id="app"></div><script src="/app.js"></script>`, "/app.js": `app.append("rendered")`,
		"/data": shellFor("/api/text"), "/api/text": "rendered",
		"/framed":   "<p>" + strings.Repeat("The same on every page. ", 100) + "</p>" + shellFor("/api/text"),
		"/document": `<div id="app"></div><script>location = "/api/text"</script>`,
	}
	for name, fail := range waysForARenderToFail() {
		for _, path := range []string{"/script", "/data", "/framed", "/document"} {
			t.Run(name+path, func(t *testing.T) {
				t.Parallel()
				site := newShakySite(t, pages, 1, fail)
				scrape := newUser(t).withBrowser().start("scrape", site.URL+path, "--json", "--render", "always", "--nav-timeout", "10s")
				scrape.awaitNotice("Waiting for")
				site.mend()
				scrape.expectWhole(1)
				scrape.expectText(site.URL+path, "rendered")
			})
		}
	}
}

func TestARenderOutlastsAnOutageOfItsAPI(t *testing.T) {
	t.Parallel()
	for name, fail := range waysForARenderToFail() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			api := newShakySite(t, http.HandlerFunc(serveData), 1, fail)
			site := testkit.NewSite(t, chainedShells(api.URL))
			crawl := newUser(t).withBrowser().start("crawl", site.URL, "--json", "--nav-timeout", "10s", "--allow-private", "127.0.0.0/8")
			crawl.awaitNotice("for up to 15m0s")
			api.mend()
			crawl.expectWhole(2)
			crawl.expectText(site.URL+"/2", "data of /api/2")
			testkit.Contains(t, crawl.stderr.String(), "the page needs "+api.URL+"/api/2")
		})
	}
}

func TestARenderWaitsForAnAPIBehindPagesThatAreServed(t *testing.T) {
	t.Parallel()
	api := newShakySite(t, http.HandlerFunc(serveData), 1, status(http.StatusBadGateway))
	mux := http.NewServeMux()
	mux.Handle("/", chainedShells(""))
	mux.Handle("/api/", api)
	site := testkit.NewSite(t, mux)
	u := newUser(t).withBrowser()
	lost := u.job(3, "crawl", site.URL, "--id", "lost", "--site-patience", "0s")
	testkit.Equal(t, "outcomes", lost.Outcomes(site.URL), outcomes{"/": "done", "/2": "http_status"})

	api.mend()
	testkit.Equal(t, "the retry", u.job(0, "retry", "lost").Outcomes(site.URL), outcomes{"/2": "done"})
}

func TestAValueThatAScriptAddsIsNotLostToAnOutage(t *testing.T) {
	t.Parallel()
	price := strings.ReplaceAll(shellFor("/api/price"), "app", "price") // which is no sign of its own that a script adds to the page
	pages := testkit.Pages{"/": "<h1>Arc</h1><p>" + strings.Repeat("A lamp. ", 300) + "</p>" + price, "/api/price": "Price: 12"}
	site := newShakySite(t, pages, 1, status(http.StatusBadGateway))
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if r.Shows("Price: 12") {
			return testkit.Found(map[string]any{"name": "Arc", "price": 12})
		}
		return testkit.Found(map[string]any{"name": "Arc", "price": nil})
	})
	scrape := newUser(t).withBrowser().withModel(model).start("scrape", site.URL, "--json", "--fields", "name,price:number")
	scrape.awaitNotice("Waiting for")
	site.mend()
	scrape.expectWhole(1)
	testkit.Equal(t, "the data", string(scrape.feed().Results[0].Data), `{"name":"Arc","price":12}`)
	testkit.Equal(t, "model calls", len(model.Requests()), 2)
}

func TestAShellWhoseDataNeverComesIsNotDone(t *testing.T) {
	t.Parallel()
	gone := newShakySite(t, http.HandlerFunc(serveData), 1, nil)
	gone.goDown()
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/own": shellFor("/api/broken"), "/other": shellFor(gone.URL + "/api/1")})
	mux.Handle("/api/", status(http.StatusBadGateway))
	site := testkit.NewSite(t, mux)
	for path, isOutage := range map[string]bool{"/own": false, "/other": true} {
		t.Run(path, func(t *testing.T) {
			t.Parallel()
			result := newUser(t).withBrowser().job(1, "scrape", site.URL+path, "--allow-private", "127.0.0.0/8").Results[0]
			testkit.Equal(t, "status, and whether an outage", []any{result.Status, result.Error.Outage}, []any{tasks.StatusError, isOutage})
			testkit.Contains(t, result.Error.Message, "the page needs", "/api/")
		})
	}
}

func TestAShellIsRenderedWhateverItsPlaceholderSays(t *testing.T) {
	t.Parallel()
	for _, placeholder := range []string{"Wird geladen", "読み込み中", "Ladataan…"} {
		site := testkit.NewSite(t, testkit.Pages{
			"/": `<meta charset=utf-8><div id="root">` + placeholder + `</div><script>root.innerHTML = "<h1>Lamppu</h1>"</script>`,
		})
		result := newUser(t).withBrowser().job(0, "scrape", site.URL).Results[0]
		testkit.Contains(t, *result.Markdown, "Lamppu")
	}
}

func TestABrokenResourceOnAHealthySiteCostsNoWait(t *testing.T) {
	t.Parallel()
	for name, fail := range waysToFail() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const broken = `<script>fetch("/api/reviews")</script>`
			mux := http.NewServeMux()
			mux.Handle("/", testkit.Pages{"/": broken + shellFor("/api/1"), "/2": broken + shellFor("/api/2")})
			mux.Handle("/api/reviews", fail)
			mux.HandleFunc("/api/1", func(w http.ResponseWriter, r *http.Request) {
				if r.Referer() == "" { // as a probe is
					w.WriteHeader(http.StatusInternalServerError)
				}
				serveData(w, r)
			})
			var secondLoads atomic.Int64
			mux.HandleFunc("/api/2", func(w http.ResponseWriter, r *http.Request) {
				secondLoads.Add(1)
				serveData(w, r)
			})
			crawl := newUser(t).withBrowser().start("crawl", testkit.NewSite(t, mux).URL, "--json")
			crawl.expectWhole(2)
			testkit.Lacks(t, crawl.stderr.String(), "Waiting")
			testkit.Equal(t, "loads of the second page", secondLoads.Load(), 1)
		})
	}
}
