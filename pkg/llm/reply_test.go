package llm_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

const clicked = `click{"ref":"e1"}`

type replyCase struct {
	req    llm.Request
	answer testkit.Answer
	want   string
}

func replyCases() map[string]replyCase {
	say := testkit.Say
	call := func(args, reason string) testkit.Answer {
		return choice(`{"tool_calls":[{"id":"a","function":{"name":"click","arguments":`+args+`}}]}`, reason)
	}
	const written = `{"name":"click","arguments":{"ref":"e1"}}`
	return map[string]replyCase{
		"think tags":           {hello(), say("<think>a {brace}</think>\n4"), `"4"`},
		"a lone closing tag":   {reading(), say(`Perhaps {"n":1}? No.</think>{"n":2}`), `{"n":2}`},
		"a quoted tag":         {reading(), say(`{"n":"</think>"}`), `{"n":"</think>"}`},
		"cut off in a thought": {reading(), choice(`{"content":"<think>say {\"n\":1}"}`, "length"), "truncated"},
		"content in parts":     {hello(), choice(`{"content":[{"type":"thinking","thinking":[]},{"type":"text","text":"4"}]}`, "stop"), `"4"`},
		"a fence":              {reading(), say("Here:\n```json\n{\"n\":1}\n```\nEnjoy."), `{"n":1}`},
		"a quoted fence":       {reading(), say("{\"n\":\"```7```\"}"), "{\"n\":\"```7```\"}"},
		"cut-off JSON":         {reading(), choice(`{"content":"{\"a\":{\"n\":1}"}`, "length"), `"{\"a\":{\"n\":1}" truncated`},

		"arguments as an object": {acting(), call(`{"ref":"e1"}`, "tool_calls"), clicked},
		"arguments twice quoted": {acting(), call(encode(encode(`{"ref":"e1"}`)), "tool_calls"), clicked},
		"null arguments":         {acting(), call("null", "tool_calls"), "click{}"},
		"cut-off arguments":      {acting(), call(encode(`{"ref":"e`), "length"), "click(not JSON) truncated"},
		"cut before arguments":   {acting(), call(`""`, "length"), "click(not JSON) truncated"},
		"cut off and closed":     {acting(), call(`{"ref":"e1"}`, "length"), "click(not JSON) truncated"},

		"a bare written call":  {acting(), say(written), clicked},
		"in tags":              {acting(), say("Now.\n<tool_call>\n" + written + "\n</tool_call>"), `"Now." ` + clicked},
		"in a fence":           {acting(), say("```json\n" + written + "\n```"), clicked},
		"in a list":            {acting(), say("[TOOL_CALLS][" + written + "]"), clicked},
		"named first":          {acting(), say(`<function=click>{"ref":"e1"}</function>`), clicked},
		"with parameters":      {acting(), say(`{"type":"function","name":"click","parameters":{"ref":"e1"}}`), clicked},
		"flattened":            {acting(), say(`{"name":"click","ref":"e1"}`), clicked},
		"a tag per argument":   {acting(), say("<tool_call>\n<function=click>\n<parameter=ref>\n7\n</parameter>\n<parameter=times>\n2\n</parameter>\n</function>"), `click{"ref":"7","times":2}`},
		"written and cut off":  {acting(), choice(`{"content":`+encode(written[:len(written)-1])+`}`, "length"), "click(not JSON) truncated"},
		"a call in passing":    {acting(), say("The page says " + written), `"The page says {\"name\":\"c…"`},
		"not one of the tools": {acting(), say(`{"name":"Dune"}`), `{"name":"Dune"}`},
		"without tools":        {reading(), say(written), written},

		"a refusal":         {reading(), choice(`{"content":null,"refusal":"No."}`, "stop"), "refused"},
		"a filtered answer": {reading(), choice(`{"content":"{\"n\":1}"}`, "content_filter"), "refused"},
		"a filtered prompt": {reading(), testkit.Answer{Status: 400, Body: `{"error":{"code":"content_filter","message":"Filtered."}}`}, "refused"},
		"a vetoed call":     {acting(), testkit.Answer{Status: 400, Body: `{"error":{"code":"tool_use_failed","message":"Bad.","failed_generation":` + encode(written) + `}}`}, clicked},
		"a stream": {acting(), testkit.Answer{Body: `: wait
data: {"choices":[{"delta":{"content":"Now.","tool_calls":[{"index":0,"id":"a","function":{"name":"click","arguments":"{\"ref\""}}]}}]}
data: {"choices":[{"delta":{"tool_calls":[{"index":0,"function":{"arguments":":\"e1\"}"}}]}}]}
data: [DONE]`}, `"Now." ` + clicked},
	}
}

func TestReplies(t *testing.T) {
	t.Parallel()
	for name, c := range replyCases() {
		e := inTurn(c.answer)
		testkit.Equal(t, name, summarize(e.client().Complete(t.Context(), c.req)), c.want)
		testkit.Equal(t, name+": attempts", len(e.bodies), 1)
	}
}

func TestEveryCallGetsAnIDOfItsOwn(t *testing.T) {
	t.Parallel()
	const function = `"function":{"name":"click"}`
	client := inTurn(choice(`{"tool_calls":[{"id":"a",`+function+`},{"id":"a",`+function+`},{`+function+`}]}`, "tool_calls")).client()
	req := acting()
	for range 2 {
		req = nextTurn(t, req, testkit.Must(client.Complete(t.Context(), req)))
	}
	testkit.Equal(t, "the first id", req.Messages[2].Calls[0].ID, "a")
}

func TestWhatCameWithACallGoesBackToItsModel(t *testing.T) {
	t.Parallel()
	e := inTurn(choice(`{"reasoning_content":"why","reasoning_details":[{"data":"sealed"}],"reasoning":"chatter",
		"tool_calls":[{"id":"a","function":{"name":"click"},"extra_content":{"google":{"thought_signature":"signed"}}}]}`, "tool_calls"))
	client := e.client()
	req := nextTurn(t, acting(), testkit.Must(client.Complete(t.Context(), acting())))
	assistant := func() string {
		testkit.Must(client.Complete(t.Context(), req))
		return encode(e.bodies[len(e.bodies)-1]["messages"].([]any)[2])
	}
	const call = `"function":{"arguments":"{}","name":"click"},"id":"a","type":"function"}]}`
	testkit.Equal(t, "to the same model", assistant(), `{"reasoning_content":"why","reasoning_details":[{"data":"sealed"}],"role":"assistant",`+
		`"tool_calls":[{"extra_content":{"google":{"thought_signature":"signed"}},`+call)
	req.Model = "another"
	testkit.Equal(t, "to another", assistant(), `{"role":"assistant","tool_calls":[{`+call)
}

// FuzzReply takes its input both as a whole body and as a model's words.
func FuzzReply(f *testing.F) {
	for _, c := range replyCases() {
		f.Add(c.answer.Body, uint8(0))
		var body struct {
			Choices []struct{ Message struct{ Content string } }
		}
		if json.Unmarshal([]byte(c.answer.Body), &body) == nil && len(body.Choices) > 0 {
			f.Add(body.Choices[0].Message.Content, uint8(1))
		}
	}
	f.Add(reasonedCall, uint8(2))

	f.Fuzz(func(t *testing.T, input string, mode uint8) {
		asWords, responses, noTools, failed, read := mode&1 != 0, mode&2 != 0, mode&4 != 0, mode&8 != 0, mode&16 != 0
		answer, cfg, req := testkit.Answer{Body: input}, llm.Config{APIKey: key, MaxAttempts: 1}, acting()
		if asWords {
			answer = testkit.Say(input)
		}
		if failed {
			answer.Status = http.StatusBadRequest
		}
		if responses {
			cfg.BaseURL = llm.DefaultBaseURL + "/responses"
		}
		if read {
			req = reading()
		}
		cfg.Transport = &endpoint{script: func(_ *http.Request, body map[string]any) testkit.Answer {
			if noTools && body["tools"] != nil {
				return problem(400, "no tools")
			}
			return answer
		}}

		client := testkit.Must(llm.New(cfg))
		reply, err := client.Complete(t.Context(), req)
		if err != nil {
			if strings.Contains(err.Error(), key) {
				t.Errorf("the key is in %q", err)
			}
			return
		}
		// Whatever was read must be fit to send back.
		if _, err := client.Complete(t.Context(), nextTurn(t, req, reply)); err != nil && strings.Contains(err.Error(), "did not answer") {
			t.Error(err)
		}
	})
}
