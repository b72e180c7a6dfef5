package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newRetry(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "retry ID",
		Short: "Run again what failed or never started in a job",
		Long: `Run again what failed or never started in a job, as a new job. Flags override the old job's fields.

A crawl goes on from those pages, within its scope and limit, and reads no page
twice but to audit a recipe. A task that may have done something that must not be repeated is left out.`,
		Example: `  trawl retry docs
  trawl retry shop --budget-usd 5 --timeout 5m -o rest.csv`,
		Args: cobra.ExactArgs(1),
	}
	fixed := []string{"kind", "url", "urls", "retry_of", "rows", "url_column", "dry_run", "from"}
	return newJobCommand(p, cmd, fixed, func(s *session, args []string) (job tasks.Job, typed []string, err error) {
		ctx := cmd.Context()
		err = s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			s.mentionDormant(fleet, summary)
			job, err = client.RetryOf(ctx, fleet.Store, summary, func(id string) bool { return s.hasBaseline(ctx, fleet, id) })
			return err
		})
		return job, nil, err
	})
}

// previewRetry says what a resolved job takes up and leaves out if it has retry_of,
// and ends the command if there is nothing to take up.
func (r *jobRun) previewRetry(ctx context.Context, job *tasks.Job) error {
	switch {
	case job.RetryOf == "":
		return nil
	case r.estimate:
		return usagef("--estimate samples a whole job, and not what is left of one; leave it out")
	}
	if file, err := os.Stat(r.output); err == nil && file.Mode().IsRegular() && file.Size() > 0 && !address.IsSQLite(r.output) {
		return usagef("%s exists, and a retry would replace it with only the rest of the job; give -o a file of its own", r.output)
	}
	var plan *client.RetryPlan
	err := r.withJob(ctx, job.RetryOf, func(fleet *client.Fleet, summary *tasks.Summary) (err error) {
		plan, err = client.PlanRetry(ctx, fleet.Store, job, summary)
		return err
	})
	if r.remote() && errors.As(err, new(unknownJobError)) {
		return nil // `trawl serve` may find it among the embedded runs, and otherwise refuses the job
	}
	if err != nil {
		return err
	}
	r.mentionUnsafe(plan.Unsafe)
	if plan.IsEmpty() {
		say(r.Stderr, "The job %s has nothing to retry.", job.RetryOf)
		return exitOK
	}
	say(r.Stderr, "To retry: %d that failed and %d that never started in %s. The new job is %s.",
		plan.Failed, plan.Unstarted, job.RetryOf, job.ID)
	if plan.Sitemaps > 0 {
		say(r.Stderr, "Sitemaps that are still to be read: %d.", plan.Sitemaps)
	}
	if plan.Unaudited > 0 {
		say(r.Stderr, "Results that are still to be audited: %d. A result with \"corrects\" replaces one of them.", plan.Unaudited)
	}
	return nil
}

func (s *session) mentionUnsafe(results []*tasks.Result) {
	const advice = "Check the site, and submit it as a new job if that is safe."
	for _, r := range results {
		if r.Error.Code.MayHaveActed() {
			say(s.Stderr, "Not retried: %s ended with %s. %s", nameOf(r), r.Error.Code, advice)
		} else {
			say(s.Stderr, "Not retried: %s made an approved action, which would be made again. %s", nameOf(r), advice)
		}
	}
}

// hasBaseline reports whether a retry can be compared with the job id, and says so if not.
func (s *session) hasBaseline(ctx context.Context, fleet *client.Fleet, id string) bool {
	if s.remote() {
		// It may be the fleet's copy of an embedded run. A failure counts as expiry.
		if earlier, _ := fleet.Jobs.Record(ctx, id); earlier != nil {
			return true
		}
	}
	if s.withJob(ctx, id, func(*client.Fleet, *tasks.Summary) error { return nil }) == nil {
		return true
	}
	say(s.Stderr, "The job %s has expired, so the results are not compared with it.", id)
	return false
}
