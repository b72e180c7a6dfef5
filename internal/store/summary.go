package store

import (
	"context"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Status returns a job's summary, or its summary so far.
func (j *Jobs) Status(ctx context.Context, job string) (*tasks.Summary, error) {
	if !tasks.ValidID(job) {
		return nil, ErrNoJob
	}
	record, err := j.Record(ctx, job)
	if err != nil {
		return nil, err
	}
	if record != nil && record.Copied {
		return nil, ErrNoJob
	}
	summary, err := j.wholeSummary(ctx, job)
	switch {
	case err != nil:
		return nil, err
	case summary != nil && summary.Kind == "": // a refusal, which never had a record
		return summary, nil
	case summary != nil:
		if err := j.checkListed(ctx, job); err != nil {
			return nil, err
		}
		return summary, nil
	case record == nil:
		return nil, ErrNoJob
	}
	progress, revision, err := streams.Load[tasks.Summary](ctx, j.conn, keyProgress+job)
	if err != nil {
		return nil, err
	}
	if revision == 0 {
		progress = record.Summary()
	}
	return &progress, j.AddUnreportedUsage(ctx, record.Spec, &progress)
}

// AddUnreportedUsage has a summary count the model calls that are in no result:
// those of tasks that are running, and of workers that have died.
func (j *Jobs) AddUnreportedUsage(ctx context.Context, job *tasks.Job, summary *tasks.Summary) error {
	if !job.NeedsModel() {
		return nil
	}
	spent, err := j.Spent(ctx, summary.Job)
	if spent.Calls > summary.Usage.Calls {
		summary.Usage = spent
	}
	return err
}

// wholeSummary is Summary with all of its fields, which may be stored elsewhere or have to be worked out.
func (j *Jobs) wholeSummary(ctx context.Context, job string) (*tasks.Summary, error) {
	summary, err := j.Summary(ctx, job)
	if summary == nil {
		return nil, err
	}
	if err := j.fillCompleteness(ctx, summary); err != nil {
		return nil, err
	}
	return summary, j.conn.RestoreFields(ctx, &summary.Blobs, summary)
}

// Await waits for a job to end, and returns its summary.
func (j *Jobs) Await(ctx context.Context, job string) (*tasks.Summary, error) {
	ctx, stop := j.whileListed(ctx, job)
	defer stop()
	ended := func(jetstream.Msg, *jetstream.MsgMetadata) (bool, error) { return true, nil }
	if err := j.conn.Scan(ctx, []string{streams.TopicOut.Subject(job, tasks.SummaryToken)}, 1, ended); err != nil {
		return nil, err
	}
	return j.Status(ctx, job)
}

// awaitSummary returns the summary of a job that is known to have ended. In a
// cluster, a replica may deliver it a moment before the stream's leader can return it.
func (j *Jobs) awaitSummary(ctx context.Context, job string) (*tasks.Summary, error) {
	for {
		summary, err := j.Status(ctx, job)
		if err != nil || summary.Status != tasks.StatusRunning {
			return summary, err
		}
		if err := stopwatch.Sleep(ctx, 10*time.Millisecond); err != nil {
			return nil, err
		}
	}
}

// HasEnded reports whether a job has its summary.
func (j *Jobs) HasEnded(ctx context.Context, job string) (bool, error) {
	summary, err := j.conn.Last(ctx, streams.TopicOut.Subject(job, tasks.SummaryToken))
	return summary != nil, err
}

// Summary returns a job's summary as it is stored, or nil if it has none yet.
func (j *Jobs) Summary(ctx context.Context, job string) (*tasks.Summary, error) {
	return streams.Read[tasks.Summary](ctx, j.conn, streams.TopicOut.Subject(job, tasks.SummaryToken))
}

// PutSummary stores a job's summary unless it has one, and reports whether it did.
func (j *Jobs) PutSummary(ctx context.Context, s *tasks.Summary) (first bool, err error) {
	record, _ := j.Record(ctx, s.Job) // only for the Observer
	first, err = j.conn.WriteOnce(ctx, streams.TopicOut.Subject(s.Job, tasks.SummaryToken), s)
	if first {
		j.store.observer.Ended(record, s)
	}
	return first, err
}

// Announce repeats a stored summary on the live feed of the job id.
func (j *Jobs) Announce(ctx context.Context, id string, s *tasks.Summary) error {
	if err := j.fillCompleteness(ctx, s); err != nil {
		return err
	}
	data, err := shape.Marshal(s)
	if err != nil {
		return err
	}
	return j.conn.Do(ctx, func() error { return j.conn.NATS.Publish(tasks.SummarySubject(id), data) })
}

// MaxSitesInProgress is the most sites whose counts are repeated in a running job's summary.
const MaxSitesInProgress = 100

// SetProgress publishes a running job's summary so far. It leaves out the counts per site if there are too many.
func (j *Jobs) SetProgress(ctx context.Context, summary tasks.Summary) error {
	if len(summary.Sites) > MaxSitesInProgress {
		summary.Sites = nil
	}
	return j.conn.Put(ctx, keyProgress+summary.Job, summary)
}

// Spent returns what the whole fleet has spent on a job's model calls.
func (j *Jobs) Spent(ctx context.Context, job string) (tasks.Usage, error) {
	usage, _, err := streams.Load[tasks.Usage](ctx, j.conn, keySpend+job)
	return usage, err
}

// Spend adds a model call to what Spent returns.
func (j *Jobs) Spend(ctx context.Context, job string, usage tasks.Usage) error {
	j.store.observer.Spent(usage)
	return streams.Update(ctx, j.conn, keySpend+job, func(total *tasks.Usage) error {
		total.Add(usage)
		return nil
	})
}
