package httpapi

import (
	"net/http"

	"github.com/trawlfleet/trawl/internal/credentials/apitoken"
)

const mcpPath = "/mcp"

// serveMCP admits a caller who may submit and read, and tells the MCP server whether it may approve too.
func (s *server) serveMCP(w http.ResponseWriter, r *http.Request) {
	c := &call{Request: r, Fleet: s.cfg.Fleet(), w: w}
	if s.cfg.MCP == nil {
		s.fail(w, r, notFound("only `trawl serve` offers MCP; beside a fleet, run `trawl mcp` with its NATS_URL"))
		return
	}
	err := s.admit(c, route{needs: apitoken.Submit, alsoNeeds: apitoken.Read, maxBody: 4 << 20})
	var handler http.Handler
	if err == nil {
		canApprove := s.authorize(c, apitoken.Approve) == nil
		handler, err = s.cfg.MCP(r.Context(), c.tokenName, canApprove)
	}
	if err != nil {
		s.fail(w, r, err)
		return
	}
	handler.ServeHTTP(w, r)
}
