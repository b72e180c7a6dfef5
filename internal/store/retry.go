package store

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// AsWritten returns an accepted job as it was submitted.
func (q *Queue) AsWritten(ctx context.Context, record *JobRecord) (tasks.Job, error) {
	msg, err := q.submission(ctx, record.Receipt)
	if err != nil {
		return tasks.Job{}, err
	}
	if msg == nil {
		return tasks.Job{}, ErrNoJob
	}
	data, err := q.body(ctx, msg.Header, msg.Data)
	if err != nil {
		return tasks.Job{}, fmt.Errorf("read the submission of %s: %w", record.Spec.ID, err)
	}
	return tasks.ParseJob(data)
}

// ImportForRetry copies from another store what it takes to retry the finished
// job id. It can be repeated.
func (q *Queue) ImportForRetry(ctx context.Context, from *Queue, id string) error {
	record, err := from.Job(ctx, id)
	if record == nil {
		return err
	}
	for _, f := range record.Spec.Inputs {
		data, err := from.ReadFile(ctx, f)
		if err == nil {
			err = q.SendInput(ctx, f, data)
		}
		if err != nil {
			return err
		}
	}
	err = q.do(ctx, func() error { return q.log.Purge(ctx, jetstream.WithPurgeSubject(topicJournal.subject(id))) })
	if err != nil {
		return err
	}
	journal := &Journal{q: q, subject: topicJournal.subject(id)}
	if _, err := from.OpenJournal(ctx, id, func(entry []byte) error { return journal.Append(ctx, entry) }); err != nil {
		return fmt.Errorf("copy the journal of %s: %w", id, err)
	}
	return q.importEnded(ctx, from, record)
}
