package llm_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

const reasonedCall = `{"status":"completed","output":[
	{"type":"reasoning","id":"rs_1","summary":[],"encrypted_content":"sealed"},
	{"type":"function_call","id":"fc_1","call_id":"a","name":"click","arguments":"{\"ref\":\"e1\"}"}],
	"usage":{"input_tokens":90,"output_tokens":10,"total_tokens":100,"input_tokens_details":{"cached_tokens":64}}}`

func TestAModelThatNeedsResponses(t *testing.T) {
	t.Parallel()
	// go-openai knows the first by name, and the endpoint tells of the second.
	for model, attempts := range map[string]int{"gpt-6-astra": 2, "newest": 3} {
		e := &endpoint{script: func(r *http.Request, body map[string]any) testkit.Answer {
			switch {
			case r.URL.Path != "/v1/responses":
				return problem(400, "Function tools are not supported here. Please use /v1/responses instead.")
			case body["temperature"] != nil:
				return problem(400, "Unsupported parameter: 'temperature'")
			}
			return testkit.Answer{Body: reasonedCall}
		}}
		client, req := e.clientAt("", model), acting()
		req.Sampling = llm.Sampling{Temperature: new(0.0), MaxTokens: new(500), PresencePenalty: new(1.0)}
		reply := testkit.Must(client.Complete(t.Context(), req))
		testkit.Equal(t, model, []any{summarize(reply, nil), reply.Usage.CachedTokens, len(e.bodies)}, []any{clicked, int64(64), attempts})

		req = nextTurn(t, req, reply)
		req.Messages[3].Image = []byte("jpeg")
		testkit.Must(client.Complete(t.Context(), req))
		testkit.Equal(t, "attempts in all", len(e.bodies), attempts+1)
		testkit.Contains(t, e.last(), `"store":false`, `"strict":false`, `"max_output_tokens":500,"model":"`+model+`","store"`,
			`{"encrypted_content":"sealed","id":"rs_1","summary":[],"type":"reasoning"},`+
				`{"arguments":"{\"ref\":\"e1\"}","call_id":"a","name":"click","type":"function_call"},`+
				`{"call_id":"a","output":"Done.\n`+pageLine+`","type":"function_call_output"},`+
				`{"content":[{"text":"Screenshot:\n`+pageLine+`","type":"input_text"},{"detail":"auto","image_url":"data:`)
	}
}

func TestAGatewayWithoutResponses(t *testing.T) {
	t.Parallel()
	e := &endpoint{script: func(r *http.Request, _ map[string]any) testkit.Answer {
		if strings.HasSuffix(r.URL.Path, "/responses") {
			return problem(404, "Not found")
		}
		return testkit.Say(`{"name":"click","arguments":{"ref":"e1"}}`)
	}}
	testkit.Equal(t, "reply", summarize(settle(t, e, e.clientAt("", "gpt-6-astra"), acting()), nil), clicked)
}

func TestHowAResponseEnds(t *testing.T) {
	t.Parallel()
	message := func(part string) string { return `"output":[{"type":"message","content":[` + part + `]}]` }
	text := message(`{"type":"output_text","text":"{}"}`)
	for members, want := range map[string]string{
		`"status":"completed",` + text:                                                      "{}",
		`"status":"completed",` + message(`{"type":"refusal","refusal":"No."}`):             "refused",
		`"status":"incomplete","incomplete_details":{"reason":"max_output_tokens"},` + text: "{} truncated",
		`"status":"incomplete","incomplete_details":{"reason":"content_filter"},` + text:    "refused",
		`"status":"failed","error":{"code":"context_length_exceeded","message":"Less."}`:    "too_long 0/0",
	} {
		e := inTurn(testkit.Answer{Body: "{" + members + "}"})
		testkit.Equal(t, members, summarize(e.clientAt(llm.DefaultBaseURL+"/responses", "m").Complete(t.Context(), reading())), want)
		testkit.Contains(t, e.last(), `"strict":false,"type":"json_schema"`)
	}
}
