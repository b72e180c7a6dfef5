package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newStatus(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "status ID",
		Short:   "Print a job's summary, or its summary so far",
		Example: "  trawl status docs --json",
		Args:    cobra.ExactArgs(1),
	}
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		return s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error {
			s.mentionDormant(fleet, summary)
			if err := fleet.Deliveries.Report(ctx, summary); err != nil {
				return err
			}
			if fleet.Dormant && summary.Status != tasks.StatusRunning && summary.HasPendingDelivery() {
				say(s.Stderr, "No process is delivering these results. To go on, run: trawl deliver %s", summary.Job)
			}
			return s.printStatus(summary)
		})
	})
}

func (s *session) printStatus(summary *tasks.Summary) error {
	return s.printOne(summary, export.DescribeSummary(summary)+"\n")
}
