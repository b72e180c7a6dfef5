package store

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const keyDelivery = "delivery." // + job.number

// ErrDeliveryEnded means that a delivery is done or canceled, or has expired with its job.
var ErrDeliveryEnded = errors.New("the delivery has ended")

func deliveryKey(job string, number int) string {
	return keyDelivery + job + "." + strconv.Itoa(number)
}

// OrderOwn stores a delivery for each destination in a job's deliver that has none yet.
func (ds *Deliveries) OrderOwn(ctx context.Context, record *message.JobRecord) error {
	for i, to := range record.Spec.Deliver {
		if _, err := ds.create(ctx, newDelivery(record, i+1, to, record.Submitted)); err != nil {
			return err
		}
	}
	return nil
}

// Order stores one more delivery of a job.
func (ds *Deliveries) Order(ctx context.Context, record *message.JobRecord, to tasks.Destination) (*message.Delivery, error) {
	for number := len(record.Spec.Deliver) + 1; number <= tasks.MaxDeliveries; number++ {
		d := newDelivery(record, number, to, time.Now().UTC())
		d.IsUnchecked = true
		if isOurs, err := ds.create(ctx, d); isOurs || err != nil {
			return d, err
		}
	}
	return nil, tasks.Invalidf("deliver", "the job %s has had the limit of %d deliveries", record.Spec.ID, tasks.MaxDeliveries)
}

func newDelivery(record *message.JobRecord, number int, to tasks.Destination, ordered time.Time) *message.Delivery {
	return &message.Delivery{
		Job: record.Spec.ID, Number: number, Name: record.Spec.Name, To: to, Ordered: ordered,
		Status: tasks.Delivery{To: to.Label(), State: tasks.DeliveryRunning},
	}
}

// create stores d unless its number is taken, and reports whether d has the number now.
func (ds *Deliveries) create(ctx context.Context, d *message.Delivery) (isOurs bool, err error) {
	err = streams.Update(ctx, ds.conn, deliveryKey(d.Job, d.Number), func(stored *message.Delivery) error {
		if stored.Job == "" {
			*stored = *d
		}
		isOurs = stored.ID() == d.ID()
		return nil
	})
	return isOurs, err
}

// Get returns the present state of a delivery, or [ErrDeliveryEnded] if it has expired.
func (ds *Deliveries) Get(ctx context.Context, d *message.Delivery) (*message.Delivery, error) {
	stored, _, err := streams.Load[message.Delivery](ctx, ds.conn, deliveryKey(d.Job, d.Number))
	if err == nil && stored.ID() != d.ID() {
		err = ErrDeliveryEnded
	}
	return &stored, err
}

// Update applies change to a delivery that is pending, or else returns [ErrDeliveryEnded].
// change may be called more than once.
func (ds *Deliveries) Update(ctx context.Context, d *message.Delivery, change func(*message.Delivery)) error {
	return streams.Update(ctx, ds.conn, deliveryKey(d.Job, d.Number), func(stored *message.Delivery) error {
		if stored.ID() != d.ID() || !stored.Status.IsPending() {
			return ErrDeliveryEnded
		}
		change(stored)
		return nil
	})
}

// Of returns a job's deliveries, in the order of their numbers.
func (ds *Deliveries) Of(ctx context.Context, job string) (all []*message.Delivery, err error) {
	for number := 1; ; number++ {
		d, revision, err := streams.Load[message.Delivery](ctx, ds.conn, deliveryKey(job, number))
		if revision == 0 || err != nil {
			return all, err
		}
		all = append(all, &d)
	}
}

// Report fills in the Deliveries of a summary.
func (ds *Deliveries) Report(ctx context.Context, summary *tasks.Summary) error {
	all, err := ds.Of(ctx, summary.Job)
	summary.Deliveries = nil
	for _, d := range all {
		summary.Deliveries = append(summary.Deliveries, d.StatusIn(summary))
	}
	return err
}

// Watch is [streams.Watch] for the deliveries of all jobs.
func (ds *Deliveries) Watch(ctx context.Context, out chan<- map[string]*message.Delivery) error {
	return streams.Watch(ctx, ds.conn, keyDelivery, out)
}
