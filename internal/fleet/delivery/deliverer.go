// Package delivery owns getting each job's results to its destinations, with no client there.
//
// A delivery reads its job's results as they become final, writes them to a sink, and
// stores its position whenever the sink has stored them. After any failure it starts again from
// that position. A sink takes a result twice without harm, so each record arrives once.
package delivery

import (
	"context"
	"log/slog"
	"maps"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Config describes a Deliverer.
type Config struct {
	Store  *store.Store
	Opener destination.Opener
	Logger *slog.Logger
}

// A Deliverer works on all of a fleet's pending deliveries, each in a goroutine of its own.
type Deliverer struct {
	cfg Config

	mu       sync.Mutex
	couriers map[string]*courier // by the key of their delivery
}

// New returns a Deliverer.
func New(cfg Config) *Deliverer { return &Deliverer{cfg: cfg, couriers: map[string]*courier{}} }

// Run delivers until ctx ends or the store fails. Only one call may run at a time.
func (d *Deliverer) Run(ctx context.Context) error {
	defer d.dismissAll()
	changes := make(chan map[string]*message.Delivery)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return d.cfg.Store.Deliveries.Watch(ctx, changes) })
	group.Go(func() error {
		lines := map[line]*courier{}
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case changed := <-changes:
				d.learn(ctx, changed, lines)
			}
		}
	})
	return group.Wait()
}

// A line has the deliveries of one name's runs to one place, which go in the order of the runs.
type line struct{ name, to string }

// learn starts and stops couriers for the deliveries that have changed. lines has the last courier of each line.
func (d *Deliverer) learn(ctx context.Context, changed map[string]*message.Delivery, lines map[line]*courier) {
	d.mu.Lock()
	defer d.mu.Unlock()
	var added []string
	for key, delivery := range changed {
		c, isPending := d.couriers[key], delivery != nil && delivery.Status.IsPending()
		if c != nil && isPending && c.order.ID() == delivery.ID() {
			c.hear(delivery)
			continue
		}
		if c != nil {
			c.stop()
			delete(d.couriers, key)
			if lines[c.line()] == c {
				delete(lines, c.line())
			}
		}
		if isPending {
			added = append(added, key)
		}
	}
	slices.SortFunc(added, func(a, b string) int { return changed[a].Ordered.Compare(changed[b].Ordered) })
	for _, key := range added {
		c := newCourier(d.cfg, changed[key])
		ahead := lines[c.line()]
		if c.order.Name != "" {
			lines[c.line()] = c
		}
		c.stop = stopwatch.Go(ctx, func(ctx context.Context) {
			c.awaitTurn(ctx, ahead)
			ahead = nil // or each run of a schedule would keep all earlier ones in memory
			c.run(ctx)
		})
		d.couriers[key] = c
	}
}

func (d *Deliverer) dismissAll() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for _, c := range d.couriers {
		c.stop()
	}
	clear(d.couriers)
}

// Pending returns the status of each delivery that the Deliverer is working on. It leaves out those whose jobs cannot be read.
func (d *Deliverer) Pending(ctx context.Context) (pending []tasks.Delivery) {
	d.mu.Lock()
	couriers := slices.Collect(maps.Values(d.couriers))
	d.mu.Unlock()
	for _, c := range couriers {
		if status, err := c.status(ctx); err == nil {
			pending = append(pending, status)
		}
	}
	return pending
}
