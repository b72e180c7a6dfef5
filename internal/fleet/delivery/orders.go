package delivery

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// This file has what a person can ask of a job's deliveries. It only writes to the store, where the Deliverer sees it.

// pollInterval is how often somebody who waits for a delivery looks at it.
const pollInterval = 50 * time.Millisecond

// Order has a job's results sent to some destinations, from the first. Without any, it has those
// deliveries tried at once that are pending, or if none is, sends the results again to the job's own destinations.
// It returns the deliveries in question. A refusal is a [*tasks.Error], and orders nothing.
func Order(ctx context.Context, s *store.Store, id string, list tasks.Destinations) ([]*message.Delivery, error) {
	record, err := s.Jobs.Record(ctx, id)
	if record == nil || record.Copied {
		return nil, cmp.Or(err, store.ErrNoJob)
	}
	if len(list) == 0 {
		if pending, err := Resume(ctx, s, id); len(pending) > 0 || err != nil {
			return pending, err
		}
		list = record.Spec.Deliver
	}
	if len(list) == 0 {
		return nil, tasks.Invalidf("to", "is missing, and the job %s has no destination of its own; name one", id)
	}
	list = Complete(record.Spec, list)
	if err := list.CheckFor(record.Spec); err != nil {
		return nil, err
	}
	var orders []*message.Delivery
	for _, to := range list {
		order, err := orderOne(ctx, s, record, to)
		if err != nil {
			return nil, err
		}
		orders = append(orders, order)
	}
	return orders, nil
}

// orderOne hurries a delivery to the same destination, if one is pending, since a second would send everything twice.
func orderOne(ctx context.Context, s *store.Store, record *message.JobRecord, to tasks.Destination) (*message.Delivery, error) {
	pending, err := changePending(ctx, s, record.Spec.ID, to.Equal, hurry)
	if len(pending) > 0 {
		return pending[0], err
	}
	if err != nil {
		return nil, err
	}
	return s.Deliveries.Order(ctx, record, to)
}

// Complete returns list, with the job's own destination in place of an entry that has only its URL or its label.
func Complete(job *tasks.Job, list tasks.Destinations) tasks.Destinations {
	list = slices.Clone(list)
	for i, to := range list {
		isMeant := func(own tasks.Destination) bool { return isNamedBy(own, to.To) }
		if own := slices.IndexFunc(job.Deliver, isMeant); own >= 0 && to.Equal(tasks.Destination{To: to.To}) {
			list[i] = job.Deliver[own]
		}
	}
	return list
}

func isNamedBy(to tasks.Destination, name string) bool { return to.To == name || to.Label() == name }

// Resume has a job's pending deliveries tried at once, and returns them.
func Resume(ctx context.Context, s *store.Store, id string) ([]*message.Delivery, error) {
	return changePending(ctx, s, id, func(tasks.Destination) bool { return true }, hurry)
}

// hurry also takes back the last verdict, so that whoever waits hears that of the next attempt.
func hurry(d *message.Delivery) {
	d.Nudges++
	d.Status.State = tasks.DeliveryRunning
}

// Cancel gives up a job's pending deliveries, or those to the destinations with some URLs or labels, and returns them.
func Cancel(ctx context.Context, s *store.Store, id string, names ...string) ([]*message.Delivery, error) {
	isMeant := func(to tasks.Destination) bool {
		return len(names) == 0 || slices.ContainsFunc(names, func(name string) bool { return isNamedBy(to, name) })
	}
	return changePending(ctx, s, id, isMeant, cancel)
}

func changePending(
	ctx context.Context, s *store.Store, id string, isMeant func(tasks.Destination) bool, change func(*message.Delivery),
) (changed []*message.Delivery, err error) {
	all, err := s.Deliveries.Of(ctx, id)
	if err != nil {
		return nil, err
	}
	for _, d := range all {
		if !isMeant(d.To) {
			continue
		}
		switch err := s.Deliveries.Update(ctx, d, change); {
		case err == nil:
			changed = append(changed, d)
		case !errors.Is(err, store.ErrDeliveryEnded):
			return nil, err
		}
	}
	return changed, nil
}

// AwaitCheck waits until a dispatcher has tried the destinations that Order has added, and returns the refusal of one, or nil.
// It gives up as a job's check does.
func AwaitCheck(ctx context.Context, s *store.Store, orders []*message.Delivery) (refusal, err error) {
	deadline := time.Now().Add(checkTimeout)
	for _, order := range orders {
		stored, err := await(ctx, s, order, func(d *message.Delivery) bool {
			return !d.IsUnchecked || d.Status.IsFailing() || time.Now().After(deadline)
		})
		if err != nil {
			return nil, err
		}
		if stored.IsUnchecked && stored.Status.State == tasks.DeliveryCanceled && stored.Status.LastError != nil {
			return stored.Status.LastError, nil
		}
	}
	return nil, nil
}

// Await waits for some deliveries, until each has ended, is refused, or has been failing for as long as patience.
func Await(ctx context.Context, s *store.Store, orders []*message.Delivery, patience time.Duration) error {
	lastProgress := time.Now()
	for _, order := range orders {
		delivered := order.Status.Delivered
		_, err := await(ctx, s, order, func(d *message.Delivery) bool {
			if d.Status.Delivered > delivered {
				delivered, lastProgress = d.Status.Delivered, time.Now()
			}
			return d.Status.State == tasks.DeliveryRefused || d.Status.IsFailing() && time.Since(lastProgress) >= patience
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// await returns a delivery once it has ended, or isEnough says so.
func await(ctx context.Context, s *store.Store, order *message.Delivery, isEnough func(*message.Delivery) bool) (*message.Delivery, error) {
	for {
		stored, err := s.Deliveries.Get(ctx, order)
		if err != nil || !stored.Status.IsPending() || isEnough(stored) {
			return stored, err
		}
		if err := stopwatch.Sleep(ctx, pollInterval); err != nil {
			return nil, err
		}
	}
}
