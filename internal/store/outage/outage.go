// Package outage owns how Trawl sits out a server that is down: it waits,
// tries again, and logs once when the trouble starts and once when it ends.
package outage

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

var retryBackoff = stopwatch.Backoff{First: 50 * time.Millisecond, Max: time.Second}

// A Monitor tracks one server for all the goroutines that use it.
type Monitor struct {
	server string
	log    *slog.Logger
	down   atomic.Bool
}

// NewMonitor returns a Monitor that calls its server by the given name.
func NewMonitor(server string, log *slog.Logger) *Monitor {
	return &Monitor{server: server, log: log}
}

// Down records a failure. Only the first of an outage is logged.
func (m *Monitor) Down(err error) {
	if m.down.CompareAndSwap(false, true) {
		m.log.Warn(m.server+" is unavailable; waiting for it", "error", err)
	}
}

// Up records a success, which ends an outage.
func (m *Monitor) Up() {
	if m.down.CompareAndSwap(true, false) {
		m.log.Info(m.server + " is back")
	}
}

// Retry calls try until it succeeds or ctx ends. The time spent does not count
// against the stopwatch timeouts of ctx.
func (m *Monitor) Retry(ctx context.Context, try func() error) error {
	defer stopwatch.Pause(ctx)()
	for n := 1; ; n++ {
		err := try()
		if err == nil {
			m.Up()
			return nil
		}
		if ctx.Err() == nil {
			m.Down(err)
		}
		if err := stopwatch.Sleep(ctx, retryBackoff.Delay(n)); err != nil {
			return err
		}
	}
}
