package telemetry

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
)

// collectDeliveries adds up the jobs of each destination, so that a schedule's runs make no new series.
func (c *gaugeCollector) collectDeliveries(ctx context.Context, set func(*prometheus.Desc, int64, ...string)) {
	deliverer := c.Deliverer()
	if deliverer == nil {
		return
	}
	type labels struct{ destination, other string }
	lags, counts, lastErrors := map[string]int64{}, map[labels]int64{}, map[labels]int64{}
	for _, d := range deliverer.Pending(ctx) {
		lags[d.To] += int64(d.Lag)
		counts[labels{d.To, string(d.State)}]++
		if d.LastError != nil {
			key := labels{d.To, string(d.LastError.Code)}
			lastErrors[key] = max(lastErrors[key], d.LastErrorAt.Unix())
		}
	}
	for destination, lag := range lags {
		set(c.deliveryLag, lag, destination)
	}
	for key, count := range counts {
		set(c.deliveries, count, key.destination, key.other)
	}
	for key, at := range lastErrors {
		set(c.deliveryError, at, key.destination, key.other)
	}
}

func (c *gaugeCollector) collectSchedules(set func(*prometheus.Desc, int64, ...string)) {
	scheduler := c.Scheduler()
	if scheduler == nil {
		return
	}
	if stats := scheduler.Stats(); stats != nil {
		set(c.schedules, int64(stats.Active), "active")
		set(c.schedules, int64(stats.Paused), "paused")
		set(c.schedules, int64(stats.Rejected), "rejected")
		set(c.schedules, int64(stats.Failing), "failing")
	}
}
