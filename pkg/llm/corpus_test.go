package llm_test

import (
	"cmp"
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// A recording is one reply of a real provider.
type recording struct {
	Status   int
	Headers  map[string]string
	Body     json.RawMessage // a string, if it is a stream
	Endpoint string
}

func (r recording) answer() testkit.Answer {
	answer := testkit.Answer{Status: r.Status, Header: http.Header{}, Body: string(r.Body)}
	_ = json.Unmarshal(r.Body, &answer.Body)
	for name, value := range r.Headers {
		answer.Header.Set(name, value)
	}
	return answer
}

func TestRecordedReplies(t *testing.T) {
	t.Parallel()
	// Each is what summarize says of the call, in which a second try is answered with "again".
	cases := map[string]struct {
		want   string
		tokens int64  // the total that is counted, where the provider reports one
		then   string // in the error, or else in the second try or the next turn
	}{
		"azure-429":                               {want: `"again"`},
		"azure-content-filter-results":            {want: `"The capital of France is…"`, tokens: 23},
		"deepseek-400-context-length":             {want: "too_long 1250025/1048565"},
		"deepseek-reasoning":                      {want: `"🎉 **Congratulations, Ann…"`, tokens: 1037},
		"deepseek-tool-calls-reasoning":           {want: `"Let me get your name and…" get_player_name{} roll_dice{}`, tokens: 954, then: `"reasoning_content":"Great`},
		"gemini-text":                             {want: `"The current time is Noon…"`, tokens: 100},
		"gemini-tool-call-empty-id":               {want: "get_current_time{}", tokens: 109, then: `"thought_signature":"AVSo`},
		"groq-400-tool-not-called":                {want: `"maybe"`},
		"groq-400-tool-use-failed":                {want: `get_something_by_name{"foo":"bar"}`},
		"groq-json-schema":                        {want: `{"city":"Mexico City","country":"Mexico"}`, tokens: 272},
		"groq-think-tags":                         {want: `"4"`, tokens: 194},
		"groq-tool-call-reasoning":                {want: `get_something_by_name{"name":"test"}`, tokens: 353},
		"huggingface-length-in-think":             {want: "truncated", tokens: 104},
		"mistral-401-detail":                      {want: "rejected", then: "401: Invalid API Key"},
		"mistral-content-array":                   {want: `"4"`, tokens: 63},
		"mistral-tool-call":                       {want: "get_image{}", tokens: 81, then: `"type":"function"`},
		"ollama-400-context-length":               {want: "too_long 0/0"},
		"ollama-cloud-tool-call":                  {want: `final_result{"city":"Paris","country":"France"}`, tokens: 400},
		"ollama-local-json-schema":                {want: `{"city":"Paris","country":"France"}`, tokens: 151},
		"openai-400-context-length-responses-api": {want: "too_long 0/0"},
		"openai-400-system-role":                  {want: `"again"`, then: `[{"content":"Be brief.\n\nhi","role":"user"}]`},
		"openai-400-unsupported-option":           {want: "bad_request", then: "400: Web search options"}, // an option that is never sent
		"openai-400-unsupported-parameter":        {want: `"again"`, then: `"max_completion_tokens":100`},
		"openai-404-model":                        {want: "rejected", then: "does not exist"},
		"openai-429-request-too-large":            {want: "too_long 2500013/2000000"},
		"openai-json-schema":                      {want: `{"city":"Mexico City","country":"Mexico"}`, tokens: 107},
		"openai-length-truncated-json":            {want: `"{\"" truncated`, tokens: 80},
		"openai-parallel-tool-calls":              {want: `delete_file{"path":".env"} create_file{"path":"test.txt"}`, tokens: 117},
		"openai-refusal":                          {want: "refused", tokens: 91},
		"openai-stream-tool-calls":                {want: "get_country{} get_product_name{}", tokens: 404},
		"openrouter-400-context-length":           {want: "too_long 2500021/200000"},
		"openrouter-429-upstream":                 {want: `"again"`},
		"openrouter-reasoning-details":            {want: `"Hello! How can I help yo…"`, tokens: 129},
		"openrouter-stream-error":                 {want: "truncated", tokens: 53},
		"openrouter-text-and-tool-call":           {want: `"I'll search for educatio…" find_education_content{}`, tokens: 616},
		"snowflake-tool-call-empty-finish-reason": {want: `get_weather{"city":"Mexico City"}`, tokens: 623},
	}
	files := testkit.Must(filepath.Glob(filepath.Join(corpora.Dir(t, "providers"), "*.json")))
	testkit.Equal(t, "recordings", len(files), len(cases))

	for _, file := range files {
		name := strings.TrimSuffix(filepath.Base(file), ".json")
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				var r recording
				testkit.Check(t, json.Unmarshal(testkit.Must(os.ReadFile(file)), &r))
				req := instructed()
				req.Sampling.MaxTokens = new(100)
				if strings.Contains(name, "tool") {
					req.Tools = []llm.Tool{{Name: "get_something_by_name", Parameters: llm.ObjectSchema()}}
				} else if strings.Contains(name, "json") {
					req.Schema = llm.ObjectSchema()
				}
				e, c := inTurn(r.answer(), testkit.Say("again")), cases[name]
				client := e.clientAt("https://models.example/v1"+r.Endpoint, "m")
				reply, err := client.Complete(t.Context(), req)
				testkit.Equal(t, "outcome", summarize(reply, err), c.want)
				if err != nil {
					testkit.Fails(t, err, c.then)
					testkit.Equal(t, "attempts", len(e.bodies), 1)
					return
				}
				testkit.Equal(t, "tokens", reply.Usage.TotalTokens, cmp.Or(c.tokens, reply.Usage.TotalTokens))
				if len(reply.Calls) > 0 {
					testkit.Must(client.Complete(t.Context(), nextTurn(t, req, reply)))
				}
				testkit.Contains(t, e.last(), c.then)
			})
		})
	}
}
