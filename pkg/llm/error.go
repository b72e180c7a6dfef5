package llm

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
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

	// RetryAfter is how long the provider asked to be left alone, or 0.
	RetryAfter time.Duration

	problem problem
}

// IsRateLimit reports whether the model is up, and the account must wait its turn.
func (e *Error) IsRateLimit() bool {
	return e.Kind == KindUnavailable && (e.Status == http.StatusTooManyRequests || e.Status == http.StatusPaymentRequired)
}

// IsBilling reports whether the account has no credit, or has reached a limit
// on its spending. Unlike a rate limit, that does not pass.
func (e *Error) IsBilling() bool {
	if e.Status == http.StatusPaymentRequired {
		// OpenRouter's passes when it is for requests in flight, whose cost has yet to settle.
		return e.RetryAfter == 0 && !strings.Contains(e.problem.labels, "in_flight_budget")
	}
	return billingLabel.MatchString(e.problem.labels) || billingMessage.MatchString(e.Message)
}

func (e *Error) Error() string {
	if e.Status == 0 {
		return "the model did not answer: " + e.Message
	}
	return fmt.Sprintf("the model's endpoint answered %d: %s", e.Status, e.Message)
}

var (
	tooLong = words(`context[ _](length|window|size|limit)|(prompt|input) (is )?too long|request too large|` +
		`input token count|max_new_tokens. must be`)
	tokensSent = words(`(?:requested(?: about)?|resulted in|too long:|request \(|token count \() ?(\d+)`)
	tokenLimit = words(`(?:context length(?: is|:)|context size \(|\blimit|tokens >|allowed \(|must be <=) ?(\d+)`)

	billingLabel = words(`insufficient_quota|credit_balance_exhausted|(spend|usage)_limit_(exceeded|reached)|billing_|` +
		`blocked_api_access|organization_on_hold|openrouter_(key_limit|guardrail_budget|workspace_budget)`)
	billingMessage = words(`credit balance is too low|reached your [\w ]*usage limits|exceeded its [\w ]*spending cap|` +
		`credits are depleted|(key|budget) limit exceeded|quota exceeded for metric[^\n]*limit: 0\b`)

	accessLabel   = words(`invalid_api_key|model_not_found|model_decommissioned|invalid_model`)
	accessMessage = words(`api key not valid|api key expired|pass a valid api key|not a valid model id|^invalid model\b|model not exist`)

	// OpenAI sends a reply that ran out of tokens before it began as a 400.
	outOfTokens = words(`model output limit was reached`)

	// Refusals of a feature that llama.cpp and Ollama send as a 500, OpenRouter as a 404, and some gateways as a 429.
	misfiled = words(`image input|requires --jinja|must alternate|system role not supported|` +
		`no endpoints found that support|invalid .?signature.? in .?thinking`)
)

// explain turns a failed exchange into an Error. err is go-openai's, if any.
func (c *Client) explain(x *exchange, err error) *Error {
	e := &Error{Status: x.status}
	switch {
	case x.status/100 == 3:
		target, _, _ := strings.Cut(x.header.Get("Location"), "?")
		e.Message = fmt.Sprintf("it redirects to %q, where the key is not sent; if you trust that address, make it the base URL", target)
	case x.status != 0:
		e.problem = readProblem(x.body)
		e.RetryAfter = askedWait(x.header, e.problem)
		// The message may quote the key, so only the copy that is masked below is kept.
		e.Message, e.problem.message = e.problem.message, ""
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
	if inner, _ := strconv.Atoi(e.problem.code); x.status == http.StatusOK && inner >= http.StatusBadRequest && inner < 600 {
		e.Status = inner
	}
	e.Kind = e.classify()
	if !x.sent { // go-openai would not send it
		e.Kind = KindBadRequest
	}
	if e.Kind == KindTooLong {
		e.Tokens, e.Limit = number(tokensSent, e.Message), number(tokenLimit, e.Message)
	}
	return e
}

func (e *Error) classify() ErrorKind {
	switch status, code := e.Status, e.problem.code; {
	case status == 0:
		return KindUnavailable
	case e.IsBilling():
		return KindRejected
	case misfiled.MatchString(e.Message), status == http.StatusNotFound && strings.Contains(e.Message, "v1/responses"):
		return KindBadRequest
	case code == "context_length_exceeded", status == http.StatusRequestEntityTooLarge, tooLong.MatchString(e.Message):
		return KindTooLong
	case status/100 == 3, status == http.StatusUnauthorized, status == http.StatusForbidden,
		status == http.StatusNotFound, status == http.StatusMethodNotAllowed,
		accessLabel.MatchString(e.problem.labels), accessMessage.MatchString(e.Message):
		return KindRejected
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == http.StatusTooManyRequests,
		status == http.StatusPaymentRequired, code == "tool_use_failed", code == "json_validate_failed":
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
	switch code := e.problem.code; {
	case code == "content_filter", code == "content_policy_violation", code == "invalid_prompt":
		return &Reply{Refusal: e.Message}
	case e.Status == http.StatusForbidden && (e.problem.flagged || strings.Contains(e.Message, "flagged")):
		return &Reply{Refusal: e.Message}
	case outOfTokens.MatchString(e.Message), strings.Contains(e.problem.labels, "max_tokens_exceeded"):
		return &Reply{Truncated: true}
	case e.problem.generation != "":
		return &Reply{Text: e.problem.generation}
	}
	return nil
}

func number(pattern *regexp.Regexp, text string) (n int) {
	if m := pattern.FindStringSubmatch(text); m != nil {
		n, _ = strconv.Atoi(m[1]) // digits
	}
	return n
}
