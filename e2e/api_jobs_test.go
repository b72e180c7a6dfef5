package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func posted[T any](a *api, path, body string, status int) (v T) {
	a.t.Helper()
	testkit.Check(a.t, json.Unmarshal([]byte(a.do("POST", path, body, status)), &v))
	return v
}

// finish posts what starts a job, and returns that job's results.
func (a *api) finish(path, body string) (id string, results []tasks.Result) {
	a.t.Helper()
	id = posted[struct{ ID string }](a, path, body, http.StatusAccepted).ID
	return id, read[[]tasks.Result](a, "/v1/jobs/"+id+"/results?format=json&follow=true")
}

// tryPipelineRoutes has a schedule of the chandlery go through its life, and a run of it be delivered.
func tryPipelineRoutes(a *api, shop string) {
	t, hook := a.t, sinkserver.StartReceiver(a.t)
	const path = "/v1/schedules/brass-bells"
	job := fmt.Sprintf(`{"name":"brass-bells","url":"%s/p/brass-bell","fields":"name,price:number","schedule":"@yearly"}`, shop)
	testkit.Contains(t, a.do("POST", "/v1/jobs", job, http.StatusAccepted), `"schedule":"@yearly"`)
	testkit.Equal(t, "schedules", len(read[[]tasks.Schedule](a, "/v1/schedules")), 1)
	testkit.Equal(t, "paused", posted[tasks.Schedule](a, path+"/pause", "", http.StatusOK).Paused, true)
	testkit.Equal(t, "resumed", posted[tasks.Schedule](a, path+"/resume", "", http.StatusOK).Paused, false)
	run := posted[tasks.Schedule](a, path+"/run", "", http.StatusAccepted).Runs[0].Job
	task := read[[]tasks.Result](a, "/v1/jobs/"+run+"/results?format=json&follow=true")[0].Task
	testkit.Equal(t, "the run", read[tasks.Schedule](a, path).Runs[0].Job, run)
	testkit.Contains(t, a.do("GET", path+"/history?job="+run+"&task="+task, "", http.StatusOK), `"price":144.5`)
	a.do("DELETE", path, "", http.StatusOK)
	a.do("GET", path, "", http.StatusNotFound)

	hook.Stop()
	deliveries := "/v1/jobs/" + run + "/deliveries"
	testkit.Contains(t, a.do("POST", deliveries, `{"deliver":["/srv/out.csv"]}`, http.StatusBadRequest), "cannot name a file")
	a.do("POST", deliveries, fmt.Sprintf(`{"deliver":[%q]}`, hook.URL), http.StatusAccepted)
	testkit.Equal(t, "pending", read[[]tasks.Delivery](a, deliveries)[0].IsPending(), true)
	testkit.Contains(t, a.do("DELETE", "/v1/jobs/"+run+"/data", "", http.StatusConflict), "a destination waits")
	testkit.Contains(t, a.do("DELETE", deliveries, "", http.StatusOK), `"state":"canceled"`)
}

// tryLastRoutes goes on from the jobs "shop" and "slow", and from a flow.
func tryLastRoutes(a *api, shop string) {
	t := a.t
	page := fmt.Sprintf(`{"url":"%s/p/oak-bell","fields":["name","price:number"]}`, shop)
	testkit.Equal(t, "a scrape", string(posted[tasks.Result](a, "/v1/scrape", page, http.StatusOK).Data), `{"name":"Oak bell","price":179.50}`)
	testkit.Contains(t, a.do("POST", "/v1/estimate", fmt.Sprintf(`{"kind":"map","url":%q}`, shop), http.StatusOK), `"pages":49`)
	sheet := posted[map[string]json.RawMessage](a, "/v1/rows", "Bells\n\nsku;page\n1;"+shop+"/p/oak-bell\n", http.StatusCreated)
	id, results := a.finish("/v1/jobs", fmt.Sprintf(`{"row_parts":%s,"url_column":%s}`, sheet["row_parts"], sheet["url_column"]))
	testkit.Equal(t, "a row", results[0].Title, "Oak bell")
	_, results = a.finish("/v1/jobs/"+id+"/again", "")
	testkit.Equal(t, "the row again", results[0].Title, "Oak bell")
	_, results = a.finish("/v1/jobs/slow/retry", `{"rate":1000}`)
	testkit.Equal(t, "the rest of a canceled job", len(results) >= 48, true)
	testkit.Equal(t, "as submitted", read[tasks.Job](a, "/v1/jobs/shop/job").Include, []string{"/p/**"})
	a.do("DELETE", "/v1/jobs/shop/data", "", http.StatusOK)

	for _, book := range read[[]struct{ Key string }](a, "/v1/recipes") {
		a.do("DELETE", "/v1/recipes/"+book.Key, "", http.StatusOK)
	}
	testkit.Lacks(t, a.do("GET", "/v1/recipes", "", http.StatusOK), `"state":"active"`)
	a.finish("/v1/jobs", fmt.Sprintf(`{"url":%q,"prompt":"Open the bell"}`, shop))
	for id := range read[map[string]any](a, "/v1/flows") {
		a.do("DELETE", "/v1/flows/"+id, "", http.StatusOK)
	}
	testkit.Equal(t, "flows", a.do("GET", "/v1/flows", "", http.StatusOK), "{}\n")
	testkit.Contains(t, a.do("GET", "/v1/session", "", http.StatusOK), "TRAWL_API_TOKEN")
	a.do("DELETE", "/v1/session", "", http.StatusOK)
}

func TestJobsAreSearchedAndTheirFailuresRetried(t *testing.T) {
	t.Parallel()
	var isMended atomic.Bool
	f, pages := newMachine(t), chandlery()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("X-Key") != "sesame-123" && r.URL.Path != "/robots.txt" || r.URL.Path == "/p/oak-bell" && !isMended.Load() {
			http.NotFound(w, r)
			return
		}
		pages.ServeHTTP(w, r)
	}))
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, testkit.ReadProduct).URL)
	a := newAPI(t, f.serve())
	urls := fmt.Sprintf(`"urls":["%s/p/oak-bell","%[1]s/p/oak-wheel"],"headers":{"X-Key":"sesame-123"}`, site.URL)
	a.run("first", `{"id":"first","name":"Oak","fields":"name,price:number",`+urls+"}")
	a.run("other", fmt.Sprintf(`{"id":"other","url":"%s/other"}`, site.URL))
	for query, want := range map[string]string{"q=OAK": "first", "url=/other": "other", "name=Oak": "first", "status=done": "other first", "status=running": "", "offset=1": "first"} {
		var ids []string
		for _, job := range read[[]tasks.Summary](a, "/v1/jobs?"+query) {
			ids = append(ids, job.Job)
		}
		testkit.Equal(t, query, strings.Join(ids, " "), want)
	}
	a.do("GET", "/v1/jobs?status=failing", "", http.StatusBadRequest)
	testkit.Equal(t, "failures", read[rows](a, "/v1/jobs/first/rows?status=failed").Results[0].URL, site.URL+"/p/oak-bell")
	testkit.Equal(t, "its header", read[tasks.Job](a, "/v1/jobs/first/job").Headers, tasks.Pairs{"X-Key": "***"})

	isMended.Store(true)
	testkit.Contains(t, a.do("POST", "/v1/jobs", `{"retry_of":"first",`+urls+"}", http.StatusBadRequest), "schema: is missing", "/v1/jobs/first/retry")
	testkit.Contains(t, a.do("POST", "/v1/jobs/first/retry", `{"proxy":"http://a.example"}`, http.StatusBadRequest), "cannot be changed")
	id, results := a.finish("/v1/jobs/first/retry", "")
	testkit.Equal(t, "the retry", []any{len(results), string(results[0].Data)}, []any{1, `{"name":"Oak bell","price":179.50}`})
	a.do("POST", "/v1/jobs/"+id+"/retry", "", http.StatusConflict)

	a.run("second", `{"id":"second","since":"first","fields":"name,price:number",`+urls+"}")
	for change, want := range map[string]int{"new": 1, "same": 1, "changed,removed": 0, "new,same": 2} {
		testkit.Equal(t, "rows that are "+change, len(read[rows](a, "/v1/jobs/second/rows?change="+change).Results), want)
		testkit.Equal(t, "results that are "+change, len(read[[]tasks.Result](a, "/v1/jobs/second/results?format=json&change="+change)), want)
	}
}

func TestAFollowedStreamTellsACancelFromAnEnd(t *testing.T) {
	t.Parallel()
	site, a := testkit.NewSite(t, testkit.Pages{"/": "hang"}), newAPI(t, newMachine(t).serve())
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"stuck","url":%q,"nav_timeout":"1h"}`, site.URL), http.StatusAccepted)
	request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, a.url+"/v1/jobs/stuck/results?follow=true&summary=true", nil))
	resp := testkit.Must(http.DefaultTransport.RoundTrip(request)) //nolint:bodyclose // on the next line
	defer resp.Body.Close()
	testkit.Contains(t, a.do("DELETE", "/v1/jobs/stuck/data", "", http.StatusConflict), "cancel it first")
	a.do("DELETE", "/v1/jobs/stuck", "", http.StatusAccepted)
	feed := testkit.ParseFeed(t, string(testkit.Must(io.ReadAll(resp.Body))))
	testkit.Equal(t, "the last line, and the trailer", []string{string(feed.Summary.Status), resp.Trailer.Get("Trawl-Status")}, []string{"canceled", "canceled"})
	testkit.Contains(t, a.do("GET", "/v1/jobs/stuck/events?kinds=result", "", http.StatusOK), "event: end\ndata: {\"status\":\"canceled\",\"complete\":false}")
}

func TestADeletedJobLeavesNothingInTheStore(t *testing.T) {
	t.Parallel()
	f, site := newFleet(t), testkit.NewSite(t, testkit.Pages{"/": strings.Repeat("<p>A page that is long enough for a blob.", 20_000)})
	f.role("dispatcher")
	f.role("mapper")
	rowsFile := filepath.Join(t.TempDir(), "rows.csv")
	testkit.Check(t, os.WriteFile(rowsFile, []byte("url\n"+site.URL+"\n"), 0o600))
	for _, id := range []string{"gone", "gone", "kept"} {
		f.start("trawl", "scrape", "--rows", rowsFile, "--id", id, "--archive", "--json").exits(0)
	}
	conn := testkit.Must(nats.Connect(f.natsAt))
	defer conn.Close()
	stored := func() (subjects []string) {
		for _, name := range []string{"TRAWL_LOG", "KV_TRAWL_STATE", "OBJ_TRAWL_BLOBS"} {
			stream := testkit.Must(testkit.Must(jetstream.New(conn)).Stream(t.Context(), name))
			subjects = slices.AppendSeq(subjects, maps.Keys(testkit.Must(stream.Info(t.Context(), jetstream.WithSubjectFilter(">"))).State.Subjects))
		}
		return slices.Sorted(slices.Values(subjects))
	}

	f.start("trawl", "delete", "gone").exits(0)
	testkit.Lacks(t, strings.Join(stored(), " "), "gone")
	testkit.Contains(t, f.start("trawl", "delete", "gone").exits(1).stderr.String(), `no job "gone"`)
	testkit.Contains(t, f.start("trawl", "results", "kept", "-o", rowsFile+".csv").exits(0).stderr.String(), "1 done") // which needs the rows that they share
	f.start("trawl", "delete", "kept").exits(0)
	testkit.Equal(t, "what is left", stored(), []string{"$KV.TRAWL_STATE.lease", "trawl.checkpoint"})

	alone := newMachine(t)
	alone.start("trawl", "scrape", site.URL, "--id", "run").exits(0)
	alone.start("trawl", "delete", "run").exits(0)
	testkit.Equal(t, "embedded runs", alone.start("trawl", "jobs", "--json").exits(0).stdout.String(), "")
}

// A bearer sends a token with each request.
type bearer string

func (token bearer) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	r.Header.Set("Authorization", "Bearer "+string(token))
	return http.DefaultTransport.RoundTrip(r)
}

func TestServeOffersMCPUnderItsTokens(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/": "<h1>Lanterns</h1>"})
	f.setenv("TRAWL_API_TOKEN", "sesame")
	f.setenv("TRAWL_API_TOKENS", "ci:read+submit:ci-token-0123456789,ana:read:ana-token-0123456789")
	a := newAPI(t, f.serve())
	a.do("POST", "/mcp", "{}", http.StatusUnauthorized)
	a.with("Authorization", "Bearer ana-token-0123456789").do("POST", "/mcp", "{}", http.StatusForbidden)
	a.with("Authorization", "Bearer sesame").with("Origin", "http://evil.example").do("POST", "/mcp", "{}", http.StatusForbidden)

	for token, hasBrowser := range map[bearer]bool{"sesame": true, "ci-token-0123456789": false} {
		for _, version := range []string{"", "2025-06-18"} {
			transport := &mcp.StreamableClientTransport{Endpoint: a.url + "/mcp", HTTPClient: &http.Client{Transport: token}}
			session := testkit.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, &mcp.ClientSessionOptions{ProtocolVersion: version}))
			c := &client{t: t, ClientSession: session}
			testkit.Contains(t, c.call("scrape", "url", site.URL), "# Lanterns")
			refusal, _ := c.result(true, "agent", "url", site.URL, "prompt", "Buy one", "approve", "none")
			testkit.Contains(t, refusal, "only a person can")
			tools := testkit.Must(session.ListTools(t.Context(), nil)).Tools
			testkit.Equal(t, "the browser's tools", slices.ContainsFunc(tools, func(tool *mcp.Tool) bool { return tool.Name == "browser_open" }), hasBrowser)
			if hasBrowser {
				testkit.Contains(t, c.call("browser_open", "url", site.URL), "Lanterns")
			}
			testkit.Check(t, session.Close())
		}
	}
	testkit.Equal(t, "jobs in the dashboard", len(read[[]tasks.Summary](a.with("Authorization", "Bearer sesame"), "/v1/jobs")), 4)
}
