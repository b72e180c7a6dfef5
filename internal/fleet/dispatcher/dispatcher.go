// Package dispatcher owns the frontier: it admits jobs, turns links into tasks,
// releases tasks fairly, and ends each job with its summary.
//
// It reads its inputs from the log, in order, and writes what it decides to each
// job's journal before acting on it. All else that it knows is in memory.
// After any failure it drops that and starts again from the journals,
// so recovering from an error and from a crash are the same code.
package dispatcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"log/slog"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a dispatcher.
type Config struct {
	Store *store.Store

	// Rules returns the fleet's current rules, for their rates.
	Rules func(context.Context) (domainrules.Rules, error)

	// Rate is for the domains that the rules give none; 0 is unlimited. Workers
	// enforce it; pacing releases by it keeps them from waiting with a slot held.
	Rate float64

	// Concurrency is the most tasks at work on one domain. Default: 4.
	Concurrency int

	// MinApprove refuses a new job that asks for fewer approvals. Default: none.
	MinApprove tasks.Approve
	// AllowScripts admits a job whose actions run its own JavaScript.
	AllowScripts bool

	// SweepInterval is how often lost tickets are looked for. Default: 5 seconds.
	SweepInterval time.Duration

	// CancelGrace is how long a canceled job waits for workers that have gone
	// silent with its tasks. Default: 20 seconds.
	CancelGrace time.Duration

	// Stats is kept up to date for whoever watches. Default: nobody does.
	Stats *Stats

	// Runs are the embedded runs that a job may build on. It is nil in a fleet, which has no data directory.
	Runs *embedded.Runs

	// Retention is how long a job is kept after it has ended; 0 is for ever.
	Retention time.Duration
	// MaxTransient is how many jobs whose callers have waited for them are kept, unless Retention is 0. Default: 10,000.
	MaxTransient int

	// Destinations checks those that a new job names.
	Destinations destination.Opener
	// Deliverer and Scheduler work while this dispatcher leads. Without a Scheduler, a job with a schedule is refused.
	Deliverer *delivery.Deliverer
	Scheduler *schedules.Scheduler

	Logger *slog.Logger
}

// A Dispatcher is the service. Of several on one fleet, one leads and the rest stand by.
type Dispatcher struct {
	cfg Config
	id  string
}

// New returns a Dispatcher.
func New(cfg Config) *Dispatcher {
	cfg.Concurrency = cmp.Or(cfg.Concurrency, 4)
	cfg.SweepInterval = cmp.Or(cfg.SweepInterval, 5*time.Second)
	cfg.CancelGrace = cmp.Or(cfg.CancelGrace, 20*time.Second)
	cfg.MaxTransient = cmp.Or(cfg.MaxTransient, 10_000)
	cfg.Stats = cmp.Or(cfg.Stats, &Stats{})
	return &Dispatcher{cfg: cfg, id: rand.Text()}
}

// Run dispatches until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) error {
	janitor := newJanitor(d.cfg)
	stopJanitor := stopwatch.Go(ctx, janitor.run)
	defer stopJanitor()

	d.keepUp(ctx, "starting over from the journal", func(ctx context.Context) error {
		return d.cfg.Store.Dispatch.Lead(ctx, d.id, func(ctx context.Context, lease *store.Lease) error {
			return d.lead(ctx, lease, janitor)
		})
	})
	return nil
}

// lead does all that only one dispatcher may do at a time. It returns only with an error.
func (d *Dispatcher) lead(ctx context.Context, lease *store.Lease, janitor *janitor) error {
	if deliverer := d.cfg.Deliverer; deliverer != nil {
		defer stopwatch.Go(ctx, func(ctx context.Context) { d.keepUp(ctx, "starting the deliveries again", deliverer.Run) })()
	}
	if scheduler := d.cfg.Scheduler; scheduler != nil {
		defer stopwatch.Go(ctx, func(ctx context.Context) { d.keepUp(ctx, "reading the schedules again", scheduler.Run) })()
	}
	return newLeader(d.cfg, lease, janitor).run(ctx)
}

// keepUp calls run again after each error, with a warning, until ctx ends.
func (d *Dispatcher) keepUp(ctx context.Context, warning string, run func(context.Context) error) {
	var reported string
	for {
		err := run(ctx)
		// The store logs an outage itself, and one line is enough for any other cause.
		if ctx.Err() == nil && !d.cfg.Store.Conn.IsOutage(err) && err.Error() != reported {
			reported = err.Error()
			d.cfg.Logger.WarnContext(ctx, warning, "error", err)
		}
		if stopwatch.Sleep(ctx, 200*time.Millisecond) != nil {
			return
		}
	}
}
