package cli

import (
	"cmp"
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newResults(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "results ID",
		Short: "Print a job's stored results",
		Example: `  trawl results docs --json > docs.jsonl
  trawl results shop -o shop.warc.gz
  trawl results shop --proof 5d41402abc4b2a76 -o page.html`,
		Args: cobra.ExactArgs(1),
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "wait for the job to end, and exit with its status")
	var output, explode string
	addOutputFlags(cmd.Flags(), &output, &explode)
	var prune pruneFlag
	prune.register(cmd.Flags())
	var files filesDir
	files.register(cmd.Flags())
	proof := cmd.Flags().String("proof", "", "write the archived page of this `task` as HTML, with each value's evidence marked")
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		if cmd.Flags().Changed("proof") {
			return s.printProof(ctx, cmd.Flags(), args[0], *proof, output)
		}
		return s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			s.mentionDormant(fleet, summary)
			record, err := fleet.Jobs.Record(ctx, summary.Job)
			if err != nil {
				return err
			}
			spec := &tasks.Job{} // a job that was refused has no record
			if record != nil {
				spec = record.Spec
			}
			if err := prune.check(spec, output); err != nil {
				return err
			}
			out, err := s.newPrinter(ctx, spec, output, explode, files)
			if err != nil {
				return err
			}
			defer out.discard()
			prune.apply(out)
			out.single = summary.Tasks == 1 && summary.Open == 0 && (!summary.Kind.FollowsLinks() || summary.Per == tasks.PerSite)
			err = s.printResults(ctx, fleet, summary, *follow && !fleet.Dormant, out)
			// Reading the record has worked, however the job went.
			if !*follow && errors.As(err, new(exitStatus)) {
				return nil
			}
			return err
		})
	})
}

// printResults prints a job's results and its summary, and returns the exit
// status that they call for.
func (s *session) printResults(ctx context.Context, fleet *client.Fleet, job *tasks.Summary, follow bool, out *printer) error {
	if tree, ok := out.file.(*export.Tree); ok && !job.Submitted.IsZero() {
		tree.Submitted = job.Submitted
	}
	out.writeWARC = warcWriter(ctx, fleet, job)
	if err := cmp.Or(out.begin(ctx, job), s.prepareTable(ctx, fleet, job.Job, out.file)); err != nil {
		return err
	}
	stop := func() {}
	switch {
	case !follow || job.Status != tasks.StatusRunning:
	case job.Kind == tasks.KindAgent:
		stop = s.attend(ctx, fleet, job.Job, out.isRecording)
	case s.canDraw():
		stop = showProgress(ctx, fleet, job.Job, out)
	}
	stopNotices := func() {}
	if follow && job.Status == tasks.StatusRunning {
		stopNotices = announceWaits(ctx, fleet, job.Job, out.stderr)
	}
	startURLFailed := false
	summary, err := fleet.Results.Each(ctx, job.Job, follow, func(r *tasks.Result) error {
		// A crawl's start has done its part if it was fetched, though no recipe reads it.
		passed := r.Error == nil || r.Status == tasks.StatusSkipped || job.Kind.FollowsLinks() && r.Error.Code == tasks.CodeNoRecipe
		startURLFailed = startURLFailed || r.Depth == 0 && !passed
		out.hasDryRun = out.hasDryRun || r.WouldSend != nil
		return cmp.Or(out.saveFiles(ctx, fleet, r), out.log.result(ctx, fleet, r), out.result(ctx, r))
	})
	stopNotices()
	stop()
	out.stdout, out.stderr = s.Stdout, s.Stderr
	if err != nil {
		summary = nil
	}
	err = cmp.Or(out.finish(ctx, summary), err)
	out.mentionLimits()
	if err != nil {
		out.mentionPartial()
		return err
	}
	if follow {
		err = fleet.AwaitDeliveries(ctx, out.job, summary)
	} else {
		err = fleet.Deliveries.Report(ctx, summary)
	}
	if err != nil {
		return err
	}
	out.log.line("%s", export.DescribeSummary(summary))
	status := s.conclude(summary, startURLFailed, out)
	return cmp.Or(status, s.concludeDeliveries(fleet, summary))
}

// conclude prints a summary, and returns the exit status for it. out has had the job's results, if any.
// startURLFailed is set if one of the job's start URLs has failed, which makes even a complete job partial.
func (s *session) conclude(summary *tasks.Summary, startURLFailed bool, out *printer) error {
	if s.json {
		if err := writeJSON(s.Stdout, summary); err != nil {
			return err
		}
	}
	if !s.json || summary.Status == tasks.StatusInvalid {
		s.sayIn(colorOf(summary), export.DescribeResults(summary))
	}
	out.mentionPartial()
	if line := export.DescribeIncomplete(summary); line != "" {
		if summary.NeedsRetry() {
			line += out.retryFlags()
		}
		s.sayIn(colorOf(summary), line)
	}
	switch {
	case summary.Status == tasks.StatusInvalid:
		return exitUsage
	case summary.Counts[tasks.StatusDone] == 0 && !out.hasDryRun:
		return exitFailed
	case startURLFailed || !summary.Complete:
		return exitPartial
	}
	return nil
}
