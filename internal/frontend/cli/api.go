package cli

import (
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/firecrawl"
	"github.com/trawlfleet/trawl/internal/frontend/httpapi"
	"github.com/trawlfleet/trawl/internal/frontend/mcpserver"
	"github.com/trawlfleet/trawl/internal/store"
)

// api returns the HTTP API, Firecrawl's and the dashboard of a dispatcher or of `trawl serve`.
func (s *session) api(backend roles.Backend) http.Handler {
	fleet := func() *httpapi.Fleet {
		st := backend.Store()
		if st == nil {
			return nil
		}
		return apiFleet(st)
	}
	cfg := httpapi.Config{
		Fleet: fleet, Tokens: s.settings.APITokens, Rate: s.settings.Rate, Concurrency: s.settings.Concurrency,
		Limiter: backend.Limiter, Runner: client.NewRunner(client.MaxCallers), Logger: s.log,
	}
	if backend.IsWholeFleet {
		cfg.MCP = s.mcpOverHTTP(backend).Handler
	}
	mux := http.NewServeMux()
	mux.Handle("/", httpapi.Handler(cfg))
	mux.Handle("/v2/", firecrawl.Handler(firecrawl.Config{
		Store: backend.Store, Runner: cfg.Runner, Tokens: s.settings.APITokens,
		SearXNG: s.settings.SearXNGURL(), WebhookSecret: s.settings.WebhookSecret,
		IgnoresRobots: s.settings.Robots == "off", Retention: time.Duration(s.settings.Retention), Logger: s.log,
	}))
	return mux
}

// mcpOverHTTP has the tools run as those of `trawl mcp` would beside this fleet.
func (s *session) mcpOverHTTP(backend roles.Backend) *mcpserver.Web {
	web := mcpserver.NewWeb(func() mcpserver.Config {
		settings := s.settings
		settings.NATSURL = backend.Store().Conn.Servers()[0]
		return mcpserver.Config{Settings: &settings, Version: version(), Logger: s.log}
	})
	backend.OnClose(web.Close)
	return web
}

func apiFleet(st *store.Store) *httpapi.Fleet {
	return &httpapi.Fleet{Store: st, Recipes: roles.Recipes(st), Flows: roles.Flows(st), Allowances: roles.Allowances(st)}
}
