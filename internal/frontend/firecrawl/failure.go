package firecrawl

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A failure is an answer other than success. None has the status 502, at which the clients send even a POST again.
type failure struct {
	status  int
	Success bool       `json:"success"`
	Code    tasks.Code `json:"code"`
	Message string     `json:"error"`
}

func (f *failure) Error() string { return f.Message }

func failf(status int, code tasks.Code, format string, args ...any) *failure {
	return &failure{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func badRequest(format string, args ...any) error {
	return failf(http.StatusBadRequest, "bad_request", format, args...)
}

// forbidden returns the refusal of a caller, or nil if there is no reason for one.
func forbidden(reason error) error {
	if reason == nil {
		return nil
	}
	return failf(http.StatusForbidden, "forbidden", "%v", reason)
}

// refuseIf returns the refusal of an option that Trawl cannot honour, if it has been given.
func refuseIf(isGiven bool, option, reason string) error {
	if !isGiven {
		return nil
	}
	return badRequest("%s: Trawl cannot honour it; %s", option, reason)
}

var errUnavailable = failf(http.StatusServiceUnavailable, "unavailable", "NATS does not answer; /readyz and the log say why")

func (s *server) fail(c *call, err error) {
	f, isKnown := errors.AsType[*failure](err)
	switch cause, _ := errors.AsType[*tasks.Error](err); {
	case isKnown:
	case cause != nil:
		f = failureOf(cause)
	case errors.Is(err, client.ErrBusy):
		f = failf(http.StatusTooManyRequests, "busy", "%v", err)
	case errors.Is(err, store.ErrNoJob):
		f = failf(http.StatusNotFound, "not_found", "there is no job %.80q; it may have expired", c.PathValue("id"))
	case errors.Is(err, context.DeadlineExceeded) || c.Context().Err() != nil:
		f = errUnavailable
	default:
		s.Logger.ErrorContext(c.Context(), "a request has failed", "route", c.Pattern, "error", err)
		f = failf(http.StatusInternalServerError, tasks.CodeInternal, "%v", err)
	}
	if f.status == http.StatusTooManyRequests {
		c.w.Header().Set("Retry-After", strconv.Itoa(int(client.RetryAfter.Seconds())))
	}
	c.writeJSON(f.status, f)
}

// failureOf returns the answer for a job that was refused, or for a page that could not be read.
func failureOf(cause *tasks.Error) *failure {
	status, isListed := map[tasks.Code]int{
		tasks.CodeInvalidJob:      http.StatusBadRequest,
		tasks.CodeProfile:         http.StatusBadRequest,
		tasks.CodeNoMatch:         http.StatusBadRequest,
		tasks.CodeIDUsed:          http.StatusConflict,
		tasks.CodeTimeout:         http.StatusRequestTimeout,
		tasks.CodeUnsupportedType: http.StatusUnsupportedMediaType,
		tasks.CodeUnreadableFile:  http.StatusUnprocessableEntity,
		tasks.CodeInternal:        http.StatusInternalServerError,
		tasks.CodeNoModel:         http.StatusNotImplemented,
		tasks.CodeStoreFull:       http.StatusInsufficientStorage,
	}[cause.Code]
	switch {
	case isListed:
	case cause.Code.Status() == tasks.StatusBlocked:
		status = http.StatusForbidden
	default:
		status = http.StatusFailedDependency // the site, the browser or the model
	}
	message := cause.Message
	if option, ok := optionNames()[cause.Field]; ok {
		message = option + ": " + strings.TrimPrefix(message, cause.Field+": ")
	}
	return &failure{status: status, Code: cause.Code, Message: message}
}

// optionNames gives, by a job's field, the option from which it comes, where their names differ.
func optionNames() map[string]string {
	return map[string]string{
		"include_tags": "includeTags", "exclude_tags": "excludeTags", "include": "includePaths", "exclude": "excludePaths",
		"depth": "maxDiscoveryDepth", "rate": "delay", "max_concurrency": "maxConcurrency", "locale": "location", "cookies": "headers",
		"screenshot_quality": "quality", "deliver": "webhook", "id": "x-idempotency-key", "inputs": "file",
	}
}
