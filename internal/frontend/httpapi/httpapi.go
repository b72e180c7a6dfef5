// Package httpapi owns the HTTP API. It keeps nothing of its own, so any dispatcher can serve any request.
package httpapi

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/agent/approval"
	"github.com/trawlfleet/trawl/internal/agent/flow"
	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/frontend/dashboard"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// answerTimeout bounds a request that is not a stream, since the store sits out an outage.
const answerTimeout = 30 * time.Second

// A Fleet holds the stores that the API reads and changes.
type Fleet struct {
	*store.Store
	Recipes *recipestore.Store
	Flows   *flow.Store

	Allowances *approval.Allowances
}

// Config describes a handler.
type Config struct {
	// Fleet returns nil until the process has reached NATS.
	Fleet func() *Fleet

	// One of Tokens must come with every request for data. Without any, only
	// requests that name a loopback host are answered.
	Tokens []apitoken.Token

	// Rate is for the domains that the rules give none.
	Rate float64
	// Concurrency is the most tasks at work on a domain.
	Concurrency int
	// Limiter is the one that the workers use, or nil if this process cannot see it.
	Limiter ratelimit.Limiter

	// Runner runs the jobs whose callers wait.
	Runner *client.Runner
	// MCP returns the handler for the token of a name. It is nil where MCP is not offered.
	MCP func(ctx context.Context, tokenName string, canApprove bool) (http.Handler, error)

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
	mux.HandleFunc(mcpPath, s.serveMCP)
	dashboard.Register(mux)
	return s.guard(mux)
}

func (s *server) serve(route route) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if !route.streams {
			timeout := answerTimeout
			if route.maxBody > smallBody {
				timeout += apicall.BodyTimeout
			}
			ctx, cancel := context.WithTimeout(r.Context(), timeout)
			defer cancel()
			r = r.WithContext(ctx)
		}
		w.Header().Set("Cache-Control", "no-store")
		r.Body = http.MaxBytesReader(w, r.Body, route.maxBody)
		c := &call{Request: r, Fleet: s.cfg.Fleet(), w: w}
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
	if route.public {
		return nil
	}
	if err := s.authorize(c, route.neededRights()...); err != nil {
		return err
	}
	switch {
	case c.ContentLength > route.maxBody:
		return &http.MaxBytesError{Limit: route.maxBody}
	case c.Fleet == nil || !c.Conn.Connected():
		return errUnavailable
	}
	return nil
}
