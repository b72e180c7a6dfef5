package inprocess

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// failing serves pages, but answers the first n requests for path as fail does.
func failing(pages testkit.Pages, path string, n int64, fail http.HandlerFunc) http.HandlerFunc {
	var tries atomic.Int64
	return func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == path && tries.Add(1) <= n {
			fail(w, r)
		} else {
			pages.ServeHTTP(w, r)
		}
	}
}

func status(code int, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if len(header) == 2 {
			w.Header().Set(header[0], header[1])
		}
		w.WriteHeader(code)
	}
}

func TestRobotsAreObeyed(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{
		"/robots.txt": "User-agent: *\nDisallow: /\n\nUser-agent: Trawl\nDisallow: /private\n",
		"/":           `<a href="/private">Accounts</a>` + testkit.Links("/hop", "/meta", "/header"),
		"/hop":        "-> /private/2", "/meta": `<meta name="robots" content="nofollow">` + testkit.Links("/x"), "/header": "Header" + testkit.Links("/x"),
		"/private": "secret", "/private/2": "another secret", "/x": "unlinked",
	}
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/header" {
			w.Header().Set("X-Robots-Tag", "nofollow")
		}
		pages.ServeHTTP(w, r)
	}))
	u := newUser(t)
	feed := u.job(0, "crawl", site.URL)
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/private": "robots", "/hop": "robots", "/meta": "done", "/header": "done"})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/": 1, "/hop": 1, "/meta": 1, "/header": 1})
	testkit.Equal(t, "with robots.txt and the guesses at a sitemap", len(site.AllHits()), 4+4)
	blocked := feed.Result(t, site.URL+"/private")
	testkit.Equal(t, "a page that was not fetched", []any{blocked.Status, blocked.Title}, []any{tasks.StatusBlocked, "Accounts"})

	testkit.Equal(t, "a scrape", u.job(1, "scrape", site.URL+"/hop").Outcomes(site.URL), outcomes{"/hop": "robots"})
	testkit.Equal(t, "turned off", u.job(0, "crawl", site.URL, "--robots", "off").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 6})
	testkit.Contains(t, u.run(2, "submit", u.file("job.json", `{"url":"a.example","robots":"off"}`)).stderr.String(), "unknown field")
}

func TestCrawlDelaySpacesRequests(t *testing.T) {
	t.Parallel()
	pages := testkit.Star(2, "page")
	pages["/robots.txt"] = "User-agent: *\nCrawl-delay: 2.5\n"
	site, began := testkit.NewSite(t, pages), time.Now()
	testkit.Equal(t, "results", newUser(t).job(0, "map", site.URL, "--sitemap", "skip").Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 3})
	for i, hit := range site.Hits() {
		if early := began.Add(time.Duration(i) * 2500 * time.Millisecond).Sub(hit.Time); early > 0 {
			t.Errorf("request %d came %s early", i, early)
		}
	}
}

func TestARefusalPausesTheDomainAndSpendsNoRetry(t *testing.T) {
	t.Parallel()
	for name, refuse := range map[string]http.HandlerFunc{
		"seconds": status(http.StatusTooManyRequests, "Retry-After", "1"),
		"a date": func(w http.ResponseWriter, r *http.Request) {
			status(http.StatusServiceUnavailable, "Retry-After", time.Now().Add(2*time.Second).UTC().Format(http.TimeFormat))(w, r)
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, failing(testkit.Star(2, "page"), "/1", 5, refuse))
			feed := newUser(t).job(0, "crawl", site.URL, "--concurrency", "1", "--sitemap", "skip", "--timeout", "30s")
			testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), outcomes{"/": "done", "/1": "done", "/2": "done"})
			hits := site.Hits()
			for i, hit := range hits[:len(hits)-1] {
				if gap := hits[i+1].Time.Sub(hit.Time); hit.Target == "/1" && gap < time.Second {
					t.Errorf("a request for %s came %s after a refusal", hits[i+1].Target, gap)
				}
			}
		})
	}
}

func TestAWaitBeyondTheLimitIsAnError(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, failing(testkit.Star(5, "page"), "/1", 1, status(http.StatusTooManyRequests, "Retry-After", "86400")))
	feed := newUser(t).job(3, "crawl", site.URL, "--concurrency", "1", "--sitemap", "skip")
	testkit.Equal(t, "cause", feed.Summary.Incomplete.Code, tasks.CodeRateLimited)
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 1, tasks.StatusError: 5})
	testkit.Equal(t, "code", feed.Outcomes(site.URL)["/5"], "rate_limited")
	testkit.Equal(t, "requests", len(site.Hits()), 2)
}

func TestPassingFailuresAreRetried(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": "page"}
	for name, c := range map[string]struct {
		handler  http.Handler
		outcome  string
		requests int
	}{
		"a 502 twice":          {failing(pages, "/", 2, status(http.StatusBadGateway)), "done", 3},
		"a 500 for ever":       {failing(pages, "/", 99, status(http.StatusInternalServerError)), "http_status", 4},
		"a 404":                {failing(pages, "/", 99, status(http.StatusNotFound)), "http_status", 1},
		"a body that is short": {failing(pages, "/", 1, status(http.StatusOK, "Content-Length", "99")), "done", 2},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := testkit.NewSite(t, c.handler)
			scrape := newUser(t).start("scrape", site.URL, "--json")
			testkit.Receive(t, "the scrape to end", scrape.ended)
			testkit.Equal(t, "outcome and requests", []any{scrape.feed().Outcomes(site.URL)["/"], len(site.Hits())}, []any{c.outcome, c.requests})
		})
	}
}

func TestADeadHostCostsOnlyItsOwnTasks(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Star(3, "page"))
	var list strings.Builder
	for i := range 300 {
		fmt.Fprintf(&list, "127.0.0.1:1/%d\n", i)
	}
	fmt.Fprintf(&list, "%s/1\n%[1]s/2\n", site.URL)
	u := newUser(t)
	// At this rate, a turn for each would outlast the test's patience.
	feed := u.job(3, "scrape", "--urls-file", u.file("urls.txt", list.String()), "--rate", "2", "--allow-private", "127.0.0.1")
	testkit.Equal(t, "counts", feed.Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 2, tasks.StatusError: 300})
	testkit.Contains(t, feed.Result(t, "http://127.0.0.1:1/299").Error.Message, "connection refused")
}

func TestAChallengeNeedsAHuman(t *testing.T) {
	t.Parallel()
	const wall = `<title>Just a moment...</title><h1>Verify you are human</h1><div class="cf-turnstile" data-sitekey="x"></div>`
	pages := testkit.Pages{"/ok": wall, "/late": `<div id="app"></div><script>document.write(` + "`" + wall + "`" + `)</script>`}
	refuse := http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
		fmt.Fprint(w, wall)
	})
	site, walled := testkit.NewSite(t, failing(pages, "/503", 99, refuse)), testkit.NewSite(t, refuse) // robots.txt too
	feed := newUser(t).withBrowser().job(1, "scrape", site.URL+"/ok", site.URL+"/503", site.URL+"/late", walled.URL)
	for _, r := range feed.Results {
		testkit.Equal(t, r.URL, []any{r.Status, r.Error.Code, r.Markdown == nil}, []any{tasks.StatusNeedsHuman, tasks.CodeChallenge, true})
	}
	testkit.Equal(t, "requests", len(site.Hits()), 3)
}

func TestCredentialsAndProxiesWorkOnEveryTier(t *testing.T) {
	t.Parallel()
	for _, scheme := range []string{"http", "socks5"} {
		other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/asset": "x", "/away": "elsewhere", "/hopped": "x"})
		site := testkit.NewSite(t, testkit.Pages{
			"/away": "-> " + other.URL + "/away", "/hop": "-> " + other.URL + "/hopped", "/data": "loaded",
			"/": `<div id="app"></div><script src="` + other.URL + `/asset"></script><script src="/hop"></script>
				<script>fetch("/data").then((r) => r.text()).then((text) => app.append(text))</script>`,
		})
		proxy := testkit.NewProxy(t, scheme)
		c := newUser(t).withBrowser().run(0, "scrape", site.URL, site.URL+"/away", "--json", "--allow-private", "127.0.0.2",
			"--headers", "X-Key=key-value", "--headers", "Cookie: a=first", "--cookies", "b=second", "--proxy", proxy.URL)

		testkit.Contains(t, *c.feed().Result(t, site.URL+"/").Markdown, "loaded")
		testkit.Lacks(t, c.stdout.String()+c.stderr.String(), "key-value", "p%40ss")
		for _, hit := range site.Hits() {
			testkit.Contains(t, hit.Target+fmt.Sprint(hit.Header), "X-Key:[key-value]", "a=first", "b=second")
		}
		testkit.Equal(t, "requests elsewhere", other.Counts(), map[string]int{"/asset": 1, "/away": 1, "/hopped": 1})
		testkit.Lacks(t, fmt.Sprint(other.AllHits()), "key-value", "first", "second")
		testkit.Equal(t, "tunnels", proxy.Asked(), []string{site.URL[len("http://"):], other.URL[len("http://"):]})
	}
}

func TestAFleetsProxyCarriesTheBrowserToo(t *testing.T) {
	t.Parallel()
	other := testkit.NewSiteAt(t, "127.0.0.2", testkit.Pages{"/": "x"})
	site, proxy := testkit.NewSite(t, testkit.Pages{"/": `text<script src="` + other.URL + `"></script>`}), testkit.NewProxy(t, "socks5")
	u := newUser(t).withBrowser()
	u.with("TRAWL_PROXIES", proxy.URL).job(0, "scrape", site.URL, "--render", "always", "--allow-private", "127.0.0.2")
	testkit.Equal(t, "tunnels", len(proxy.Asked()), 2)
	testkit.Contains(t, u.job(1, "scrape", site.URL, "--proxy", "socks5://user:no@"+proxy.Address).Results[0].Error.Message, "refuses the user name and password")
}

func TestALoginInTheURLReachesTheSiteAndNothingElse(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != "hunter2" {
			w.WriteHeader(http.StatusUnauthorized)
		}
		fmt.Fprint(w, testkit.Links("http://"+r.Host+"/absolute"), r.URL.Path)
	}))
	c := newUser(t).run(0, "crawl", strings.Replace(site.URL, "//", "//me:hunter2@", 1), "--json")
	testkit.Equal(t, "outcomes", c.feed().Outcomes(site.URL), outcomes{"/": "done", "/absolute": "done"})
	testkit.Lacks(t, c.stdout.String(), "hunter2")
}

func TestAGuessAtASitemapIsNotWaitedFor(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, failing(testkit.Pages{"/": "page"}, "/sitemap.xml", 99, status(http.StatusServiceUnavailable)))
	testkit.Contains(t, newUser(t).run(0, "map", site.URL).stderr.String(), "/sitemap.xml: the site answered 503")
	testkit.Equal(t, "requests: robots.txt, the page, two tries, and a probe", len(site.AllHits()), 5)
}
