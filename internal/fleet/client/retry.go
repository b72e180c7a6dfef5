package client

import (
	"context"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Submitted returns an accepted job as it was submitted, with its kind and without its id.
func Submitted(ctx context.Context, s *store.Store, id string) (tasks.Job, error) {
	record, err := s.Jobs.Record(ctx, id)
	if err != nil {
		return tasks.Job{}, err
	}
	if record == nil {
		return tasks.Job{}, tasks.Invalidf("", "the job %s was refused, so nothing of it ran; mend it and submit it again", id)
	}
	job, err := s.Jobs.AsWritten(ctx, record)
	job.ID, job.Kind = "", record.Spec.Kind
	return job, err
}

// RetryOf returns the job that runs again what failed or never started in another. It is compared
// with the job that the other was compared with, if hasJob says that this is still there.
func RetryOf(ctx context.Context, s *store.Store, summary *tasks.Summary, hasJob func(id string) bool) (tasks.Job, error) {
	job, err := Submitted(ctx, s, summary.Job)
	if err != nil {
		return job, err
	}
	// Under its name, these few pages would stand in for the whole run.
	job.Name, job.RetryOf = "", summary.Job
	job.From = summary.From // a name may stand for a later run by now
	switch {
	case summary.Since == "": // "last" stays, so that the rest of a name's first run is new too
	case hasJob(summary.Since):
		job.Since = summary.Since
	default:
		job.Since = ""
	}
	return job, nil
}

// A RetryPlan says what a retry takes up, and what it leaves out.
type RetryPlan struct {
	Failed, Unstarted, Sitemaps, Unaudited int
	// Unsafe has the failures that may have done something that must not be repeated.
	Unsafe []*tasks.Result
}

// IsEmpty reports whether there is nothing to take up.
func (p *RetryPlan) IsEmpty() bool { return p.Failed+p.Unstarted+p.Sitemaps+p.Unaudited == 0 }

// PlanRetry returns the plan of a resolved retry of the job that has the summary.
func PlanRetry(ctx context.Context, s *store.Store, retry *tasks.Job, summary *tasks.Summary) (*RetryPlan, error) {
	if err := lineage.CheckRetry(retry, summary); err != nil {
		return nil, err
	}
	record, err := s.Jobs.Record(ctx, summary.Job)
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, store.ErrNoJob
	}
	plan := &RetryPlan{Unstarted: summary.Unstarted}
	if summary.AwaitsAudit() {
		plan.Unaudited = summary.Unaudited
	}
	if summary.Tasks != summary.Counts[tasks.StatusDone]+summary.Counts[tasks.StatusSkipped] {
		err = s.Jobs.EachFailure(ctx, summary.Job, func(r *tasks.Result) {
			switch {
			case r.Error.Code.MayHaveActed() || r.Committed:
				plan.Unsafe = append(plan.Unsafe, r)
			case lineage.Reruns(retry, record.Spec, r.Error.Code):
				plan.Failed++
			}
		})
	}
	if why := summary.Incomplete; why != nil {
		plan.Sitemaps = why.Sitemaps
		if plan.Failed == 0 { // the URLs that gave one and the same page are done or skipped
			plan.Failed = why.Tasks - plan.Unstarted
		}
	}
	return plan, err
}
