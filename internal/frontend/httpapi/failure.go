package httpapi

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A failure is an answer other than success.
type failure struct {
	status  int
	code    tasks.Code
	message string
}

func (f *failure) Error() string { return f.message }

func badRequest(format string, args ...any) error {
	return &failure{http.StatusBadRequest, "bad_request", fmt.Sprintf(format, args...)}
}

func notFound(format string, args ...any) error {
	return &failure{http.StatusNotFound, "not_found", fmt.Sprintf(format, args...)}
}

var (
	errUnavailable = &failure{http.StatusServiceUnavailable, "unavailable", "NATS does not answer; /readyz and the log say why"}
	// errCutShort ends a stream that has failed after its first byte.
	errCutShort = errors.New("the answer was cut short")
)

// cutShort marks the failure of a stream, if it has had one.
func cutShort(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w: %w", errCutShort, err)
}

// A problem is the body of every failure.
type problem struct {
	Error tasks.Error `json:"error"`
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	if refusal, ok := errors.AsType[*tasks.Error](err); ok {
		status, known := map[tasks.Code]int{
			tasks.CodeIDUsed:    http.StatusConflict,
			tasks.CodeStoreFull: http.StatusInsufficientStorage,
		}[refusal.Code]
		if !known {
			status = http.StatusBadRequest
		}
		writeJSON(w, status, problem{*refusal})
		return
	}
	f, known := errors.AsType[*failure](err)
	switch tooLarge, _ := errors.AsType[*http.MaxBytesError](err); {
	case known:
	case tooLarge != nil:
		message := fmt.Sprintf("the body is over this route's limit of %d bytes", tooLarge.Limit)
		f = &failure{http.StatusRequestEntityTooLarge, tasks.CodeTooLarge, message}
	case errors.Is(err, client.ErrBusy):
		w.Header().Set("Retry-After", strconv.Itoa(int(client.RetryAfter.Seconds())))
		f = &failure{http.StatusTooManyRequests, "busy", err.Error()}
	case errors.Is(err, store.ErrNoJob):
		f = &failure{http.StatusNotFound, "not_found", fmt.Sprintf("there is no job %.80q; it may have expired", r.PathValue("id"))}
	case errors.Is(err, context.DeadlineExceeded) || r.Context().Err() != nil:
		f = errUnavailable
	default:
		s.cfg.Logger.ErrorContext(r.Context(), "a request has failed", "route", r.Pattern, "error", err)
		f = &failure{http.StatusInternalServerError, tasks.CodeInternal, err.Error()}
	}
	writeJSON(w, f.status, problem{tasks.Error{Code: f.code, Message: f.message}})
}

func unauthorized(message string) error {
	return &failure{http.StatusUnauthorized, "unauthorized", message}
}

func forbidden(reason error) error {
	return &failure{http.StatusForbidden, "forbidden", reason.Error()}
}
