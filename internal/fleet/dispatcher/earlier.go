package dispatcher

import (
	"context"
	"errors"
	"slices"

	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job may build on an earlier one, by since or retry_of. That is a job of this
// store, or else an embedded run in the same data directory.

// hasOwnJob reports whether a job ran in this store.
func (l *leader) hasOwnJob(ctx context.Context, id string) (bool, error) {
	record, err := l.Store.Jobs.Record(ctx, id)
	return record != nil && !record.Copied, err
}

// earlierJobs returns the outlines of all the jobs that a new one could build on.
func (l *leader) earlierJobs(ctx context.Context) (jobs []*tasks.Summary, refusal, err error) {
	jobs, err = l.Store.Jobs.Outlines(ctx)
	if l.Runs == nil || err != nil {
		return jobs, nil, err
	}
	runs, err := l.Runs.Summaries(ctx)
	if err != nil {
		return nil, tasks.Invalidf("since", "the embedded runs cannot be listed: %v", err), ctx.Err()
	}
	runs = slices.DeleteFunc(runs, func(run *tasks.Summary) bool {
		return slices.ContainsFunc(jobs, func(own *tasks.Summary) bool { return own.Job == run.Job })
	})
	return append(jobs, runs...), nil, nil
}

// A dependency is a field of a new job that names an earlier one.
type dependency struct {
	field, id string
	// check returns why the earlier job will not do. Its summary is nil if there is no such job.
	check func(*tasks.Summary) error
	// copy brings what the new job needs from another store into this one.
	copy func(ctx context.Context, from *store.Store, id string) error
}

// resolve returns the record of the earlier job in this store, or else why the new job is refused.
func (l *leader) resolve(ctx context.Context, d dependency) (record *message.JobRecord, refusal, err error) {
	isOwn, err := l.hasOwnJob(ctx, d.id)
	if err != nil {
		return nil, nil, err
	}
	if isOwn {
		summary, err := l.Store.Jobs.Status(ctx, d.id)
		if err != nil && !errors.Is(err, store.ErrNoJob) {
			return nil, nil, err
		}
		refusal = d.check(summary)
	} else {
		refusal = l.copyRun(ctx, d)
	}
	if refusal != nil {
		return nil, refusal, ctx.Err()
	}
	record, err = l.Store.Jobs.Record(ctx, d.id)
	if record == nil {
		return nil, d.check(nil), err
	}
	return record, nil, nil
}

// copyRun returns a refusal for whatever goes wrong, since trying again would hold up every other job.
func (l *leader) copyRun(ctx context.Context, d dependency) (refusal error) {
	if l.Runs == nil {
		return d.check(nil)
	}
	err := l.Runs.Read(ctx, d.id, func(ctx context.Context, run *embedded.Store) error {
		summary, err := run.Jobs.Status(ctx, d.id)
		if err != nil {
			return err
		}
		refusal = d.check(summary)
		if refusal != nil {
			return nil //nolint:nilerr // the run has been read
		}
		return d.copy(ctx, run.Store, d.id)
	})
	switch {
	case errors.Is(err, store.ErrNoJob):
		return d.check(nil)
	case err != nil:
		return tasks.Invalidf(d.field, "the run %s cannot be copied: %v", d.id, err)
	}
	return refusal
}
