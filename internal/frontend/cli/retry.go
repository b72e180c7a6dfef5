package cli

import (
	"context"
	"errors"
	"os"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/job/lineage"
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
	fixed := []string{"kind", "url", "urls", "retry_of", "rows", "url_column", "dry_run"}
	return newJobCommand(p, cmd, fixed, func(s *session, args []string) (job tasks.Job, typed []string, err error) {
		ctx := cmd.Context()
		var baseline string
		var fleetHasBaseline bool // perhaps only as its copy of an embedded run
		err = s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			s.mentionDormant(fleet, summary)
			record, err := fleet.Jobs.Record(ctx, summary.Job)
			if err != nil {
				return err
			}
			if record == nil {
				return usagef("the job %s was refused, so nothing of it ran; mend it and submit it again", summary.Job)
			}
			if s.remote() && summary.Since != "" {
				earlier, _ := fleet.Jobs.Record(ctx, summary.Since) // a failure counts as expiry, and is reported as that
				fleetHasBaseline = earlier != nil
			}
			job, err = fleet.Jobs.AsWritten(ctx, record)
			job.Kind, baseline = record.Spec.Kind, summary.Since
			return err
		})
		// Under its name, these few pages would stand in for the whole run.
		job.ID, job.Name, job.Since, job.RetryOf = "", "", "", args[0]
		if err == nil && baseline != "" {
			if fleetHasBaseline || s.withJob(ctx, baseline, func(*client.Fleet, *tasks.Summary) error { return nil }) == nil {
				job.Since = baseline
			} else {
				say(s.Stderr, "The job %s has expired, so the results are not compared with it.", baseline)
			}
		}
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
	var failed, lost, unstarted, sitemaps, unaudited int
	err := r.withJob(ctx, job.RetryOf, func(fleet *client.Fleet, summary *tasks.Summary) error {
		record, err := fleet.Jobs.Record(ctx, summary.Job)
		if err != nil {
			return err
		}
		if err := lineage.CheckRetry(job, summary); err != nil {
			return err
		}
		unstarted = summary.Unstarted
		if summary.AwaitsAudit() {
			unaudited = summary.Unaudited
		}
		if summary.Incomplete != nil {
			sitemaps, lost = summary.Incomplete.Sitemaps, summary.Incomplete.Tasks-unstarted
		}
		if summary.Tasks == summary.Counts[tasks.StatusDone]+summary.Counts[tasks.StatusSkipped] {
			return nil
		}
		_, err = fleet.Results.Each(ctx, summary.Job, false, func(result *tasks.Result) error {
			switch {
			case result.Error == nil:
			case result.Error.Code.MayHaveActed():
				say(r.Stderr, "Not retried: %s ended with %s. Check the site, and submit it as a new job if that is safe.",
					nameOf(result), result.Error.Code)
			case result.Committed:
				say(r.Stderr, "Not retried: %s made an approved action, which would be made again. "+
					"Check the site, and submit it as a new job if that is safe.", nameOf(result))
			case lineage.Reruns(job, record.Spec, result.Error.Code):
				failed++
			}
			return nil
		})
		return err
	})
	if failed == 0 {
		failed = lost // the URLs that gave one and the same page are done or skipped
	}
	switch {
	case r.remote() && errors.As(err, new(unknownJobError)):
		return nil // `trawl serve` may find it among the embedded runs, and otherwise refuses the job
	case err != nil:
		return err
	case failed+unstarted+sitemaps+unaudited == 0:
		say(r.Stderr, "The job %s has nothing to retry.", job.RetryOf)
		return exitOK
	}
	say(r.Stderr, "Retrying %d that failed and %d that never started in %s, as the job %s.", failed, unstarted, job.RetryOf, job.ID)
	if sitemaps > 0 {
		say(r.Stderr, "Sitemaps that are still to be read: %d.", sitemaps)
	}
	if unaudited > 0 {
		say(r.Stderr, "Results that are still to be audited: %d. A result with \"corrects\" replaces one of them.", unaudited)
	}
	return nil
}
