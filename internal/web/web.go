// Package web owns the HTTP API and the dashboard. Both are doors to the queue,
// and keep nothing of their own, so any dispatcher can serve any request.
package web

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/flow"
	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// answerTimeout bounds a request that is not a stream, since the queue sits out an outage.
	answerTimeout = 30 * time.Second
	// bodyTimeout is how long a request's body may take to arrive.
	bodyTimeout = 5 * time.Minute
)

// A Fleet is what the API is a door to.
type Fleet struct {
	*queue.Queue
	Recipes *library.Library
	Flows   *flow.Store
}

// Config describes a handler.
type Config struct {
	// Fleet returns nil until the process has reached NATS.
	Fleet func() *Fleet

	// Token must come with every request for data. Without one, only requests
	// that name a loopback host are answered.
	Token string

	// Rate is for the domains that the rules give none.
	Rate float64
	// Limiter is the one that the workers use, or nil if this process cannot see it.
	Limiter ratelimit.Limiter

	Logger *slog.Logger
}

type server struct{ cfg Config }

// Handler serves the API under /v1, and the dashboard at /.
func Handler(cfg Config) http.Handler {
	s, mux := &server{cfg}, http.NewServeMux()
	methods := map[string][]string{}
	for _, route := range s.routes() {
		mux.Handle(route.method+" "+route.path, s.serve(route))
		methods[route.path] = append(methods[route.path], route.method)
	}
	// The mux's own refusals are plain text.
	for path, allowed := range methods {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			s.fail(w, r, &failure{http.StatusMethodNotAllowed, "bad_request", "this route takes " + strings.Join(allowed, " or ")})
		})
	}
	mux.HandleFunc("/v1/", func(w http.ResponseWriter, r *http.Request) {
		s.fail(w, r, notFound("there is no route %.200q; /v1/openapi.json lists them", r.URL.Path))
	})
	serveDashboard(mux)
	return s.guard(mux)
}

// A call is one request to the API.
type call struct {
	*http.Request
	*Fleet
	w http.ResponseWriter
}

func (s *server) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !route.streams {
			patience := answerTimeout
			if route.maxBody > smallBody {
				patience += bodyTimeout
			}
			ctx, cancel := context.WithTimeout(r.Context(), patience)
			defer cancel()
			r = r.WithContext(ctx)
		}
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, route.maxBody)
		c := &call{r, s.cfg.Fleet(), w}
		var answer any
		err := s.admit(c, route)
		if err == nil {
			answer, err = route.handle(c)
		}
		switch {
		case errors.Is(err, errCutShort):
			if r.Context().Err() == nil { // or the client has gone
				s.cfg.Logger.WarnContext(r.Context(), "a stream has failed", "route", r.Pattern, "error", err)
			}
			panic(http.ErrAbortHandler) // so that the client does not take a part for the whole
		case err != nil:
			s.fail(w, r, err)
		case answer != nil:
			writeJSON(w, route.status, answer)
		}
	}
}

func (s *server) admit(c *call, route route) error {
	// A filter that was dropped would pass for one that matches everything.
	query, err := url.ParseQuery(c.URL.RawQuery)
	if err != nil {
		return badRequest("the query cannot be read: %v; write %% as %%25, and ; as %%3B", err)
	}
	for name, values := range query {
		if route.query[name] == "" {
			return badRequest("this route has no parameter %.40q; /v1/openapi.json lists those that it has", name)
		}
		if len(values) > 1 {
			return badRequest("%s is given %d times; keep one", name, len(values))
		}
	}
	switch {
	case route.public:
		return nil
	case !s.isAuthorized(c.Request):
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return &failure{http.StatusUnauthorized, "unauthorized", "send TRAWL_API_TOKEN in the header Authorization: Bearer TOKEN"}
	case c.ContentLength > route.maxBody:
		return &http.MaxBytesError{Limit: route.maxBody}
	case c.Fleet == nil || !c.Connected():
		return errUnavailable
	}
	return nil
}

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
		status, known := map[tasks.Code]int{tasks.CodeIDUsed: http.StatusConflict, tasks.CodeStoreFull: http.StatusInsufficientStorage}[refusal.Code]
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
		f = &failure{http.StatusRequestEntityTooLarge, tasks.CodeTooLarge, fmt.Sprintf("the body is over this route's limit of %d bytes", tooLarge.Limit)}
	case errors.Is(err, queue.ErrNoJob):
		f = &failure{http.StatusNotFound, "not_found", fmt.Sprintf("there is no job %.80q; it may have expired", r.PathValue("id"))}
	case errors.Is(err, context.DeadlineExceeded) || r.Context().Err() != nil:
		f = errUnavailable
	default:
		s.cfg.Logger.ErrorContext(r.Context(), "a request has failed", "route", r.Pattern, "error", err)
		f = &failure{http.StatusInternalServerError, tasks.CodeInternal, err.Error()}
	}
	writeJSON(w, f.status, problem{tasks.Error{Code: f.code, Message: f.message}})
}

func writeJSON(w http.ResponseWriter, status int, v any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false) // which keeps URLs readable, as they are in a download
	_ = encoder.Encode(v)        // or the client has gone
}

func (c *call) body() ([]byte, error) {
	controller := http.NewResponseController(c.w)
	_ = controller.SetReadDeadline(time.Now().Add(bodyTimeout)) // a writer that has none is a test's
	defer func() { _ = controller.SetReadDeadline(time.Time{}) }()
	data, err := io.ReadAll(c.Body)
	if err != nil && !errors.As(err, new(*http.MaxBytesError)) {
		err = badRequest("the body did not arrive whole: %v", err)
	}
	return data, err
}

func (c *call) decode(v any) error {
	data, err := c.body()
	if err != nil {
		return err
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(v); err != nil {
		return badRequest("the body is not the JSON that /v1/openapi.json describes: %v", err)
	}
	return nil
}

// number returns a parameter of the query, which is from 0 to most.
func (c *call) number(name string, fallback, most int) (int, error) {
	if !c.URL.Query().Has(name) {
		return fallback, nil
	}
	n, err := strconv.Atoi(c.URL.Query().Get(name))
	if err != nil || n < 0 || n > most {
		return 0, badRequest("%s must be a whole number from 0 to %d", name, most)
	}
	return n, nil
}

// job returns the status of the job in the path, within the time that any answer has.
func (c *call) job() (*tasks.Summary, error) {
	ctx, cancel := context.WithTimeout(c.Context(), answerTimeout)
	defer cancel()
	return c.Status(ctx, c.PathValue("id"))
}
