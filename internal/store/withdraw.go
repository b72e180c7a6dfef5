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
	for _, record := range waiting {
		if err := j.storeWithdrawal(ctx, record.Receipt); err != nil {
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

// CancelSubmission cancels the job that a submission has started, or would start. It leaves alone another's job with that id.
func (j *Jobs) CancelSubmission(ctx context.Context, receipt uint64, id string) error {
	isWaiting, err := j.AwaitsVerdict(ctx, receipt)
	if isWaiting {
		err = j.storeWithdrawal(ctx, receipt)
	}
	if err != nil {
		return err
	}
	record, err := j.Record(ctx, id)
	if record == nil || record.Receipt != receipt {
		return err
	}
	return j.Cancel(ctx, id)
}

func (j *Jobs) storeWithdrawal(ctx context.Context, receipt uint64) error {
	return j.haltAsCanceled(ctx, tasks.ReceiptID(receipt))
}

// HaltIfWithdrawn must be called once a job's record is stored, and before its first task is released.
func (j *Jobs) HaltIfWithdrawn(ctx context.Context, record *message.JobRecord) error {
	receiptID := tasks.ReceiptID(record.Receipt)
	withdrawal, err := j.HaltOf(ctx, receiptID)
	if withdrawal == nil {
		return err
	}
	// Even where the two ids are the same it is written again, since the leader may have read past it.
	if err := j.Halt(ctx, record.Spec.ID, &withdrawal.Cause); err != nil || record.Spec.ID == receiptID {
		return err
	}
	return j.conn.Purge(ctx, streams.TopicHalt.Subject(receiptID))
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
		data, err := j.conn.Body(ctx, msg.Header, msg.Data)
		if err != nil && !errors.Is(err, streams.ErrObjectLost) {
			return nil, err
		}
		record := draftRecord(msg, data, id)
		if record == nil {
			continue
		}
		isWaiting, err := j.AwaitsVerdict(ctx, msg.Sequence)
		if err != nil {
			return nil, err
		}
		if isWaiting {
			waiting = append(waiting, record)
		}
	}
}

// draftRecord returns nil unless a submission, which carries data, would start a job with this id.
func draftRecord(submission *jetstream.RawStreamMsg, data []byte, id string) *message.JobRecord {
	written, err := tasks.ParseJob(data)
	if err != nil || written.Schedule != "" || cmp.Or(written.ID, tasks.ReceiptID(submission.Sequence)) != id {
		return nil
	}
	spec, err := written.Resolve()
	if err != nil {
		return nil
	}
	spec.ID = id
	record := &message.JobRecord{Spec: spec, Receipt: submission.Sequence, Submitted: submission.Time.UTC()}
	if len(spec.URLs) > 0 {
		record.FirstURL = spec.URLs[0]
	}
	return record
}
