package inprocess

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestEmbeddedRunsExpire(t *testing.T) {
	t.Parallel()
	site, u := testkit.NewSite(t, testkit.Pages{"/": "page", "/stuck": "hang"}), newUser(t)
	u.run(0, "scrape", site.URL, "--id", "plain")
	u.run(0, "scrape", site.URL, "--id", "monday", "--name", "nightly")
	u.run(0, "scrape", site.URL, "--id", "tuesday", "--name", "nightly")
	interrupted := u.start("scrape", site.URL+"/stuck", "--id", "interrupted", "--nav-timeout", "1h")
	awaitRequest(t, site, "/stuck")
	interrupted.interrupt()
	interrupted.exits(130)
	runs := func() (ids []string) {
		for _, entry := range testkit.Must(os.ReadDir(filepath.Join(u.env["TRAWL_DATA_DIR"], "runs"))) {
			ids = append(ids, entry.Name())
		}
		return ids
	}
	u.run(0, "scrape", site.URL, "--id", "kept", "--retention", "0")
	testkit.Equal(t, "before their time", runs(), []string{"interrupted", "kept", "monday", "plain", "tuesday"})

	feed := u.job(0, "scrape", site.URL, "--id", "now", "--since", "monday", "--retention", "1ns")
	testkit.Equal(t, "the change since a run that expires", feed.Results[0].Change, tasks.ChangeSame)
	testkit.Equal(t, "afterwards", runs(), []string{"interrupted", "now", "tuesday"})
	testkit.Contains(t, u.run(2, "scrape", site.URL, "--retention", "a week").stderr.String(), "7d")
}

func TestAResumedRunWritesEachResultOnce(t *testing.T) {
	t.Parallel()
	for _, output := range []string{"out.jsonl", "out.json", "out.csv", "out/"} {
		var mended atomic.Bool
		pages := testkit.Star(6, "page")
		site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/4" && !mended.Load() {
				<-r.Context().Done()
			}
			pages.ServeHTTP(w, r)
		}))
		u, path := newUser(t), t.TempDir()+"/"+output
		args := []string{"crawl", site.URL, "--id", "docs", "--concurrency", "1", "--nav-timeout", "1h", "-o", path}
		first := u.start(args...)
		awaitRequest(t, site, "/4")
		first.interrupt()
		first.exits(130)
		if output != "out/" {
			// The interruption may come before the command has been given any result.
			partial := strings.Replace(path, "/out.", "/out.partial.", 1)
			for _, file := range testkit.Must(filepath.Glob(filepath.Dir(path) + "/*")) {
				testkit.Equal(t, "the file of an interrupted run", file, partial)
				testkit.Contains(t, first.stderr.String(), partial)
			}
		}
		mended.Store(true)
		u.run(0, args...)

		files := []string{path}
		if output == "out/" {
			files = testkit.Must(filepath.Glob(path + "*/*"))
		}
		var text []byte
		for _, file := range files {
			text = append(text, testkit.Must(os.ReadFile(file))...)
		}
		if output == "out.json" && !json.Valid(text) {
			t.Errorf("%s is not JSON", output)
		}
		for page := 1; page <= 6; page++ {
			records := 0
			for line := range strings.Lines(string(text)) {
				if strings.Contains(line, fmt.Sprint(site.URL, "/", page)) && !strings.Contains(line, "](") {
					records++
				}
			}
			testkit.Equal(t, fmt.Sprint("records of page ", page, " in ", output), records, 1)
		}
	}
}
