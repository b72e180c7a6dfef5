// Package dispatcher owns the frontier: it admits jobs, turns links into tasks,
// releases tasks fairly, and ends each job with its summary.
//
// The leader of a shard reads its inputs from the shard's log, in order, and writes
// what it decides to each job's journal before acting on it. All else that it knows
// is in memory, or for a large job on disk. After any failure it drops its memory and
// starts again from the disk and the journals, so an error and a crash take the same path.
package dispatcher

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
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

	// Shards is how many shards a new job is split over. Those that earlier jobs have had are led too. Default: 1.
	Shards int
	// SpillAfter is the number of URLs beyond which a job keeps its frontier in Dir, and has its log folded. Default: 10,000.
	SpillAfter int
	// Dir is made when it is first needed. Default: one in the temporary directory.
	Dir string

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
	// Deliverer and Scheduler work while this dispatcher leads shard 0. Without a Scheduler, a job with a schedule is refused.
	Deliverer *delivery.Deliverer
	Scheduler *schedules.Scheduler

	Logger *slog.Logger
}

// A Dispatcher is the service. Those of one fleet share its shards out, and any that are left over stand by.
type Dispatcher struct {
	cfg     Config
	janitor *janitor
	sharing *sharing
}

// New returns a Dispatcher.
func New(cfg Config) *Dispatcher {
	cfg.Concurrency = cmp.Or(cfg.Concurrency, 4)
	cfg.Shards = cmp.Or(cfg.Shards, 1)
	cfg.SpillAfter = cmp.Or(cfg.SpillAfter, 10_000)
	cfg.Dir = cmp.Or(cfg.Dir, filepath.Join(os.TempDir(), "trawl-frontier"))
	cfg.SweepInterval = cmp.Or(cfg.SweepInterval, 5*time.Second)
	cfg.CancelGrace = cmp.Or(cfg.CancelGrace, 20*time.Second)
	cfg.MaxTransient = cmp.Or(cfg.MaxTransient, 10_000)
	cfg.Stats = cmp.Or(cfg.Stats, &Stats{})
	return &Dispatcher{cfg: cfg, janitor: newJanitor(cfg), sharing: newSharing(rand.Text())}
}

// Run dispatches until ctx ends.
func (d *Dispatcher) Run(ctx context.Context) error {
	defer stopwatch.Go(ctx, d.janitor.run)()
	defer stopwatch.Every(ctx, time.Minute, d.removeEndedDisks)()

	var running sync.WaitGroup
	defer running.Wait()
	known := 0
	d.cfg.keepUp(ctx, "cannot prepare the store", func(ctx context.Context) error {
		return d.watchShards(ctx, func(count int) {
			for ; known < count; known++ {
				shard := known
				running.Go(func() { d.contend(ctx, shard) })
				if shard == 1 {
					running.Go(func() { d.share(ctx) })
				}
			}
		})
	})
	return nil
}

// shardPoll is how often a dispatcher looks for shards that another has made.
const shardPoll = 2 * time.Second

// watchShards prepares the store, and then passes found the number of shards again and again. It returns only with an error.
func (d *Dispatcher) watchShards(ctx context.Context, found func(count int)) error {
	conn := d.cfg.Store.Conn
	for {
		// The server may have come back empty.
		if err := conn.EnsureShards(ctx, d.cfg.Shards); err != nil {
			return err
		}
		count, err := conn.CountShards(ctx)
		if err != nil {
			return err
		}
		found(count)
		if err := stopwatch.Sleep(ctx, shardPoll); err != nil {
			return err
		}
	}
}

func (d *Dispatcher) share(ctx context.Context) {
	d.cfg.keepUp(ctx, "cannot hear the other dispatchers", func(ctx context.Context) error {
		return d.sharing.run(ctx, d.cfg.Store.Dispatch)
	})
}

// contend leads a shard whenever it can, until ctx ends.
func (d *Dispatcher) contend(ctx context.Context, shard int) {
	dispatch := d.cfg.Store.Dispatch.Shard(shard)
	d.cfg.keepUp(ctx, "starting over from the journal", func(ctx context.Context) error {
		return dispatch.Lead(ctx, d.sharing.id, d.sharing.mayTake, func(ctx context.Context, lease *store.Lease) error {
			ctx, leave := d.sharing.lead(ctx, shard)
			defer leave()
			err := d.lead(ctx, shard, lease)
			if errors.Is(context.Cause(ctx), errGivenAway) {
				d.cfg.Logger.InfoContext(ctx, "gave a shard to another dispatcher", "shard", shard)
				return nil
			}
			return err
		})
	})
}

// lead does all that only one dispatcher may do at a time for a shard. It returns only with an error.
func (d *Dispatcher) lead(ctx context.Context, shard int, lease *store.Lease) error {
	if shard != 0 {
		return newLeader(d.cfg, shard, lease, nil).run(ctx)
	}
	if err := d.cfg.Store.Conn.Migrate(ctx); err != nil {
		return err
	}
	if deliverer := d.cfg.Deliverer; deliverer != nil {
		defer stopwatch.Go(ctx, func(ctx context.Context) { d.cfg.keepUp(ctx, "starting the deliveries again", deliverer.Run) })()
	}
	if scheduler := d.cfg.Scheduler; scheduler != nil {
		defer stopwatch.Go(ctx, func(ctx context.Context) { d.cfg.keepUp(ctx, "reading the schedules again", scheduler.Run) })()
	}
	return newLeader(d.cfg, shard, lease, d.janitor).run(ctx)
}

// keepUp calls run again and again until ctx ends, with a warning for an error.
func (cfg *Config) keepUp(ctx context.Context, warning string, run func(context.Context) error) {
	var reported string
	for {
		err := run(ctx)
		// The store logs an outage itself, and one line is enough for any other cause.
		if err != nil && ctx.Err() == nil && !cfg.Store.Conn.IsOutage(err) && err.Error() != reported {
			reported = err.Error()
			cfg.Logger.WarnContext(ctx, warning, "error", err)
		}
		if stopwatch.Sleep(ctx, 200*time.Millisecond) != nil {
			return
		}
	}
}
