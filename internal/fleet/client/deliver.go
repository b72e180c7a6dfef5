package client

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxPatience is how long the user of an embedded run is kept waiting by a destination that is down.
const maxPatience = time.Minute

// AwaitDeliveries waits for the destinations of a job that has ended, and fills in the summary's Deliveries.
// It waits for one that is down only in an embedded run, which nobody would go on with.
func (f *Fleet) AwaitDeliveries(ctx context.Context, job *tasks.Job, summary *tasks.Summary) error {
	if len(job.Deliver) == 0 {
		return nil
	}
	orders, err := f.Deliveries.Of(ctx, summary.Job)
	if err != nil {
		return err
	}
	return f.awaitOrders(ctx, job, orders, summary)
}

func (f *Fleet) awaitOrders(ctx context.Context, job *tasks.Job, orders []*message.Delivery, summary *tasks.Summary) error {
	var patience time.Duration
	if f.isOneRun {
		patience = min(job.PatienceWithSites(), maxPatience)
	}
	if err := delivery.Await(ctx, f.Store, orders, patience); err != nil {
		return err
	}
	return f.Deliveries.Report(ctx, summary)
}

// Undelivered returns why the results in a summary will not reach a destination unless a person acts, or nil.
func (f *Fleet) Undelivered(summary *tasks.Summary) *tasks.Error {
	for _, d := range summary.Deliveries {
		if d.State == tasks.DeliveryRefused || d.State == tasks.DeliveryRetrying && f.isOneRun {
			return tasks.Errorf(tasks.CodeUndelivered, "the results of %s have not all reached %s: %s",
				summary.Job, d.To, d.LastError.Message)
		}
	}
	return nil
}

// A Redelivery asks for the results of a job to be sent again, or elsewhere.
type Redelivery struct {
	Job string
	// To is as in [delivery.Order].
	To tasks.Destinations
	// Person is the user, if the job is an embedded run.
	Person roles.Person
	// Detach leaves a remote fleet to it, once the destinations have been tried.
	Detach bool
}

// Redeliver carries out a Redelivery on the fleet that has had the job, and returns the job's summary.
// A refusal is a [*tasks.Error].
func (f *Fleet) Redeliver(ctx context.Context, s *config.Settings, r Redelivery, log *slog.Logger) (*tasks.Summary, error) {
	summary, err := f.Jobs.Status(ctx, r.Job)
	if err != nil {
		return nil, err
	}
	record, err := f.Jobs.Record(ctx, r.Job)
	if record == nil {
		return nil, cmp.Or(err, store.ErrNoJob)
	}
	var orders []*message.Delivery
	switch {
	case s.NATSURL != "":
		orders, err = delivery.Order(ctx, f.Store, r.Job, r.To)
	case summary.Status == tasks.StatusRunning || !f.Dormant:
		err = tasks.Invalidf("job", "the run %s has not ended; wait for it, resume it or cancel it", r.Job)
	default:
		orders, err = f.wakeToDeliver(ctx, s, record.Spec, r, log)
	}
	if err != nil {
		return nil, err
	}
	if refusal, err := delivery.AwaitCheck(ctx, f.Store, orders); refusal != nil || err != nil {
		return nil, cmp.Or(err, refusal)
	}
	if r.Detach {
		return summary, f.Deliveries.Report(ctx, summary)
	}
	return summary, f.awaitOrders(ctx, record.Spec, orders, summary)
}

// wakeToDeliver orders the deliveries of a dormant run, and starts a dispatcher with the secrets and the hosts that they need.
func (f *Fleet) wakeToDeliver(
	ctx context.Context, s *config.Settings, job *tasks.Job, r Redelivery, log *slog.Logger,
) (orders []*message.Delivery, err error) {
	runs := embedded.NewRuns(s, log)
	r.Person.Inherit(runs.Typed(r.Job))
	if err := runs.SaveTyped(r.Job, embedded.Typed{Hosts: r.Person.TypedHosts, Destinations: r.Person.TypedDestinations}); err != nil {
		return nil, err
	}
	earlier, err := f.Deliveries.Of(ctx, r.Job)
	if err != nil {
		return nil, err
	}
	inUse := &tasks.Job{Deliver: delivery.Complete(job, r.To)}
	for _, d := range earlier {
		if len(r.To) == 0 || d.Status.IsPending() {
			inUse.Deliver = append(inUse.Deliver, d.To)
		}
	}
	err = f.wake(ctx, s, &r.Person, log, func(n *roles.Node) (err error) {
		if err := n.BindSecrets(inUse); err != nil {
			return err
		}
		orders, err = delivery.Order(ctx, f.Store, r.Job, r.To)
		return err
	})
	return orders, err
}
