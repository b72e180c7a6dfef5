package cli

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newSchedules(p Process) *cobra.Command {
	sub := func(use, short string, args cobra.PositionalArgs, run scheduleAction) *cobra.Command {
		cmd := &cobra.Command{Use: use, Short: short, Args: args}
		return newCommand(p, cmd, config.GroupNATS|config.GroupDataDir, slog.LevelWarn, run.onFleet)
	}
	cmd := sub("schedules", "List and manage the jobs that a fleet runs again and again", cobra.NoArgs, listSchedules)
	cmd.Long = `List and manage the jobs that a fleet runs again and again.

To add one, or to change it, submit a job with --name and --schedule.`
	cmd.Example = `  trawl crawl shop.example --fields name,price --name prices --schedule '0 6 * * *' --since last
  trawl schedules list
  trawl schedules show prices
  trawl schedules run prices
  trawl schedules pause prices
  trawl schedules resume prices
  trawl schedules remove prices`
	one := cobra.ExactArgs(1)
	remove := sub("remove NAME", "Remove a schedule; its runs expire as other jobs do", one, carryOut(schedules.Remove, describeRemoved))
	remove.Aliases = []string{"rm"}
	cmd.AddCommand(
		sub("list", "List the schedules", cobra.NoArgs, listSchedules),
		sub("show NAME", "Print a schedule and its latest runs", one, carryOut(schedules.Show, describeRuns)),
		sub("pause NAME", "Start no more runs; one that is going goes on", one, carryOut(schedules.Pause, export.DescribeSchedule)),
		sub("resume NAME", "Undo a pause, from the next tick", one, carryOut(schedules.Resume, export.DescribeSchedule)),
		sub("run NAME", "Start a run now, and print its id", one, carryOut(schedules.RunNow, idOfLatestRun)),
		remove,
	)
	return cmd
}

type scheduleAction func(ctx context.Context, s *session, fleet *store.Store, args []string) error

func (run scheduleAction) onFleet(ctx context.Context, s *session, args []string) error {
	if !s.remote() {
		s.mentionServe()
		return usageError{schedules.NeedsFleet()}
	}
	fleet, err := client.Connect(ctx, &s.settings, s.log)
	if err != nil {
		return err
	}
	defer fleet.Close()
	return run(ctx, s, fleet.Store, args)
}

func carryOut(order schedules.Order, describe func(*tasks.Schedule) string) scheduleAction {
	return func(ctx context.Context, s *session, fleet *store.Store, args []string) error {
		schedule, err := order(ctx, fleet, args[0])
		if errors.Is(err, store.ErrNoSchedule) {
			return fmt.Errorf("there is no schedule %q; `trawl schedules` lists them", args[0])
		}
		if err != nil {
			return err
		}
		return s.printOne(schedule, describe(schedule)+"\n")
	}
}

func listSchedules(ctx context.Context, s *session, fleet *store.Store, _ []string) error {
	all, err := schedules.List(ctx, fleet)
	if err != nil {
		return err
	}
	rows := [][]string{{"NAME", "SCHEDULE", "NEXT", "LAST RUN", "STATUS", "URL"}}
	for _, schedule := range all {
		next, last, status := schedule.Next.Local().Format(time.DateTime), "none", ""
		if schedule.Paused {
			next = "paused"
		}
		if len(schedule.Runs) > 0 {
			last, status = schedule.Runs[0].Job, describeRunStatus(schedule.Runs[0])
		}
		rows = append(rows, []string{schedule.Name, schedule.When, next, last, status, schedule.URL})
	}
	return printList(s, all, table(rows))
}

func describeRuns(schedule *tasks.Schedule) string {
	rows := [][]string{{"RUN", "DUE", "TRIGGER", "STATUS", "RESULTS", "CHANGES", "CAUSE"}}
	for _, run := range schedule.Runs {
		cause := ""
		if run.Error != nil {
			cause = oneLine(run.Error.Message)
		}
		rows = append(rows, []string{
			run.Job, run.Tick.Local().Format(time.DateTime), string(run.Trigger), describeRunStatus(run),
			export.DescribeCounts(run.Counts), export.DescribeCounts(run.Changes), cause,
		})
	}
	if len(schedule.Runs) == 0 {
		return export.DescribeSchedule(schedule)
	}
	text := table(rows)
	return export.DescribeSchedule(schedule) + "\n\n" + text[:len(text)-1]
}

func describeRunStatus(run tasks.ScheduledRun) string {
	if run.Status == tasks.StatusDone && !run.Complete {
		return "incomplete"
	}
	return string(run.Status)
}

func describeRemoved(schedule *tasks.Schedule) string { return "Removed " + schedule.Name + "." }

func idOfLatestRun(schedule *tasks.Schedule) string { return schedule.Runs[0].Job }
