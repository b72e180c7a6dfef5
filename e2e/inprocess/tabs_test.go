package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// hoarder shows what earlier pages have left, and leaves what it can, even as it is left itself.
const hoarder = `
const show = (found) => { document.body.innerText = "Found [" + found.filter(Boolean).join(" ") + "] at " + location.pathname };
const found = [document.cookie, localStorage.a, sessionStorage.a, window.name];
const hoard = () => { document.cookie = "a=cookie"; localStorage.a = "local"; sessionStorage.a = "session"; window.name = "name" };
hoard();
addEventListener("pagehide", hoard);
indexedDB.databases().then((list) => {
	indexedDB.open("database").onsuccess = () => show([...found, ...list.map((d) => d.name)]);
});`

func TestPagesOfAJobShareATabAndNothingThatTheyStore(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/app.js":
			w.Header().Set("Cache-Control", "max-age=3600")
			w.Header().Set("Content-Type", "text/javascript")
			fmt.Fprint(w, hoarder)
		case strings.HasPrefix(r.URL.Path, "/p"):
			fmt.Fprintf(w, `<html><body><script src="http://%s.blocked.test/a.js"></script><div id="root"></div><script src="/app.js"></script>`, r.URL.Path[1:])
		default:
			http.NotFound(w, r)
		}
	}))
	const pages = 6
	args := []string{"scrape", "--slots", "1", "--render", "always", "--formats", "text", "--block", "blocked.test", "--session", "page"}
	for i := range pages {
		args = append(args, fmt.Sprint(site.URL, "/p", i))
	}

	results := newUser(t).withBrowser().job(0, args...).Results
	testkit.Equal(t, "results", len(results), pages)
	for _, r := range results {
		path := strings.TrimPrefix(r.URL, site.URL)
		testkit.Equal(t, "text", *r.Text, "Found [] at "+path)
		testkit.Equal(t, "hosts refused at "+path, r.Denied, []string{path[1:] + ".blocked.test"})
	}
	if fetched := site.Counts()["/app.js"]; fetched == 0 || fetched >= pages {
		t.Errorf("the script was fetched %d times for %d pages", fetched, pages)
	}
	testkit.Equal(t, "requests for the blank page", site.Counts()["/.trawl-storage"], 0)
}
