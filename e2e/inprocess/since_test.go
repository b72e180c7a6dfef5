package inprocess

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A changingSite serves pages that a test edits. A path that says so has an ETag or a date.
type changingSite struct {
	mu    sync.Mutex
	pages testkit.Pages
	nonce atomic.Int64
}

func (s *changingSite) edit(pages testkit.Pages) {
	s.mu.Lock()
	defer s.mu.Unlock()
	maps.Copy(s.pages, pages)
}

func (s *changingSite) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	s.mu.Lock()
	body := s.pages[r.URL.Path]
	s.mu.Unlock()
	var modified time.Time
	switch {
	case body == "":
		http.NotFound(w, r)
		return
	case body == "forbidden":
		w.WriteHeader(http.StatusForbidden)
		return
	case strings.Contains(r.URL.Path, "etag"):
		w.Header().Set("ETag", fmt.Sprintf(`"%x"`, body))
	case strings.Contains(r.URL.Path, "dated"):
		modified = time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	}
	http.ServeContent(w, r, "page.html", modified, strings.NewReader(fmt.Sprintf(`<meta name="token" content="%d"><p>%s`, s.nonce.Add(1), body)))
}

func changes(f *testkit.Feed, site *testkit.Site) outcomes {
	all := outcomes{}
	for _, r := range f.Results {
		all[strings.TrimPrefix(r.URL, site.URL)] = strings.TrimSpace(fmt.Sprint(r.Change, " ", r.HTTPStatus))
	}
	return all
}

func TestARecrawlReportsChanges(t *testing.T) {
	t.Parallel()
	for name, u := range map[string]*user{"embedded": newUser(t), "fleet": newUser(t).serve()} {
		pages := &changingSite{pages: testkit.Pages{
			"/":     testkit.Links("/etag", "/dated", "/edited", "/deleted", "/unlinked", "/flaky"),
			"/etag": "Tagged" + testkit.Links("/behind"), "/dated": "Dated", "/behind": "b", "/edited": "e", "/deleted": "d", "/unlinked": "u", "/flaky": "f",
		}}
		site := testkit.NewSite(t, pages)
		recrawl := func(status int) *testkit.Feed {
			return u.job(status, "crawl", site.URL, "--name", "nightly", "--since", "last")
		}
		testkit.Equal(t, name+": the first run", changes(recrawl(0), site)["/"], "new 200")

		pages.edit(testkit.Pages{"/": testkit.Links("/etag", "/dated", "/edited", "/added", "/flaky"), "/edited": "y", "/added": "x", "/deleted": "", "/flaky": "forbidden"})
		second := recrawl(0)
		testkit.Equal(t, name+": the second", changes(second, site), outcomes{
			"/": "changed 200", "/etag": "same 304", "/dated": "same 304", "/behind": "same 200", "/edited": "changed 200",
			"/added": "new 200", "/deleted": "removed 404", "/unlinked": "same 200", "/flaky": "403",
		})
		tagged := second.Result(t, site.URL+"/etag")
		testkit.Contains(t, *tagged.Markdown, "Tagged")
		testkit.Equal(t, name+": how the page behind it was reached", second.Result(t, site.URL+"/behind").Depth, 2)

		root := pages.pages["/"]
		pages.edit(testkit.Pages{"/": ""})
		testkit.Equal(t, name+": a broken site", changes(recrawl(1), site), outcomes{"/": "404"})

		pages.edit(testkit.Pages{"/": root, "/flaky": "f"})
		fourth := recrawl(0)
		testkit.Equal(t, name+": afterwards", []any{fourth.Summary.Since, fourth.Summary.Changes["same"], fourth.Summary.Tasks}, []any{second.Summary.Job, 8, 8})

		limited := u.job(0, "crawl", site.URL, "--since", fourth.Summary.Job, "--limit", "2")
		testkit.Equal(t, name+": pages that were not reached", limited.Summary.Changes["removed"], 0)
		testkit.Contains(t, u.run(2, "crawl", site.URL, "--since", "long-gone").stderr.String(), `no finished job "long-gone"`)
	}
}

func TestAPageThatIsTheSameCostsNoCall(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer { return testkit.Found(r.Find(`(Price \d)`)) })
	pages := &changingSite{pages: testkit.Pages{"/etag": "Price 1", "/plain": "Price 2", "/edited": "Price 3"}}
	site, u := testkit.NewSite(t, pages), newUser(t).withModel(model)
	scrape := func(args ...string) *testkit.Feed {
		return u.job(0, append([]string{"scrape", "--learn=false", site.URL + "/etag", site.URL + "/plain", site.URL + "/edited"}, args...)...)
	}
	scrape("--prompt", "The price", "--id", "first")
	pages.edit(testkit.Pages{"/edited": "Price 4"})
	feed := scrape("--prompt", "The price", "--since", "first")
	for path, want := range map[string]string{"/etag": `"Price 1"`, "/plain": `"Price 2"`, "/edited": `"Price 4"`} {
		testkit.Equal(t, path, string(feed.Result(t, site.URL+path).Data), want)
	}
	testkit.Equal(t, "calls", feed.Summary.Usage.Calls, 1)
	testkit.Equal(t, "calls for another question", scrape("--prompt", "What it costs", "--since", "first").Summary.Usage.Calls, 3)
}

func TestServeBuildsOnTheEmbeddedRunsInItsDataDirectory(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/": testkit.Links("/a", "/b"), "/a": "<p>Old"}
		if isMended.Load() {
			pages["/a"], pages["/b"] = "<p>New", "<p>Back"
		}
		pages.ServeHTTP(w, r)
	}))
	local := newUser(t)
	local.job(0, "crawl", site.URL, "--id", "first", "--name", "shop")
	isMended.Store(true)
	served := local.serve()

	retried := served.job(0, "crawl", site.URL, "--id", "again", "--retry-of", "first")
	testkit.Equal(t, "the retry", retried.Outcomes(site.URL), map[string]string{"/b": "done"})
	for _, since := range []string{"last", "first"} {
		summary := served.job(0, "crawl", site.URL, "--id", "since-"+since, "--name", "shop", "--since", since).Summary
		want := map[tasks.Change]int{tasks.ChangeSame: 1, tasks.ChangeChanged: 1, tasks.ChangeNew: 1}
		testkit.Equal(t, "since "+since, []any{summary.Since, summary.Changes}, []any{"first", want})
	}

	// The server has only a part of the run, which must not pass for the whole.
	testkit.Lacks(t, served.run(0, "jobs", "--json").stdout.String(), `"job":"first"`)
	testkit.Contains(t, served.run(1, "results", "first").stderr.String(), `no job "first"`)
	refused := served.job(2, "crawl", site.URL, "--id", "first", "--name", "shop").Summary
	testkit.Equal(t, "its id", refused.Error.Code, tasks.CodeIDUsed)
}

func TestAJobMayHaveTheIDOfAnExpiredRunThatItsBaselineBuiltOn(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "page"}), newUser(t)
	u.run(0, "scrape", site.URL, "--id", "monday")
	u.run(0, "scrape", site.URL, "--id", "sunday", "--since", "monday")
	testkit.Check(t, os.RemoveAll(filepath.Join(u.env["TRAWL_DATA_DIR"], "runs", "monday")))
	testkit.Equal(t, "change", u.job(0, "scrape", site.URL, "--id", "monday", "--since", "sunday").Results[0].Change, tasks.ChangeSame)
	testkit.Contains(t, u.serve().run(2, "scrape", site.URL, "--id", "sunday", "--since", "sunday").stderr.String(), "compared with itself")
}

func TestAPageBehindARedirectThatComesBackIsNew(t *testing.T) {
	t.Parallel()
	var isGone atomic.Bool
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/other": "page", "/lamp": "-> /lamps/1", "/lamps/1": "A lamp"}
		if isGone.Load() {
			delete(pages, "/lamps/1")
		}
		pages.ServeHTTP(w, r)
	}))
	u := newUser(t)
	for _, want := range []tasks.Change{tasks.ChangeNew, tasks.ChangeRemoved, tasks.ChangeNew} {
		isGone.Store(want == tasks.ChangeRemoved)
		results := u.job(0, "scrape", site.URL+"/lamp", site.URL+"/other", "--name", "lamp", "--since", "last").Results
		lamp := slices.IndexFunc(results, func(r *tasks.Result) bool { return r.URL == site.URL+"/lamp" })
		testkit.Equal(t, "change", results[lamp].Change, want)
	}
}
