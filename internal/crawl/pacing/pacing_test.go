package pacing

import (
	"net/http"
	"time"

	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAskedPause(t *testing.T) {
	t.Parallel()
	for value, want := range map[string]time.Duration{
		"": 0, "soon": 0, "-5": 0, "0": time.Second, "120": 2 * time.Minute, "99999999999999": 24 * time.Hour,
		"Tue, 01 Jan 2030 00:01:30 GMT": 90 * time.Second, "Mon, 01 Jan 2001 00:00:00 GMT": time.Second,
	} {
		testkit.Equal(t, "Retry-After: "+value, AskedPause(http.Header{"Retry-After": {value}, "Date": {"Tue, 01 Jan 2030 00:00:00 GMT"}}), want)
	}
}
