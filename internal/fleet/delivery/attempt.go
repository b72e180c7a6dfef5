package delivery

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/output/warc"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// flushInterval is the longest that a result waits in a sink that could store it.
	flushInterval = time.Second
	// stallTimeout is how long one call of a sink may take, for a destination that neither answers nor hangs up.
	stallTimeout = 5 * time.Minute
	// readAhead is how many results are read while the sink is busy.
	readAhead = 64
)

var errStalled = fmt.Errorf("the destination has not answered for %v", stallTimeout)

// An attempt is one connection to a destination.
type attempt struct {
	*courier
	sink     sink.Sink
	watchdog *time.Timer

	delivered int
	unstored  []message.Position // of the results that the sink has, and has not stored
	isDirty   bool               // a result has been written since the last flush
}

// A settled is a result that will not be corrected any more.
type settled struct {
	mark store.Mark
	at   message.Position
}

// attempt delivers from the stored position to the end of the job.
func (c *courier) attempt(ctx context.Context) (err error) {
	stored, err := c.Store.Deliveries.Get(ctx, c.order)
	if err != nil {
		return err
	}
	record, err := c.Store.Jobs.Record(ctx, stored.Job)
	if record == nil {
		return cmp.Or(err, store.ErrNoJob)
	}

	ctx, abort := context.WithCancelCause(ctx)
	defer abort(nil)
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		}
	}()
	a := &attempt{courier: c, delivered: stored.Status.Delivered, watchdog: time.AfterFunc(stallTimeout, func() { abort(errStalled) })}
	err = a.timed(func() (err error) {
		a.sink, err = c.Opener.Open(ctx, destination.Delivery{
			ID: stored.ID(), Job: record.SpecForWorkers(), Submitted: record.Submitted, To: stored.To, State: stored.SinkState,
			WriteWARC: func(w io.Writer) error {
				return warc.WriteJob(ctx, c.Store, stored.Job, io.MultiWriter(w, heartbeat{a.watchdog}))
			},
		})
		return err
	})
	if err != nil {
		return err
	}
	defer a.sink.Close()
	if stored.IsUnchecked {
		if err := c.Store.Deliveries.Update(ctx, c.order, func(d *message.Delivery) { d.IsUnchecked = false }); err != nil {
			return err
		}
	}

	stopAsking := stopwatch.Go(ctx, func(asking context.Context) {
		if err := a.passOnAsks(asking); err != nil && asking.Err() == nil {
			abort(err)
		}
	})
	summary, err := a.writeAll(ctx, stored.Position)
	stopAsking() // the summary goes last
	if err != nil {
		return err
	}
	return a.finish(ctx, summary)
}

// timed runs one call of the sink.
func (a *attempt) timed(call func() error) error {
	a.watchdog.Reset(stallTimeout)
	defer a.watchdog.Stop()
	return call()
}

// A heartbeat puts a watchdog off whenever something is written. One call of a sink sends a whole archive, which may take hours.
type heartbeat struct{ watchdog *time.Timer }

func (h heartbeat) Write(data []byte) (int, error) {
	h.watchdog.Reset(stallTimeout)
	return len(data), nil
}

// writeAll writes the results after a position, and returns the job's summary.
func (a *attempt) writeAll(ctx context.Context, after message.Position) (summary *tasks.Summary, err error) {
	results := make(chan settled, readAhead)
	group, reading := errgroup.WithContext(ctx)
	group.Go(func() (err error) {
		defer close(results)
		summary, err = a.Store.Results.FollowSettled(reading, a.order.Job, after, func(m store.Mark, at message.Position) error {
			select {
			case results <- settled{m, at}:
				return nil
			case <-reading.Done():
				return context.Cause(reading)
			}
		})
		return err
	})
	// The sink gets ctx, since what it has begun may outlast the reading.
	group.Go(func() error { return a.drain(ctx, results) })
	err = group.Wait()
	return summary, err
}

func (a *attempt) drain(ctx context.Context, results <-chan settled) error {
	flush := time.NewTicker(flushInterval)
	defer flush.Stop()
	for {
		var err error
		select {
		case <-flush.C:
			err = a.flush(ctx)
			flush.Reset(flushInterval)
		case next, isOpen := <-results:
			if !isOpen {
				return a.flush(ctx)
			}
			err = a.write(ctx, next)
		}
		if err != nil {
			return err
		}
	}
}

func (a *attempt) write(ctx context.Context, next settled) error {
	r, err := a.Store.Results.Read(ctx, a.order.Job, next.mark)
	if err != nil {
		return err
	}
	a.unstored, a.isDirty = append(a.unstored, next.at), true
	err = a.timed(func() error { return a.sink.Write(ctx, r) })
	if err != nil {
		_ = a.flush(ctx) // so that the next attempt begins after what has got through
	}
	return err
}

// flush has the sink store what it can, and moves the stored position past that.
func (a *attempt) flush(ctx context.Context) error {
	if !a.isDirty {
		return nil
	}
	var progress sink.Progress
	err := a.timed(func() (err error) {
		progress, err = a.sink.Flush(ctx)
		return err
	})
	count := len(a.unstored) - progress.Held
	a.isDirty = false
	if err != nil || count <= 0 {
		return err
	}
	position := a.unstored[count-1]
	a.unstored = slices.Delete(a.unstored, 0, count)
	a.delivered += count
	a.failures = 0
	return a.Store.Deliveries.Update(ctx, a.order, func(d *message.Delivery) {
		if position.IsAfter(d.Position) { // or a dispatcher that was frozen has woken up
			d.Position, d.SinkState = position, progress.State
			d.Status.Delivered, d.Status.State = a.delivered, tasks.DeliveryRunning
		}
	})
}

func (a *attempt) finish(ctx context.Context, summary *tasks.Summary) error {
	if err := a.timed(func() error { return a.sink.Finish(ctx, summary) }); err != nil {
		return err
	}
	return a.Store.Deliveries.Update(ctx, a.order, func(d *message.Delivery) {
		d.Status.State, d.Status.Delivered = tasks.DeliveryDone, a.delivered+len(a.unstored)
		d.SinkState = nil
	})
}

// passOnAsks sends the job's questions as they come, if the destination wants them, until ctx ends.
func (a *attempt) passOnAsks(ctx context.Context) error {
	asker, canAsk := a.sink.(sink.Asker)
	if !canAsk || !slices.Contains(a.order.To.On, tasks.OnAsk) {
		return nil
	}
	changes := make(chan map[string]*tasks.Ask)
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return a.Store.Asks.Watch(ctx, a.order.Job, changes) })
	group.Go(func() error {
		for {
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case asks := <-changes:
				if err := a.send(ctx, asker, asks); err != nil {
					return err
				}
			}
		}
	})
	return group.Wait()
}

func (a *attempt) send(ctx context.Context, asker sink.Asker, asks map[string]*tasks.Ask) error {
	for _, ask := range asks {
		if ask == nil || a.asked[ask.ID] || time.Now().After(ask.Expires) {
			continue
		}
		if err := asker.Ask(ctx, ask); err != nil {
			return err
		}
		a.asked[ask.ID] = true
	}
	return nil
}
