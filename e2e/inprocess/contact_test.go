package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestTheCrawlerNamesItself(t *testing.T) {
	t.Parallel()
	var mu sync.Mutex
	agents := map[string]string{}
	pages := testkit.Pages{"/app": `<div id="app"></div><img src="/image"><script>fetch("/data").then(() => app.innerText = "Drawn")</script>`, "/plain": "page"}
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		agents[r.URL.Path] = r.UserAgent()
		mu.Unlock()
		pages.ServeHTTP(w, r)
	})
	endings := func() map[string]string {
		mu.Lock()
		defer mu.Unlock()
		got := map[string]string{}
		for path, agent := range agents {
			got[path] = agent[strings.LastIndex(agent, "/537.36")+len("/537.36"):]
		}
		delete(got, "/favicon.ico")
		clear(agents)
		return got
	}
	site, u := testkit.NewSite(t, handler), newUser(t).withBrowser()
	u.run(0, "scrape", site.URL+"/plain")
	testkit.Equal(t, "by default", endings(), map[string]string{"/robots.txt": " trawl", "/plain": ""})

	const signature = " trawl (+https://acme.example/crawler)"
	u = u.with("TRAWL_CONTACT", "https://acme.example/crawler")
	u.run(0, "scrape", site.URL+"/plain", "--device", "mobile")
	testkit.Equal(t, "with a contact", endings(), map[string]string{"/robots.txt": signature, "/plain": signature})
	for _, more := range [][]string{nil, {"--headers", "User-Agent=Mine/537.36"}} {
		u.run(0, append([]string{"scrape", site.URL + "/app", "--render", "always"}, more...)...)
		testkit.Equal(t, fmt.Sprint("in a browser, with ", more), endings(),
			map[string]string{"/robots.txt": signature, "/app": signature, "/image": signature, "/data": signature})
	}
	testkit.Contains(t, u.with("TRAWL_CONTACT", "call me (maybe)").run(2, "scrape", site.URL).stderr.String(), "TRAWL_CONTACT")
}
