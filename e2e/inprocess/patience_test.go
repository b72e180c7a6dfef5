package inprocess

import (
	"fmt"
	"net"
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

// A shakySite serves some pages, and then is down until it is mended.
type shakySite struct {
	URL string

	t     *testing.T
	pages http.Handler
	fail  http.HandlerFunc // how it answers while it is down; nil refuses connections

	pagesLeft atomic.Int64
	isDown    atomic.Bool

	mu       sync.Mutex
	listener net.Listener
	server   *http.Server
	serving  sync.WaitGroup
}

func newShakySite(t *testing.T, pages http.Handler, goodPages int64, fail http.HandlerFunc) *shakySite {
	t.Helper()
	s := &shakySite{t: t, pages: pages, fail: fail}
	s.pagesLeft.Store(goodPages)
	s.server = &http.Server{Handler: s}
	s.server.SetKeepAlivesEnabled(false)
	s.listen(testkit.OwnLoopback(t) + ":0") // where no other test takes the port while it is closed
	s.URL = "http://" + s.listener.Addr().String()
	t.Cleanup(func() {
		_ = s.server.Close()
		s.serving.Wait()
	})
	return s
}

func (s *shakySite) listen(address string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	listener := testkit.Must(new(net.ListenConfig).Listen(s.t.Context(), "tcp", address))
	s.listener = listener
	s.serving.Go(func() { _ = s.server.Serve(listener) })
}

func (s *shakySite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	switch {
	case r.URL.Path == "/robots.txt": // a front server has this, whatever becomes of the site behind it
	case s.isDown.Load() && s.fail != nil:
		s.fail(w, r)
		return
	case s.pagesLeft.Add(-1) == 0:
		s.goDown()
	}
	s.pages.ServeHTTP(w, r)
}

func (s *shakySite) goDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.isDown.Store(true)
	if s.fail == nil {
		_ = s.listener.Close()
	}
}

func (s *shakySite) mend() {
	s.isDown.Store(false)
	if s.fail == nil {
		s.listen(strings.TrimPrefix(s.URL, "http://"))
	}
}

func hang(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }

func hangUp(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }

func waysToFail() map[string]http.HandlerFunc {
	return map[string]http.HandlerFunc{
		"silent": hang, "broken off": hangUp, "500": status(http.StatusInternalServerError),
		"502": status(http.StatusBadGateway), "503": status(http.StatusServiceUnavailable),
	}
}

func (c *command) awaitNotice(text string) {
	c.t.Helper()
	testkit.Eventually(c.t, "the command says "+text, func() bool { return strings.Contains(c.stderr.String(), text) })
}

func (c *command) lastLine() string {
	lines := strings.Split(strings.TrimSpace(c.stderr.String()), "\n")
	return lines[len(lines)-1]
}

func (c *command) expectWhole(pages int) {
	c.t.Helper()
	s := c.exits(0).feed().Summary
	testkit.Equal(c.t, "results, and whether complete", []any{s.Counts, s.Complete}, []any{map[tasks.Status]int{tasks.StatusDone: pages}, true})
}

func TestACrawlOutlastsAnOutage(t *testing.T) {
	t.Parallel()
	ways := waysToFail()
	ways["refused"] = nil
	ways["429"] = status(http.StatusTooManyRequests, "Retry-After", "3")
	for name, fail := range ways {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site := newShakySite(t, testkit.Star(30, "page"), 8, fail)
			crawl := newUser(t).start("crawl", site.URL, "--json", "--nav-timeout", "2s")
			crawl.awaitNotice("Waiting for " + strings.TrimPrefix(site.URL, "http://") + ", for up to 15m0s")
			site.mend()
			crawl.expectWhole(31)
		})
	}
}

func TestAnOutageCostsNoTimeout(t *testing.T) {
	t.Parallel()
	site := newShakySite(t, testkit.Star(6, "page"), 2, hang)
	crawl := newUser(t).start("crawl", site.URL, "--json", "--timeout", "2s", "--nav-timeout", "3s")
	crawl.awaitNotice("Waiting for")
	site.mend()
	crawl.expectWhole(7)
}

func TestASitemapIsNotLostToAnOutage(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": "no links", "/listed": "page"}
	site := newShakySite(t, pages, 1, status(http.StatusBadGateway))
	pages["/sitemap.xml"] = "<urlset><url><loc>" + site.URL + "/listed</loc></url></urlset>"
	u := newUser(t)
	lost := u.job(3, "crawl", site.URL, "--id", "lost", "--site-patience", "0s").Summary
	testkit.Equal(t, "tasks and sitemaps lost", []int{lost.Incomplete.Tasks, lost.Incomplete.Sitemaps}, []int{0, 1})

	site.mend()
	testkit.Equal(t, "the retry", u.job(0, "retry", "lost").Outcomes(site.URL), outcomes{"/listed": "done"})
}

func TestAnOutageShowsThoughNoPageCanBeProbed(t *testing.T) {
	t.Parallel()
	cached := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Age", "60")
		testkit.Star(12, "page").ServeHTTP(w, r)
	})
	site := newShakySite(t, cached, 1, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" {
			cached(w, r)
			return
		}
		w.WriteHeader(http.StatusBadGateway)
	})
	crawl := newUser(t).start("crawl", site.URL, "--json", "--sitemap", "skip")
	crawl.awaitNotice("Waiting for")
	site.mend()
	crawl.expectWhole(13)
}

func TestARenderWaitsForItsHost(t *testing.T) {
	t.Parallel()
	pages := testkit.Pages{"/": `<div id="app"></div><script src="/app.js"></script>`, "/app.js": `app.append("rendered")`}
	site := newShakySite(t, pages, 1, nil)
	scrape := newUser(t).withBrowser().start("scrape", site.URL, "--json")
	scrape.awaitNotice("Waiting for")
	site.mend()
	scrape.expectWhole(1)
	testkit.Equal(t, "the page", strings.TrimSpace(*scrape.feed().Results[0].Markdown), "rendered")
}

func TestBrokenPagesOnAHealthyHostLeaveAJobComplete(t *testing.T) {
	t.Parallel()
	for name, fail := range waysToFail() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			pages := testkit.Star(2, "page")
			pages["/"] += testkit.Links("/bad/1", "/bad/2", "/bad/3", "/bad/4", "/missing")
			mux := http.NewServeMux()
			mux.Handle("/", pages)
			mux.Handle("/bad/", fail)
			c := newUser(t).run(0, "crawl", testkit.NewSite(t, mux).URL, "--json", "--nav-timeout", "2s")
			s := c.feed().Summary
			testkit.Equal(t, "results, those done, and whether complete", []any{s.Tasks, s.Counts[tasks.StatusDone], s.Complete}, []any{8, 3, true})
			testkit.Lacks(t, c.stderr.String(), "Waiting", "Incomplete")
		})
	}
}

func TestAHostThatShutsTheJobOutLeavesItIncomplete(t *testing.T) {
	t.Parallel()
	site := newShakySite(t, testkit.Star(20, "page"), 3, status(http.StatusForbidden))
	testkit.Contains(t, newUser(t).run(3, "crawl", site.URL).lastLine(), "now denies even the pages that it has served", "403")

	private := testkit.Star(1, "page")
	private["/"] += testkit.Links("/private/1", "/private/2", "/private/3", "/private/4")
	mux := http.NewServeMux()
	mux.Handle("/", private)
	mux.Handle("/private/", status(http.StatusForbidden))
	testkit.Equal(t, "complete, with a private section", newUser(t).job(0, "crawl", testkit.NewSite(t, mux).URL).Summary.Complete, true)
}

func TestWithItsPatienceUsedUpARunLeavesTheEarlierFileAlone(t *testing.T) {
	t.Parallel()
	site := newShakySite(t, testkit.Star(20, "page"), 5, status(http.StatusBadGateway))
	u := newUser(t)
	path := u.file("pages.csv", "last night")
	beside := func(name string) string { return filepath.Join(filepath.Dir(path), name) }
	doneIn := func(name string) int { return strings.Count(string(testkit.Must(os.ReadFile(beside(name)))), ",done,") }

	c := u.run(3, "crawl", site.URL, "--id", "night", "--site-patience", "1s", "--sitemap", "skip", "--concurrency", "1", "-o", path)
	testkit.Contains(t, c.stderr.String(), "Job night: incomplete", fmt.Sprintf("in %s, and %s is as it was", beside("pages.partial.csv"), path))
	testkit.Contains(t, c.lastLine(), "site_patience is 1s", "502 Bad Gateway", "Tasks left: 16.", "trawl retry night -o ", "pages.rest.csv")
	testkit.Equal(t, "the earlier file", string(testkit.Must(os.ReadFile(path))), "last night")
	testkit.Equal(t, "pages in the partial file", doneIn("pages.partial.csv"), 5)
	testkit.Contains(t, u.run(0, "jobs").stdout.String(), "incomplete")
	testkit.Contains(t, u.run(0, "status", "night").stdout.String(), "trawl retry night")

	site.mend()
	testkit.Contains(t, u.run(2, "retry", "night", "-o", path).stderr.String(), "only the rest")
	u.run(0, "retry", "night", "-o", beside("pages.rest.csv"))
	testkit.Equal(t, "pages in the rest", doneIn("pages.rest.csv"), 16)
}

func TestARunWithNothingDoneLeavesTheEarlierFileAlone(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	for url, isComplete := range map[string]bool{
		testkit.NewSite(t, testkit.Pages{}).URL:                       true,
		testkit.NewSite(t, status(http.StatusServiceUnavailable)).URL: false, // its robots.txt too
	} {
		path := u.file("out.jsonl", "last night")
		s := u.job(1, "scrape", url, "--site-patience", "0s", "-o", path).Summary
		testkit.Equal(t, "complete", s.Complete, isComplete)
		testkit.Equal(t, "the earlier file", string(testkit.Must(os.ReadFile(path))), "last night")
		testkit.Contains(t, string(testkit.Must(os.ReadFile(filepath.Join(filepath.Dir(path), "out.partial.jsonl")))), url)
	}
}
