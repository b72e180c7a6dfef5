package e2e

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/legacy"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// serve starts `trawl serve`, and returns its web address.
func (f *fleet) serve(args ...string) string {
	f.t.Helper()
	p := f.start("trawl", append([]string{"serve", "--nats-listen", "127.0.0.1:0", "--http", "127.0.0.1:0", "--allow-private", "127.0.0.0/8"}, args...)...)
	p.awaitLog(`"msg":"dispatching"`) // it listens before it has a fleet
	return p.httpURL()
}

// An api is a client that holds every answer to the server's own OpenAPI document.
type api struct {
	t      *testing.T
	url    string
	header http.Header
	router routers.Router
	unused map[string]bool // the operations that have yet to succeed
}

func newAPI(t *testing.T, url string) *api {
	t.Helper()
	a := &api{t: t, url: url, header: http.Header{}, unused: map[string]bool{}}
	doc := testkit.Must(openapi3.NewLoader().LoadFromData([]byte(a.do("GET", "/v1/openapi.json", "", http.StatusOK))))
	a.router = testkit.Must(legacy.NewRouter(doc)) // which checks the document
	for _, path := range doc.Paths.Map() {
		for _, operation := range path.Operations() {
			a.unused[operation.OperationID] = true
		}
	}
	return a
}

func (a *api) with(name, value string) *api {
	changed := *a
	changed.header = a.header.Clone()
	changed.header.Set(name, value)
	return &changed
}

func (a *api) exchange(method, path, body string) (*http.Response, string) {
	a.t.Helper()
	req := testkit.Must(http.NewRequestWithContext(a.t.Context(), method, a.url+path, strings.NewReader(body)))
	req.Header, req.Host = a.header.Clone(), a.header.Get("Host")
	resp := testkit.Must(http.DefaultTransport.RoundTrip(req))
	defer resp.Body.Close()
	var answer []byte
	if resp.StatusCode != http.StatusSwitchingProtocols {
		answer = testkit.Must(io.ReadAll(resp.Body))
	}
	if a.router != nil && strings.HasPrefix(path, "/v1/") {
		route, params, err := a.router.FindRoute(req)
		testkit.Check(a.t, err)
		testkit.Check(a.t, openapi3filter.ValidateResponse(a.t.Context(), &openapi3filter.ResponseValidationInput{
			RequestValidationInput: &openapi3filter.RequestValidationInput{Request: req, Route: route, PathParams: params},
			Status:                 resp.StatusCode, Header: resp.Header, Body: io.NopCloser(bytes.NewReader(answer)),
		}))
		if route.Operation.Responses.Status(resp.StatusCode) != nil {
			delete(a.unused, route.Operation.OperationID)
		}
	}
	return resp, string(answer)
}

func (a *api) do(method, path, body string, status int) string {
	a.t.Helper()
	resp, answer := a.exchange(method, path, body) //nolint:bodyclose // exchange has closed it
	if resp.StatusCode != status {
		a.t.Fatalf("%s %s: status %d, want %d: %.500s", method, path, resp.StatusCode, status, answer)
	}
	return answer
}

func read[T any](a *api, path string) (v T) {
	a.t.Helper()
	testkit.Check(a.t, json.Unmarshal([]byte(a.do("GET", path, "", http.StatusOK)), &v))
	return v
}

// run submits a job, and returns its events once it has ended.
func (a *api) run(id, job string) string {
	a.t.Helper()
	testkit.Equal(a.t, "receipt", a.do("POST", "/v1/jobs", job, http.StatusAccepted), fmt.Sprintf("{\"id\":%q}\n", id))
	return a.do("GET", "/v1/jobs/"+id+"/events?kinds=summary,result,event,timeline", "", http.StatusOK)
}

func (a *api) awaitAsk() tasks.Ask {
	a.t.Helper()
	var asks []tasks.Ask
	testkit.Eventually(a.t, "a question waits", func() bool {
		asks = read[[]tasks.Ask](a, "/v1/asks")
		return len(asks) > 0
	})
	return asks[0]
}

type rows struct {
	Results []tasks.Result
	More    bool
}

func TestEveryRouteAnswersAsItsDocumentSays(t *testing.T) {
	t.Parallel()
	f, shop := newMachine(t), testkit.NewSite(t, chandlery())
	desk := testkit.NewSite(t, testkit.Pages{"/": `<a href="/notes.txt" download>Notes</a><button onclick="fetch('/', {method: 'POST'})">More</button>`, "/notes.txt": "the notes"})
	f.setenv("TRAWL_API_TOKEN", "sesame")
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.ReadProduct(r)
		}
		if strings.Contains(r.Conversation(), "Open the bell") {
			return []testkit.Answer{testkit.Call("click", "ref", r.Ref("link", "/p/oak-bell")), testkit.Done("action", "Opened")}[r.Turn()]
		}
		return []testkit.Answer{
			testkit.Call("ask_human", "question", "Which file?"), testkit.Call("ask_human", "question", "Sure?"),
			testkit.Call("click", "ref", r.Ref("button", "More")),
			testkit.Call("click", "ref", r.Ref("link", "Notes")), testkit.Call("done", "data", "saved"),
		}[r.Turn()]
	}).URL)
	a := newAPI(t, f.serve()).with("Authorization", "Bearer sesame")
	a.do("GET", "/v1/openapi.json", "", http.StatusOK)
	a.do("POST", "/v1/session", `{"token":"sesame"}`, http.StatusOK)

	events := a.run("shop", fmt.Sprintf(`{"id":"shop","kind":"crawl","url":%q,"include":["/p/**"],"limit":12,"formats":["markdown"],"archive":true,"schema":%s}`, shop.URL, productSchema))
	summary := read[tasks.Summary](a, "/v1/jobs/shop")
	ids := regexp.MustCompile(`event: result\nid: (\d+)`).FindAllStringSubmatch(events, -1)
	testkit.Equal(t, "ending, results and events", []any{summary.Status, summary.Counts[tasks.StatusDone], len(ids)}, []any{tasks.StatusDone, 12, summary.Tasks})
	testkit.Contains(t, events[strings.LastIndex(events, "event: "):], "event: summary", `"status":"done"`)
	resumed := a.with("Last-Event-ID", ids[len(ids)-3][1]).do("GET", "/v1/jobs/shop/events", "", http.StatusOK)
	testkit.Equal(t, "results after resuming", strings.Count(resumed, "event: result"), 2)

	testkit.Equal(t, "lines", strings.Count(a.do("GET", "/v1/jobs/shop/results", "", http.StatusOK), "\n"), summary.Tasks)
	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/results?format=xlsx", "", http.StatusOK), "xl/workbook.xml")
	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/results?format=csv&explode=name", "", http.StatusBadRequest), "cannot explode")
	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/results?format=csv&status=done", "", http.StatusOK), "name,price")
	done := read[[]tasks.Result](a, "/v1/jobs/shop/results?format=json&status=done")
	page := read[rows](a, "/v1/jobs/shop/rows?status=done&offset=9&limit=2")
	testkit.Equal(t, "a page", []any{page.Results[0].Task, page.Results[1].Task, page.More}, []any{done[9].Task, done[10].Task, true})
	page = read[rows](a, "/v1/jobs/shop/rows?q="+url.QueryEscape(strings.ToUpper(done[4].Title)))
	testkit.Equal(t, "a search", []any{page.Results[0].Task, page.More}, []any{done[4].Task, false})
	testkit.Equal(t, "a result", read[tasks.Result](a, "/v1/jobs/shop/results/"+done[0].Task), done[0])
	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/results/"+done[0].Task+"/outline", "", http.StatusOK), `"tag":"h1"`)
	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/domains", "", http.StatusOK), `"domain":"127.0.0.1"`, `"measured":true`)
	testkit.Contains(t, a.do("GET", "/v1/recipes", "", http.StatusOK), `"state":"active"`)

	testkit.Contains(t, a.do("GET", "/v1/jobs/shop/results/"+done[0].Task+"/proof", "", http.StatusOK), "</mark>")
	warc := a.do("POST", "/v1/inputs?name=shop.warc.gz", a.do("GET", "/v1/jobs/shop/results?format=warc.gz", "", http.StatusOK), http.StatusCreated)
	a.run("again", fmt.Sprintf(`{"id":"again","from_parts":[%s],"include":["/p/**"]}`, warc))
	testkit.Equal(t, "pages from the archive", read[tasks.Summary](a, "/v1/jobs/again").Counts[tasks.StatusDone], 12)
	testkit.Contains(t, a.do("GET", "/v1/jobs/again/results?format=warc.gz", "", http.StatusNotFound), "not_archived")
	testkit.Contains(t, a.do("POST", "/v1/jobs", `{"from":"/srv/shop.warc.gz"}`, http.StatusBadRequest), "a fleet reads no path")

	input := a.do("POST", "/v1/inputs?name=brief.txt", "a brief", http.StatusCreated)
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"desk","url":%q,"prompt":"Save the notes","inputs":[%s]}`, desk.URL, input), http.StatusAccepted)
	ask := a.awaitAsk()
	testkit.Contains(t, a.do("GET", "/v1/jobs/desk/screenshot?object="+url.QueryEscape(ask.ScreenshotObject), "", http.StatusOK), "JFIF")
	a.do("GET", "/v1/jobs/shop/screenshot?object="+url.QueryEscape(ask.ScreenshotObject), "", http.StatusNotFound)
	a.do("POST", "/v1/asks/"+ask.ID, `{}`, http.StatusBadRequest)
	a.do("POST", "/v1/asks/"+ask.ID, `{"text":"the notes"}`, http.StatusOK)
	testkit.Eventually(t, "the next question", func() bool {
		ask = a.awaitAsk()
		return ask.Message == "Sure?"
	})
	a.with("Connection", "Upgrade").with("Upgrade", "websocket").with("Sec-WebSocket-Version", "13").with("Sec-WebSocket-Key", "AAAAAAAAAAAAAAAAAAAAAA==").
		do("GET", "/v1/asks/"+ask.ID+"/live", "", http.StatusSwitchingProtocols) // and hanging up hands it back
	testkit.Eventually(t, "an approval is asked for", func() bool {
		ask = a.awaitAsk()
		return ask.Kind == tasks.AskApproval
	})
	a.do("POST", "/v1/asks/"+ask.ID, `{"approve":false,"always":true}`, http.StatusBadRequest)
	a.do("POST", "/v1/asks/"+ask.ID, `{"approve":true,"always":true}`, http.StatusOK)
	testkit.Contains(t, a.do("GET", "/v1/jobs/desk/results?follow=true", "", http.StatusOK), `"data":"saved"`)
	testkit.Equal(t, "the file", a.do("GET", "/v1/jobs/desk/results/"+ask.Task+"/files/notes.txt", "", http.StatusOK), "the notes")
	testkit.Equal(t, "steps", len(read[[]tasks.TraceStep](a, "/v1/jobs/desk/steps")), 5)
	testkit.Contains(t, a.do("GET", "/v1/approvals", "", http.StatusOK), ask.Always[0].ID(), "the token TRAWL_API_TOKEN")
	a.do("DELETE", "/v1/approvals/"+ask.Always[0].ID(), "", http.StatusOK)
	a.do("DELETE", "/v1/approvals/"+ask.Always[0].ID(), "", http.StatusNotFound)
	a.do("GET", "/v1/flows", "", http.StatusOK)

	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"slow","kind":"crawl","url":%q,"rate":0.01}`, shop.URL), http.StatusAccepted)
	testkit.Equal(t, "status", read[tasks.Summary](a, "/v1/jobs/slow").Status, tasks.StatusRunning)
	a.do("DELETE", "/v1/jobs/slow", "", http.StatusAccepted)
	testkit.Contains(t, a.do("GET", "/v1/jobs/slow/events?kinds=summary", "", http.StatusOK), `"status":"canceled"`)
	testkit.Equal(t, "the newest job", read[[]tasks.Summary](a, "/v1/jobs?limit=1")[0].Job, "slow")
	tryPipelineRoutes(a, shop.URL)
	tryLastRoutes(a, shop.URL)
	testkit.Equal(t, "operations that were not tried", slices.Sorted(maps.Keys(a.unused)), nil)
}

// chandlery returns a shop with 48 products, which is enough to learn a recipe from.
func chandlery() testkit.Pages {
	pages := testkit.Pages{}
	for i, material := range []string{"Brass", "Copper", "Teak", "Steel", "Bronze", "Oak"} {
		for j, thing := range []string{"compass", "lantern", "cleat", "pulley", "bell", "wheel", "sextant", "barometer"} {
			path := "/p/" + strings.ToLower(material) + "-" + thing
			pages["/"] += testkit.Links(path)
			pages[path] = fmt.Sprintf(`<title>%s %s</title><h1>%[1]s %[2]s</h1><p>Made by hand, and <em>tested at sea</em>.</p>
				<table><tr><th>Price<th>Weight<tr><td class="price">$%d.50<td>%d g</table>`, material, thing, 20+31*j+7*i, 300+45*j+i)
		}
	}
	return pages
}

const productSchema = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"}}}`

func TestTheAPIRefusesWhatItShould(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "x"})
	a := newAPI(t, newMachine(t).serve())
	for name, value := range map[string]string{"Origin": "http://evil.example", "Host": "evil.example", "Sec-Fetch-Site": "same-site"} {
		a.with(name, value).do("POST", "/v1/jobs", site.URL, http.StatusForbidden)
	}
	a.with("Origin", "null").do("GET", "/v1/jobs", "", http.StatusForbidden)
	testkit.Equal(t, "jobs", a.with("Origin", a.url).do("GET", "/v1/jobs", "", http.StatusOK), "[]\n")

	testkit.Contains(t, a.do("POST", "/v1/jobs", `{"url":"https://a.example","limt":1}`, http.StatusBadRequest), `"field":"limt"`, "limit")
	testkit.Contains(t, a.do("POST", "/v1/jobs", `{"url":"https://a.example","inputs":["/etc/hostname"],"prompt":"x"}`, http.StatusBadRequest), `"field":"inputs"`)
	a.run("one", fmt.Sprintf(`{"id":"one","url":%q}`, site.URL))
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"one","url":"%s/other"}`, site.URL), http.StatusConflict)
	a.do("POST", "/v1/jobs", fmt.Sprintf("\uFEFF{\"url\":%q, // as Notepad saves it\r\n}", site.URL), http.StatusAccepted)
	a.do("POST", "/v1/asks/x", `{"text":"`+strings.Repeat("x", 100_000)+`"}`, http.StatusRequestEntityTooLarge)
	for _, path := range []string{"none", "none/results", "none/rows", "none/events", "a.%3E/steps", "one/results/*", "one/results/done"} {
		a.do("GET", "/v1/jobs/"+path, "", http.StatusNotFound)
	}
	a.do("DELETE", "/v1/jobs/none", "", http.StatusNotFound)
	for _, path := range []string{"rows?limit=501", "rows?offset=-1", "rows?status=fine", "results?format=xml", "results?colour=red", "events?kinds=all"} {
		a.do("GET", "/v1/jobs/one/"+path, "", http.StatusBadRequest)
	}
}

func TestTheAPINeedsATokenOffLoopback(t *testing.T) {
	t.Parallel()
	f := newFleet(t)
	testkit.Contains(t, f.start("dispatcher", "--http", "0.0.0.0:0").exits(2).stderr.String(), "TRAWL_API_TOKEN")

	f.setenv("TRAWL_API_TOKEN", "sesame")
	a := newAPI(t, f.role("dispatcher", "--http", "127.0.0.1:0").httpURL()).with("Host", "trawl.example")
	a.do("GET", "/healthz", "", http.StatusOK)
	a.do("GET", "/v1/jobs", "", http.StatusUnauthorized)
	a.with("Authorization", "Bearer sesam").do("GET", "/v1/jobs", "", http.StatusUnauthorized)
	a.with("Cookie", "trawl_session=99999999999.00").do("GET", "/v1/jobs", "", http.StatusUnauthorized)
	a.do("POST", "/v1/session", `{"token":""}`, http.StatusUnauthorized)
	resp, _ := a.exchange("POST", "/v1/session", `{"token":"sesame"}`) //nolint:bodyclose // exchange has closed it
	cookie, _, _ := strings.Cut(resp.Header.Get("Set-Cookie"), ";")
	testkit.Lacks(t, cookie, "sesame")
	a.with("Cookie", cookie).do("GET", "/v1/jobs", "", http.StatusOK)
}

func TestEveryFailureIsJSONAndNoParameterIsDropped(t *testing.T) {
	t.Parallel()
	a := &api{t: t, url: newMachine(t).serve(), header: http.Header{}} // with no document, which has no such routes
	a.run("one", fmt.Sprintf(`{"id":"one","url":%q}`, testkit.NewSite(t, testkit.Pages{"/": "x"}).URL))
	testkit.Contains(t, a.do("GET", "/v1/job", "", http.StatusNotFound), `"code":"not_found"`)
	testkit.Contains(t, a.do("PUT", "/v1/jobs", "", http.StatusMethodNotAllowed), `"code":"bad_request"`, "POST or GET")
	for _, query := range []string{"q=100%", "q=a;b", "status=done&status=error"} {
		a.do("GET", "/v1/jobs/one/results?"+query, "", http.StatusBadRequest)
	}
}

func TestRowsAndDownloadsAreFilteredAlikeByTheValuesOfData(t *testing.T) {
	t.Parallel()
	long := strings.Repeat("word ", 60_000) + "needle"
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/long": long, "/short": `a 12" R&amp;D disk`})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if strings.HasSuffix(r.URL(), "/long") { // too long for a message
			return testkit.Found(map[string]string{"caption": long})
		}
		return testkit.Found(map[string]string{"caption": `a 12" R&D disk`})
	}).URL)
	a := newAPI(t, f.serve())
	a.run("two", fmt.Sprintf(`{"id":"two","urls":["%s/long","%[1]s/short"],"schema":{"type":"object"},"learn":false}`, site.URL))
	for text, want := range map[string]int{"needle": 1, `12" r&d`: 1, "caption": 0, "": 2} {
		query := "q=" + url.QueryEscape(text)
		page, whole := read[rows](a, "/v1/jobs/two/rows?"+query), read[[]tasks.Result](a, "/v1/jobs/two/results?format=json&"+query)
		testkit.Equal(t, "rows with "+text, page.Results, whole)
		testkit.Equal(t, "results with "+text, len(whole), want)
	}
}

func TestTheAPISaysThatNATSIsDownAndItsStreamsGoOn(t *testing.T) {
	t.Parallel()
	f, open := newFleet(t), make(chan struct{})
	site := testkit.NewSite(t, held(open, testkit.Star(5, "x")))
	f.role("mapper")
	f.role("agent-worker")
	a := newAPI(t, f.role("dispatcher", "--http", "127.0.0.1:0").httpURL())
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"star","kind":"crawl","url":%q,"nav_timeout":"2m"}`, site.URL), http.StatusAccepted)
	stream := testkit.Must(http.DefaultClient.Do(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, a.url+"/v1/jobs/star/events", nil)))) //nolint:bodyclose // it cannot see through Must
	defer stream.Body.Close()

	f.nats.kill()
	testkit.Contains(t, a.do("GET", "/v1/jobs", "", http.StatusServiceUnavailable), `"code":"unavailable"`)
	f.startNATS()
	close(open)
	events := string(testkit.Must(io.ReadAll(stream.Body)))
	testkit.Equal(t, "results", strings.Count(events, "event: result"), 6)
}

func TestAStreamThatResumesBeyondTheRecordEndsWithItsJob(t *testing.T) {
	t.Parallel()
	open := make(chan struct{})
	site, a := testkit.NewSite(t, held(open, testkit.Star(1, "x"))), newAPI(t, newMachine(t).serve())
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"one","url":%q,"nav_timeout":"2m"}`, site.URL), http.StatusAccepted)
	ctx, cancel := context.WithTimeout(t.Context(), testkit.Timeout)
	defer cancel()
	req := testkit.Must(http.NewRequestWithContext(ctx, http.MethodGet, a.url+"/v1/jobs/one/events", nil))
	req.Header.Set("Last-Event-ID", "999999999999")
	stream := testkit.Must(http.DefaultClient.Do(req)) //nolint:bodyclose // it cannot see through Must
	defer stream.Body.Close()

	// The second summary comes on a tick, by when the walk has begun.
	events := bufio.NewReader(stream.Body)
	for summaries := 0; summaries < 2; {
		summaries += strings.Count(testkit.Must(events.ReadString('\n')), "event: summary")
	}
	close(open)
	rest := string(testkit.Must(io.ReadAll(events)))
	testkit.Contains(t, rest[strings.LastIndex(rest, "event: "):], "event: summary", `"status":"done"`)
}

// held returns a handler that answers nothing until open is closed.
func held(open <-chan struct{}, handler http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		select {
		case <-open:
			handler.ServeHTTP(w, r)
		case <-r.Context().Done():
		}
	}
}

func TestOnePersonHasAPageUntilTheyAreSilent(t *testing.T) {
	t.Parallel()
	f, site := newMachine(t), testkit.NewSite(t, testkit.Pages{"/": "x"})
	f.setenv("LLM_BASE_URL", testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.NotFound()
		}
		return []testkit.Answer{testkit.Call("ask_human", "question", "Which?"), testkit.Call("done", "data", "went on")}[r.Turn()]
	}).URL)
	a := newAPI(t, f.serve())
	a.do("POST", "/v1/jobs", fmt.Sprintf(`{"id":"desk","url":%q,"prompt":"Ask"}`, site.URL), http.StatusAccepted)
	address, sockets := a.url+"/v1/asks/"+a.awaitAsk().ID+"/live", make(chan *websocket.Conn)
	for range 2 {
		go func() {
			socket, _, _ := websocket.Dial(t.Context(), address, nil) //nolint:bodyclose // Dial sees to that
			sockets <- socket
		}()
	}
	first, second := <-sockets, <-sockets
	if (first == nil) == (second == nil) {
		t.Fatalf("the two people got %v and %v", first, second)
	}
	defer cmp.Or(first, second).CloseNow() //nolint:errcheck // it is never read, as on a laptop that has gone to sleep
	testkit.Eventually(t, "the agent goes on", func() bool { return read[tasks.Summary](a, "/v1/jobs/desk").Counts[tasks.StatusDone] == 1 })
}
