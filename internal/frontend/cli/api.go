package cli

import (
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/firecrawl"
	"github.com/trawlfleet/trawl/internal/frontend/httpapi"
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
	runner := client.NewRunner(client.MaxCallers)
	mux := http.NewServeMux()
	mux.Handle("/", httpapi.Handler(httpapi.Config{
		Fleet: fleet, Tokens: s.settings.APITokens, Rate: s.settings.Rate, Limiter: backend.Limiter, Logger: s.log,
	}))
	mux.Handle("/v2/", firecrawl.Handler(firecrawl.Config{
		Store: backend.Store, Runner: runner, Tokens: s.settings.APITokens, SearXNG: s.settings.SearXNGURL(),
		IgnoresRobots: s.settings.Robots == "off", Retention: time.Duration(s.settings.Retention), Logger: s.log,
	}))
	return mux
}

func apiFleet(st *store.Store) *httpapi.Fleet {
	return &httpapi.Fleet{Store: st, Recipes: roles.Recipes(st), Flows: roles.Flows(st), Allowances: roles.Allowances(st)}
}
