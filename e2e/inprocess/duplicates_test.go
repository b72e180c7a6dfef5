package inprocess

import (
	"fmt"
	"maps"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func canonicalLink(href string) string { return fmt.Sprintf(`<link rel="canonical" href=%q>`, href) }

// twinsOf returns, by the path of each duplicate, that of the page which it names.
func twinsOf(feed *testkit.Feed, site *testkit.Site) map[string]string {
	twins := map[string]string{}
	for _, r := range feed.Results {
		if r.DuplicateOf != "" {
			twins[strings.TrimPrefix(r.URL, site.URL)] = strings.TrimPrefix(r.DuplicateOf, site.URL)
		}
	}
	return twins
}

func TestAPageUnderSeveralURLsIsReadOnce(t *testing.T) {
	t.Parallel()
	var served atomic.Int64
	aliases := []string{"/tides", "/tides.html", "/tides/", "/tides/index.html", "/tides?from=home", "/Tides"}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body := fmt.Sprintf(`<h1>Tides</h1><!-- %d --><input type="hidden" value="%[1]d"><meta property="og:url" content=%q>`, served.Add(1), r.URL)
		pages := testkit.Pages{"/": testkit.Links(aliases...)}
		for _, alias := range aliases {
			pages[alias] = body
		}
		pages.ServeHTTP(w, r)
	}))
	feed := newUser(t).job(0, "crawl", site.URL)
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 2, tasks.StatusSkipped: len(aliases) - 1})
	for alias, kept := range twinsOf(feed, site) {
		testkit.Equal(t, "the page that "+alias+" names", *feed.Result(t, site.URL+kept).Markdown, "# Tides")
	}
	testkit.Equal(t, "a map lists every address", newUser(t).job(0, "map", site.URL).Summary.Counts[tasks.StatusDone], 1+len(aliases))
}

func TestTheCanonicalURLStays(t *testing.T) {
	t.Parallel()
	lamp := canonicalLink("/lamp") + "<h1>Lamp</h1>"
	site := testkit.NewSite(t, testkit.Pages{
		"/":      testkit.Links("/offer", "/stool", "/stray", "/ping", "/pong", "/more"),
		"/offer": lamp, "/more": testkit.Links("/further"), "/further": testkit.Links("/lamp"), "/lamp": lamp,
		"/stool": canonicalLink("/lamp") + "<h1>Stool</h1>",
		"/stray": canonicalLink("/nowhere") + "<h1>Stray</h1>",
		"/ping":  canonicalLink("/pong") + "<h1>Ping</h1>", "/pong": canonicalLink("/ping") + "<h1>Pong</h1>",
	})
	for _, flags := range [][]string{nil, {"--depth", "3"}} {
		feed := newUser(t).job(0, append([]string{"crawl", site.URL}, flags...)...)
		testkit.Equal(t, "duplicates", twinsOf(feed, site), map[string]string{"/offer": "/lamp"})
		testkit.Equal(t, "done", feed.Summary.Counts[tasks.StatusDone], 8)
	}
	testkit.Equal(t, "requests", []int{site.Counts()["/offer"], site.Counts()["/nowhere"]}, []int{2, 0})
}

func TestPagesThatDifferAnywhereAreBothKept(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{}
	for name, layout := range map[string]string{
		"aside": `<footer>Sold by %d</footer>`, "image": `<img src="/%d.jpg">`, "link": `<a href="https://example.com/%d">Maker</a>`,
		"data": `<script type="application/ld+json">{"sku":%d}</script>`, "price": `<meta itemprop="price" content="%d">`,
		"relative": `<!-- %d --><img src="photo.jpg">`,
	} {
		for i := range 2 {
			path := fmt.Sprintf("/%s/%d/", name, i)
			pages["/"] += testkit.Links(path)
			pages[path] = "<main><h1>Lamp</h1><p>A lamp of brass.</main>" + fmt.Sprintf(layout, i)
		}
	}
	feed := newUser(t).job(0, "crawl", testkit.NewSite(t, pages).URL)
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: len(pages)})
}

func TestADuplicatesLinksAreFollowedAndListedPagesAreKept(t *testing.T) {
	t.Parallel()
	index := testkit.Links("notes")
	site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/v1/", "/v2/"), "/v1/": index, "/v2/": index, "/v1/notes": "old", "/v2/notes": "new"})
	u := newUser(t)
	testkit.Equal(t, "linked", u.job(0, "crawl", site.URL).Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 4, tasks.StatusSkipped: 1})
	testkit.Equal(t, "start URLs", u.job(0, "crawl", site.URL+"/v1/", site.URL+"/v2/").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 4})
	testkit.Equal(t, "scraped", u.job(0, "scrape", site.URL+"/v1/", site.URL+"/v2/").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 2})
}

func TestADuplicateCostsNoModelCallAndOutlivesAFailedTwin(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		failsFirst bool
		want       map[tasks.Status]int
	}{
		"the first is read": {false, map[tasks.Status]int{tasks.StatusDone: 1, tasks.StatusSkipped: 3}},
		"the first fails":   {true, map[tasks.Status]int{tasks.StatusDone: 1, tasks.StatusSkipped: 2, tasks.StatusError: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			lamp := canonicalLink("/p/a") + "<h1>Lamp</h1>"
			site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/p/c", "/p/b", "/p/a"), "/p/a": lamp, "/p/b": lamp, "/p/c": lamp})
			model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
				if c.failsFirst && r.Shows("/p/a") {
					return testkit.Answer{Status: http.StatusBadRequest}
				}
				return testkit.Found("Lamp")
			})
			feed := newUser(t).withModel(model).job(0, "crawl", site.URL, "--include", "/p/**", "--prompt", "The name", "--learn=false")
			testkit.Equal(t, "counts", feed.Summary.Counts, c.want)
			for alias, kept := range twinsOf(feed, site) {
				testkit.Equal(t, "calls for "+alias, feed.Result(t, site.URL+alias).Usage.Calls, 0)
				testkit.Equal(t, "the data of "+kept, string(feed.Result(t, site.URL+kept).Data), `"Lamp"`)
			}
		})
	}
}

func TestARecrawlKeepsTheSameTwin(t *testing.T) {
	t.Parallel()
	for name, hasValidators := range map[string]bool{"read again": false, "not modified": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var index atomic.Value
			site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if hasValidators && r.URL.Path != "/" {
					w.Header().Set("ETag", `"1"`)
				}
				if r.Header.Get("If-None-Match") != "" {
					w.WriteHeader(http.StatusNotModified)
					return
				}
				testkit.Pages{"/": index.Load().(string), "/a": "Tides", "/a/": "Tides", "/a.html": "Tides", "/b": "Winds"}.ServeHTTP(w, r)
			}))
			u := newUser(t)
			crawl := func(links ...string) *testkit.Feed {
				index.Store(testkit.Links(links...))
				return u.job(0, "crawl", site.URL, "--name", "nightly", "--since", "last")
			}
			crawl("/a")
			for _, links := range [][]string{{"/a/", "/a.html", "/a"}, {"/a.html", "/a/"}} {
				feed := crawl(links...)
				testkit.Equal(t, "duplicates", twinsOf(feed, site), map[string]string{"/a/": "/a", "/a.html": "/a"})
				testkit.Equal(t, "changes", feed.Summary.Changes, map[tasks.Change]int{tasks.ChangeSame: 1, tasks.ChangeChanged: 1})
			}
			testkit.Equal(t, "a page that is new", crawl("/b").Result(t, site.URL+"/b").Change, tasks.ChangeNew)
		})
	}
}

func TestARetryKnowsThePagesOfItsJob(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/": testkit.Links("/a", "/v2/", "/b"), "/a": testkit.Links("notes"), "/notes": "old"}
		if isMended.Load() {
			maps.Copy(pages, testkit.Pages{"/v2/": pages["/a"], "/v2/notes": "new", "/b": "Winds"})
		}
		pages.ServeHTTP(w, r)
	}))
	u := newUser(t)
	u.job(0, "crawl", site.URL, "--id", "first")
	isMended.Store(true)
	feed := u.job(0, "retry", "first")
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/v2/": "duplicate", "/v2/notes": "done", "/b": "done"})
	testkit.Equal(t, "duplicates", twinsOf(feed, site), map[string]string{"/v2/": "/a"})
}

func TestAStubThatRefreshesIsARedirect(t *testing.T) {
	t.Parallel()
	refresh := func(content string) string { return fmt.Sprintf(`<meta http-equiv="refresh" content=%q>`, content) }
	site := testkit.NewSite(t, testkit.Pages{
		"/docs/":       refresh("0; url=intro/"),
		"/docs/intro/": testkit.Links("../guide", "../old", "../slow", "../moved", "../news", "../away"),
		"/docs/guide":  "Guide", "/docs/new": "New", "/docs/old": refresh("0; url=guide") + "Siirretään",
		"/docs/slow": refresh("3; url=guide") + testkit.Links("guide"), "/docs/moved": refresh("0;URL='new'"),
		"/docs/news": refresh("5; url=guide") + strings.Repeat("<p>The harbour is closed until the ice has gone.", 10),
		"/docs/away": refresh("0; url=/shop"),
	})
	feed := newUser(t).job(0, "crawl", site.URL+"/docs/")
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL+"/docs"), outcomes{
		"/": "done", "/guide": "done", "/old": "duplicate", "/slow": "duplicate", "/moved": "done", "/news": "done", "/away": "out_of_scope",
	})
	testkit.Equal(t, "the page that has moved", *feed.Result(t, site.URL+"/docs/moved").Markdown, "New")
	testkit.Equal(t, "requests for the guide", site.Counts()["/docs/guide"], 1)
}

func TestARoutesParameterMakesAPageOnlyIfItsContentDiffers(t *testing.T) {
	t.Parallel()
	const app = `<div id="app"></div><script>%s
		const [route, query] = location.hash.split("?")
		const links = ["#/guide", "#/guide?id=setup", "#/item?id=4", "#/item?id=5"].map(to => '<a href="' + to + '">' + to + '</a>')
		app.innerHTML = "<h1>" + (route == "#/item" ? route + query : route) + "</h1>" + links.slice(0, %d).join(" ")</script>`
	site := testkit.NewSite(t, testkit.Pages{"/docs/": fmt.Sprintf(app, "window.$docsify = {};", 2), "/shop/": fmt.Sprintf(app, "", 4)})
	u := newUser(t).withBrowser()
	testkit.Equal(t, "Docsify", u.job(0, "crawl", site.URL+"/docs/").Outcomes(site.URL), outcomes{"/docs/": "done", "/docs/#/guide": "done"})
	testkit.Equal(t, "another application", u.job(0, "crawl", site.URL+"/shop/").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 4, tasks.StatusSkipped: 1})
}

// walledSite has some records, of which those from the number in wall on give one notice in their place.
func walledSite(t *testing.T, records int, wall *atomic.Int64, turnAway string) (site *testkit.Site, urls []string) {
	t.Helper()
	site = testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/notice": "<title>Istunto päättyi</title>Kirjaudu uudelleen"}
		for i := range records {
			path := fmt.Sprint("/record/", i)
			pages["/"] += testkit.Links(path)
			pages[path] = fmt.Sprint("Record ", i)
			if int64(i) >= wall.Load() {
				pages[path] = turnAway
			}
		}
		pages.ServeHTTP(w, r)
	}))
	for i := range records {
		urls = append(urls, fmt.Sprint(site.URL, "/record/", i))
	}
	return site, urls
}

func TestManyURLsThatGiveOnePageMakeACrawlIncomplete(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		records, wall int
		turnAway      string
	}{
		"most of the site":     {8, 1, "Istunto päättyi"},
		"all that was left":    {40, 28, "Istunto päättyi"},
		"by way of a redirect": {8, 1, "-> /notice"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var wall atomic.Int64
			wall.Store(int64(c.wall))
			site, _ := walledSite(t, c.records, &wall, c.turnAway)
			u := newUser(t).with("TRAWL_CONCURRENCY", "1")
			s := u.job(3, "crawl", site.URL, "--id", "night").Summary
			testkit.Equal(t, "done: the index, the records and one notice", s.Counts[tasks.StatusDone], 1+c.wall+1)
			testkit.Equal(t, "lost", []any{s.Incomplete.Code, s.Incomplete.Tasks}, []any{tasks.CodeSamePage, c.records - c.wall})

			wall.Store(int64(c.records))
			testkit.Equal(t, "the retry", u.job(0, "retry", "night").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: c.records - c.wall})
		})
	}
}

func TestAFewDeadLinksThatGiveOnePageLeaveACrawlComplete(t *testing.T) {
	t.Parallel()
	var wall atomic.Int64
	wall.Store(14)
	site, _ := walledSite(t, 20, &wall, "Sivua ei löydy")
	testkit.Equal(t, "counts", newUser(t).job(0, "crawl", site.URL).Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 16, tasks.StatusSkipped: 5})
}

func TestListedURLsThatAllGiveOnePageAreNotAllDone(t *testing.T) {
	t.Parallel()
	var wall atomic.Int64
	site, urls := walledSite(t, 12, &wall, "-> /notice")
	u := newUser(t)
	feed := u.job(3, append([]string{"scrape", "--id", "list"}, urls...)...)
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 4, tasks.StatusError: 8})
	testkit.Equal(t, "the cause", feed.Summary.Incomplete.Code, tasks.CodeSamePage)
	for _, r := range feed.Results {
		testkit.Contains(t, *r.Markdown, "Kirjaudu")
	}

	wall.Store(12)
	testkit.Equal(t, "the retry", u.job(0, "retry", "list").Result(t, site.URL+"/record/0").Status, tasks.StatusDone)
}
