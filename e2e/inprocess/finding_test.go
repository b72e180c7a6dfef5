package inprocess

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func urlset(locs ...string) string {
	return "<urlset><url><loc>" + strings.Join(locs, "</loc></url><url><loc>") + "</loc></url></urlset>"
}

func TestSitemaps(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/robots.txt":  "Sitemap: /index.xml",
		"/index.xml":   "<sitemapindex><sitemap><loc>/feed</loc></sitemap><sitemap><loc>/index.xml</loc></sitemap><sitemap><loc>/gone.xml</loc></sitemap></sitemapindex>",
		"/feed":        "<rss><channel><item><title>News</title><link>/docs/news</link></item></channel></rss>",
		"/sitemap.xml": urlset("/docs/orphan", "/outside"),
		"/docs/":       testkit.Links("linked"), "/docs/linked": "x", "/docs/news": "x", "/docs/orphan": testkit.Links("beyond"), "/docs/beyond": "x", "/outside": "x",
	})
	u := newUser(t)
	for flags, want := range map[string]string{
		"":                 "/docs/ /docs/beyond /docs/linked /docs/news /docs/orphan",
		"--depth 1":        "/docs/ /docs/linked /docs/news /docs/orphan",
		"--sitemap only":   "/docs/ /docs/news /docs/orphan",
		"--sitemap skip":   "/docs/ /docs/linked",
		"--exclude orphan": "/docs/ /docs/linked /docs/news",
	} {
		testkit.Equal(t, flags, paths(u.job(0, append([]string{"crawl", site.URL + "/docs/"}, strings.Fields(flags)...)...), site), strings.Fields(want))
	}

	before := site.Counts()["/docs/news"]
	feed := u.job(0, "map", site.URL+"/docs/", "--sitemap", "only")
	testkit.Equal(t, "a page that is only listed", []any{feed.Result(t, site.URL+"/docs/news").Title, site.Counts()["/docs/news"]}, []any{"News", before})
	summary := feed.Summary.Sites[site.URL[len("http://"):]]
	testkit.Equal(t, "sitemaps", []any{summary.Sitemaps, summary.SitemapErrors}, []any{3, []string{site.URL + "/gone.xml: the site answered 404 Not Found"}})
}

func TestPagesOutsideIncludeAreFollowedAndNotCounted(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": testkit.Links("/list/0", "/admin/1")}
	for i := range 10 {
		pages[fmt.Sprint("/list/", i)] = testkit.Links(fmt.Sprint("/list/", i+1), fmt.Sprint("/p/", i))
		pages[fmt.Sprint("/p/", i)] = fmt.Sprint("product ", i)
	}
	site := testkit.NewSite(t, pages)
	feed := newUser(t).job(0, "crawl", site.URL, "--include", "/p/**", "--exclude", "/admin/**", "--limit", "5")
	testkit.Equal(t, "pages that were read", feed.Summary.Counts[tasks.StatusDone], 5)
	list := feed.Result(t, site.URL+"/list/3")
	testkit.Equal(t, "a listing", []any{list.Error.Code, list.Markdown == nil}, []any{tasks.CodeNotIncluded, true})
	testkit.Equal(t, "excluded", []int{feed.Summary.Dropped[tasks.DropExcluded], site.Counts()["/admin/1"]}, []int{1, 0})
}

func TestTrapsCannotEatTheLimit(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		path := strings.Split(r.URL.Path, "/")
		n, _ := strconv.Atoi(path[min(2, len(path)-1)])
		switch path[1] {
		case "":
			fmt.Fprint(w, testkit.Links("/calendar/2030/01", "/loop/", "/shop", "/article/1"))
		case "calendar":
			fmt.Fprint(w, testkit.Links(fmt.Sprintf("/calendar/%d/01", n+1), fmt.Sprintf("/calendar/%d/01", n-1)))
		case "loop":
			fmt.Fprint(w, testkit.Links("again/"))
		case "shop":
			for i := range 50 {
				fmt.Fprint(w, testkit.Links(fmt.Sprintf("/shop?color=c%d&size=%d&sort=price", i, len(r.URL.RawQuery))))
			}
		case "article":
			fmt.Fprint(w, testkit.Links(fmt.Sprint("/article/", min(n+1, 20))))
		default:
			http.NotFound(w, r)
		}
	}))
	for limit, most := range map[string]int{"30": 30, "0": 250} {
		feed := newUser(t).job(0, "map", site.URL, "--limit", limit)
		testkit.Equal(t, "the last article", feed.Outcomes(site.URL)["/article/20"], "done")
		if s := feed.Summary; s.Tasks > most || s.Dropped[tasks.DropTrap] == 0 {
			t.Errorf("with the limit %s: %d tasks, and dropped %v", limit, s.Tasks, s.Dropped)
		}
	}
}

func TestAnArchiveIsNoTrap(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": testkit.Links("/2000/01/")}
	for year := 2000; year < 2020; year++ {
		pages[fmt.Sprintf("/%d/01/", year)] = testkit.Links(fmt.Sprintf("/%d/01/", min(year+1, 2019)), fmt.Sprintf("/%d/01/a-post", year))
		pages[fmt.Sprintf("/%d/01/a-post", year)] = "post"
	}
	testkit.Equal(t, "pages", newUser(t).job(0, "map", testkit.NewSite(t, pages).URL, "--limit", "50").Summary.Tasks, len(pages))
}

func TestSearchRanksAndFilters(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":        `<a href="/about">About</a> <a href="/pricing">More</a> <a href="/x">Pricing</a>`,
		"/about":   `<title>About</title><a href="/y">Next</a>`,
		"/pricing": "<title>More</title>", "/x": "<title>Costs</title>", "/y": "<title>Pricing plans</title>",
	})
	out := newUser(t).run(0, "map", site.URL, "--search", "pricing plan").stdout.String()
	testkit.Equal(t, "the map", strings.ReplaceAll(out, site.URL, ""), "/y\tPricing plans\n/x\tCosts\n/pricing\tMore\n")
}

func TestWaysToAnotherPage(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":        `<base href="/in/"><link rel="next" href="next"><iframe src="frame"></iframe>` + testkit.Links("old", "p?utm_source=a&id=1", "p?id=1&gclid=2"),
		"/in/next": "x", "/in/frame": "x", "/in/p": "x", "/in/old": `<meta http-equiv="refresh" content="0; url=new">`, "/in/new": "Moved here",
	})
	u := newUser(t)
	testkit.Equal(t, "pages", paths(u.job(0, "map", site.URL), site), strings.Fields("/ /in/frame /in/next /in/old /in/p?utm_source=a&id=1"))
	r := u.job(0, "scrape", site.URL+"/in/old").Results[0]
	testkit.Equal(t, "a scrape follows a refresh", []string{r.FinalURL, *r.Markdown}, []string{site.URL + "/in/new", "Moved here"})
}

func TestRefusedAndRepeatedPagesDoNotUseUpTheLimit(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/robots.txt": "User-agent: *\nDisallow: /no/"}
	for _, kind := range []string{"no", "again", "page"} {
		for i := range 10 {
			path := fmt.Sprint("/", kind, "/", i)
			pages["/"] += testkit.Links(path)
			pages[path] = map[string]string{"again": "-> /", "page": "text of " + path}[kind]
		}
	}
	s := newUser(t).job(0, "crawl", testkit.NewSite(t, pages).URL, "--limit", "5").Summary
	testkit.Equal(t, "counts", s.Counts, map[tasks.Status]int{tasks.StatusDone: 5, tasks.StatusBlocked: 10, tasks.StatusSkipped: 10})
	testkit.Equal(t, "dropped", s.Dropped, map[tasks.DropReason]int{tasks.DropLimit: 6})
}

func TestAPageHasOneResultHoweverItIsReached(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{
		"/": testkit.Links("/x", "/a", "/b", "/script", "/c"), "/x": "x", "/a": "-> /x", "/b": "-> /x", "/c": "-> /y", "/y": "<h1>Y</h1>",
		"/script": `<div id="app"></div><script>location.replace("/x")</script>`,
	}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Set-Cookie", "session=1")
		pages.ServeHTTP(w, r)
	}))
	feed := newUser(t).withBrowser().job(0, "crawl", site.URL)
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/x": "done", "/a": "duplicate", "/b": "duplicate", "/script": "duplicate", "/c": "done"})
	testkit.Equal(t, "a page that is new", []any{*feed.Result(t, site.URL+"/c").Markdown, site.Counts()["/y"]}, []any{"# Y", 1})
}

func TestIncludeGoesByWhereARedirectEnds(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/go", "/p/moved"), "/go": "-> /p/1", "/p/1": "x", "/p/moved": "-> /other", "/other": "x"})
	testkit.Equal(t, "outcomes", newUser(t).job(0, "crawl", site.URL, "--include", "/p/**").Outcomes(site.URL),
		outcomes{"/": "not_included", "/go": "not_included", "/p/1": "done", "/p/moved": "not_included"})
}

func TestAStartURLThatLeadsElsewhere(t *testing.T) {
	t.Parallel()
	var zipped bytes.Buffer
	w := gzip.NewWriter(&zipped)
	fmt.Fprint(w, urlset("/new/a"))
	testkit.Check(t, w.Close())
	pages := testkit.Pages{
		"/old/": `<meta http-equiv="refresh" content="0; url=/new/">`, "/new/": testkit.Links("a"), "/new/a": "x",
		"/maps/s.xml.gz": zipped.String(),
	}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("gate"); r.URL.Path == "/old/" {
			w.Header().Set("Set-Cookie", "gate=1; Path=/")
		} else if r.URL.Path == "/new/" && err != nil {
			w.WriteHeader(http.StatusForbidden)
		} else if r.URL.Path == "/maps/s.xml" {
			fmt.Fprint(w, `<?xml version="1.0"?>`+urlset("/new/a"))
			return
		}
		pages.ServeHTTP(w, r)
	}))
	for _, start := range []string{"/old/", "/maps/s.xml", "/maps/s.xml.gz"} {
		testkit.Equal(t, "from "+start, newUser(t).job(0, "map", site.URL+start).Outcomes(site.URL)["/new/a"], "done")
	}
}

func TestDatedPagesThatAnIndexListsAreNoTrap(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{}
	for day := 1; day <= 20; day++ {
		path := fmt.Sprintf("/log/2020/03/%02d/", day)
		pages["/"], pages[path] = pages["/"]+testkit.Links(path), "entry"
	}
	testkit.Equal(t, "pages", newUser(t).job(0, "map", testkit.NewSite(t, pages).URL, "--limit", "30").Summary.Tasks, len(pages))
}

func TestAPageMayRedirectThroughAGateAndBack(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": testkit.Links("/page"), "/page": "Behind the gate", "/gate": "-> /page"}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("passed"); err != nil && r.URL.Path == "/page" {
			http.Redirect(w, r, "/gate", http.StatusFound)
			return
		}
		if r.URL.Path == "/gate" {
			w.Header().Set("Set-Cookie", "passed=1")
		}
		pages.ServeHTTP(w, r)
	}))
	testkit.Equal(t, "outcomes", newUser(t).job(0, "crawl", site.URL).Outcomes(site.URL), outcomes{"/": "done", "/page": "done"})
}
