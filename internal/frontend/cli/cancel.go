package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newCancel(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "cancel ID",
		Short:   "Stop a job, and the tasks that it is running",
		Long:    "Stop a job, and the tasks that it is running. The results so far are kept, and `trawl status` shows the summary.",
		Example: "  trawl cancel docs",
		Args:    cobra.ExactArgs(1),
	}
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		return s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			if summary.Status != tasks.StatusRunning {
				say(s.Stderr, "The job had ended already.")
				return s.printStatus(summary)
			}
			if err := fleet.Jobs.Cancel(ctx, summary.Job); err != nil {
				return err
			}
			// Nobody else would store a dormant run's summary.
			if fleet.Dormant {
				err := fleet.Wake(ctx, &s.settings, s.log)
				if err == nil {
					summary, err = fleet.Jobs.Await(ctx, summary.Job)
				}
				if err != nil {
					return err
				}
				return s.printStatus(summary)
			}
			return s.printOne(summary, "Job "+summary.Job+" is being canceled.\n")
		})
	})
}
