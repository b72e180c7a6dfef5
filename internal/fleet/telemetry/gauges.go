package telemetry

import (
	"context"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// gaugeTimeout keeps a scrape within Prometheus's ten seconds, whatever is down.
const gaugeTimeout = 3 * time.Second

// Gauges read a process's present state. A nil one does not apply to its role.
type Gauges struct {
	// Servers asks each server that the process uses, and returns the failures and successes by name.
	Servers func(context.Context) map[string]error

	// Store returns the store, or nil while there is none yet.
	Store func() *store.Store

	// Frontier tells how many shards this dispatcher leads, and their running jobs and open tasks.
	Frontier func() (shards, jobs, tasks int)

	// Deliverer and Scheduler return this dispatcher's, or nil while there is none.
	Deliverer func() *delivery.Deliverer
	Scheduler func() *schedules.Scheduler

	// Browser returns the resident size of the browsers, and their open sessions.
	Browser func(context.Context) (bytes int64, sessions int)
}

type gaugeCollector struct {
	Gauges
	descs []*prometheus.Desc

	up, lag, running, idle                          *prometheus.Desc
	storeBytes, copies, wanted, used, limit         *prometheus.Desc
	leading, shards, jobs, open, browsers, sessions *prometheus.Desc

	deliveries, deliveryLag, deliveryError, schedules *prometheus.Desc
}

func newGaugeCollector(gauges Gauges) *gaugeCollector {
	c := &gaugeCollector{Gauges: gauges}
	gauge := func(name, help string, labels ...string) *prometheus.Desc {
		c.descs = append(c.descs, prometheus.NewDesc(name, help, labels, nil))
		return c.descs[len(c.descs)-1]
	}
	c.up = gauge("trawl_server_up", "Whether this process can use a server.", "server")
	c.lag = gauge("trawl_queue_lag", "Tickets that may run now, and wait for a worker.", "queue")
	c.running = gauge("trawl_queue_running", "Tickets that workers hold.", "queue")
	c.idle = gauge("trawl_queue_idle_slots", "Slots that are asking for a ticket.", "queue")
	c.storeBytes = gauge("trawl_store_bytes", "Size of a store in NATS.", "store")
	c.used = gauge("trawl_storage_bytes", "What the NATS account stores, all copies counted.")
	c.limit = gauge("trawl_storage_limit_bytes", "What the NATS account may store, if it has a limit.")
	c.copies = gauge("trawl_store_copies", "Servers whose copy of a store is up to date.", "store")
	c.wanted = gauge("trawl_store_replicas", "Servers that should keep a copy of a store.", "store")
	c.leading = gauge("trawl_dispatcher_leading", "Whether this dispatcher leads any shard.")
	c.shards = gauge("trawl_dispatcher_shards", "Shards that this dispatcher leads.")
	c.jobs = gauge("trawl_jobs_running", "Jobs that have not ended.")
	c.open = gauge("trawl_tasks_open", "Tasks that have no result yet, released or not.")
	c.browsers = gauge("trawl_browser_memory_bytes", "Resident size of the browser's processes.")
	c.sessions = gauge("trawl_browser_sessions", "Open browser sessions.")
	c.deliveries = gauge("trawl_deliveries_pending", "Jobs whose results have not all reached a destination.", "destination", "state")
	c.deliveryLag = gauge("trawl_delivery_lag", "Results that wait for a destination.", "destination")
	c.deliveryError = gauge("trawl_delivery_last_error_timestamp_seconds",
		"When a pending delivery last failed. The message is in `trawl status` and the log.", "destination", "code")
	c.schedules = gauge("trawl_schedules", "Schedules that are active or paused, and of those the rejected and the failing.", "state")
	return c
}

func (c *gaugeCollector) Describe(out chan<- *prometheus.Desc) {
	for _, desc := range c.descs {
		out <- desc
	}
}

// Collect leaves out what cannot be read just now, since a zero would be a lie.
func (c *gaugeCollector) Collect(out chan<- prometheus.Metric) {
	ctx, cancel := context.WithTimeout(context.Background(), gaugeTimeout)
	defer cancel()
	set := func(desc *prometheus.Desc, value int64, labels ...string) {
		out <- prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
	}

	var reading sync.WaitGroup
	defer reading.Wait()
	if c.Servers != nil {
		reading.Go(func() {
			for server, err := range c.Servers(ctx) {
				set(c.up, oneIf(err == nil), server)
			}
		})
	}
	if c.Store != nil {
		reading.Go(func() { c.collectQueue(ctx, set) })
	}
	if c.Frontier != nil {
		shards, jobs, open := c.Frontier()
		set(c.leading, oneIf(shards > 0))
		set(c.shards, int64(shards))
		set(c.jobs, int64(jobs))
		set(c.open, int64(open))
	}
	if c.Deliverer != nil {
		reading.Go(func() { c.collectDeliveries(ctx, set) })
	}
	if c.Scheduler != nil {
		c.collectSchedules(set)
	}
	if c.Browser != nil {
		bytes, sessions := c.Browser(ctx)
		set(c.browsers, bytes)
		set(c.sessions, int64(sessions))
	}
}

func (c *gaugeCollector) collectQueue(ctx context.Context, set func(*prometheus.Desc, int64, ...string)) {
	q := c.Store()
	if q == nil {
		return
	}
	for _, role := range message.Roles() {
		if load, err := q.Tickets.Load(ctx, role); err == nil {
			set(c.lag, int64(load.Waiting), string(role))
			set(c.running, int64(load.Running), string(role))
			set(c.idle, int64(load.Idle), string(role))
		}
	}
	stores, _ := q.Conn.Streams(ctx) // trawl_server_up tells of the failure
	for _, store := range stores {
		set(c.storeBytes, store.Bytes, store.Name)
		set(c.copies, int64(store.Copies), store.Name)
		set(c.wanted, int64(store.Replicas), store.Name)
	}
	if used, limit, err := q.Conn.Storage(ctx); err == nil {
		set(c.used, used)
		if limit > 0 {
			set(c.limit, limit)
		}
	}
}

func oneIf(holds bool) int64 {
	if holds {
		return 1
	}
	return 0
}
