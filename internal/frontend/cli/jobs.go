package cli

import (
	"context"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newJobs(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "jobs", Short: "List the jobs, oldest first", Example: "  trawl jobs", Args: cobra.NoArgs}
	return newClient(p, cmd, func(ctx context.Context, s *session, _ []string) error {
		s.mentionServe()
		jobs, err := client.Jobs(ctx, &s.settings, s.log)
		if err != nil {
			return err
		}
		slices.SortFunc(jobs, func(a, b *tasks.Summary) int { return a.Submitted.Compare(b.Submitted) })
		return printList(s, jobs, jobTable(jobs))
	})
}

func jobTable(jobs []*tasks.Summary) string {
	rows := [][]string{{"ID", "NAME", "KIND", "SUBMITTED", "STATUS", "RESULTS"}}
	for _, j := range jobs {
		submitted := j.Submitted.Local().Format(time.DateTime)
		rows = append(rows, []string{j.Job, j.Name, string(j.Kind), submitted, export.DescribeStatus(j), export.DescribeCounts(j.Counts)})
	}
	return table(rows)
}
