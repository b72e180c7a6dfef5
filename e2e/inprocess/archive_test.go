package inprocess

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// archivedSite has one of each thing that an archive must give back. Its pages are gzipped.
func archivedSite(t *testing.T) *testkit.Site {
	t.Helper()
	pages := testkit.Pages{
		"/":        "<title>Home</title>" + testkit.Links("/a", "/old", "/gone", "/private", "/report.docx", "/logo.png", "/large"),
		"/a":       "<title>A</title><h1>Käse</h1>",
		"/old":     "-> /new",
		"/new":     "<title>New</title>It has moved here.",
		"/orphan":  "<title>Orphan</title>Only a sitemap lists it.",
		"/private": "It is disallowed.",
		"/large":   "<title>Large</title>" + noise(400<<10),
	}
	return testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch body := pages[r.URL.Path]; {
		case r.URL.Path == "/robots.txt":
			fmt.Fprint(w, "User-agent: *\nDisallow: /private\nSitemap: /pages.xml\n")
		case r.URL.Path == "/pages.xml":
			fmt.Fprintf(w, `<urlset><url><loc>http://%s/orphan</loc></url></urlset>`, r.Host)
		case r.URL.Path == "/report.docx":
			_, _ = w.Write(testkit.DOCX("<w:p><w:r><w:t>The report</w:t></w:r></w:p>"))
		case r.URL.Path == "/logo.png":
			fmt.Fprint(w, "\x89PNG\r\n\x1a\n\x00"+noise(200<<10))
		case strings.HasPrefix(body, "<"):
			w.Header().Set("Content-Type", "text/html; charset=utf-8")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprint(packed, body)
			_ = packed.Close()
		default:
			pages.ServeHTTP(w, r)
		}
	}))
}

// noise returns words that hardly compress, and are the same each time.
func noise(size int) string {
	var text strings.Builder
	for n := uint64(1); text.Len() < 2*size; n = n*6364136223846793005 + 1442695040888963407 {
		fmt.Fprintf(&text, "%x ", n)
	}
	return text.String()
}

// pagesIn returns what a job has made of each page that it has read.
func pagesIn(feed *testkit.Feed) map[string]string {
	pages := map[string]string{}
	for _, r := range feed.Results {
		if r.Status == tasks.StatusDone {
			pages[r.URL] = fmt.Sprint(r.FinalURL, r.Tier, r.Partial, r.ContentHash, string(r.Data), len(*cmp.Or(r.Markdown, new(""))))
		}
	}
	return pages
}

func gunzip(t *testing.T, path string) string {
	t.Helper()
	return string(testkit.Must(io.ReadAll(testkit.Must(gzip.NewReader(bytes.NewReader(testkit.Must(os.ReadFile(path))))))))
}

func TestAJobFromAnArchiveEqualsTheLiveOneAndSendsNothing(t *testing.T) {
	t.Parallel()
	for name, fleet := range map[string]func(*user) *user{"embedded": func(u *user) *user { return u }, "served": func(u *user) *user { return u.serve() }} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			site, u, file := archivedSite(t), fleet(newUser(t)), filepath.Join(t.TempDir(), "site.warc.gz")
			u.run(0, "map", site.URL, "--id", "plain") // which leaves robots.txt in a fleet's memory
			live := u.job(0, "crawl", site.URL, "--id", "live", "--name", "nightly run", "-o", file)
			want, requests := pagesIn(live), len(site.AllHits())
			testkit.Equal(t, "pages of the live run", len(want), 6)

			for _, from := range []string{"live", "nightly run", file} {
				testkit.Equal(t, "every page of "+from, pagesIn(u.job(0, "scrape", "--from", from)), want)
				crawl := u.job(0, "crawl", site.URL, "--from", from)
				testkit.Equal(t, "a crawl of "+from, pagesIn(crawl), want)
				outcomes := crawl.Outcomes(site.URL)
				testkit.Equal(t, "the rest", []string{outcomes["/gone"], outcomes["/private"], outcomes["/logo.png"]},
					[]string{"http_status", "outside_archive", "unsupported_type"})
			}
			testkit.Equal(t, "include", u.job(0, "crawl", "--from", "live", "--include", "/new").Outcomes(site.URL), map[string]string{"/old": "done"})
			limited := u.job(0, "map", "--from", "live", "--limit", "2").Summary
			testkit.Equal(t, "limit", []any{limited.Tasks, limited.Dropped[tasks.DropLimit], limited.From}, []any{2, 4, "live"})
			testkit.Equal(t, "a page that is asked for", u.job(3, "scrape", site.URL+"/a", site.URL+"/b", "--from", "live").Outcomes(site.URL),
				map[string]string{"/a": "done", "/b": "not_archived"})

			again := filepath.Join(t.TempDir(), "again.warc.gz")
			u.run(0, "results", "live", "-o", again)
			testkit.Equal(t, "the file, written later", gunzip(t, again) == gunzip(t, file), true)
			testkit.Contains(t, u.run(2, "results", "plain", "-o", again).stderr.String(), "plain was not archived")
			testkit.Contains(t, u.run(2, "scrape", "--from", "plain").stderr.String(), "plain was not archived")
			testkit.Equal(t, "requests since the live run", len(site.AllHits()), requests)
		})
	}
}

func TestRenderedPagesAndTheirValuesComeFromAnArchive(t *testing.T) {
	t.Parallel()
	const script = `<div id="root"></div><script>root.innerHTML = '<h1>Lamp</h1><p>It costs <b>$12.90</b>. ' + 'It is bright. '.repeat(20)</script>`
	site := testkit.NewSite(t, testkit.Pages{
		"/": "<title>Shop</title>" + testkit.Links("/old", "/plain"), "/old": "-> /lamp", "/lamp": script,
		"/plain": `<h1>Rope</h1><p>It costs $4.50.<img src="https://cdn.example/a.png" onerror="alert(1)">`,
	})
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if price := r.Find(`\$(\d+\.\d+)`); price != "" {
			return testkit.Found(map[string]any{"name": r.Find(`(?m)^# (.*)$`), "price": price})
		}
		return testkit.NotFound()
	})
	u, file := newUser(t).withModel(model), filepath.Join(t.TempDir(), "shop.warc.gz")
	fields := []string{"--fields", "name,price", "--learn=false"}
	live := u.withBrowser().job(0, append(fields, "crawl", site.URL, "--id", "live", "-o", file)...)
	lamp, requests := live.Result(t, site.URL+"/old"), len(site.AllHits())
	testkit.Equal(t, "the lamp", fmt.Sprint(lamp.Tier, " ", string(lamp.Data)), `browser {"name":"Lamp","price":"12.90"}`)

	u = u.with("TRAWL_BROWSER_BIN", "/no/such/browser")
	for i, args := range [][]string{{"crawl", "--from", "live"}, {"crawl", site.URL, "--from", "live"}, {"scrape", "--from", file}} {
		id := fmt.Sprint("again", i)
		testkit.Equal(t, fmt.Sprint(args), pagesIn(u.job(0, append(append(args, "--id", id), fields...)...)), pagesIn(live))
		testkit.Contains(t, u.run(0, "results", id, "--proof", lamp.Task).stdout.String(), ">$12.90</mark>", "as rendered")
	}
	fetched := u.job(0, "scrape", site.URL+"/lamp", "--from", "live", "--render", "never").Results[0]
	testkit.Equal(t, "the page as it was fetched", fetched.Partial.Reason, tasks.PartialNeedsBrowser)

	proof := filepath.Join(t.TempDir(), "page.html")
	u.run(0, "results", "live", "--proof", live.Result(t, site.URL+"/plain").Task, "-o", proof)
	written := string(testkit.Must(os.ReadFile(proof)))
	testkit.Contains(t, written, ">Rope</mark>", "4.50.</mark>", "as fetched")
	testkit.Lacks(t, written, "cdn.example", "onerror")
	testkit.Equal(t, "requests since the live run", len(site.AllHits()), requests)
}

func TestASitesRecordAndRowsComeFromAnArchive(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "<p>phone: 555 0100" + see("/contact"), "/contact": "<p>email: a@b.example"})
	u, _ := newSiteUser(t)
	rows := u.file("sites.csv", "website\n"+site.URL+"\n")
	live := u.job(0, perSite("--rows", rows, "--archive", "--id", "live")...).Results[0]
	requests := len(site.AllHits())
	again := u.job(0, perSite("--rows", rows, "--from", "live")...).Results[0]
	testkit.Equal(t, "the record", string(again.Data), `{"email":"a@b.example","phone":"555 0100"}`)
	testkit.Equal(t, "its pages", u.job(0, "scrape", "--from", "live").Outcomes(site.URL), map[string]string{"/": "done", "/contact": "done"})
	testkit.Contains(t, u.run(0, "results", "live", "--proof", live.Task).stdout.String(), "555 0100</mark>", "a@b.example</mark>")
	testkit.Equal(t, "requests since the live run", len(site.AllHits()), requests)
}

func TestRevisitsOutliveTheJobThatTheyReferTo(t *testing.T) {
	t.Parallel()
	var day atomic.Int32
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/": testkit.Links("/tagged", "/news"), "/tagged": "It has a tag.", "/news": fmt.Sprint("Day ", day.Load())}
		if r.URL.Path == "/tagged" {
			w.Header().Set("ETag", `"1"`)
		}
		if r.Header.Get("If-None-Match") != "" {
			w.WriteHeader(http.StatusNotModified)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	u, dir := newUser(t).with("TRAWL_RETENTION", "1ns"), t.TempDir()
	daily := []string{"crawl", site.URL, "--name", "daily", "--since", "last"}
	u.run(0, daily...) // it keeps no archive, so the next run must ask for every page in full
	var last *testkit.Feed
	var files []string
	for day.Load() < 3 {
		files = append(files, filepath.Join(dir, fmt.Sprint(day.Add(1), ".warc.gz")))
		last = u.job(0, append(daily, "-o", files[len(files)-1])...)
	}
	testkit.Equal(t, "runs that are left", len(testkit.Must(os.ReadDir(filepath.Join(u.env["TRAWL_DATA_DIR"], "runs")))), 1)
	tagged := last.Result(t, site.URL+"/tagged")
	testkit.Equal(t, "the tagged page", tagged.HTTPStatus, http.StatusNotModified)
	testkit.Lacks(t, gunzip(t, files[0]), "WARC-Type: revisit")
	third := gunzip(t, files[2])
	testkit.Contains(t, third, "revisit/server-not-modified", "revisit/identical-payload-digest", "Day 3")
	testkit.Lacks(t, third, "It has a tag.")
	for _, refersTo := range regexp.MustCompile(`WARC-Refers-To: (.*)`).FindAllStringSubmatch(third, -1) {
		testkit.Contains(t, gunzip(t, files[0]), "WARC-Record-ID: "+refersTo[1])
	}
	testkit.Contains(t, u.run(2, append(daily, "-o", files[0])...).stderr.String(), "a file of its own")

	testkit.Contains(t, u.run(0, "results", last.Summary.Job, "--proof", tagged.Task).stdout.String(), "It has a tag.")
	testkit.Equal(t, "from the last run", pagesIn(u.job(0, "scrape", "--from", "daily")), pagesIn(last))
	alone := u.job(3, "scrape", "--from", files[2])
	testkit.Equal(t, "from its file alone", alone.Outcomes(site.URL),
		map[string]string{"/": "not_archived", "/tagged": "not_archived", "/news": "done"})
	testkit.Equal(t, "that is complete", alone.Summary.Complete, false)
	joined := u.file("all.warc.gz", string(testkit.Must(os.ReadFile(files[2])))+string(testkit.Must(os.ReadFile(files[0]))))
	testkit.Equal(t, "from two files", pagesIn(u.job(0, "scrape", "--from", joined)), pagesIn(last))
}

func TestNoCredentialReachesAnArchive(t *testing.T) {
	t.Parallel()
	const session = "f3a9c1d27be84e06a5b1"
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		echo := r.Header.Get("Authorization") + " a=plain-cookie-1 " + session
		http.SetCookie(w, &http.Cookie{Name: "sessionid", Value: session, HttpOnly: true})
		w.Header().Set("X-Auth-Token", "handed-out")
		w.Header().Set("X-Echo", echo)
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Type", "text/html")
			w.Header().Set("Content-Encoding", "gzip")
			packed := gzip.NewWriter(w)
			fmt.Fprint(packed, "<p>You are ", echo, testkit.Links("/a.docx", "/next"))
			_ = packed.Close()
		case "/a.docx":
			_, _ = w.Write(testkit.DOCX("<w:p><w:r><w:t>For " + echo + "</w:t></w:r></w:p>"))
		case "/next":
			http.Redirect(w, r, "/last?ticket="+session, http.StatusFound)
		default:
			testkit.Pages{"/last": "The last page"}.ServeHTTP(w, r)
		}
	}))
	for _, more := range [][]string{{"--session", "job"}, {"--session", "page"}, {"--render", "always"}} {
		u, file := newUser(t).withBrowser().with("TOKEN", "tok_12345"), filepath.Join(t.TempDir(), "a.warc.gz")
		u.run(0, append(more, "crawl", site.URL, "--secrets", "TOKEN", "--headers", "Authorization=Bearer {{secret:TOKEN}}",
			"--cookies", "a=plain-cookie-1", "-o", file)...)
		written := gunzip(t, file)
		testkit.Contains(t, written, "You are Bearer {{secret:TOKEN}} a=*** ***", "For Bearer {{secret:TOKEN}}")
		testkit.Lacks(t, written, "tok_12345", "plain-cookie-1", session, "handed-out", "Set-Cookie")
		testkit.Equal(t, fmt.Sprint("pages with ", more), u.job(0, "crawl", site.URL, "--from", file).Outcomes(site.URL),
			map[string]string{"/": "done", "/a.docx": "done", "/next": "done"})
	}
}

func TestAResumedRunArchivesEachPageOnce(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	pages := testkit.Star(6, "page")
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/4" && !mended.Load() {
			<-r.Context().Done()
		}
		pages.ServeHTTP(w, r)
	}))
	u, file := newUser(t), filepath.Join(t.TempDir(), "a.warc.gz")
	args := []string{"crawl", site.URL, "--id", "docs", "--sitemap", "skip", "--concurrency", "1", "--nav-timeout", "1h", "-o", file}
	first := u.start(args...)
	awaitRequest(t, site, "/4")
	first.interrupt()
	first.exits(130)
	mended.Store(true)
	u.run(0, args...)
	written := gunzip(t, file)
	for path := range pages {
		testkit.Equal(t, "records of "+path, strings.Count(written, "WARC-Target-URI: "+site.URL+path+"\r\n"), 1)
	}
}

func TestAJobIsNoMoreCompleteThanItsArchive(t *testing.T) {
	t.Parallel()
	site, file := testkit.NewSite(t, testkit.Star(9, "page")), filepath.Join(t.TempDir(), "a.warc.gz")
	u := newUser(t).withModel(testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Say("A text") }))
	live := u.job(1, "crawl", site.URL, "--id", "poor", "--prompt", "x", "--learn=false", "--render", "never", "--budget-tokens", "1",
		"--slots", "1", "--concurrency", "1", "-o", file).Summary
	testkit.Equal(t, "the live run", live.Status, tasks.StatusBudget)

	for _, from := range []string{"poor", strings.Replace(file, "a.warc", "a.partial.warc", 1)} {
		for _, args := range [][]string{{"scrape"}, {"crawl", site.URL}} {
			why := u.job(3, append(args, "--from", from)...).Summary.Incomplete
			testkit.Equal(t, "the code", why.Code, tasks.CodeNotArchived)
			testkit.Contains(t, why.Message, "the job poor was incomplete")
		}
		said := u.run(3, "scrape", "--from", from, "-o", filepath.Join(t.TempDir(), "pages.csv")).stderr.String()
		testkit.Contains(t, said, "pages.partial.csv", "the archive may lack pages")
		testkit.Lacks(t, said, "trawl retry", "pages.rest.csv")
		testkit.Equal(t, "a page that it has", u.job(0, "scrape", site.URL, "--from", from).Summary.Complete, true)
		testkit.Equal(t, "one that it lacks", u.job(3, "scrape", site.URL, site.URL+"/b", "--from", from).Summary.Complete, false)
	}
}

func TestAnArchiveIsWholeThoughItsJobsModelFailed(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Star(4, "page"))
	u := newUser(t).withModel(testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Say("This is no JSON.") }))
	live := u.job(1, "crawl", site.URL, "--id", "live", "--fields", "name", "--learn=false", "--render", "never", "--archive",
		"--llm-patience", "1s")
	testkit.Equal(t, "the live run is complete", live.Summary.Complete, false)
	again := u.job(0, "scrape", "--from", "live").Summary
	testkit.Equal(t, "the job from it", []any{again.Complete, again.Tasks}, []any{true, 5})
}

func TestWhatAnArchiveCannotServeIsRefusedByName(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const url = "http://127.0.0.1:1/"
	cut := u.file("cut.warc", "WARC/1.0\r\nWARC-Type: response\r\nContent-Length: 99\r\n\r\nHTTP/1.1 200 OK")
	for want, args := range map[string][]string{
		"an agent acts on a live site":       {"agent", url, "Buy it", "--from", "a"},
		"archive: has no effect on an agent": {"agent", url, "Buy it", "--archive"},
		"actions: need a live page":          {"scrape", "--from", "a", "--actions", `{"do":"click","selector":"a"}`},
		"formats: screenshot":                {"scrape", "--from", "a", "--formats", "screenshot"},
		"cookies: has no effect with from":   {"scrape", "--from", "a", "--cookies", "a=b"},
		"depth: is about links":              {"crawl", "--from", "a", "--depth", "1"},
		`the id or the name "a"`:             {"scrape", "--from", "a"},
		"no such file":                       {"scrape", "--from", "missing.warc.gz"},
		"it is no WARC file":                 {"scrape", "--from", u.file("page.warc", "<html>Not found</html>")},
		"cut short at record 1":              {"scrape", "--from", cut},
		"leave out --archive=false":          {"scrape", url, "--archive=false", "-o", filepath.Join(t.TempDir(), "a.warc.gz")},
		"ends in .html":                      {"results", "a", "--proof", "b", "-o", "page.csv"},
	} {
		testkit.Contains(t, u.run(2, args...).stderr.String(), want)
	}
}
