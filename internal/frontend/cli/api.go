package cli

import (
	"net/http"

	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/frontend/httpapi"
	"github.com/trawlfleet/trawl/internal/store"
)

// api returns the HTTP API and the dashboard of a dispatcher or of `trawl serve`.
func (s *session) api(backend roles.Backend) http.Handler {
	fleet := func() *httpapi.Fleet {
		st := backend.Store()
		if st == nil {
			return nil
		}
		return apiFleet(st)
	}
	return httpapi.Handler(httpapi.Config{
		Fleet: fleet, Tokens: s.settings.APITokens, Rate: s.settings.Rate, Limiter: backend.Limiter, Logger: s.log,
	})
}

func apiFleet(st *store.Store) *httpapi.Fleet {
	return &httpapi.Fleet{Store: st, Recipes: roles.Recipes(st), Flows: roles.Flows(st), Allowances: roles.Allowances(st)}
}
