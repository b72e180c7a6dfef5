package llm_test

import (
	"errors"
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestOptionsAreSentOnlyWhenSet(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Say("<think>hm</think> hello") })
	client := testkit.Must(llm.New(llm.Config{BaseURL: model.URL + "/", APIKey: key}))
	defer client.Close()

	req := hello()
	req.Model, req.Sampling = "gpt-5", llm.Sampling{Temperature: new(0.0), MaxTokens: new(7)}
	testkit.Equal(t, "text", testkit.Must(client.Complete(t.Context(), req)).Text, "hello")
	sent := model.Requests()[0]
	testkit.Equal(t, "options", []any{sent.Fields["temperature"], sent.Fields["max_tokens"], sent.Fields["top_p"]}, []any{0.0, 7.0, nil})
	testkit.Equal(t, "key", sent.Header.Get("Authorization"), "Bearer "+key)
}

func TestRetriesHonourRetryAfter(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		after := func(value string) testkit.Answer {
			return testkit.Answer{Status: http.StatusTooManyRequests, Header: http.Header{"Retry-After": {value}}}
		}
		e := inTurn(after("7"), after(time.Now().Add(time.Minute).UTC().Format(http.TimeFormat)), testkit.Say("at last"))
		testkit.Equal(t, "text", testkit.Must(e.client().Complete(t.Context(), hello())).Text, "at last")
		testkit.Equal(t, "waits", []time.Duration{e.times[1].Sub(e.times[0]), e.times[2].Sub(e.times[0])}, []time.Duration{7 * time.Second, time.Minute})
	})
}

func TestFailures(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer   testkit.Answer
		kind     llm.ErrorKind
		attempts int
		want     string
	}{
		"bad key":        {problem(401, "Incorrect key "+key), llm.KindRejected, 1, "401: Incorrect key [key]"},
		"detail":         {testkit.Answer{Status: 401, Body: `{"detail":"Invalid API Key"}`}, llm.KindRejected, 1, "Invalid API Key"},
		"in a list":      {testkit.Answer{Status: 400, Body: `[{"error":{"code":400,"message":"API key not valid."}}]`}, llm.KindRejected, 1, "not valid"},
		"no such model":  {problem(404, "no such model"), llm.KindRejected, 1, "no such model"},
		"no credit":      {testkit.Answer{Status: 429, Body: `{"error":{"message":"pay","code":"insufficient_quota"}}`}, llm.KindRejected, 1, "pay"},
		"too long":       {problem(400, "exceeds the available context size"), llm.KindTooLong, 1, "context size"},
		"bad request":    {problem(400, "no"), llm.KindBadRequest, 1, "400: no"},
		"overloaded":     {testkit.Answer{Status: 503, Body: "<h1>Busy</h1>"}, llm.KindUnavailable, llm.DefaultMaxAttempts, "Busy"},
		"error with 200": {testkit.Answer{Body: `{"error":{"message":"upstream","code":502}}`}, llm.KindUnavailable, llm.DefaultMaxAttempts, "502: upstream"},
		"a plain string": {testkit.Answer{Body: `{"error":"out of memory"}`}, llm.KindUnavailable, llm.DefaultMaxAttempts, "200: out of memory"},
		"a 401 with 200": {testkit.Answer{Body: `{"error":{"message":"who?","code":401}}`}, llm.KindRejected, 1, "401: who?"},
		"half an answer": {testkit.Answer{Body: `{"choices":[{"message":{"content":"Pa"},"finish_reason":"error","error":{"message":"gone"}}]}`}, llm.KindUnavailable, llm.DefaultMaxAttempts, "gone"},
		"half a stream":  {testkit.Answer{Body: `data: {"choices":[{"delta":{"content":"Pa"}}]}`}, llm.KindUnavailable, llm.DefaultMaxAttempts, "broke off"},
		"in a stream":    {testkit.Answer{Body: `data: {"error":{"message":"no funds","code":402}}`}, llm.KindRejected, 1, "no funds"},
		"upstream":       {testkit.Answer{Status: 400, Body: `{"error":{"message":"It failed","metadata":{"raw":"{\"error\":{\"message\":\"why\"}}"}}}`}, llm.KindBadRequest, 1, "It failed: why"},
		"a day's pause":  {testkit.Answer{Status: 429, Header: http.Header{"Retry-After": {"86400"}}}, llm.KindUnavailable, 1, "429"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				e := inTurn(c.answer)
				_, err := e.client().Complete(t.Context(), hello())
				failure, ok := errors.AsType[*llm.Error](err)
				if !ok || failure.Kind != c.kind || len(e.bodies) != c.attempts {
					t.Errorf("got %#v after %d attempts, want %s after %d", err, len(e.bodies), c.kind, c.attempts)
				}
				testkit.Fails(t, err, c.want)
			})
		})
	}
}

func TestASilentEndpointTimesOut(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		e := &endpoint{script: func(r *http.Request, _ map[string]any) testkit.Answer {
			<-r.Context().Done()
			return testkit.Answer{}
		}}
		_, err := e.client().Complete(t.Context(), hello())
		testkit.Fails(t, err, "no reply within 2m")
	})
}

func TestWhatAnEndpointRefusesIsRemembered(t *testing.T) {
	t.Parallel()
	e := &endpoint{script: func(_ *http.Request, body map[string]any) testkit.Answer {
		for _, option := range []string{"response_format", "max_tokens", "temperature"} {
			if body[option] != nil {
				return problem(400, "Unsupported parameter: '"+option+"'")
			}
		}
		return testkit.Say("{}")
	}}
	client, req := e.client(), hello()
	req.Schema, req.Sampling = []byte(`{"type":"object"}`), llm.Sampling{Temperature: new(0.2), MaxTokens: new(7), TopP: new(0.5)}
	testkit.Must(client.Complete(t.Context(), req))

	e.bodies = nil
	testkit.Must(client.Complete(t.Context(), req))
	testkit.Equal(t, "attempts the next time", len(e.bodies), 1)
	testkit.Equal(t, "options kept", []any{e.bodies[0]["max_completion_tokens"], e.bodies[0]["top_p"]}, []any{7.0, 0.5})
}

func TestUsage(t *testing.T) {
	t.Parallel()
	usage := func(model, reported string) tasks.Usage {
		req := hello()
		req.Model = model
		answer := testkit.Answer{Body: `{"choices":[{"message":{"content":"x"}}]` + reported + `}`}
		return testkit.Must(inTurn(answer).client().Complete(t.Context(), req)).Usage
	}
	const million = `,"usage":{"prompt_tokens":2000000,"completion_tokens":1000000,"total_tokens":3000000,"prompt_tokens_details":{"cached_tokens":1000000}}`
	testkit.Equal(t, "priced", usage("", million), tasks.Usage{
		Calls: 1, PromptTokens: 2e6, CompletionTokens: 1e6, TotalTokens: 3e6, CachedTokens: 1e6, CostUSD: tasks.Dollars(0.15 + 0.075 + 0.6),
	})
	testkit.Equal(t, "unpriced", usage("my-model", million).CostUSD, tasks.Cost{Unknown: true})
	if usage("", "").TotalTokens == 0 {
		t.Error("a call without reported usage counts for nothing against a budget")
	}
	_, err := llm.ParsePrices([]byte(`{"m":{"in":1}}`))
	testkit.Fails(t, err, `"in"`, `"input"`)
}

func TestANestedSchemaKeepsItsReferences(t *testing.T) {
	t.Parallel()
	tree := testkit.Must(dataschema.Compile([]byte(`{"$id":"https://a.example/tree","type":"object","definitions":{"n":{"type":"integer"}},
		"properties":{"n":{"$ref":"#/definitions/n"},"m":{"$ref":"#/properties/n"},"kids":{"type":"array","items":{"$ref":"#"}}}}`)))
	wrapped := testkit.Must(dataschema.Compile(llm.ObjectSchema(llm.Property{Name: "data", Schema: tree.JSON(), Nullable: true})))
	testkit.Check(t, wrapped.Check([]byte(`{"data":{"n":1,"kids":[{"m":2}]}}`)))
	testkit.Check(t, wrapped.Check([]byte(`{"data":null}`)))
	testkit.Fails(t, wrapped.Check([]byte(`{"data":{"kids":[{"m":"2"}]}}`)), "/data/kids/0/m")
}

func TestTooLongGivesTheSizes(t *testing.T) {
	t.Parallel()
	for _, message := range []string{
		"The maximum context length is 800 tokens, and you requested 900 tokens",
		"The maximum context length is 800 tokens, and your messages resulted in 900 tokens",
		"request (900 tokens) exceeds the available context size (800 tokens)",
		"prompt is too long: 900 tokens > 800 maximum",
		"The input token count (900) exceeds the maximum number of tokens allowed (800).",
		"Request too large: Limit 800, Requested 900",
	} {
		testkit.Equal(t, message, summarize(inTurn(problem(400, message)).client().Complete(t.Context(), hello())), "too_long 900/800")
	}
}
