package inprocess

import (
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type outcomes = map[string]string

func paths(f *testkit.Feed, site *testkit.Site) []string {
	return slices.Sorted(maps.Keys(f.Outcomes(site.URL)))
}

func TestACrawlFetchesEachPageOnce(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{})
	site := testkit.NewSite(t, testkit.Pages{
		"/docs/":    "<title>Docs</title>" + testkit.Links("a", "a#part", "b?y=2&x=1", "b?x=1&y=2", "/outside", other.URL, "mailto:a@b.example"),
		"/docs/a":   testkit.Links("./", "old", "moved", "away", "gone"),
		"/docs/b":   testkit.Links("a"),
		"/docs/old": "-> /docs/a", "/docs/moved": "-> /docs/new", "/docs/away": "-> " + other.URL,
		"/docs/new": "<h1>New</h1>",
	})
	feed := newUser(t).job(0, "crawl", site.URL+"/docs/", "--allow-private", "127.0.0.2")

	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL+"/docs/"), outcomes{
		"": "done", "a": "done", "b?y=2&x=1": "done", "moved": "done", "old": "duplicate", "away": "out_of_scope", "gone": "http_status",
	})
	for target, n := range site.Counts() {
		testkit.Equal(t, "requests for "+target, n, 1)
	}
	testkit.Equal(t, "connections to the other site", other.Connections(), 0)
	moved := feed.Result(t, site.URL+"/docs/moved")
	testkit.Equal(t, "a redirected page", []any{moved.FinalURL, *moved.Markdown, moved.Depth, moved.Tier}, []any{site.URL + "/docs/new", "# New", 2, tasks.TierHTTP})
	testkit.Equal(t, "links not followed", feed.Summary.Dropped, map[tasks.DropReason]int{tasks.DropOutOfScope: 2})
}

func TestLimitDepthAndScope(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/a/": testkit.Links("1", "1?v=2", "/b/"), "/a/1": testkit.Links("2"), "/a/2": "end", "/b/": "beside",
	})
	u := newUser(t)
	for flags, want := range map[string][]string{
		"--depth 0":                             {"/a/"},
		"--depth 1":                             {"/a/", "/a/1", "/a/1?v=2"},
		"--ignore-query":                        {"/a/", "/a/1", "/a/2"},
		"--limit 2":                             {"/a/", "/a/1"},
		"--depth 1 --scope " + site.URL + "/b/": {"/a/", "/a/1", "/a/1?v=2", "/b/"},
	} {
		feed := u.job(0, append([]string{"map", site.URL + "/a/"}, strings.Fields(flags)...)...)
		testkit.Equal(t, flags, paths(feed, site), want)
		testkit.Equal(t, flags+": limit reached", feed.Summary.Sites[strings.TrimPrefix(site.URL, "http://")].LimitReached, flags == "--limit 2")
	}
}

func TestLargeResultsAndJobsArriveWhole(t *testing.T) {
	t.Parallel()
	text := strings.Repeat("word ", 600_000) + "end"
	site := testkit.NewSite(t, testkit.Pages{"/": "<p>" + text})
	urls := make([]string, 300)
	for i := range urls {
		urls[i] = fmt.Sprintf("%q", fmt.Sprint(site.URL, "/#", i, strings.Repeat("x", 5000)))
	}
	u := newUser(t).serve()
	u.stdin = `{"formats":["text","html"],"urls":[` + strings.Join(urls, ",") + `]}`

	r := u.job(0, "submit", "-").Results[0]
	if *r.Text != text || *r.HTML != "<p>"+text || r.Blobs != nil {
		t.Errorf("got %d bytes of text, %d of HTML and the blobs %v", len(*r.Text), len(*r.HTML), r.Blobs)
	}
}

func TestOnlyATypedPrivateHostIsAdmitted(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "private"})
	site := testkit.NewSite(t, testkit.Pages{"/": "-> " + other.URL})
	u := newUser(t)

	r := u.job(1, "scrape", site.URL).Results[0]
	testkit.Equal(t, "a redirect", []any{r.Status, r.Denied}, []any{tasks.StatusBlocked, []string{"127.0.0.2"}})
	testkit.Contains(t, r.Error.Message, "--allow-private 127.0.0.2")
	testkit.Equal(t, "from a file", u.job(1, "submit", u.file("job", other.URL)).Outcomes(other.URL), outcomes{"/": "private_address"})
	testkit.Equal(t, "connections", other.Connections(), 0)
	u.job(0, "scrape", site.URL, "--allow-private", "127.0.0.0/30")
}

func TestAShellIsRenderedAndItsLinksFollowed(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":      `<div id="root"></div><script>root.innerHTML = "<h1>Rendered</h1><a href=/plain>Next</a>"</script>`,
		"/plain": "<h1>Plain</h1>",
	})
	u := newUser(t).withBrowser()

	feed := u.job(0, "crawl", site.URL)
	shell, plain := feed.Result(t, site.URL+"/"), feed.Result(t, site.URL+"/plain")
	testkit.Equal(t, "tiers", []tasks.Tier{shell.Tier, plain.Tier}, []tasks.Tier{tasks.TierBrowser, tasks.TierHTTP})
	testkit.Contains(t, *shell.Markdown, "# Rendered")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/plain": 1})

	testkit.Equal(t, "never", u.job(0, "scrape", site.URL, "--render", "never").Results[0].Tier, tasks.TierHTTP)
	testkit.Equal(t, "always", u.job(0, "scrape", site.URL+"/plain", "--render", "always").Results[0].Tier, tasks.TierBrowser)

	noBrowser := u.with("TRAWL_BROWSER_BIN", "/nowhere/chromium")
	noBrowser.job(0, "scrape", site.URL+"/plain")
	testkit.Equal(t, "without a browser", noBrowser.job(1, "scrape", site.URL).Outcomes(site.URL), outcomes{"/": "browser"})
}

func TestATaskHasATimeLimit(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/stalls" {
			fmt.Fprint(w, "<p>The start")
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		}
	}))
	r := newUser(t).job(1, "scrape", site.URL+"/stalls", "--timeout", "300ms").Results[0]
	testkit.Equal(t, "status", r.Status, tasks.StatusTimeout)
	testkit.Contains(t, r.Error.Message, "within 300ms; raise timeout")
}
