package app

import (
	"context"
	"errors"
	"log/slog"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// importBaseline copies the run that job is compared with into the new run's
// store, where the services find it as they would in a fleet's.
func (f *Fleet) importBaseline(ctx context.Context, s *Settings, job *tasks.Job, log *slog.Logger) error {
	if record, err := f.Jobs.Record(ctx, job.ID); job.Since == "" || job.Since == job.ID || record != nil || err != nil {
		return err
	}
	id := job.Since
	if id == tasks.SinceLast {
		runs, err := runSummaries(ctx, s, log)
		last := lineage.LastRun(runs, job.Name)
		if last == nil {
			return err
		}
		id = last.Job
	}

	earlier, err := OpenRun(ctx, s, id, log)
	var summary *tasks.Summary
	if err == nil {
		defer earlier.Close()
		summary, err = earlier.Jobs.Status(ctx, id)
	}
	if err != nil && !errors.Is(err, store.ErrNoJob) {
		return err
	}
	if err := lineage.CheckBaseline(id, summary); err != nil {
		return err
	}
	return f.Import(ctx, earlier.Store, id)
}

// importRetried copies the run that job is a retry of into the new run's store.
func (f *Fleet) importRetried(ctx context.Context, s *Settings, job *tasks.Job, log *slog.Logger) error {
	if record, err := f.Jobs.Record(ctx, job.ID); job.RetryOf == "" || record != nil || err != nil {
		return err
	}
	earlier, err := OpenRun(ctx, s, job.RetryOf, log)
	if errors.Is(err, store.ErrNoJob) {
		return lineage.CheckRetry(job, nil)
	}
	if err != nil {
		return err
	}
	defer earlier.Close()
	return f.ImportForRetry(ctx, earlier.Store, job.RetryOf)
}
