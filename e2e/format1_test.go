package e2e

import (
	"flag"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// format1Archive holds a data directory that the first release wrote. scripts/format1-fixture makes it.
const format1Archive = "testdata/format1.tar.gz"

var format1Writer = flag.String("write-format1", "", "the first release's trawl, with which to write "+format1Archive+" anew")

const (
	format1Lamps  = 12
	format1Fields = "name,price:number"
	format1Prompt = "Open the report"
)

// A format1Site is the site that the archive's data is about. Its address is in that data, and so is fixed.
type format1Site struct {
	*testkit.Site
	// isStalled keeps /slow/2 from answering, so that its job can be interrupted.
	isStalled atomic.Bool
}

func newFormat1Site(t *testing.T) *format1Site {
	t.Helper()
	pages := testkit.Pages{
		"/slow/": testkit.Links("1", "2"), "/slow/1": "<p>One", "/slow/2": "<p>Two",
		"/app/": `<h1>Office</h1><a href="report">Report</a>`, "/app/report": "<h1>The report is open</h1>",
	}
	for i := range format1Lamps {
		pages["/shop/"] += testkit.Links(fmt.Sprint("p/", i))
		pages[fmt.Sprint("/shop/p/", i)] = fmt.Sprintf(`<main><h1>Lamp %d</h1><p>Price: <b class="price">$%d.50</b></main>`, i, 20+i)
	}
	s := &format1Site{}
	s.Site = testkit.NewSiteOnPort(t, "127.0.0.201", "18201", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.URL.Path == "/slow/2" && s.isStalled.Load():
			<-r.Context().Done()
		case r.URL.Path == "/club":
			_, err := r.Cookie("member")
			fmt.Fprintf(w, "<p>Signed in: %t", err == nil)
		default:
			pages.ServeHTTP(w, r)
		}
	}))
	return s
}

func format1Model(r *testkit.Request) testkit.Answer {
	switch {
	case r.Ref("link", "Report") != "":
		return testkit.Call("click", "ref", r.Ref("link", "Report"))
	case r.Shows("The report is open"):
		return testkit.Call("done")
	case r.Find(`\$([\d.]+)`) == "":
		return testkit.Say(`{"found":false,"needs_action":true,"data":null}`)
	}
	return testkit.Say(fmt.Sprintf(`{"found":true,"data":{"name":%q,"price":%s}}`, r.Find(`(Lamp \d+)`), r.Find(`\$([\d.]+)`)))
}

// A format1Store is a data directory, used by embedded runs or through `trawl serve`.
type format1Store struct {
	*fleet
	program string
	site    *format1Site
	server  *process // nil for embedded runs
}

func openFormat1Store(t *testing.T, program, dir string, site *format1Site, served bool) *format1Store {
	t.Helper()
	s := &format1Store{fleet: newMachine(t), program: program, site: site}
	s.setenv("TRAWL_DATA_DIR", dir)
	s.setenv("TRAWL_RETENTION", "0") // the archive's jobs are long past any other
	s.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.0/8")
	if program != "trawl" {
		s.setenv("LLM_BASE_URL", testkit.NewModel(t, format1Model).URL)
	}
	if served {
		s.server = s.start(program, "serve", "--nats-listen", "127.0.0.1:0", "--http", "off")
		testkit.Eventually(t, "serve prints its address", func() bool { return s.server.stdout.String() != "" })
		s.env = append(s.env, strings.TrimSpace(strings.TrimPrefix(s.server.stdout.String(), "export ")))
	}
	return s
}

func (s *format1Store) run(args ...string) *process {
	s.t.Helper()
	return s.start(s.program, args...).exits(0)
}

func (s *format1Store) crawlShop(args ...string) *testkit.Feed {
	s.t.Helper()
	crawl := []string{"crawl", s.site.URL + "/shop/", "--fields", format1Fields, "--render", "never", "--name", "shop", "--json"}
	return s.start(s.program, append(crawl, args...)...).exits(0).feed()
}

func (s *format1Store) crawlSlowly() *process {
	return s.start(s.program, "crawl", s.site.URL+"/slow/", "--id", "interrupted", "--json")
}

func (s *format1Store) openReport(id string) *tasks.Result {
	s.t.Helper()
	return s.run("agent", s.site.URL+"/app/", format1Prompt, "--verify", "text=is open", "--id", id, "--json").feed().Results[0]
}

// write leaves a finished job, recipes, a flow, a profile, rules for domains and an interrupted job.
func (s *format1Store) write() {
	s.crawlShop("--id", "finished")
	s.openReport("taught")
	cookies := tempFile(s.t, "# Netscape HTTP Cookie File\n127.0.0.201\tFALSE\t/\tFALSE\t0\tmember\tk3x9q2mfa7k3x9q2mfa7\n")
	s.run("profiles", "import", "club", cookies)
	s.run("domains", "block", "blocked.example")
	s.run("domains", "rate", "slow.example", "0.5")

	s.site.isStalled.Store(true)
	job := s.crawlSlowly()
	testkit.Eventually(s.t, "a page is stored", func() bool { return strings.Contains(job.stdout.String(), `/slow/1","`) })
	job.kill()
	if s.server != nil {
		s.server.kill()
	}
}

func writeFormat1(t *testing.T, site *format1Site) {
	t.Helper()
	dir := t.TempDir()
	for _, served := range []bool{false, true} {
		openFormat1Store(t, *format1Writer, dir, site, served).write()
	}
	site.isStalled.Store(false)
	newMachine(t).start("tar", "-czf", format1Archive, "--owner=0", "--group=0", "--numeric-owner", "--exclude=address", "-C", dir, ".").exits(0)
}

// tearMigration leaves each log as the worst kill would. The server writes a stream's new settings, and then their checksum.
func tearMigration(t *testing.T, dir string) {
	t.Helper()
	const settings = "/jetstream/*/streams/TRAWL_LOG/meta.inf"
	paths := slices.Concat(testkit.Must(filepath.Glob(dir+"/serve"+settings)), testkit.Must(filepath.Glob(dir+"/runs/*"+settings)))
	testkit.Equal(t, "logs", len(paths), 4)
	for _, path := range paths {
		old := string(testkit.Must(os.ReadFile(path)))
		testkit.Contains(t, old, `"trawl.format":"1"`)
		testkit.Check(t, os.WriteFile(path, []byte(strings.Replace(old, `"trawl.format":"1"`, `"trawl.format":"2"`, 1)), 0o600))
	}
}

func TestWhatTheFirstReleaseStoredOpensWhole(t *testing.T) {
	t.Parallel()
	site := newFormat1Site(t)
	if *format1Writer != "" {
		writeFormat1(t, site)
	}
	for name, how := range map[string]struct{ served, killed bool }{
		"embedded": {}, "served": {served: true},
		"embedded, killed in its migration": {killed: true}, "served, killed in its migration": {served: true, killed: true},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(t.TempDir(), "data")
			testkit.Check(t, os.Mkdir(dir, 0o700))
			newMachine(t).start("tar", "-xzf", format1Archive, "--no-same-owner", "-C", dir).exits(0)
			if how.killed {
				tearMigration(t, dir)
			}
			readBefore := site.Counts()["/slow/1"]
			s := openFormat1Store(t, "trawl", dir, site, how.served)

			testkit.Contains(t, s.run("jobs").stdout.String(), "finished", "taught", "interrupted")
			finished := s.run("results", "finished", "--json").feed()
			testkit.Equal(t, "the finished job", []any{finished.Summary.Counts[tasks.StatusDone], finished.Summary.Complete}, []any{format1Lamps, true})
			testkit.Contains(t, s.run("results", "finished", "--json").stdout.String(), `{"name":"Lamp 7","price":27.5}`)
			testkit.Contains(t, s.run("trace", "taught").stdout.String(), `link "Report"`)

			resumed := s.crawlSlowly().exits(0).feed()
			testkit.Equal(t, "the resumed job", resumed.Outcomes(site.URL), map[string]string{"/slow/": "done", "/slow/1": "done", "/slow/2": "done"})
			testkit.Equal(t, "fetches of a page that it had read", site.Counts()["/slow/1"], readBefore)

			// No model is configured, so only the stored recipe and flow can do these.
			recrawl := s.crawlShop("--since", "last").Summary
			testkit.Equal(t, "the recrawl", []any{recrawl.Since, recrawl.Changes[tasks.ChangeSame]}, []any{"finished", format1Lamps})
			testkit.Equal(t, "the flow", s.openReport("replayed").Via, tasks.ViaFlow)

			testkit.Contains(t, s.run("scrape", site.URL+"/club", "--profile", "club").stdout.String(), "Signed in: true")
			testkit.Contains(t, s.run("domains").stdout.String(), "blocked.example", "slow.example", "0.5")
		})
	}
}
