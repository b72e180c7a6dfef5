package robotscache

import (
	"net/http"
	"time"

	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestLifetime(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{"": time.Hour, "public, max-age=60": time.Minute, "max-age=0": time.Hour, "max-age=86400": time.Hour} {
		testkit.Equal(t, "Cache-Control: "+value, lifetime(http.Header{"Cache-Control": {value}}), want)
	}
}
