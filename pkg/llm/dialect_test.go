package llm_test

import (
	"net/http"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/dataschema"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

// refusing refuses each request that holds one of the texts, with the words that
// go with it, and gives any other the answer.
func refusing(answer testkit.Answer, status int, complaints map[string]string) *endpoint {
	return &endpoint{script: func(_ *http.Request, body map[string]any) testkit.Answer {
		for text, complaint := range complaints {
			if strings.Contains(encode(body), text) {
				return problem(status, complaint)
			}
		}
		return answer
	}}
}

// settle makes a call twice, and checks that the second needs no negotiation.
func settle(t *testing.T, e *endpoint, client *llm.Client, req llm.Request) *llm.Reply {
	t.Helper()
	testkit.Must(client.Complete(t.Context(), req))
	before := len(e.bodies)
	reply := testkit.Must(client.Complete(t.Context(), req))
	testkit.Equal(t, "attempts the next time", len(e.bodies)-before, 1)
	return reply
}

func TestASchemaGoesInTheBestWayLeft(t *testing.T) {
	t.Parallel()
	const data = `{"n":1}`
	complaints := map[string]string{}
	for _, step := range []struct {
		answer    testkit.Answer
		sent      string
		complaint string
	}{
		{testkit.Say(data), `"type":"json_schema"`, "This response_format type is unavailable"},
		{testkit.RawCalls("answer", data), `"tools":`, "tiny does not support tools"},
		{testkit.Say(data), `"type":"json_object"`, "response_format is not supported"},
		{testkit.Say("```\n" + data + "\n```"), "fit this JSON Schema", ""},
	} {
		e := refusing(step.answer, 400, complaints)
		testkit.Equal(t, step.sent, summarize(settle(t, e, e.client(), reading()), nil), data)
		testkit.Contains(t, e.last(), step.sent)
		complaints[step.sent] = step.complaint
	}
}

func TestOneJobsFaultIsNotHeldAgainstTheModel(t *testing.T) {
	t.Parallel()
	e := inTurn(problem(400, "Invalid schema for response_format 'answer'"), testkit.Say("{}"))
	client := e.client()
	for range 2 {
		testkit.Must(client.Complete(t.Context(), reading()))
	}
	testkit.Contains(t, e.last(), `"type":"json_schema"`)
}

func TestComplaints(t *testing.T) {
	t.Parallel()
	req := nextTurn(t, acting(), &llm.Reply{Calls: []llm.ToolCall{{ID: "a", Name: "click", Args: "{}"}}})
	req.Model, req.Messages[1].Image = "big-vision", []byte("jpeg")
	for complaint, sent := range map[string]string{
		"Thinking mode does not support this tool_choice":         `"tools":`,
		"big-vision does not support tools":                       `"image_url"`,
		"The reasoning_content must be passed back":               `"reasoning_content":""`,
		"Function call is missing a thought_signature, for tools": "skip_thought_signature_validator",
		"System role not supported":                               `"text":"Be brief.\n\nhi"`,
	} {
		e := inTurn(problem(400, complaint), testkit.Call("click"))
		settle(t, e, e.client(), req)
		testkit.Contains(t, e.last(), sent)
	}
}

func TestImages(t *testing.T) {
	t.Parallel()
	req := nextTurn(t, acting(), &llm.Reply{Calls: []llm.ToolCall{{ID: "a", Name: "click"}, {ID: "b", Name: "click"}}})
	req.Messages[3].Image = []byte("jpeg")

	e := inTurn(testkit.Call("click"))
	testkit.Must(e.client().Complete(t.Context(), req))
	testkit.Contains(t, e.last(), `"tool_call_id":"b"},{"content":[{"text":"Screenshot:\n`+pageLine+`","type":"text"},`+
		`{"image_url":{"url":"data:image/jpeg;base64,anBlZw=="},"type":"image_url"}],"role":"user"}]`)

	e = refusing(testkit.Call("click"), 500, map[string]string{"image_url": "image input is not supported"})
	client := e.client()
	testkit.Equal(t, "at first", client.TakesImages(""), true)
	settle(t, e, client, req)
	testkit.Equal(t, "after a refusal", []bool{client.TakesImages(""), client.TakesImages("another")}, []bool{false, true})
}

func TestAModelWithoutToolCalling(t *testing.T) {
	t.Parallel()
	const written = `{"name": "click", "arguments": {"ref":"e1"}}`
	e := refusing(testkit.Say("I will. "+written), 400, map[string]string{`"tools":`: "tiny does not support tools"})
	client := e.client()
	reply := settle(t, e, client, acting())
	testkit.Equal(t, "reply", summarize(reply, nil), `"I will." `+clicked)

	format := e.bodies[1]["response_format"].(map[string]any)["json_schema"].(map[string]any)
	schema := testkit.Must(dataschema.Compile([]byte(encode(format["schema"]))))
	testkit.Check(t, schema.Check([]byte(`{"name":"done","arguments":{"data":[[]]}}`)))
	testkit.Fails(t, schema.Check([]byte(`{"name":"done","arguments":{"ref":"e1"}}`)))

	reply.Calls = append(reply.Calls, llm.ToolCall{ID: "b", Name: "done"})
	testkit.Must(client.Complete(t.Context(), nextTurn(t, acting(), reply)))
	testkit.Contains(t, e.last(), "- click: Click an element.",
		strings.Trim(encode("I will.\n\n"+written), `"`), `"role":"assistant"},{"content":"Done.\n\nDone.\n`+pageLine+`","role":"user"}]`)
}

func TestToolsThatAServerDropsInSilence(t *testing.T) {
	t.Parallel()
	// dropping counts the messages alone, and calls a tool only if they tell of one.
	dropping := func(call string) *endpoint {
		return &endpoint{script: func(_ *http.Request, body map[string]any) testkit.Answer {
			messages := encode(body["messages"])
			if strings.Contains(messages, "Click an element.") {
				return counted(call, len(messages)/3)
			}
			return counted("I cannot click.", len(messages)/3)
		}}
	}
	const written = `{"name":"click","arguments":{"ref":"e1"}}`

	e := dropping(written)
	client := e.client()
	reply := testkit.Must(client.Complete(t.Context(), acting()))
	testkit.Equal(t, "reply and calls counted", []any{summarize(reply, nil), int(reply.Usage.Calls)}, []any{clicked, 2})
	testkit.Equal(t, "calls the next time", int(testkit.Must(client.Complete(t.Context(), acting())).Usage.Calls), 1)

	client, req := dropping(written).client(), acting()
	req.Messages[1].Text = strings.Repeat("a long page ", 500)
	testkit.Equal(t, "beside a long page", summarize(client.Complete(t.Context(), req)), `"I cannot click."`)
	req.Messages = append(req.Messages, llm.Message{Role: llm.RoleAssistant, Text: "I cannot click."}, llm.Message{Role: llm.RoleUser, Text: "Do."})
	testkit.Equal(t, "at the second miss", summarize(client.Complete(t.Context(), req)), clicked)

	e = dropping("Nor now.")
	client = e.client()
	for range 2 {
		testkit.Equal(t, "if the prompt is no better", summarize(client.Complete(t.Context(), acting())), `"I cannot click."`)
	}
	testkit.Contains(t, encode(e.bodies[2]), `"tools":`)
}

func TestPlainTextAloneChangesNothing(t *testing.T) {
	t.Parallel()
	req := acting()
	req.Messages[1].Text = strings.Repeat("a page ", 150)
	for name, answers := range map[string][]testkit.Answer{
		"no count":                {counted("Hm.", 0)},
		"a made-up count":         {counted("Hm.", 100)},
		"a count with the tools":  {counted("Hm.", 400)},
		"a model that has called": {testkit.Call("click"), counted("Hm.", 250)},
	} {
		e := inTurn(answers...)
		client := e.client()
		for range 3 {
			testkit.Must(client.Complete(t.Context(), req))
		}
		testkit.Equal(t, name, len(e.bodies), 3)
		testkit.Contains(t, e.last(), `"tools":`)
	}
}

func TestAPromptThatAServerCutsInSilence(t *testing.T) {
	t.Parallel()
	req := hello()
	req.Messages[0].Text = strings.Repeat("word ", 8000)
	for count, want := range map[int]string{
		2050: "too_long 10000/2050", 4096: "too_long 10000/4096",
		100: `"ok"`, 5000: `"ok"`, 8192: `"ok"`,
	} {
		testkit.Equal(t, "outcome", summarize(inTurn(counted("ok", count)).client().Complete(t.Context(), req)), want)
	}
}
