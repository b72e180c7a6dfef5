package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newJobs(p Process) *cobra.Command {
	cmd := &cobra.Command{Use: "jobs", Short: "List the jobs, oldest first", Example: "  trawl jobs", Args: cobra.NoArgs}
	return newClient(p, cmd, func(ctx context.Context, s *session, _ []string) error {
		jobs, err := s.listJobs(ctx)
		if err != nil {
			return err
		}
		slices.SortFunc(jobs, func(a, b *tasks.Summary) int { return a.Submitted.Compare(b.Submitted) })
		if !s.json {
			return write(s.Stdout, jobTable(jobs))
		}
		for _, job := range jobs {
			if err := writeJSON(s.Stdout, job); err != nil {
				return err
			}
		}
		return nil
	})
}

func (s *session) listJobs(ctx context.Context) ([]*tasks.Summary, error) {
	if !s.remote() {
		s.mentionServe()
		return app.Runs(ctx, &s.settings, s.log)
	}
	fleet, err := app.Connect(ctx, &s.settings, s.log)
	if err != nil {
		return nil, err
	}
	defer fleet.Close()
	return fleet.Jobs(ctx)
}

func jobTable(jobs []*tasks.Summary) string {
	rows := [][]string{{"ID", "NAME", "KIND", "SUBMITTED", "STATUS", "RESULTS"}}
	for _, j := range jobs {
		rows = append(rows, []string{j.Job, j.Name, string(j.Kind), j.Submitted.Local().Format(time.DateTime), string(j.Status), export.DescribeCounts(j.Counts)})
	}
	return table(rows)
}

func table(rows [][]string) string {
	var out strings.Builder
	w := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = fmt.Fprintln(w, strings.Join(row, "\t")) // a Builder takes all
	}
	_ = w.Flush()
	return out.String()
}
