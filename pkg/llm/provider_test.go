package llm_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

func failing(status int, members string) testkit.Answer {
	return testkit.Answer{Status: status, Body: `{"error":{` + members + `}}`}
}

func TestWhatNoRetryCanMendIsRejectedAtOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		answer    testkit.Answer
		isBilling bool
	}{
		"OpenAI, no credit":          {failing(429, `"message":"Empty.","code":"credit_balance_exhausted"`), true},
		"OpenAI, a project's limit":  {failing(429, `"message":"Over.","code":"project_spend_limit_exceeded"`), true},
		"OpenAI, an assigned limit":  {failing(429, `"message":"Over.","code":"organization_usage_limit_exceeded"`), true},
		"OpenAI, a code yet to come": {failing(429, `"message":"Over.","code":"new","type":"insufficient_quota"`), true},
		"Anthropic, a set limit":     {problem(400, "You have reached your specified workspace API usage limits."), true},
		"Anthropic, a tier's limit":  {failing(429, `"message":"Over.","details":{"error_code":"enforced_spend_limit_reached"}`), true},
		"Gemini, no quota at all":    {problem(429, "Quota exceeded for metric: requests, limit: 0, model: m\nPlease retry in 9s."), true},
		"OpenRouter, no credit":      {problem(402, "Insufficient credits"), true},
		"OpenRouter, a key's limit":  {failing(403, `"message":"Over.","metadata":{"limit_source":"openrouter_key_limit"}`), true},
		"OpenRouter, no such model":  {problem(400, "acme/x is not a valid model ID"), false},
		"Groq, a retired model":      {failing(400, `"message":"Gone.","code":"model_decommissioned"`), false},
	} {
		e := inTurn(c.answer)
		_, err := e.client().Complete(t.Context(), hello())
		failure, _ := errors.AsType[*llm.Error](err)
		testkit.Equal(t, name, []any{failure.Kind, failure.IsBilling(), len(e.bodies)}, []any{llm.KindRejected, c.isBilling, 1})
	}
}

func TestAWaitIsKeptWhereverItIsGiven(t *testing.T) {
	t.Parallel()
	const details = `"details":[{"violations":[]},{"@type":"type.googleapis.com/google.rpc.RetryInfo","retryDelay":"39s"}]`
	for name, answer := range map[string]testkit.Answer{
		"Gemini's details": {Status: 429, Body: `[{"error":{"code":429,"message":"You exceeded your current quota, limit: 10",` + details + `}}]`},
		"behind a gateway": failing(429, `"message":"Failed","metadata":{"raw":`+encode(`{"error":{`+details+`}}`)+`}`),
		"in words":         problem(429, "Rate limit reached. Please try again in 0m39s."),
		"in milliseconds":  {Status: 429, Header: http.Header{"Retry-After-Ms": {"39000"}}},
		"a passing 402":    {Status: 402, Header: http.Header{"Retry-After": {"39"}}},
	} {
		synctest.Test(t, func(t *testing.T) {
			e := inTurn(answer, testkit.Say("at last"))
			testkit.Equal(t, name, summarize(e.client().Complete(t.Context(), hello())), `"at last"`)
			testkit.Equal(t, name, e.times[1].Sub(e.times[0]), 39*time.Second)
		})
	}
}

func TestABudgetInFlightPassesWithoutItsHeader(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		e := inTurn(failing(402, `"message":"Wait.","metadata":{"limit_source":"openrouter_in_flight_budget"}`), testkit.Say("ok"))
		testkit.Equal(t, "outcome", summarize(e.client().Complete(t.Context(), hello())), `"ok"`)
	})
}

func TestAGuardrailRefusesOneRequest(t *testing.T) {
	t.Parallel()
	e := inTurn(failing(403, `"message":"Request blocked","metadata":{"patterns":["ignore"]}`))
	testkit.Equal(t, "outcome", summarize(e.client().Complete(t.Context(), hello())), "refused")
}

func TestRunningOutOfTokensIsNoRefusalOfTheLimit(t *testing.T) {
	t.Parallel()
	e := inTurn(problem(400, "Could not finish the message because max_tokens or model output limit was reached."), testkit.Say("ok"))
	client, req := e.client(), hello()
	req.Sampling.MaxTokens = new(70)
	reply := testkit.Must(client.Complete(t.Context(), req))
	testkit.Equal(t, "reply and tokens", []any{summarize(reply, nil), reply.Usage.CompletionTokens}, []any{"truncated", int64(70)})

	testkit.Must(client.Complete(t.Context(), req))
	testkit.Contains(t, e.last(), `"max_tokens":70`)
}

func thought(fields string) testkit.Answer {
	return choice(`{`+fields+`,"tool_calls":[{"id":"a","function":{"name":"click"}}]}`, "tool_calls")
}

func TestClaudesThinkingGoesBackOnlyWithItsOwnHistory(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		change func(*llm.Request)
		isSent bool
	}{
		"nothing":   {func(*llm.Request) {}, true},
		"a message": {func(r *llm.Request) { r.Messages[1].Text = "shortened" }, false},
		"the tools": {func(r *llm.Request) { r.Tools = r.Tools[:1] }, false},
	} {
		e := inTurn(thought(`"reasoning":"why","reasoning_details":[{"format":"anthropic-claude-v1","signature":"signed"}]`))
		client := e.client()
		req := nextTurn(t, acting(), testkit.Must(client.Complete(t.Context(), acting())))
		c.change(&req)
		testkit.Must(client.Complete(t.Context(), req))
		testkit.Equal(t, "sent after a change of "+name, strings.Contains(e.last(), "signed"), c.isSent)
	}
}

func TestReasoningIsSentBackUnlessItIsRefused(t *testing.T) {
	t.Parallel()
	for complaint, isSent := range map[string]bool{
		"": true,
		"messages.1.content.0: Invalid `signature` in `thinking` block. The block is bound to a different conversation.": false,
		"'messages.2': property 'reasoning' is unsupported":                                                              false,
	} {
		complaints := map[string]string{}
		if complaint != "" {
			complaints[`"reasoning":`] = complaint
		}
		e := refusing(thought(`"reasoning":"why"`), 400, complaints)
		client := e.client()
		settle(t, e, client, nextTurn(t, acting(), testkit.Must(client.Complete(t.Context(), acting()))))
		testkit.Equal(t, complaint, strings.Contains(e.last(), `"reasoning":"why"`), isSent)
		testkit.Contains(t, e.last(), `"tools":`)
	}
}

func TestAMessagesPhaseGoesBack(t *testing.T) {
	t.Parallel()
	message := func(phase, text string) string {
		return fmt.Sprintf(`{"type":"message","phase":%q,"content":[{"type":"output_text","text":%q}]}`, phase, text)
	}
	response := func(items ...string) testkit.Answer {
		return testkit.Answer{Body: `{"status":"completed","output":[` + strings.Join(items, ",") + `]}`}
	}
	e := inTurn(
		response(message("commentary", "Clicking."), `{"type":"function_call","call_id":"a","name":"click","arguments":"{}"}`),
		response(message("commentary", "Let me see."), message("final_answer", "All done.")),
	)
	client, req := e.clientAt(llm.DefaultBaseURL+"/responses", "m"), acting()
	for range 3 {
		req = nextTurn(t, req, testkit.Must(client.Complete(t.Context(), req)))
	}
	testkit.Contains(t, e.last(), `{"content":"Clicking.","phase":"commentary","role":"assistant"}`, `"phase":"final_answer"`)
	testkit.Lacks(t, e.last(), "Let me see.")
}

func TestReasoningEffort(t *testing.T) {
	t.Parallel()
	clientAt := func(e *endpoint, baseURL string) *llm.Client {
		return testkit.Must(llm.New(llm.Config{BaseURL: baseURL, Model: "m", ReasoningEffort: "low", Transport: e}))
	}
	e := inTurn(testkit.Say("ok"))
	testkit.Must(clientAt(e, "").Complete(t.Context(), hello()))
	testkit.Contains(t, e.last(), `"reasoning_effort":"low"`)

	e = inTurn(testkit.Answer{Body: reasonedCall})
	testkit.Must(clientAt(e, llm.DefaultBaseURL+"/responses").Complete(t.Context(), acting()))
	testkit.Contains(t, e.last(), `"reasoning":{"effort":"low"}`)

	e = refusing(testkit.Say("ok"), 400, map[string]string{"reasoning_effort": "Unrecognized request argument: reasoning_effort"})
	settle(t, e, clientAt(e, ""), hello())
}

func TestTheDefaultModelCallsToolsThroughResponses(t *testing.T) {
	t.Parallel()
	e := &endpoint{script: func(r *http.Request, _ map[string]any) testkit.Answer {
		if r.URL.Path != "/v1/responses" {
			return problem(400, "Function tools with reasoning_effort are not supported here. Use /v1/responses.")
		}
		return testkit.Answer{Body: reasonedCall}
	}}
	reply := settle(t, e, e.clientAt("", ""), acting())
	testkit.Equal(t, "reply, and is its cost unknown", []any{summarize(reply, nil), reply.Usage.CostUSD.Unknown}, []any{clicked, false})
}
