package message

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Delivery is the order to send one job's results to one destination, with how far that has come.
type Delivery struct {
	Job string `json:"job"`
	// Number counts the job's deliveries from 1.
	Number int `json:"number"`
	// Name is the job's.
	Name    string            `json:"name,omitempty"`
	To      tasks.Destination `json:"to"`
	Ordered time.Time         `json:"ordered"`
	// IsUnchecked is set for a delivery that was ordered after its job, until its destination has been opened.
	// A refusal before then cancels it, as one refuses a job.
	IsUnchecked bool `json:"unchecked,omitempty"`

	// Status lacks its Lag.
	Status tasks.Delivery `json:"status"`
	// Position is that of the last result that the destination has stored, and SinkState what its sink knew then.
	Position  Position        `json:"position,omitzero"`
	SinkState json.RawMessage `json:"sink_state,omitempty"`
	// Nudges counts the times that a person has asked for an attempt at once.
	Nudges int `json:"nudges,omitempty"`
}

// ID identifies the delivery, also after its job has expired and another has taken the job's id.
func (d *Delivery) ID() string { return fmt.Sprintf("%s/%d/%d", d.Job, d.Number, d.Ordered.UnixNano()) }

// StatusIn returns Status with its Lag, given the summary of the job.
func (d *Delivery) StatusIn(summary *tasks.Summary) tasks.Delivery {
	status := d.Status
	if status.State != tasks.DeliveryDone {
		status.Lag = max(summary.Tasks-status.Delivered, 0)
	}
	return status
}

// A Position is a result's place in the order in which a job's results become final.
type Position struct {
	// Seq is the place in the log of the message that made the result final.
	Seq uint64 `json:"seq"`
	// Index counts from 1 among the results that this message made final.
	Index int `json:"index"`
}

// IsAfter reports whether p comes later than other.
func (p Position) IsAfter(other Position) bool {
	return p.Seq > other.Seq || p.Seq == other.Seq && p.Index > other.Index
}
