package llm_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/llm"
)

const key = "sk-very-secret"

// An endpoint is a script without a network, so that tests can run on a fake clock.
type endpoint struct {
	script   func(r *http.Request, body map[string]any) testkit.Answer
	bodies   []map[string]any
	times    []time.Time
	requests []*http.Request
}

func (e *endpoint) RoundTrip(r *http.Request) (*http.Response, error) {
	var body map[string]any
	if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
		return nil, err
	}
	e.bodies, e.times = append(e.bodies, body), append(e.times, time.Now())
	e.requests = append(e.requests, r)
	answer := e.script(r, body)
	return &http.Response{StatusCode: max(answer.Status, http.StatusOK), Header: answer.Header, Body: io.NopCloser(strings.NewReader(answer.Body))}, r.Context().Err()
}

func (e *endpoint) client() *llm.Client { return e.clientAt("", "gpt-4o-mini-2024-07-18") }

func (e *endpoint) clientAt(baseURL, model string) *llm.Client {
	return testkit.Must(llm.New(llm.Config{BaseURL: baseURL, APIKey: key, Model: model, Transport: e}))
}

// last returns the latest request's body, with its keys in order.
func (e *endpoint) last() string { return encode(e.bodies[len(e.bodies)-1]) }

func encode(v any) string { return string(testkit.Must(json.Marshal(v))) }

// inTurn gives each answer once, and then the last for ever.
func inTurn(answers ...testkit.Answer) *endpoint {
	e := &endpoint{}
	e.script = func(*http.Request, map[string]any) testkit.Answer { return answers[min(len(e.bodies), len(answers))-1] }
	return e
}

func problem(status int, message string) testkit.Answer {
	return testkit.Answer{Status: status, Body: `{"error":{"message":` + encode(message) + `}}`}
}

func hello() llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleUser, Text: "hi"}}}
}

// choice answers with a message, given as JSON, that ended for a reason.
func choice(message, reason string) testkit.Answer {
	return testkit.Answer{Body: `{"choices":[{"message":` + message + `,"finish_reason":"` + reason + `"}]}`}
}

// counted answers with text, after a prompt of so many tokens.
func counted(text string, promptTokens int) testkit.Answer {
	return testkit.Answer{Body: fmt.Sprintf(`{"choices":[{"message":{"content":%s}}],"usage":{"prompt_tokens":%d,"completion_tokens":1}}`, encode(text), promptTokens)}
}

func instructed() llm.Request {
	return llm.Request{Messages: []llm.Message{{Role: llm.RoleSystem, Text: "Be brief."}, {Role: llm.RoleUser, Text: "hi"}}}
}

func reading() llm.Request {
	req := instructed()
	req.Schema = llm.ObjectSchema(llm.Property{Name: "n", Schema: []byte(`{"type":"integer"}`)})
	return req
}

func acting() llm.Request {
	req := instructed()
	req.Tools = []llm.Tool{
		{Name: "click", Description: "Click an element.", Parameters: llm.ObjectSchema(
			llm.Property{Name: "ref", Schema: []byte(`{"type":"string"}`)},
			llm.Property{Name: "times", Schema: []byte(`{"type":"integer"}`), Optional: true},
		)},
		{Name: "done", Description: "Finish.", Parameters: llm.ObjectSchema(
			llm.Property{Name: "data", Schema: []byte(`{"type":"array","items":{"$ref":"#"}}`)},
		)},
	}
	return req
}

const pageLine = "URL: https://shop.example/cart"

// nextTurn goes on from a reply as an agent does, and checks the ids of its calls.
func nextTurn(t *testing.T, req llm.Request, reply *llm.Reply) llm.Request {
	t.Helper()
	req.Messages = append(slices.Clone(req.Messages), llm.Message{Role: llm.RoleAssistant, Text: reply.Text, Calls: reply.Calls})
	for _, call := range reply.Calls {
		if slices.ContainsFunc(req.Messages, func(m llm.Message) bool { return m.CallID == call.ID }) {
			t.Errorf("the id %q is empty or used", call.ID)
		}
		req.Messages = append(req.Messages, llm.Message{Role: llm.RoleTool, CallID: call.ID, Text: "Done."})
	}
	req.Messages[len(req.Messages)-1].Text += "\n" + pageLine
	return req
}

// summarize describes the outcome of a call in a line.
func summarize(reply *llm.Reply, err error) string {
	if failure, ok := errors.AsType[*llm.Error](err); ok && failure.Kind == llm.KindTooLong {
		return fmt.Sprintf("%s %d/%d", failure.Kind, failure.Tokens, failure.Limit)
	} else if ok {
		return string(failure.Kind)
	} else if err != nil {
		return err.Error()
	}

	const shown = 24
	var parts []string
	switch text := []rune(reply.Text); {
	case strings.HasPrefix(reply.Text, "{") && json.Valid([]byte(reply.Text)):
		parts = append(parts, compact(reply.Text))
	case len(text) > shown:
		parts = append(parts, fmt.Sprintf("%q", string(text[:shown])+"…"))
	case len(text) > 0:
		parts = append(parts, fmt.Sprintf("%q", reply.Text))
	}
	for _, call := range reply.Calls {
		parts = append(parts, call.Name+compact(call.Args))
	}
	if reply.Refusal != "" {
		parts = append(parts, "refused")
	}
	if reply.Truncated {
		parts = append(parts, "truncated")
	}
	return strings.Join(parts, " ")
}

func compact(text string) string {
	var out bytes.Buffer
	if json.Compact(&out, []byte(text)) != nil {
		return "(not JSON)"
	}
	return out.String()
}
