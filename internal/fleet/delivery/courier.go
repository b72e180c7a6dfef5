package delivery

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxRetryAfter bounds the wait that a destination may ask for.
const maxRetryAfter = time.Hour

// A courier makes attempts at one delivery until it has ended.
type courier struct {
	Config
	order *message.Delivery // as it was first seen
	stop  func()

	latest  atomic.Pointer[message.Delivery]
	summary atomic.Pointer[tasks.Summary] // nil until the job is known to have ended
	nudged  chan struct{}

	// madeWay is closed when the next delivery of its line may begin.
	madeWay chan struct{}
	makeWay func()

	failures int             // in a row
	asked    map[string]bool // the ids of the questions that have been sent
}

func newCourier(cfg Config, order *message.Delivery) *courier {
	cfg.Logger = cfg.Logger.With("job", order.Job, "destination", order.Status.To)
	c := &courier{Config: cfg, order: order, nudged: make(chan struct{}, 1), madeWay: make(chan struct{}), asked: map[string]bool{}}
	c.makeWay = sync.OnceFunc(func() { close(c.madeWay) })
	c.latest.Store(order)
	return c
}

func (c *courier) line() line { return line{c.order.Name, c.order.To.To} }

// hear takes in a change to the stored delivery.
func (c *courier) hear(delivery *message.Delivery) {
	if c.latest.Swap(delivery).Nudges == delivery.Nudges {
		return
	}
	select {
	case c.nudged <- struct{}{}:
	default:
	}
}

// awaitTurn waits for the delivery of an earlier run, so that a destination that was down hears of changes in their order.
// It does not wait for a job that is still running.
func (c *courier) awaitTurn(ctx context.Context, ahead *courier) {
	if ahead == nil || ahead.order.Job == c.order.Job {
		return
	}
	if hasEnded, err := c.Store.Jobs.HasEnded(ctx, ahead.order.Job); err != nil || !hasEnded {
		return
	}
	for {
		select {
		case <-ahead.madeWay:
			return
		case <-c.nudged:
			return
		case <-ctx.Done():
			return
		case <-time.After(flushInterval):
			c.shareFailure(ctx, ahead.latest.Load())
		}
	}
}

// shareFailure has a delivery that waits for its turn say so, if the one ahead of it is failing.
func (c *courier) shareFailure(ctx context.Context, ahead *message.Delivery) {
	if !ahead.Status.IsFailing() || c.latest.Load().Status.IsFailing() {
		return
	}
	cause := tasks.Errorf(tasks.CodeUndelivered, "it waits for the earlier run %s, which has not been delivered", ahead.Job)
	_ = c.Store.Deliveries.Update(ctx, c.order, func(d *message.Delivery) { // or it is said a moment later
		d.Status.State, d.Status.LastError, d.Status.LastErrorAt = tasks.DeliveryRetrying, cause, time.Now().UTC()
	})
}

func (c *courier) run(ctx context.Context) {
	defer c.makeWay()
	for ctx.Err() == nil {
		err := c.attempt(ctx)
		switch {
		case err == nil:
			c.Logger.InfoContext(ctx, "delivered")
			return
		case ctx.Err() != nil || errors.Is(err, store.ErrDeliveryEnded):
			return
		case errors.Is(err, store.ErrNoJob):
			_ = c.Store.Deliveries.Update(ctx, c.order, cancel) // or the next leader does
			return
		}
		c.failures++
		c.report(ctx, err)
		select {
		case <-time.After(pauseAfter(err, c.failures)):
		case <-c.nudged:
		case <-ctx.Done():
		}
	}
}

func cancel(d *message.Delivery) { d.Status.State = tasks.DeliveryCanceled }

// report stores why an attempt has failed.
func (c *courier) report(ctx context.Context, err error) {
	state, cause := tasks.DeliveryRetrying, tasks.Errorf(tasks.CodeUndelivered, "%v", err)
	if sink.IsRefusal(err) {
		state, cause = tasks.DeliveryRefused, tasks.AsError(err)
		c.makeWay() // the cause may be this run's alone
	}
	level := slog.LevelDebug
	if c.failures == 1 {
		level = slog.LevelWarn
	}
	c.Logger.Log(ctx, level, "could not deliver, and will try again", "error", err)
	_ = c.Store.Deliveries.Update(ctx, c.order, func(d *message.Delivery) { // or the next attempt finds out why not
		d.Status.State, d.Status.LastError, d.Status.LastErrorAt = state, cause, time.Now().UTC()
		if d.IsUnchecked && state == tasks.DeliveryRefused {
			cancel(d)
		}
	})
}

// pauseAfter returns how long to wait after so many failures in a row.
// A refusal waits longer, since a wrong password must not be tried too often.
func pauseAfter(err error, failures int) time.Duration {
	backoff := stopwatch.Backoff{First: time.Second, Max: time.Minute, Jitter: 0.2}
	if sink.IsRefusal(err) {
		backoff = stopwatch.Backoff{First: 10 * time.Second, Max: 15 * time.Minute, Jitter: 0.2}
	}
	var asked interface{ RetryAfter() time.Duration }
	if errors.As(err, &asked) {
		return max(backoff.Delay(failures), min(asked.RetryAfter(), maxRetryAfter))
	}
	return backoff.Delay(failures)
}

func (c *courier) status(ctx context.Context) (_ tasks.Delivery, err error) {
	summary := c.summary.Load()
	if summary == nil {
		summary, err = c.Store.Jobs.Status(ctx, c.order.Job)
		if err != nil {
			return tasks.Delivery{}, err
		}
	}
	if summary.Status != tasks.StatusRunning {
		c.summary.Store(&tasks.Summary{Status: summary.Status, Tasks: summary.Tasks})
	}
	return c.latest.Load().StatusIn(summary), nil
}
