package testkit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// TokensPerCall is what every answer of a scripted model claims to have used.
const TokensPerCall = 110

// A Model is an OpenAI-compatible endpoint whose answers come from a script.
type Model struct {
	// URL is the value for LLM_BASE_URL.
	URL string

	requests syncList[*Request]
}

// A Request is what a scripted model was sent, and all that it may decide from.
type Request struct {
	Context  context.Context `json:"-"`
	Fields   map[string]any  `json:"-"` // the whole body
	Header   http.Header     `json:"-"`
	Tools    []json.RawMessage
	Messages []Message
}

// A Message is one of a request's.
type Message struct {
	Role, Content string
	Image         string // a data URL
	Calls         string // as JSON
}

// UnmarshalJSON takes content as a string, or as parts.
func (m *Message) UnmarshalJSON(data []byte) error {
	var wire struct {
		Role    string
		Content json.RawMessage
		Calls   json.RawMessage `json:"tool_calls"`
	}
	if err := json.Unmarshal(data, &wire); err != nil {
		return err
	}
	m.Role, m.Calls = wire.Role, string(wire.Calls)
	if wire.Content == nil || json.Unmarshal(wire.Content, &m.Content) == nil {
		return nil
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(wire.Content, &parts)
	for _, part := range parts {
		m.Content, m.Image = m.Content+part.Text, m.Image+part.Image.URL
	}
	return err
}

// An Answer is an HTTP response.
type Answer struct {
	Status int
	Header http.Header
	Body   string
}

// NewModel starts a model that answers each request as script says.
func NewModel(t *testing.T, script func(*Request) Answer) *Model {
	t.Helper()
	m := &Model{}
	m.URL = NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		req := &Request{Context: r.Context(), Header: r.Header}
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the caller has gone
		}
		if json.Unmarshal(body, req) != nil || json.Unmarshal(body, &req.Fields) != nil || r.URL.Path != "/v1/chat/completions" {
			t.Errorf("the model was sent %s %.200s", r.URL, body)
			return
		}
		m.requests.add(req)

		answer := script(req)
		maps.Copy(w.Header(), answer.Header)
		w.WriteHeader(cmp.Or(answer.Status, http.StatusOK))
		_, _ = io.WriteString(w, answer.Body)
	})).URL + "/v1"
	return m
}

// Requests returns the requests so far, in order.
func (m *Model) Requests() []*Request { return m.requests.all() }

// Last returns the last message, which shows the current page.
func (r *Request) Last() string { return r.Messages[len(r.Messages)-1].Content }

// Shows reports whether the last message holds text.
func (r *Request) Shows(text string) bool { return strings.Contains(r.Last(), text) }

// Find returns the first group of pattern in the last message, or "".
func (r *Request) Find(pattern string) string {
	if m := regexp.MustCompile(pattern).FindStringSubmatch(r.Last()); m != nil {
		return m[1]
	}
	return ""
}

// URL returns the current page's.
func (r *Request) URL() string { return r.Find(`(?m)^URL: (.*)$`) }

// Ref returns the ref of the element with this role and name, or "".
func (r *Request) Ref(role, name string) string {
	return r.Find(regexp.QuoteMeta(fmt.Sprintf("%s %q [ref=", role, name)) + `(e\d+)\]`)
}

// Turn returns how often the model has answered in this conversation.
func (r *Request) Turn() (n int) {
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			n++
		}
	}
	return n
}

// Say answers with text.
func Say(text string) Answer { return completion(map[string]any{"role": "assistant", "content": text}) }

// Found answers a request to read a page with data.
func Found(data any) Answer {
	return Say(string(Must(json.Marshal(map[string]any{"found": true, "needs_action": false, "selects": false, "data": data}))))
}

// WorkedOut is Found for data with a value that follows from some words of the page.
func WorkedOut(data any, pointer, quote string) Answer {
	return Say(string(Must(json.Marshal(map[string]any{
		"found": true, "needs_action": false, "selects": false, "data": data,
		"worked_out": []any{map[string]string{"pointer": pointer, "quote": quote}},
	}))))
}

// Picked answers a request to read a page under a prompt that picks among like
// pages. data is nil for a page that it leaves out, and condition may be empty.
func Picked(data any, condition string) Answer {
	return Say(string(Must(json.Marshal(map[string]any{"found": data != nil, "selects": true, "condition": condition, "data": data}))))
}

// SitePage answers a request to read a page for a site's record. next has the numbers of the links to follow.
func SitePage(data map[string]any, isUnrelated bool, next ...int) Answer {
	return Say(string(Must(json.Marshal(map[string]any{
		"unrelated": isUnrelated, "found": len(data) > 0, "data": data, "next": append([]int{}, next...),
	}))))
}

// NotFound answers a request to read a page with nothing.
func NotFound() Answer { return Say(`{"found":false,"needs_action":true,"selects":false,"data":null}`) }

// Call answers with a call of a tool, whose arguments are names and values in turn.
func Call(tool string, args ...any) Answer {
	object := map[string]any{}
	for pair := range slices.Chunk(args, 2) {
		object[pair[0].(string)] = pair[1]
	}
	return RawCalls(tool, string(Must(json.Marshal(object))))
}

// Done answers with a call of done, which declares what the task wants, that it takes no
// judgment, and that it is not for all of several things.
func Done(wants string, data any) Answer {
	return Call("done", "data", data, "wants", wants, "judged", false, "all", false)
}

// RawCalls answers with calls, given as tools and their arguments' text in turn.
func RawCalls(toolsAndArgs ...string) Answer {
	var calls []any
	for pair := range slices.Chunk(toolsAndArgs, 2) {
		calls = append(calls, map[string]any{
			"id": fmt.Sprint("call_", len(calls)), "type": "function", "function": map[string]string{"name": pair[0], "arguments": pair[1]},
		})
	}
	return completion(map[string]any{"role": "assistant", "tool_calls": calls})
}

func completion(message map[string]any) Answer {
	return Answer{Body: string(Must(json.Marshal(map[string]any{
		"choices": []any{map[string]any{"message": message, "finish_reason": "stop"}},
		"usage":   map[string]int{"prompt_tokens": TokensPerCall - 10, "completion_tokens": 10, "total_tokens": TokensPerCall},
	})))}
}

// ReadProduct is a script that reads the demo site's product pages.
func ReadProduct(r *Request) Answer {
	price := r.Find(`\| \$([\d.]+) \|`)
	if price == "" {
		return NotFound()
	}
	return Found(map[string]any{"name": r.Find(`(?m)^# (.*)$`), "price": json.Number(price)})
}
