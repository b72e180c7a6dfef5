package llm_test

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestWhatACallCosts(t *testing.T) {
	t.Parallel()
	prices := testkit.Must(llm.ParsePrices([]byte(`{"m":{"input":4,"cached":1,"cache_write":5,"output":10,
		"long_above":5000,"long":{"input":8,"output":20}}}`)))
	const tokens = `"prompt_tokens":1000,"completion_tokens":100`
	for members, want := range map[string]float64{
		tokens: 0.005,
		tokens + `,"prompt_tokens_details":{"cached_tokens":200,"cache_write_tokens":700}`:  0.0051,
		tokens + `,"cache_creation_input_tokens":1000`:                                      0.006,
		`"prompt_tokens":10000,"completion_tokens":100`:                                     0.082,
		tokens + `,"cost":0.25,"cost_details":{"upstream_inference_cost":0.25}`:             0.25,
		tokens + `,"cost":0.25,"is_byok":true,"cost_details":{"upstream_inference_cost":1}`: 1.25,
		tokens + `,"cost":0`:    0,
		tokens + `,"cost":null`: 0.005,
		tokens + `,"cost":-1`:   0.005,
	} {
		for _, body := range []string{
			`{"choices":[{"message":{"content":"x"}}],"usage":{` + members + `}}`,
			`data: {"choices":[{"delta":{"content":"x"},"finish_reason":"stop"}],"usage":{` + members + `}}`,
		} {
			client := testkit.Must(llm.New(llm.Config{Model: "m", Prices: prices, Transport: inTurn(testkit.Answer{Body: body})}))
			testkit.Equal(t, body, testkit.Must(client.Complete(t.Context(), hello())).Usage.CostUSD, tasks.Dollars(want))
		}
	}
}

func TestResponsesCountsCacheWrites(t *testing.T) {
	t.Parallel()
	e := inTurn(testkit.Answer{Body: `{"status":"completed","output":[],
		"usage":{"input_tokens":90,"output_tokens":10,"input_tokens_details":{"cached_tokens":20,"cache_write_tokens":64}}}`})
	usage := testkit.Must(e.clientAt(llm.DefaultBaseURL+"/responses", "m").Complete(t.Context(), hello())).Usage
	testkit.Equal(t, "tokens", []int64{usage.TotalTokens, usage.CachedTokens, usage.CacheWriteTokens}, []int64{100, 20, 64})
}

func TestWhoseCostIsKnown(t *testing.T) {
	t.Parallel()
	const gateway = "http://gateway.example/v1"
	for _, c := range []struct {
		baseURL, model string
		isKnown        bool
	}{
		{"", llm.DefaultModel, true},
		{"", llm.DefaultModel + "-2030-01-31", true},
		{"", llm.DefaultModel + "-turbo", false},
		{"https://acme.openai.azure.com", llm.DefaultModel, true},
		{"https://api.groq.com/openai/v1", llm.DefaultModel, false},
		{"https://openrouter.ai/api/v1", "acme/newest", true},
		{gateway, llm.DefaultModel, true},
		{gateway, "claude-sonnet-5-5", true},
		{gateway, "default", false},
		{"http://127.0.0.1:11434/v1", "gpt-oss-20b", false},
	} {
		testkit.Equal(t, c.baseURL+" "+c.model, inTurn().clientAt(c.baseURL, "").KnowsCost(c.model), c.isKnown)
	}
}
