package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/store"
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
		err := s.withJob(ctx, args[0], func(fleet *client.Fleet, summary *tasks.Summary) error { return s.cancel(ctx, fleet, summary) })
		if s.remote() && errors.As(err, new(unknownJobError)) {
			return s.withdraw(ctx, args[0])
		}
		return err
	})
}

func (s *session) cancel(ctx context.Context, fleet *client.Fleet, summary *tasks.Summary) error {
	if summary.Status != tasks.StatusRunning {
		say(s.Stderr, "The job had ended already.")
		return s.printStatus(summary)
	}
	if err := fleet.Jobs.Cancel(ctx, summary.Job); err != nil {
		return err
	}
	if !fleet.Dormant {
		return s.printOne(summary, "Job "+summary.Job+" is being canceled.\n")
	}
	// Nobody else would store a dormant run's summary.
	if err := fleet.Wake(ctx, &s.settings, s.log); err != nil {
		return err
	}
	summary, err := fleet.Jobs.Await(ctx, summary.Job)
	if err != nil {
		return err
	}
	return s.printStatus(summary)
}

// withdraw cancels a job that no dispatcher of the fleet has accepted yet.
func (s *session) withdraw(ctx context.Context, id string) error {
	fleet, err := client.Connect(ctx, &s.settings, s.log)
	if err != nil {
		return err
	}
	defer fleet.Close()
	summary, err := fleet.Jobs.Withdraw(ctx, id)
	if errors.Is(err, store.ErrNoJob) {
		return unknownJobError(id)
	}
	if err != nil {
		return err
	}
	return s.printOne(summary, "Job "+id+" waits for a dispatcher, which will cancel it before it starts.\n")
}
