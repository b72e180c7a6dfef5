package streams

import (
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAServiceLeavesASilentServerBeforeItsTasksAreLost(t *testing.T) {
	t.Parallel()
	server := strings.TrimPrefix(testkit.NATS(t), "nats://")
	first, second := testkit.NewRelay(t, "tcp", server), testkit.NewRelay(t, "tcp", server)
	logger, _ := testkit.Logger(t)
	c := testkit.Must(Open(t.Context(), Config{URL: first.Addr + "," + second.Addr, Wait: true, Logger: logger}))
	defer c.Close()

	options := c.NATS.Opts
	if noticedWithin := options.PingInterval * time.Duration(options.MaxPingsOut+1); noticedWithin >= c.cfg.AckWait {
		t.Errorf("silence may go unnoticed for %s, and a worker loses its tasks after %s", noticedWithin, c.cfg.AckWait)
	}
	if c.NATS.ConnectedAddr() == first.Addr {
		first.Hold()
	} else {
		second.Hold()
	}
	testkit.Must(c.Write(t.Context(), TopicCheckpoint.Subject(), 1))
	testkit.Equal(t, "reconnects", c.Reconnects(), 1)
}
