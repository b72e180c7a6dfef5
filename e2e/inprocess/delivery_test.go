package inprocess

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func hookTo(url string, on ...string) string {
	return string(testkit.Must(json.Marshal(tasks.Destination{To: url, Secret: sinkserver.HookSecret, On: on})))
}

// withHookSecret gives the user a file of secrets that binds the receiver's key to a host.
func (u *user) withHookSecret(host string) *user {
	secrets := fmt.Sprintf(`{%q:{"value":%q,"domains":[%q]}}`, sinkserver.HookSecret, sinkserver.HookKey, host)
	return u.with("TRAWL_SECRETS_FILE", u.file("secrets.json", secrets))
}

func (u *user) deliveries(id string) []tasks.Delivery {
	u.t.Helper()
	var summary tasks.Summary
	testkit.Check(u.t, json.Unmarshal([]byte(u.run(0, "status", id, "--json").stdout.String()), &summary))
	return summary.Deliveries
}

func (u *user) awaitDelivery(id string, index int, state tasks.DeliveryState) {
	u.t.Helper()
	testkit.Eventually(u.t, fmt.Sprint("a delivery of ", id, " is ", state), func() bool { return u.deliveries(id)[index].State == state })
}

func typesOf(messages []sinkserver.Message) string {
	var types []string
	for _, m := range messages {
		types = append(types, m.Type)
	}
	return strings.Join(types, " ")
}

func TestADestinationThatIsDownHoldsUpNoOtherAndKeepsItsJob(t *testing.T) {
	t.Parallel()
	site, up, down := testkit.NewSite(t, testkit.Star(2, "page")), sinkserver.StartReceiver(t), sinkserver.StartReceiver(t)
	down.Stop()
	metrics := testkit.FreeAddress(t)
	u := newUser(t).withHookSecret(sinkserver.Host).serve("--retention", "200ms", "--http", metrics)
	u.run(0, "crawl", site.URL, "--id", "docs", "--detach", "--deliver", hookTo(down.URL, "result", "summary"), "--deliver", hookTo(up.URL, "result", "summary"))
	u.awaitDelivery("docs", 1, tasks.DeliveryDone)
	u.awaitDelivery("docs", 0, tasks.DeliveryRetrying)
	testkit.Equal(t, "what the other has had", typesOf(up.Messages()), "result result result summary")
	testkit.Contains(t, u.run(0, "status", "docs").stdout.String(), "retrying. Delivered: 0. Lag: 3. Last error", "refused")
	request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+metrics+"/metrics", nil))
	resp := testkit.Must((&http.Transport{DisableKeepAlives: true}).RoundTrip(request)) //nolint:bodyclose // on the next line
	defer resp.Body.Close()
	testkit.Contains(t, string(testkit.Must(io.ReadAll(resp.Body))),
		fmt.Sprintf("trawl_delivery_lag{destination=%q} 3", u.deliveries("docs")[0].To), `trawl_delivery_last_error_timestamp_seconds{code="undelivered"`)

	u.run(0, "scrape", site.URL, "--id", "later", "--detach")
	testkit.Eventually(t, "a later job expires", func() bool { return !strings.Contains(u.run(0, "jobs").stdout.String(), "later") })
	testkit.Contains(t, u.run(0, "jobs").stdout.String(), "docs")

	testkit.Check(t, down.Start())
	testkit.Eventually(t, "the job expires once it is delivered", func() bool { return u.run(0, "jobs", "--json").stdout.String() == "" })
	testkit.Equal(t, "what it has had", typesOf(down.Distinct()), "result result result summary")
	testkit.Equal(t, "it is signed", down.Messages()[0].IsSigned, true)
}

func TestRunsReachADestinationInTheirOrder(t *testing.T) {
	t.Parallel()
	site, hook := testkit.NewSite(t, testkit.Pages{"/": "page"}), sinkserver.StartReceiver(t)
	hook.Stop()
	u := newUser(t).withHookSecret(sinkserver.Host).serve()
	want := []string{"monday", "tuesday", "wednesday"}
	for _, id := range want {
		testkit.Contains(t, u.run(0, "scrape", site.URL, "--id", id, "--name", "daily", "--deliver", hookTo(hook.URL)).stderr.String(), "goes on delivering")
	}
	testkit.Check(t, hook.Start())
	u.awaitDelivery(want[2], 0, tasks.DeliveryDone)
	var got []string
	for _, m := range hook.Distinct() {
		var summary tasks.Summary
		testkit.Check(t, json.Unmarshal(m.Data, &summary))
		got = append(got, summary.Job)
	}
	testkit.Equal(t, "the summaries", got, want)
}

func TestADeliveryDoesNotGoThroughTheProxiesForSites(t *testing.T) {
	t.Parallel()
	site, hook := testkit.NewSite(t, testkit.Pages{"/": "page"}), sinkserver.StartReceiver(t)
	u := newUser(t).withHookSecret(sinkserver.Host).serve("--proxies", "http://"+testkit.FreeAddress(t))
	u.run(0, "scrape", site.URL, "--id", "docs", "--detach", "--site-patience", "0s", "--deliver", hookTo(hook.URL))
	u.awaitDelivery("docs", 0, tasks.DeliveryDone)
	var summary tasks.Summary
	testkit.Check(t, json.Unmarshal(hook.Messages()[0].Data, &summary))
	testkit.Equal(t, "tasks, and pages that the dead proxy has let through", []int{summary.Tasks, summary.Counts[tasks.StatusDone]}, []int{1, 0})
}

func TestAJobIsDeliveredAgainOrElsewhere(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Star(1, "page"))
	embedded := newUser(t).withHookSecret(sinkserver.Host)
	for name, u := range map[string]*user{"embedded": embedded, "fleet": newUser(t).withHookSecret(sinkserver.Host).serve()} {
		own, other := sinkserver.StartReceiver(t), sinkserver.StartReceiver(t)
		testkit.Contains(t, u.run(0, "crawl", site.URL, "--id", "docs", "--deliver", hookTo(own.URL, "result")).stderr.String(), "done. Delivered: 2.")
		u.run(0, "deliver", "docs")
		u.run(0, "deliver", "docs", "--to", own.URL)
		testkit.Equal(t, name+": each time, with new ids", typesOf(own.Distinct()), strings.TrimSpace(strings.Repeat("result ", 6)))
		u.run(0, "deliver", "docs", "--to", hookTo(other.URL))
		testkit.Equal(t, name+": elsewhere", typesOf(other.Messages()), "summary")

		unknownSecret := fmt.Sprintf(`{"to":%q,"secret":"OTHER"}`, other.URL)
		testkit.Contains(t, u.run(2, "deliver", "docs", "--to", unknownSecret).stderr.String(), "no secret OTHER")
		testkit.Equal(t, name+": a refused order is not tried again", u.deliveries("docs")[4].State, tasks.DeliveryCanceled)
		testkit.Contains(t, u.run(2, "deliver", "docs", "--to", "out.csv").stderr.String(), "use -o")
		testkit.Contains(t, u.run(1, "deliver", "docs", "--cancel").stderr.String(), "no such delivery is pending")
	}
}

func TestAnEmbeddedRunIsKeptUntilItIsDelivered(t *testing.T) {
	t.Parallel()
	site, hook := testkit.NewSite(t, testkit.Pages{"/": "page"}), sinkserver.StartReceiver(t)
	hook.Stop()
	u := newUser(t).with(sinkserver.HookSecret, sinkserver.HookKey)
	for _, id := range []string{"kept", "dropped"} {
		c := u.run(3, "scrape", site.URL, "--id", id, "--deliver", hookTo(hook.URL), "--secrets", sinkserver.HookSecret, "--site-patience", "0s")
		testkit.Contains(t, c.stderr.String(), "Undelivered:", "trawl deliver "+id)
	}
	u.run(0, "deliver", "dropped", "--cancel")
	u.run(0, "scrape", site.URL, "--id", "now", "--retention", "1ns")
	runs := testkit.Must(os.ReadDir(filepath.Join(u.env["TRAWL_DATA_DIR"], "runs")))
	testkit.Equal(t, "the runs", []any{len(runs), runs[0].Name()}, []any{2, "kept"})
	testkit.Contains(t, u.run(0, "status", "kept").stderr.String(), "No process is delivering")

	testkit.Check(t, hook.Start())
	u.run(0, "deliver", "kept", "--secrets", sinkserver.HookSecret)
	testkit.Equal(t, "what has come", []any{typesOf(hook.Messages()), hook.Messages()[0].IsSigned}, []any{"summary", true})
	testkit.Lacks(t, testkit.ReadTree(t, u.env["TRAWL_DATA_DIR"]), sinkserver.HookKey)
}

func TestADestinationThatWillNotDoRefusesTheJobBeforeAnyRequest(t *testing.T) {
	t.Parallel()
	site, hook := testkit.NewSite(t, testkit.Pages{"/": "page"}), sinkserver.StartReceiver(t)
	u := newUser(t).withHookSecret("hooks.example")
	// Only what is typed may be private, and the start URL's host was typed for pages.
	file := u.file("job.json", fmt.Sprintf(`{"deliver":[%q]}`, hook.URL))
	testkit.Contains(t, u.run(2, "submit", file, "--url", site.URL).stderr.String(), "deliver", "loopback")
	testkit.Contains(t, u.run(2, "scrape", site.URL, "--deliver", hookTo(hook.URL)).stderr.String(), sinkserver.HookSecret, sinkserver.Host)
	fleet := u.serve()
	testkit.Contains(t, fleet.run(2, "scrape", site.URL, "--deliver", hookTo(hook.URL), "--name", "a", "--schedule", "@daily").stderr.String(), sinkserver.HookSecret)
	testkit.Equal(t, "requests", []any{len(site.AllHits()), len(hook.Messages())}, []any{0, 0})
}

func TestTheRetryOfAFirstRunTellsOfItsNewPages(t *testing.T) {
	t.Parallel()
	var mended atomic.Bool
	pages := testkit.Star(2, "page")
	site, hook := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/1" && !mended.Load() {
			http.NotFound(w, r)
			return
		}
		pages.ServeHTTP(w, r)
	})), sinkserver.StartReceiver(t)
	u := newUser(t).withHookSecret(sinkserver.Host).serve()
	u.run(0, "scrape", site.URL, "--id", "unnamed")
	u.run(0, "crawl", site.URL, "--id", "first", "--name", "docs", "--since", "last", "--deliver", hookTo(hook.URL, "new", "changed"))
	mended.Store(true)
	rest := u.job(0, "retry", "first").Summary
	testkit.Equal(t, "the retry", []any{rest.Since, rest.Changes}, []any{"", map[tasks.Change]int{tasks.ChangeNew: 1}})
	testkit.Equal(t, "messages", typesOf(hook.Distinct()), "new new new")
}
