package streams

import (
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func setup(t *testing.T) *Conn {
	t.Helper()
	logger, _ := testkit.Logger(t)
	c := testkit.Must(Open(t.Context(), Config{URL: testkit.NATS(t), Logger: logger}))
	t.Cleanup(c.Close)
	return c
}
