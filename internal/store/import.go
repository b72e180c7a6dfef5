package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

// Import copies from another store what it takes to compare a job with the
// finished job id. It can be repeated.
func (s *Store) Import(ctx context.Context, from *Store, id string) error {
	if record, err := s.Jobs.Record(ctx, id); record != nil || err != nil {
		return err
	}
	record, err := from.Jobs.Record(ctx, id)
	if record == nil {
		return err
	}
	jobs := record.AsBaseline()
	if err := from.Results.EachPrevious(ctx, jobs, func(p *PreviousResult) error { return s.importPrevious(ctx, p) }); err != nil {
		return fmt.Errorf("copy the results of %s: %w", id, err)
	}
	// The record of id comes last, and marks the end.
	for _, job := range slices.Backward(jobs) {
		if record, err = from.Jobs.Record(ctx, job); record != nil {
			err = s.importEnded(ctx, from, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// ImportForRetry copies from another store what it takes to retry the finished
// job id. It can be repeated.
func (s *Store) ImportForRetry(ctx context.Context, from *Store, id string) error {
	record, err := from.Jobs.Record(ctx, id)
	if record == nil {
		return err
	}
	for _, f := range record.Spec.Inputs {
		data, err := from.Files.Read(ctx, f)
		if err == nil {
			err = s.Files.SendInput(ctx, f, data)
		}
		if err != nil {
			return err
		}
	}
	err = s.Conn.Do(ctx, func() error {
		return s.Conn.Log.Purge(ctx, jetstream.WithPurgeSubject(streams.TopicJournal.Subject(id)))
	})
	if err != nil {
		return err
	}
	journal := &Journal{store: s, subject: streams.TopicJournal.Subject(id)}
	if _, err := from.Dispatch.OpenJournal(ctx, id, func(entry []byte) error { return journal.Append(ctx, entry) }); err != nil {
		return fmt.Errorf("copy the journal of %s: %w", id, err)
	}
	return s.importEnded(ctx, from, record)
}

// importEnded copies a job's summary, and then its record, which alone would be taken up as work.
func (s *Store) importEnded(ctx context.Context, from *Store, record *message.JobRecord) error {
	summary, err := from.Jobs.Status(ctx, record.Spec.ID)
	if err == nil {
		_, err = s.Jobs.PutSummary(ctx, summary)
	}
	if err != nil {
		return err
	}
	return s.Jobs.Put(ctx, record)
}

func (s *Store) importPrevious(ctx context.Context, p *PreviousResult) error {
	found, err := p.Found(ctx)
	if err == nil && !found.IsEmpty() {
		_, err = s.Conn.WriteOnce(ctx, streams.TopicStep.Subject(p.Job, p.Task, "0"), found)
	}
	if err == nil {
		err = p.Fetch(ctx)
	}
	if err == nil {
		_, err = s.Results.Put(ctx, p.Result)
	}
	return err
}
