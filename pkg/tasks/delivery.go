package tasks

import (
	"reflect"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/address"
)

// The limits on where a job's results go.
const (
	MaxDestinations = 10  // in a job's deliver
	MaxDeliveries   = 100 // of one job, with those that are asked for afterwards
)

// A Delivery says how far a job's results have come on their way to one destination.
type Delivery struct {
	// To is the destination's label.
	To    string        `json:"to"`
	State DeliveryState `json:"state"`
	// Delivered counts the results that have been dealt with, whether or not the destination wanted them.
	// Lag counts the others so far.
	Delivered int `json:"delivered"`
	Lag       int `json:"lag"`

	// LastError stays after the destination has recovered.
	LastError   *Error    `json:"last_error,omitempty"`
	LastErrorAt time.Time `json:"last_error_at,omitzero"`
}

// A DeliveryState says whether a [Delivery] is making progress.
type DeliveryState string

// The states of a delivery. A fleet goes on with it, and keeps its job, until it is done or canceled.
const (
	DeliveryRunning  DeliveryState = "running"
	DeliveryRetrying DeliveryState = "retrying" // the destination is down
	DeliveryRefused  DeliveryState = "refused"  // a person must mend something first
	DeliveryDone     DeliveryState = "done"
	DeliveryCanceled DeliveryState = "canceled"
)

// IsPending reports whether there is more to deliver.
func (d Delivery) IsPending() bool { return d.State != DeliveryDone && d.State != DeliveryCanceled }

// IsFailing reports whether the last attempt has failed.
func (d Delivery) IsFailing() bool { return d.State == DeliveryRetrying || d.State == DeliveryRefused }

// HasPendingDelivery reports whether any of the summary's Deliveries is pending.
func (s *Summary) HasPendingDelivery() bool {
	return slices.ContainsFunc(s.Deliveries, Delivery.IsPending)
}

// CheckFor reports whether the destinations can take the results of a resolved job. The error is an [*Error].
func (list Destinations) CheckFor(job *Job) error {
	if len(list) > MaxDestinations {
		return Invalidf("deliver", "has %d destinations and the limit is %d", len(list), MaxDestinations)
	}
	for i, to := range list {
		if err := to.CheckFor(job); err != nil {
			return err
		}
		if slices.ContainsFunc(list[:i], to.Equal) {
			return Invalidf("deliver", "names %s twice; keep one", to.Label())
		}
	}
	return nil
}

// Host returns the destination's host, to which its secrets must be bound, or "" if To cannot be read.
func (d Destination) Host() string {
	a, err := address.Parse(d.To)
	if err != nil {
		return ""
	}
	return a.Audience().Hostname()
}

// Equal reports whether two destinations get the same results in the same way.
func (d Destination) Equal(other Destination) bool { return reflect.DeepEqual(d, other) }

// SecretNames lists the secrets that the destinations use.
func (list Destinations) SecretNames() (names []string) {
	for _, to := range list {
		names = append(names, to.SecretNames()...)
	}
	return names
}
