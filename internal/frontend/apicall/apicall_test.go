package apicall_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestOnlyTheOwnOriginPasses(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		site, origin             string
		withTokens, withoutToken bool
	}{
		{"", "", true, true},
		{"none", "", true, true},
		{"same-origin", "http://localhost:8080", true, true},
		{"same-origin", "https://behind-a-proxy.example", true, false},
		{"same-site", "http://localhost:3000", false, false},
		{"cross-site", "", false, false},
		{"", "http://localhost:3000", false, false},
		{"", "null", false, false},
	} {
		r := httptest.NewRequestWithContext(t.Context(), http.MethodPost, "http://localhost:8080/", nil)
		r.Header.Set("Sec-Fetch-Site", c.site)
		r.Header.Set("Origin", c.origin)
		passes := []bool{apicall.CheckOrigin(r, true) == nil, apicall.CheckOrigin(r, false) == nil}
		testkit.Equal(t, fmt.Sprintf("%q from %q", c.site, c.origin), passes, []bool{c.withTokens, c.withoutToken})
	}
}
