package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An embedded run has a store of its own. A job that builds on one gets a copy of
// what it needs, so the run can expire. Such a copy is not listed, and cannot be read as a job.

// ImportBaseline copies from another store what it takes to compare the job next with
// the finished job id. It can be repeated.
func (s *Store) ImportBaseline(ctx context.Context, from *Store, id, next string) error {
	record, err := from.Jobs.Record(ctx, id)
	if record == nil {
		return cmp.Or(err, ErrNoJob)
	}
	jobs := record.AsBaseline(next)
	for _, job := range jobs {
		if err := s.importRecord(ctx, from, job); err != nil {
			return err
		}
	}
	all := func(*PreviousResult) (bool, error) { return true, nil }
	return from.Results.EachPrevious(ctx, jobs, all, func(p *PreviousResult) error { return s.importResult(ctx, p) })
}

// ImportForRetry copies from another store what it takes to retry the finished
// job id. It can be repeated.
func (s *Store) ImportForRetry(ctx context.Context, from *Store, id string) error {
	record, err := from.Jobs.Record(ctx, id)
	if record == nil {
		return cmp.Or(err, ErrNoJob)
	}
	if err := s.importRecord(ctx, from, id); err != nil {
		return err
	}
	for _, f := range slices.Concat(record.Spec.Inputs, record.Spec.RowParts, record.Spec.FromParts) {
		data, err := from.Files.Read(ctx, f)
		if record.Spec.ConvertsFiles() && errors.Is(err, streams.ErrObjectLost) {
			continue // it was never sent, which its own result says
		}
		if err == nil {
			err = s.Files.SendInput(ctx, f, data)
		}
		if err != nil {
			return err
		}
	}
	if err := s.Conn.EnsureShards(ctx, record.Shards); err != nil {
		return err
	}
	for _, shard := range record.AllParts() {
		if err := copyJournal(ctx, from.LogOf(record, shard), s.LogOf(record, shard)); err != nil {
			return err
		}
	}
	return nil
}

func copyJournal(ctx context.Context, from, to *JobLog) error {
	journal := &Journal{log: to, subject: to.filter(streams.TopicJournal)}
	if err := to.conn.Purge(ctx, journal.subject); err != nil {
		return err
	}
	_, err := from.OpenJournal(ctx, Place{}, func(entry []byte, _ Place) error { return journal.Append(ctx, entry) })
	return err
}

// importRecord copies an ended job's summary and record, if the other store has them.
// It gives the copy a receipt and a verdict, by which retention finds it.
func (s *Store) importRecord(ctx context.Context, from *Store, id string) error {
	record, err := from.Jobs.Record(ctx, id)
	if record == nil {
		return err
	}
	existing, err := s.Jobs.Record(ctx, id)
	switch {
	case err != nil:
		return err
	case existing != nil && existing.Submitted.Equal(record.Submitted):
		record = existing
	case existing != nil && !existing.Copied:
		return fmt.Errorf("another job here has the id %s", id)
	default:
		if err := s.putCopy(ctx, from, record); err != nil {
			return err
		}
	}
	_, err = s.Jobs.PutVerdict(ctx, record.Receipt, message.Verdict{Job: id})
	return err
}

// putCopy replaces whatever is left under a job's id. The summary goes first, since a record alone would be taken up as work.
func (s *Store) putCopy(ctx context.Context, from *Store, record *message.JobRecord) error {
	id := record.Spec.ID
	summary, err := from.Jobs.wholeSummary(ctx, id)
	if summary == nil {
		return cmp.Or(err, ErrNoJob)
	}
	if err := s.Conn.Purge(ctx, streams.TopicJob.Subject(id)); err != nil {
		return err
	}
	if err := s.Expiry.FreeID(ctx, id); err != nil {
		return err
	}
	if _, err := s.Conn.WriteOnce(ctx, streams.TopicOut.Subject(id, tasks.SummaryToken), summary); err != nil {
		return err
	}
	record.Copied = true
	record.Receipt, err = s.Conn.Write(ctx, streams.TopicPage.Subject(id, "receipt"), struct{}{})
	if err != nil {
		return err
	}
	return s.Jobs.Put(ctx, record)
}

func (s *Store) importResult(ctx context.Context, p *PreviousResult) error {
	found, err := p.Found(ctx)
	if err == nil && !found.IsEmpty() {
		_, err = s.Conn.WriteOnce(ctx, streams.TopicStep.Subject(p.Job, p.Task, "0"), found)
	}
	if err == nil {
		err = p.Fetch(ctx)
	}
	if err != nil {
		return err
	}
	msg, err := s.Conn.Pack(ctx, streams.TopicOut.Subject(p.Job, p.Task), p.Result)
	if err != nil {
		return err
	}
	setTraits(msg.Header, p.Traits)
	_, err = s.Conn.PublishOnce(ctx, msg)
	return err
}
