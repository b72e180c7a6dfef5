package inprocess

import (
	"crypto/rand"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An archive shows its records only in a session, which its index begins.
type archive struct {
	*testkit.Site
	sessions sync.Map
	isDown   atomic.Bool // its records answer 404
}

// newArchive returns an archive whose index has these links. /lopeta and /logout end the session.
func newArchive(t *testing.T, links ...string) *archive {
	t.Helper()
	a := &archive{}
	a.Site = testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		id := cookieOf(r, "sid")
		_, isKnown := a.sessions.Load(id)
		w.Header().Set("Content-Type", "text/html")
		switch {
		case r.URL.Path == "/":
			id = rand.Text()
			a.sessions.Store(id, true)
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: id, HttpOnly: true})
			w.Header().Set("ETag", `"1"`)
			fmt.Fprint(w, testkit.Links(links...))
		case r.URL.Path == "/lopeta" || r.URL.Path == "/logout":
			a.sessions.Delete(id)
			http.SetCookie(w, &http.Cookie{Name: "sid", MaxAge: -1})
			fmt.Fprint(w, "Näkemiin")
		case !strings.HasPrefix(r.URL.Path, "/r/") || a.isDown.Load():
			http.NotFound(w, r)
		case isKnown:
			fmt.Fprintf(w, "Record %s in session %s", r.URL.Path, id)
		default:
			fmt.Fprint(w, "No session for ", r.URL.Path)
		}
	}))
	return a
}

func cookieOf(r *http.Request, name string) string {
	c, err := r.Cookie(name)
	if err != nil {
		return ""
	}
	return c.Value
}

func (a *archive) expectRecords(t *testing.T, feed *testkit.Feed, paths ...string) {
	t.Helper()
	for _, path := range paths {
		testkit.Contains(t, *feed.Result(t, a.URL+path).Markdown, "Record "+path+" in session ***")
	}
}

func TestASitesCookiesLastForTheJob(t *testing.T) {
	t.Parallel()
	records := []string{"/r/1", "/r/2", "/r/3"}
	a, u := newArchive(t, records...), newUser(t).withBrowser()
	a.expectRecords(t, u.job(0, "crawl", a.URL), records...)
	a.expectRecords(t, u.job(0, "crawl", a.URL, "--render", "always"), records...)
	a.expectRecords(t, u.job(0, "scrape", a.URL, a.URL+"/r/1", a.URL+"/r/2", a.URL+"/r/3"), records...)

	testkit.Contains(t, *u.job(0, "scrape", a.URL+"/r/1").Results[0].Markdown, "No session")
	testkit.Contains(t, *u.job(0, "crawl", a.URL, "--session", "page").Result(t, a.URL+"/r/1").Markdown, "No session")
}

func TestASitesCookiesAreStoredOnlySealed(t *testing.T) {
	t.Parallel()
	a, u := newArchive(t, "/r/1"), newUser(t).withBrowser()
	u.job(0, "crawl", a.URL)
	u.job(0, "crawl", a.URL, "--render", "always", "--depth", "0")
	testkit.Check(t, filepath.WalkDir(u.env["TRAWL_DATA_DIR"], func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		for id := range a.sessions.Range {
			testkit.Lacks(t, string(testkit.Must(os.ReadFile(path))), id.(string))
		}
		return nil
	}))
}

func TestCookiesPassBetweenTheTiers(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/plain" {
			w.Header().Set("Set-Cookie", `prefs={"unit":"m","rows":[1, 2]}`)
		}
		testkit.Pages{
			"/":      `<div id="app"></div><script>document.cookie = "seen=yes"; app.innerHTML = '<h1>Home</h1><a href="/plain">Next</a>'</script>`,
			"/plain": "<p>Sent " + r.Header.Get("Cookie") + testkit.Links("/drawn"),
			"/drawn": `<div id="app"></div><script>app.innerHTML = "<h1>Drawn</h1>" + document.cookie</script>`,
		}.ServeHTTP(w, r)
	}))
	feed := newUser(t).withBrowser().job(0, "crawl", site.URL, "--formats", "text")
	testkit.Contains(t, *feed.Result(t, site.URL+"/plain").Text, "Sent seen=yes")
	testkit.Contains(t, *feed.Result(t, site.URL+"/drawn").Text, "seen=yes", `prefs={"unit":"m","rows":[1, 2]}`)
}

func TestACookieThatIsNoCredentialIsNotMasked(t *testing.T) {
	t.Parallel()
	const order, item = "ORD-2031-000123456", "9f8e7d6c5b4a3f2e1d0c"
	const text = "Open since 2031, in en and de: " + order + ", " + item
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/"+item {
			w.Header()["Set-Cookie"] = []string{"lang=en", "last_order=" + order + "; HttpOnly", "viewed=" + item + "; HttpOnly"}
		}
		testkit.Pages{"/" + item: "<p>" + text + testkit.Links("/next"), "/next": text}.ServeHTTP(w, r)
	}))
	feed := newUser(t).job(0, "crawl", site.URL+"/"+item, "--scope", "127.0.0.1", "--formats", "text")
	testkit.Contains(t, *feed.Result(t, site.URL+"/"+item).Text, text)
	testkit.Equal(t, "a later page", *feed.Result(t, site.URL+"/next").Text, text)
}

func TestASiteThatKeepsSettingCookiesKeepsItsSession(t *testing.T) {
	t.Parallel()
	const pages = 100
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var n int
		if _, err := fmt.Sscanf(r.URL.Path, "/%d", &n); err != nil || n > pages {
			http.NotFound(w, r)
			return
		}
		if n == 1 {
			http.SetCookie(w, &http.Cookie{Name: "sid", Value: "1"})
		} else if cookieOf(r, "sid") == "" || cookieOf(r, "turn") != fmt.Sprint(n-1) {
			w.WriteHeader(http.StatusConflict)
		}
		http.SetCookie(w, &http.Cookie{Name: "turn", Value: fmt.Sprint(n)})
		http.SetCookie(w, &http.Cookie{Name: fmt.Sprint("seen", n), Value: "1"})
		fmt.Fprint(w, testkit.Links(fmt.Sprint("/", min(n+1, pages))), n)
	}))
	feed := newUser(t).job(0, "crawl", site.URL+"/1", "--scope", "127.0.0.1", "--limit", "0")
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: pages})
	testkit.Equal(t, "cookies sent at last", strings.Count(site.Hits()[pages-1].Header.Get("Cookie"), "="), 64)
}

func TestALinkThatSignsOutDoesNotSilentlyEndASitesSession(t *testing.T) {
	t.Parallel()
	u := newUser(t).with("TRAWL_CONCURRENCY", "1")

	known := newArchive(t, "/logout", "/r/1", "/r/2")
	known.expectRecords(t, u.job(0, "crawl", known.URL), "/r/1", "/r/2")

	foreign := newArchive(t, "/lopeta", "/r/1", "/r/2")
	feed := u.job(3, "crawl", foreign.URL)
	testkit.Equal(t, "the cause", feed.Summary.Incomplete.Code, tasks.CodeSignedOut)
	testkit.Contains(t, feed.Summary.Incomplete.Message, "/lopeta", "--exclude")
	foreign.expectRecords(t, feed, "/r/2") // the page in between may have been on its way
}

func TestARetryBeginsTheSitesSessionAgain(t *testing.T) {
	t.Parallel()
	a, u := newArchive(t, "/r/1", "/r/2"), newUser(t)
	a.isDown.Store(true)
	u.job(0, "crawl", a.URL, "--id", "first")
	a.isDown.Store(false)
	feed := u.job(0, "retry", "first")
	a.expectRecords(t, feed, "/r/1", "/r/2")
	testkit.Equal(t, "results, and visits to the index", []int{len(feed.Results), a.Counts()["/"]}, []int{2, 2})
}

func TestARecrawlAsksAfreshForThePageThatBeginsTheSession(t *testing.T) {
	t.Parallel()
	a, u := newArchive(t, "/r/1"), newUser(t)
	for range 2 {
		a.expectRecords(t, u.job(0, "crawl", a.URL, "--name", "nightly", "--since", "last"), "/r/1")
	}
	for _, hit := range a.Hits() {
		testkit.Equal(t, "the condition for "+hit.Target, hit.Header.Get("If-None-Match"), "")
	}
}
