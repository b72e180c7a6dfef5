package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestAPublishedCrawlComesBackAsResults(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, demosite.New())
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	f.allRoles()
	schema := testkit.Must(os.ReadFile("../examples/product.schema.json"))
	job := fmt.Sprintf(`{"id":"shop","kind":"crawl","url":"%s/shop/","prompt":"The product","schema":%s}`, site.URL, schema)
	feed := f.publish("shop", job)

	want := map[string]string{"/shop/": "not_found", "/shop/deals": "not_found"}
	for _, p := range demosite.Products() {
		path := "/shop/p/" + p.Slug
		want[path] = "done"
		var got demosite.Product
		testkit.Check(t, json.Unmarshal(feed.Result(t, site.URL+path).Data, &got))
		testkit.Equal(t, path, got, demosite.Product{Name: p.Name, Price: p.Price})
	}
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL), want)
	for path := range want {
		testkit.Equal(t, "requests for "+path, site.Counts()[path], 1)
	}

	// The same job again starts no work.
	requests, again := len(site.Hits()), f.subscribe("trawl.results.>")
	f.start("nats", "pub", "--no-templates", "trawl.submit", job).exits(0)
	testkit.Equal(t, "messages", len(again.until("shop.done")), 1)
	testkit.Equal(t, "requests", len(site.Hits()), requests)
}

func TestAnAgentWorksAJavaScriptForm(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, demosite.New())
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.WorkPortal).URL)
	f.allRoles()
	events := f.subscribe("trawl.events.orders.*")
	r := f.publish("orders", fmt.Sprintf(`{"id":"orders","url":"%s/portal/","prompt":"Which order in March is for compasses?"}`, site.URL)).Results[0]

	testkit.Equal(t, "result", []any{r.Status, r.Tier, string(r.Data)}, []any{tasks.StatusDone, tasks.TierBrowser, `"PO-1014"`})
	testkit.Equal(t, "calls", int(r.Usage.Calls), len(r.Steps)+1)
	testkit.Contains(t, r.Report, "both fields are filled", `Clicked button "Sign in"`, "PO-1014")
	testkit.Lacks(t, string(testkit.Must(json.Marshal(r))), demosite.Password)
	if r.Memory.WorkerBytes == 0 {
		t.Errorf("memory: %+v", r.Memory)
	}

	testkit.Eventually(t, "the last event comes", func() bool { return strings.Contains(events.stdout.String(), `"type":"done"`) })
	var types []tasks.EventType
	for _, m := range events.until(r.Task) {
		var e tasks.Event
		testkit.Check(t, json.Unmarshal([]byte(m.body), &e))
		types = append(types, e.Type)
	}
	testkit.Equal(t, "events", types, slices.Concat([]tasks.EventType{"tier", "tier"}, slices.Repeat([]tasks.EventType{"step", "action"}, len(r.Steps)), []tasks.EventType{"done"}))
}

func TestBadJobsAreRefusedAndUseNoID(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, testkit.Pages{"/": "page"})
	f.allRoles()
	for job, want := range map[string]string{
		`{"id":"a","url":`:                                 "not valid JSON",
		`{"id":"a","url":"a.example","max_step":3}`:        `did you mean "max_steps"`,
		`{"id":"a","url":"a.example","schema":{"type":7}}`: "schema: is not a valid JSON Schema",
		`{"id":"a","url":"file:///etc/hostname"}`:          "only http and https",
	} {
		s := f.publish("a", job).Summary
		testkit.Equal(t, job, []any{s.Status, s.RequestedID, strings.HasPrefix(s.Job, "job-")}, []any{tasks.StatusInvalid, "a", true})
		testkit.Contains(t, s.Error.Message, want)
	}
	testkit.Equal(t, "the id afterwards", f.publish("a", `{"id":"a","url":"`+site.URL+`"}`).Summary.Status, tasks.StatusDone)

	// A bare URL is a job, and its receipt names it.
	var receipt struct{ Seq uint64 }
	testkit.Check(t, json.Unmarshal([]byte(f.start("nats", "req", "--raw", "trawl.submit", site.URL).exits(0).stdout.String()), &receipt))
	id := tasks.ReceiptID(receipt.Seq)
	testkit.Eventually(t, "the job is known", func() bool { return strings.Contains(f.start("trawl", "jobs").exits(0).stdout.String(), id+" ") })
	testkit.Equal(t, "Markdown", *f.start("trawl", "results", id, "--follow", "--json").exits(0).feed().Results[0].Markdown, "page")
}
