//go:build unix

package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestOnlyTheTaskThatKillsItsWorkerIsBlamed(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.setAckWait(3*time.Second, 1)
	// The other pages are in flight whenever the poison is, until they have died with it three times.
	poisoned := make(chan struct{}, 10)
	var deaths atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/robots.txt":
		case r.URL.Path == "/poison":
			poisoned <- struct{}{}
			<-r.Context().Done()
		case deaths.Load() < 3:
			<-r.Context().Done()
		default:
			testkit.Pages{r.URL.Path: "page"}.ServeHTTP(w, r)
		}
	}))
	f.role("dispatcher")
	scrape := f.start("trawl", "scrape", site.URL+"/1", site.URL+"/poison", site.URL+"/2", "--nav-timeout", "1h", "--session", "page", "--json")
	for mapper := f.role("mapper"); !scrape.hasEnded(); {
		select {
		case <-poisoned:
			mapper.kill()
			deaths.Add(1)
			mapper = f.role("mapper")
		case <-scrape.ended:
		case <-time.After(testkit.Timeout):
			t.Fatal("the job does not end")
		}
	}
	testkit.Equal(t, "outcomes", scrape.exits(3).feed().Outcomes(site.URL), map[string]string{"/1": "done", "/2": "done", "/poison": "worker_lost"})
}

func TestAFrozenWorkerWakesHarmlessly(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	f.setAckWait(5*time.Second, 1)
	var asked atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/" && asked.Add(1) == 1 {
			<-r.Context().Done()
		}
		testkit.Pages{"/": "page"}.ServeHTTP(w, r)
	}))
	f.role("dispatcher")
	frozen := f.role("mapper", "--slots", "1")
	scrape := f.start("trawl", "scrape", site.URL, "--id", "page", "--render", "always", "--timeout", "4s", "--json")
	awaitRequests(t, site, 1)
	testkit.Check(t, frozen.cmd.Process.Signal(syscall.SIGSTOP))
	thaw := time.Now().Add(5 * time.Second)

	// Another mapper hands the page on. It has no result yet when the first wakes with its time run out.
	steps := f.subscribe("trawl.step.page.>")
	f.role("mapper")
	steps.until(".0")
	time.Sleep(time.Until(thaw)) // the length of the freeze is what is tested
	testkit.Check(t, frozen.cmd.Process.Signal(syscall.SIGCONT))
	frozen.awaitLog("stood still")
	testkit.Check(t, frozen.cmd.Process.Signal(syscall.SIGTERM))
	frozen.exits(0)
	testkit.Contains(t, f.start("trawl", "status", "page").exits(0).stdout.String(), "running", "Results: none")
	testkit.Equal(t, "ended", scrape.hasEnded(), false)
}

func TestAFrozenBrowserIsReplaced(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	var asked atomic.Int64
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/script" && asked.Add(1) == 1 {
			<-r.Context().Done()
		}
		testkit.Pages{"/": `<script src="/script"></script>page`, "/script": ""}.ServeHTTP(w, r)
	}))
	scrape := f.start("trawl", "scrape", site.URL, "--render", "always", "--nav-timeout", "1h", "--json")
	awaitRequests(t, site, 2)
	browser := testkit.Descendants(scrape.cmd.Process.Pid)[1:]
	for _, p := range browser {
		_ = p.Suspend() // some are short-lived
	}
	testkit.Equal(t, "counts", scrape.exits(0).feed().Summary.Counts, map[tasks.Status]int{tasks.StatusDone: 1})
	testkit.AwaitExit(t, browser)
}

func TestAKilledRunLeavesOnlyItsOutputOnceResumed(t *testing.T) {
	t.Parallel()
	f, dir := newMachine(t), t.TempDir()
	site, open := gatedSite(t, 10)
	args := []string{"crawl", site.URL, "--id", "docs", "--nav-timeout", "1h", "--formats", "metadata", "-o", filepath.Join(dir, "out.csv")}
	killed := f.start("trawl", args...)
	awaitRequests(t, site, 5)
	killed.kill()
	open()
	f.start("trawl", args...).exits(0)
	testkit.Equal(t, "files", len(testkit.Must(os.ReadDir(dir))), 1)
	testkit.Equal(t, "lines", strings.Count(string(testkit.Must(os.ReadFile(args[len(args)-1]))), "\n"), 1+11)
}
