package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A withdrawal is an order to stop a job that no dispatcher has accepted yet. It is stored under the
// submission's receipt, since the job may yet be refused, and its id then go to another.
//
// A client stores it and then looks for the job's record. A dispatcher stores the record
// and then looks for a withdrawal. So at least one of them finds the other's, and halts the job.

// Withdraw cancels a job that waits for a dispatcher, and returns its summary so far. If none does, the error is [ErrNoJob].
func (j *Jobs) Withdraw(ctx context.Context, id string) (*tasks.Summary, error) {
	waiting, err := j.waitingAs(ctx, id)
	if err != nil {
		return nil, err
	}
	ctx, cancel := streams.FailWhenFull(ctx)
	defer cancel()
	for _, record := range waiting {
		if err := j.Halt(ctx, tasks.ReceiptID(record.Receipt), errCanceled()); err != nil {
			return nil, err
		}
	}
	switch err := j.Cancel(ctx, id); {
	case err == nil:
		return j.Status(ctx, id)
	case errors.Is(err, ErrNoJob) && len(waiting) > 0:
		return new(waiting[0].Summary()), nil
	default:
		return nil, err
	}
}

// HaltIfWithdrawn must be called once a job's record is stored, and before its first task is released.
func (j *Jobs) HaltIfWithdrawn(ctx context.Context, record *message.JobRecord) error {
	if record.Transient { // nobody has been told its id
		return nil
	}
	withdrawal, err := j.HaltOf(ctx, tasks.ReceiptID(record.Receipt))
	if withdrawal == nil {
		return err
	}
	return j.Halt(ctx, record.Spec.ID, &withdrawal.Cause)
}

// waitingAs returns the records that the submissions of a job with this id would get, if they have no verdict yet.
func (j *Jobs) waitingAs(ctx context.Context, id string) (waiting []*message.JobRecord, _ error) {
	handled, err := j.store.Dispatch.LastCheckpoint(ctx)
	if err != nil {
		return nil, err
	}
	for from := handled + 1; ; {
		msg, err := j.conn.Next(ctx, tasks.SubmitSubject, from)
		if msg == nil {
			return waiting, err
		}
		from = msg.Sequence + 1
		isWaiting, err := j.AwaitsVerdict(ctx, msg.Sequence)
		if err != nil {
			return nil, err
		}
		if !isWaiting {
			continue
		}
		if record := j.draftRecord(ctx, msg); record != nil && record.Spec.ID == id {
			waiting = append(waiting, record)
		}
	}
}

// draftRecord returns nil for a submission that would start no job.
func (j *Jobs) draftRecord(ctx context.Context, submission *jetstream.RawStreamMsg) *message.JobRecord {
	data, err := j.conn.Body(ctx, submission.Header, submission.Data)
	if err != nil {
		return nil
	}
	written, err := tasks.ParseJob(data)
	if err != nil || written.Schedule != "" {
		return nil
	}
	spec, err := written.Resolve()
	if err != nil {
		return nil
	}
	spec.ID = cmp.Or(spec.ID, tasks.ReceiptID(submission.Sequence))
	return &message.JobRecord{Spec: spec, Receipt: submission.Sequence, Submitted: submission.Time.UTC()}
}
