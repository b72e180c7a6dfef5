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
	KindRejected    ErrorKind = "rejected"    // the key, the account or the model's name: no call will work
	KindTooLong     ErrorKind = "too_long"    // the request does not fit the model
	KindBadRequest  ErrorKind = "bad_request" // something else is wrong with this request
	KindUnavailable ErrorKind = "unavailable" // it may work later
)

// An Error is a failed call.
type Error struct {
	Kind    ErrorKind
	Status  int    // the HTTP status, or 0 if there was no answer
	Message string // the provider's words, without the key

	param      string
	retryAfter time.Duration
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "the model did not answer: " + e.Message
	}
	return fmt.Sprintf("the model's endpoint answered %d: %s", e.Status, e.Message)
}

var tooLong = regexp.MustCompile(`(?i)context[ _](length|window|size)|prompt (is )?too long|request too large`)

// explain turns a failed exchange into an Error. err is go-openai's, if any.
func (c *Client) explain(x *exchange, err error) *Error {
	e := &Error{Kind: KindUnavailable, Status: x.status}
	e.retryAfter, _ = stopwatch.RetryAfter(x.header)
	var code string
	switch {
	case x.status != 0:
		e.Message, e.param, code = readProblem(x.body)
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
	if inner, _ := strconv.Atoi(code); x.status == http.StatusOK && inner >= http.StatusBadRequest {
		e.Status = inner
	}
	switch status := e.Status; {
	case strings.Contains(e.Message, "image input"): // llama.cpp says so with a 500, and OpenRouter with a 404
		e.Kind = KindBadRequest
	case status == http.StatusUnauthorized, status == http.StatusPaymentRequired, status == http.StatusForbidden,
		status == http.StatusNotFound, status == http.StatusMethodNotAllowed,
		code == "insufficient_quota", code == "model_not_found", strings.Contains(e.Message, "API key not valid"):
		e.Kind = KindRejected
	case status == http.StatusRequestEntityTooLarge, status != 0 && tooLong.MatchString(e.Message):
		e.Kind = KindTooLong
	case status == http.StatusRequestTimeout, status == http.StatusTooManyRequests, code == "tool_use_failed":
	case status >= http.StatusBadRequest && status < http.StatusInternalServerError:
		e.Kind = KindBadRequest
	}
	return e
}

// readProblem reads an error body in any of the shapes that providers use.
func readProblem(body []byte) (message, param, code string) {
	type problem struct {
		Error struct {
			Message, Param string
			Code           json.RawMessage
		}
		Message, Detail string
	}
	// A field of another type fails alone, and leaves the rest filled in.
	var p problem
	_ = json.Unmarshal(body, &p)
	if list := []problem{}; json.Unmarshal(body, &list) == nil && len(list) > 0 {
		p = list[0]
	}
	message = cmp.Or(p.Error.Message, p.Message, p.Detail, strings.Join(strings.Fields(string(body)), " "), "an empty reply")
	return message, p.Error.Param, strings.Trim(string(p.Error.Code), `"`)
}
