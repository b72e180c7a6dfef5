// Package firecrawl owns the routes of Firecrawl's v2 API. It translates each request to one of Trawl's
// jobs, and keeps only a cache of its own, so any dispatcher can answer for any job.
package firecrawl

import (
	"cmp"
	"context"
	"log/slog"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// storeTimeout bounds a request that waits only for the store, which sits out an outage.
	storeTimeout = 30 * time.Second
	// defaultWait is how long a request that gives no timeout waits for its job, turns at the site included.
	defaultWait = 5 * time.Minute

	maxWatchers = 256
	maxUploads  = 16
)

// Config describes a handler.
type Config struct {
	// Store returns nil until the process has reached NATS.
	Store func() *store.Store
	// Runner runs the jobs whose callers wait.
	Runner *client.Runner

	// One of Tokens must be the key of every request. Without any, every
	// key will do, and only requests that name a loopback host are answered.
	Tokens []apitoken.Token

	// SearXNG is the base URL of the search engine, or nil if there is none.
	SearXNG *url.URL
	// WebhookSecret names the secret with which webhooks are signed. Without one, they are not.
	WebhookSecret string
	// IgnoresRobots is set if the workers are known not to obey robots.txt.
	IgnoresRobots bool
	// Retention is how long a job is kept after it has ended; 0 is for ever.
	Retention time.Duration

	Logger *slog.Logger
}

type server struct {
	Config
	cache             *cache
	watchers, uploads *semaphore.Weighted
}

// A handler returns the answer to a call, or nil if it has written that itself.
type handler func(*call) (answer any, err error)

// Handler serves the API under /v2.
func Handler(cfg Config) http.Handler {
	s := &server{Config: cfg, cache: newCache(), watchers: semaphore.NewWeighted(maxWatchers), uploads: semaphore.NewWeighted(maxUploads)}
	const read, submit = apitoken.Read, apitoken.Submit
	mux := http.NewServeMux()
	route := func(pattern string, handle handler, needs ...apitoken.Right) {
		mux.Handle(pattern, s.serve(handle, needs))
	}

	route("POST /v2/scrape", s.scrape, submit, read)
	route("POST /v2/map", s.mapSite, submit, read)
	route("POST /v2/search", s.search, submit, read)
	route("POST /v2/parse", s.parse, submit, read)

	route("POST /v2/crawl", s.startCrawl, submit)
	route("POST /v2/batch/scrape", s.startBatch, submit)
	route("POST /v2/extract", s.startExtract, submit)
	route("POST /v2/agent", s.startAgent, submit)

	route("GET /v2/crawl/active", withTimeout(listActive), read)
	for path, kind := range map[string]tasks.Kind{"/v2/crawl/{id}": tasks.KindCrawl, "/v2/batch/scrape/{id}": tasks.KindScrape} {
		route("GET "+path, func(c *call) (any, error) { return s.statusOrWatch(c, kind) }, read)
		route("GET "+path+"/errors", withTimeout(func(c *call) (any, error) { return listErrors(c, kind) }), read)
		route("DELETE "+path, withTimeout(func(c *call) (any, error) { return cancel(c, kind) }), submit)
	}
	route("GET /v2/extract/{id}", withTimeout(s.extractStatus), read)
	route("GET /v2/agent/{id}", withTimeout(s.agentStatus), read)
	route("DELETE /v2/agent/{id}", withTimeout(func(c *call) (any, error) { return cancel(c, tasks.KindAgent) }), submit)

	route("GET /v2/team/credit-usage", creditUsage)
	route("/v2/", func(c *call) (any, error) {
		return nil, failf(http.StatusNotFound, "not_found", "Trawl has no route %.20s %.200s; docs/firecrawl.md lists those that it has",
			c.Method, c.URL.Path)
	})
	return mux
}

func (s *server) serve(handle handler, needs []apitoken.Right) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		c := &call{Request: r, Store: s.Store(), w: w}
		var answer any
		err := s.admit(c, needs)
		if err == nil {
			answer, err = handle(c)
		}
		switch {
		case err != nil:
			c.Request = r // without the handler's own time limit, which has been released
			s.fail(c, err)
		case answer != nil:
			c.writeJSON(http.StatusOK, answer)
		}
	}
}

func withTimeout(handle handler) handler {
	return func(c *call) (any, error) {
		ctx, cancel := context.WithTimeout(c.Context(), storeTimeout)
		defer cancel()
		c.Request = c.WithContext(ctx)
		return handle(c)
	}
}

// admit holds a call to its token's rights, and notes the token's name in it.
func (s *server) admit(c *call, needs []apitoken.Right) error {
	if err := s.authorize(c, needs); err != nil {
		return err
	}
	if c.Store == nil || !c.Conn.Connected() {
		return errUnavailable
	}
	return nil
}

func (s *server) authorize(c *call, needs []apitoken.Right) error {
	if len(s.Tokens) == 0 {
		return forbidden(cmp.Or(apicall.CheckHost(c.Request), apicall.CheckOrigin(c.Request, false)))
	}
	token := apitoken.Find(s.Tokens, c.key())
	if token == nil {
		c.w.Header().Set("WWW-Authenticate", "Bearer")
		return failf(http.StatusUnauthorized, "unauthorized", "the API key must be TRAWL_API_TOKEN, or one of TRAWL_API_TOKENS")
	}
	c.tokenName = token.Name
	return forbidden(apicall.CheckRights(token, needs))
}

// creditUsage is what some clients test a key with. Trawl counts no credits, so there are always plenty.
func creditUsage(*call) (any, error) {
	return success{true, map[string]int{"remainingCredits": 1_000_000_000}}, nil
}
