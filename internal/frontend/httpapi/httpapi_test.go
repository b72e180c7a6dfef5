package httpapi

import (
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/dispatcher"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// An api is the handler on a real store with a dispatcher, and no workers.
type api struct {
	t       *testing.T
	store   *store.Store
	handler http.Handler
}

func setup(t *testing.T, tokens string) *api {
	t.Helper()
	logger, _ := testkit.Logger(t)
	s := testkit.Must(store.Open(t.Context(), streams.Config{URL: testkit.NATS(t), Ephemeral: true, Logger: logger}, nil))
	var running sync.WaitGroup
	running.Go(func() {
		_ = dispatcher.New(dispatcher.Config{Store: s, Rules: s.Rules, Logger: logger}).Run(t.Context())
	})
	t.Cleanup(func() {
		running.Wait()
		s.Close()
	})
	cfg := Config{Fleet: func() *Fleet { return &Fleet{Store: s} }, Tokens: testkit.Must(apitoken.Parse("", tokens)), Logger: logger}
	return &api{t, s, Handler(cfg)}
}

// call sends a request like "GET /v1/jobs", checks its status, and returns the body. headers are names and values.
func (a *api) call(status int, request, body string, headers ...string) string {
	a.t.Helper()
	method, target, _ := strings.Cut(request, " ")
	r := httptest.NewRequestWithContext(a.t.Context(), method, target, strings.NewReader(body))
	if !strings.HasPrefix(target, "http") {
		r.Host = "localhost"
	}
	for pair := range slices.Chunk(headers, 2) {
		r.Header.Set(pair[0], pair[1])
	}
	w := httptest.NewRecorder()
	a.handler.ServeHTTP(w, r)
	testkit.Equal(a.t, request+": "+w.Body.String(), w.Code, status)
	return w.Body.String()
}

func TestAJobIsSubmittedReadAndCanceled(t *testing.T) {
	t.Parallel()
	a := setup(t, "")
	testkit.Contains(t, a.call(http.StatusAccepted, "POST /v1/jobs", `{"id":"a","url":"a.example"}`), `"id":"a"`)
	testkit.Contains(t, a.call(http.StatusConflict, "POST /v1/jobs", `{"id":"a","url":"b.example"}`), "id_used")
	testkit.Contains(t, a.call(http.StatusOK, "GET /v1/jobs", ""), `"job":"a"`, `"status":"running"`)

	a.call(http.StatusAccepted, "DELETE /v1/jobs/a", "")
	testkit.Must(a.store.Jobs.Await(t.Context(), "a"))
	testkit.Contains(t, a.call(http.StatusOK, "GET /v1/jobs/a", ""), `"status":"canceled"`, `"complete":false`)
}

func TestOnlyAJobWithChunksHasAFileOfThem(t *testing.T) {
	t.Parallel()
	a := setup(t, "")
	a.call(http.StatusAccepted, "POST /v1/jobs", `{"id":"plain","url":"a.example"}`)
	testkit.Contains(t, a.call(http.StatusBadRequest, "GET /v1/jobs/plain/results?format=chunks.jsonl", ""), "add chunks to its formats")
	testkit.Lacks(t, a.call(http.StatusOK, "GET /v1/jobs/plain/rows", ""), "chunks")

	a.call(http.StatusAccepted, "POST /v1/jobs", `{"id":"cut","url":"a.example","formats":["chunks"],"chunk_tokens":64}`)
	a.call(http.StatusOK, "GET /v1/jobs/cut/results?format=chunks.jsonl", "")
	testkit.Contains(t, a.call(http.StatusOK, "GET /v1/jobs/cut/rows", ""), `"chunks":true`)
}

func TestABadRequestIsToldItsFault(t *testing.T) {
	t.Parallel()
	a := setup(t, "")
	testkit.Contains(t, a.call(http.StatusBadRequest, "POST /v1/jobs", `{"url":"a.example","promt":"x"}`), "prompt")
	testkit.Contains(t, a.call(http.StatusBadRequest, "GET /v1/jobs?limt=1", ""), "no parameter")
	testkit.Contains(t, a.call(http.StatusBadRequest, "GET /v1/jobs?limit=1&limit=2", ""), "given 2 times")
	testkit.Contains(t, a.call(http.StatusMethodNotAllowed, "PUT /v1/jobs", ""), "this route takes")
	testkit.Contains(t, a.call(http.StatusNotFound, "GET /v1/jbos", ""), "no route")
	a.call(http.StatusNotFound, "GET /v1/jobs/nobody", "")
	testkit.Equal(t, "jobs", len(testkit.Must(a.store.Jobs.IDs(t.Context()))), 0)
}

func TestWithoutATokenOnlyThisMachineIsAnswered(t *testing.T) {
	t.Parallel()
	a := setup(t, "")
	a.call(http.StatusForbidden, "GET http://rebound.example/v1/jobs", "")
	a.call(http.StatusForbidden, "GET /v1/jobs", "", "Origin", "https://other.example")
	a.call(http.StatusOK, "GET /v1/jobs", "", "Origin", "http://localhost")
}

func TestATokenHasOnlyItsRights(t *testing.T) {
	t.Parallel()
	a := setup(t, "viewer:read:one,ci:submit:two")
	a.call(http.StatusUnauthorized, "GET /v1/jobs", "")
	a.call(http.StatusUnauthorized, "GET /v1/jobs", "", "Authorization", "Bearer three")
	a.call(http.StatusOK, "GET /v1/jobs", "", "Authorization", "Bearer one")
	a.call(http.StatusForbidden, "GET /v1/jobs", "", "Authorization", "Bearer two")
	a.call(http.StatusForbidden, "POST /v1/jobs", "a.example", "Authorization", "Bearer one")
	a.call(http.StatusAccepted, "POST /v1/jobs", "a.example", "Authorization", "Bearer two")
}

func TestResultsAreSentOnOnlyForATokenThatMayReadThem(t *testing.T) {
	t.Parallel()
	a := setup(t, "ci:submit:key-submit")
	a.call(http.StatusAccepted, "POST /v1/jobs", `{"id":"a","url":"a.example"}`, "Authorization", "Bearer key-submit")
	testkit.Contains(t, a.call(http.StatusForbidden, "POST /v1/jobs/a/deliveries", `{}`, "Authorization", "Bearer key-submit"), "may not read")
	const indirect = `{"kind":"scrape","from":"a","deliver":[{"to":"https://hooks.example/in","on":["result"]}]}`
	testkit.Contains(t, a.call(http.StatusForbidden, "POST /v1/jobs", indirect, "Authorization", "Bearer key-submit"), "may not read")
}
