package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// A problem is what a body says went wrong.
type problem struct {
	stated  bool // it has an error member, whatever its status
	message string
	param   string
	code    string

	// labels are the code and every other name that the provider gives the error, one on a line.
	labels string
	// generation is what the model wrote, where its provider made an error of that.
	generation string
	// flagged is set if OpenRouter's moderation or a guardrail objected to the content.
	flagged bool
	// retryDelay is the wait that Gemini asks for.
	retryDelay time.Duration
}

// readProblem reads an error body in any of the shapes that providers use.
func readProblem(body []byte) problem {
	root := firstOf(body)
	holder := root
	if choice := firstOf(root["choices"]); choice["error"] != nil {
		holder = choice
	}
	inner := parseObject(holder["error"])
	metadata := parseObject(inner["metadata"])
	stated := cmp.Or(inner.text("message"), holder.text("error"))
	wholeBody := strings.Join(strings.Fields(string(body)), " ")
	p := problem{
		stated:     stated != "",
		message:    cmp.Or(stated, root.text("message"), root.text("detail"), wholeBody, "an empty reply"),
		param:      inner.text("param"),
		code:       strings.Trim(string(inner["code"]), `"`),
		generation: inner.text("failed_generation"),
		flagged:    len(metadata.pick("reasons", "flagged_input", "patterns")) > 0,
		retryDelay: retryDelay(inner),
	}
	p.labels = strings.Join([]string{
		p.code,
		inner.text("type"),
		root.text("type"),
		parseObject(inner["details"]).text("error_code"),
		metadata.text("error_type"),
		metadata.text("limit_source"),
	}, "\n")

	// OpenRouter's own message is only "Provider returned error".
	if raw := metadata.text("raw"); raw != "" {
		upstream := parseObject(firstOf([]byte(raw))["error"])
		p.message += ": " + cmp.Or(upstream.text("message"), raw)
		p.retryDelay = retryDelay(upstream)
	}
	return p
}

// retryDelay returns the wait among the details of one of Google's errors, or 0.
func retryDelay(failure object) time.Duration {
	var details []object
	_ = json.Unmarshal(failure["details"], &details) // other providers have none, or an object
	for _, detail := range details {
		if delay, err := time.ParseDuration(detail.text("retryDelay")); err == nil {
			return delay
		}
	}
	return 0
}

var waitInWords = words(`(?:retry|try again) in ((?:[\d.]+(?:ms|h|m|s))+)\b`)

// askedWait returns how long a provider asks to be left alone, or 0 if it does not say.
func askedWait(header http.Header, p problem) time.Duration {
	if wait, ok := stopwatch.RetryAfter(header); ok {
		return wait
	}
	if milliseconds, err := strconv.ParseUint(header.Get("Retry-After-Ms"), 10, 32); err == nil {
		return time.Duration(milliseconds) * time.Millisecond
	}
	if p.retryDelay > 0 {
		return p.retryDelay
	}
	if match := waitInWords.FindStringSubmatch(p.message); match != nil {
		wait, _ := time.ParseDuration(match[1]) // 0 if it is no duration after all
		return wait
	}
	return 0
}

// firstOf returns the object in data, or the first of a list of them.
func firstOf(data []byte) object {
	if list := []object{}; json.Unmarshal(data, &list) == nil && len(list) > 0 {
		return list[0]
	}
	return parseObject(data)
}
