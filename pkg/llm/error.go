package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/stopwatch"
)

// An ErrorKind says what a caller can do about an [Error].
type ErrorKind string

// The kinds of error.
const (
	KindRejected    ErrorKind = "rejected"    // the key, the account, the URL or the model's name: no call will work
	KindTooLong     ErrorKind = "too_long"    // the request does not fit the model
	KindBadRequest  ErrorKind = "bad_request" // something else is wrong with this request
	KindUnavailable ErrorKind = "unavailable" // it may work later
)

// An Error is a failed call.
type Error struct {
	Kind    ErrorKind
	Status  int    // the HTTP status, or 0 if there was no answer
	Message string // the provider's words, without the key

	// Tokens is the size of a request that is too long, and Limit the most that
	// would do. Either is 0 if the provider did not say.
	Tokens, Limit int

	param, code string
	generation  string // what the model wrote, where its provider made an error of that
	retryAfter  time.Duration
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "the model did not answer: " + e.Message
	}
	return fmt.Sprintf("the model's endpoint answered %d: %s", e.Status, e.Message)
}

var (
	tooLong    = words(`context[ _](length|window|size|limit)|(prompt|input) (is )?too long|request too large|input token count|max_new_tokens. must be`)
	tokensSent = words(`(?:requested(?: about)?|resulted in|too long:|request \(|token count \() ?(\d+)`)
	tokenLimit = words(`(?:context length(?: is|:)|context size \(|\blimit|tokens >|allowed \(|must be <=) ?(\d+)`)

	badKey = words(`api key not valid|pass a valid api key|credit balance is too low`)
	// Refusals of a feature that llama.cpp and Ollama send as a 500, and OpenRouter as a 404.
	misfiled = words(`image input|requires --jinja|must alternate|system role not supported|no endpoints found that support`)
)

// explain turns a failed exchange into an Error. err is go-openai's, if any.
func (c *Client) explain(x *exchange, err error) *Error {
	e := &Error{Status: x.status}
	e.retryAfter, _ = stopwatch.RetryAfter(x.header)
	switch {
	case x.status/100 == 3:
		target, _, _ := strings.Cut(x.header.Get("Location"), "?")
		e.Message = fmt.Sprintf("it redirects to %q, where the key is not sent; if you trust that address, make it the base URL", target)
	case x.status != 0:
		p := readProblem(x.body)
		e.Message, e.param, e.code, e.generation = p.message, p.param, p.code, p.generation
	case errors.Is(err, context.DeadlineExceeded):
		e.Message = fmt.Sprintf("no reply within %s", c.cfg.Timeout)
	default:
		e.Message = err.Error()
	}
	if len(c.cfg.APIKey) >= 8 { // a shorter one is a placeholder, and would match ordinary words
		e.Message = strings.ReplaceAll(e.Message, c.cfg.APIKey, "[key]")
	}
	e.Message = fmt.Sprintf("%.500s", e.Message)

	// Gateways report an upstream failure with status 200 and the real one inside.
	if inner, _ := strconv.Atoi(e.code); x.status == http.StatusOK && inner >= http.StatusBadRequest && inner < 600 {
		e.Status = inner
	}
	if e.Kind = e.classify(); !x.sent { // go-openai would not send it
		e.Kind = KindBadRequest
	}
	if e.Kind == KindTooLong {
		e.Tokens, e.Limit = number(tokensSent, e.Message), number(tokenLimit, e.Message)
	}
	return e
}

func (e *Error) classify() ErrorKind {
	switch status := e.Status; {
	case status == 0:
		return KindUnavailable
	case misfiled.MatchString(e.Message), status == http.StatusNotFound && strings.Contains(e.Message, "v1/responses"):
		return KindBadRequest
	case e.code == "context_length_exceeded", status == http.StatusRequestEntityTooLarge, tooLong.MatchString(e.Message):
		return KindTooLong
	case status/100 == 3, status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden,
		status == http.StatusNotFound, status == http.StatusMethodNotAllowed,
		e.code == "insufficient_quota", e.code == "model_not_found", e.code == "invalid_api_key", badKey.MatchString(e.Message):
		return KindRejected
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests,
		e.code == "tool_use_failed", e.code == "json_validate_failed":
		return KindUnavailable
	case status/100 == 4:
		return KindBadRequest
	}
	return KindUnavailable
}

// asReply returns the reply that some providers report as an error, or nil. A
// filter is a refusal. And Groq checks what the model wrote, which is better left
// to the caller, who can tell the model what is wrong with it.
func (e *Error) asReply() *Reply {
	switch {
	case e.code == "content_filter", e.code == "content_policy_violation", e.code == "invalid_prompt",
		e.Status == http.StatusForbidden && strings.Contains(e.Message, "flagged"): // OpenRouter's moderation
		return &Reply{Refusal: e.Message}
	case e.generation != "":
		return &Reply{Text: e.generation}
	}
	return nil
}

func number(pattern *regexp.Regexp, text string) (n int) {
	if m := pattern.FindStringSubmatch(text); m != nil {
		n, _ = strconv.Atoi(m[1]) // digits
	}
	return n
}

// A problem is what a body says went wrong.
type problem struct {
	stated                           bool // it has an error member, whatever its status
	message, param, code, generation string
}

// readProblem reads an error body in any of the shapes that providers use.
func readProblem(body []byte) problem {
	root := firstOf(body)
	holder := root
	if choice := firstOf(root["choices"]); choice["error"] != nil {
		holder = choice
	}
	inner := parseObject(holder["error"])
	stated := cmp.Or(inner.text("message"), holder.text("error"))
	p := problem{
		stated:     stated != "",
		message:    cmp.Or(stated, root.text("message"), root.text("detail"), strings.Join(strings.Fields(string(body)), " "), "an empty reply"),
		param:      inner.text("param"),
		code:       strings.Trim(string(inner["code"]), `"`),
		generation: inner.text("failed_generation"),
	}
	// OpenRouter's own message is only "Provider returned error".
	if raw := parseObject(inner["metadata"]).text("raw"); raw != "" {
		p.message += ": " + cmp.Or(parseObject(firstOf([]byte(raw))["error"]).text("message"), raw)
	}
	return p
}

// firstOf returns the object in data, or the first of a list of them.
func firstOf(data []byte) object {
	if list := []object{}; json.Unmarshal(data, &list) == nil && len(list) > 0 {
		return list[0]
	}
	return parseObject(data)
}
