package e2e

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// These are cases that crawlers are known to get wrong.

func trawl(t *testing.T, status int, args ...string) *testkit.Feed {
	t.Helper()
	return newMachine(t).start("trawl", append(args, "--json")...).exits(status).feed()
}

func urls(f *testkit.Feed, prefix string) []string {
	return slices.Sorted(maps.Keys(f.Outcomes(prefix)))
}

func TestAURLIsFetchedAsItIsLinked(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/item/", "/a%2Fb?z=1&a=%7e"), "/item/": "x", "/a/b": "y"})
	testkit.Equal(t, "counts", trawl(t, 0, "crawl", site.URL).Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 3})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/item/": 1, "/a%2Fb?z=1&a=%7e": 1})
}

func TestOnlyAStartURLMayRedirectToAnotherSite(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{})
	pages := testkit.Pages{"/": testkit.Links("/a", "/out"), "/a": "x", "/out": "-> " + other.URL, "/sitemap.xml": "<urlset><url><loc>/b</loc></url></urlset>", "/b": "y"}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasPrefix(r.Host, "www.") {
			pages.ServeHTTP(w, r)
		} else {
			http.Redirect(w, r, "http://www."+r.Host+r.RequestURI, http.StatusMovedPermanently)
		}
	}))
	apex, www := strings.Replace(site.URL, "127.0.0.1", "shop.localhost", 1), strings.Replace(site.URL, "127.0.0.1", "www.shop.localhost", 1)
	testkit.Equal(t, "outcomes", trawl(t, 0, "crawl", apex, "--allow-private", "127.0.0.0/8").Outcomes(www),
		map[string]string{apex + "/": "done", "/a": "done", "/b": "done", "/out": "out_of_scope"})
	testkit.Equal(t, "connections to the other site", other.Connections(), 0)
}

func TestARedirectThatSetsACookie(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, err := r.Cookie("seen"); err != nil {
			http.SetCookie(w, &http.Cookie{Name: "seen", Value: "yes"})
			http.Redirect(w, r, r.RequestURI, http.StatusFound)
			return
		}
		fmt.Fprint(w, `<p>Welcome back to the shop, where the shelves are full.<script>document.write(document.cookie)</script>`)
	}))
	testkit.Contains(t, *trawl(t, 0, "crawl", site.URL, "--render", "never").Results[0].Markdown, "Welcome back")
	testkit.Contains(t, *trawl(t, 0, "scrape", site.URL, "--render", "always").Results[0].Markdown, "seen=yes")
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 4})
}

func TestHashRoutes(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":  "<h1>Home</h1>" + testkit.Links("#/a", "#/b", "/p#top", "/p") + `<script>document.querySelector("h1").textContent = "View " + location.hash.slice(2)</script>`,
		"/p": "x",
	})
	feed := trawl(t, 0, "crawl", site.URL)
	testkit.Equal(t, "URLs", urls(feed, site.URL), []string{"/", "/#/a", "/#/b", "/p"})
	testkit.Contains(t, *feed.Result(t, site.URL+"/#/b").Markdown, "# View b")
	testkit.Equal(t, "without a browser", urls(trawl(t, 0, "crawl", site.URL, "--render", "never"), site.URL), []string{"/", "/p"})
}

func gzipped(text string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	testkit.Must(io.WriteString(w, text))
	_ = w.Close()
	return out.String()
}

func TestSitemapsAreKnownByTheirBytes(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": "x"}
	for times := range 3 {
		body := fmt.Sprintf("<urlset><url><loc>/page%d</loc></url></urlset>", times)
		for range times {
			body = gzipped(body)
		}
		name := fmt.Sprintf("/%d/sitemap.xml.gz", times)
		pages[name], pages[fmt.Sprint("/page", times)] = body, "x" // all as text/html
		pages["/robots.txt"] += "Sitemap: " + name + "\n"
	}
	site := testkit.NewSite(t, pages)
	testkit.Equal(t, "URLs", urls(trawl(t, 0, "map", site.URL), site.URL), []string{"/", "/page0", "/page1", "/page2"})
}

func TestNothingIsFetchedUntilRobotsAnswers(t *testing.T) {
	t.Parallel()
	var asked atomic.Int64
	pages := testkit.Pages{"/robots.txt": "\uFEFFUser-agent: *\r\nDisallow: /no\r\n", "/": testkit.Links("/no")}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/robots.txt" && asked.Add(1) <= 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	testkit.Equal(t, "outcomes", trawl(t, 0, "crawl", site.URL).Outcomes(site.URL), map[string]string{"/": "done", "/no": "robots"})
	var order []string
	for _, hit := range site.AllHits() {
		order = append(order, hit.Target)
	}
	testkit.Equal(t, "requests", order, []string{"/robots.txt", "/robots.txt", "/robots.txt", "/", "/sitemap.xml", "/sitemap_index.xml", "/sitemap.xml.gz"})
}

func TestBothTiersReadTheSameText(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/sjis":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, "<meta charset=Shift_JIS><p>\x93\xfa\x96\x7b\x8c\xea")
		case "/latin":
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			fmt.Fprint(w, "<p>Caf\xe9 cr\xe8me br\xfbl\xe9e")
		case "/rich":
			fmt.Fprint(w, `<html><pre class="language-py"><span>if</span><span> </span><span>x:</span>
<span> </span><span> </span><span>go()</span></pre>
<table><tr><th>Name<th>Q1<th>Q2<tr><td rowspan=2>Rope<td colspan=2>4<tr><td>5<td>6</table>`)
		}
	}))
	for _, render := range []string{"never", "always"} {
		feed := trawl(t, 0, "scrape", site.URL+"/sjis", site.URL+"/latin", site.URL+"/rich", "--render", render)
		testkit.Equal(t, "Shift_JIS", *feed.Result(t, site.URL+"/sjis").Markdown, "日本語")
		testkit.Equal(t, "Latin-1", *feed.Result(t, site.URL+"/latin").Markdown, "Café crème brûlée")
		testkit.Contains(t, *feed.Result(t, site.URL+"/rich").Markdown, "```py\nif x:\n  go()\n```", "| Name | Q1 | Q2 |", "| Rope | 4 | 4 |", "| Rope | 5 | 6 |")
	}
}

func TestPagesBeyondALimit(t *testing.T) {
	t.Parallel()
	words := strings.Repeat("<p>word ", 1<<13)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		out := io.Writer(w)
		switch r.URL.Path {
		case "/large":
			w.Header().Set("Content-Length", fmt.Sprint(100<<20))
		case "/bomb":
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			out = testkit.Must(gzip.NewWriterLevel(w, gzip.BestSpeed))
		case "/endless":
		case "/deep":
			fmt.Fprint(w, strings.Repeat("<div>", 100_000))
			return
		default:
			return
		}
		for err := error(nil); err == nil && r.Context().Err() == nil; {
			_, err = io.WriteString(out, words)
		}
	}))
	for _, r := range trawl(t, 1, "scrape", site.URL+"/large", site.URL+"/bomb", site.URL+"/endless", site.URL+"/deep").Results {
		testkit.Equal(t, r.URL, []any{r.Status, r.Error.Code, r.Markdown == nil}, []any{tasks.StatusError, tasks.CodeTooLarge, true})
		testkit.Contains(t, r.Error.Message, "limit of")
	}
	testkit.Equal(t, "requests", len(site.Hits()), 4)
}
