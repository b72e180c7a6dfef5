package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newJobs(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "jobs [TEXT]",
		Short:   "List the jobs, oldest first, or those with a text in their id, name or first URL",
		Example: "  trawl jobs\n  trawl jobs shop.example --status running",
		Args:    cobra.MaximumNArgs(1),
	}
	status := cmd.Flags().String("status", "", "list only the jobs of this `status`")
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		filter := store.JobFilter{Text: strings.Join(args, ""), Status: tasks.Status(*status)}
		if err := filter.Check(); err != nil {
			return usagef("--status: %w", err)
		}
		s.mentionServe()
		jobs, err := client.Jobs(ctx, &s.settings, s.log)
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(job *tasks.Summary) bool { return !filter.Passes(job) })
		slices.SortFunc(jobs, func(a, b *tasks.Summary) int { return a.Submitted.Compare(b.Submitted) })
		return printList(s, jobs, jobTable(jobs))
	})
}

func jobTable(jobs []*tasks.Summary) string {
	rows := [][]string{{"ID", "NAME", "KIND", "SUBMITTED", "STATUS", "RESULTS", "URL"}}
	for _, j := range jobs {
		submitted := j.Submitted.Local().Format(time.DateTime)
		rows = append(rows, []string{
			j.Job, j.Name, string(j.Kind), submitted, export.DescribeStatus(j), export.DescribeCounts(j.Counts),
			fmt.Sprintf("%.100s", j.URL),
		})
	}
	return table(rows)
}
