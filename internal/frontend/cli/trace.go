package cli

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/trail"
	"github.com/trawlfleet/trawl/internal/store/docstore"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newTrace(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "trace ID",
		Short: "Show what an agent saw, decided and did",
		Long:  "Show what an agent saw, decided and did, step by step. ID is a job's, or JOB.TASK for one of its tasks.",
		Example: `  trawl trace invoices
  trawl trace invoices -o invoices.html`,
		Args: cobra.ExactArgs(1),
	}
	output := cmd.Flags().StringP("output", "o", "", "write one self-contained .html `file`, with the screenshots")
	return newClient(p, cmd, func(ctx context.Context, s *session, args []string) error {
		if extension := strings.ToLower(filepath.Ext(*output)); *output != "" && (extension != ".html" && extension != ".htm" || s.json) {
			return usagef("-o writes an .html file; for text or --json, redirect the output")
		}
		job, task, _ := strings.Cut(args[0], ".")
		return s.withJob(ctx, job, func(fleet *client.Fleet, summary *tasks.Summary) error {
			if summary.Kind != tasks.KindAgent {
				return fmt.Errorf("the job %s is no agent's, and has no steps; see `trawl results %[1]s`", job)
			}
			t, err := loadTrail(ctx, fleet, summary, task, s.json || *output != "")
			if err != nil {
				return err
			}
			return s.printTrail(t, *output)
		})
	})
}

// loadTrail gathers the trail of a job, or of one task if that is not "".
func loadTrail(ctx context.Context, fleet *client.Fleet, summary *tasks.Summary, task string, withPictures bool) (*trail.Trail, error) {
	steps, err := fleet.Traces.List(ctx, summary.Job, "*")
	if err != nil {
		return nil, err
	}
	steps = slices.DeleteFunc(steps, func(step *tasks.TraceStep) bool { return task != "" && step.Task != task })
	for i := 0; i < len(steps) && withPictures; i++ {
		steps[i].Screenshot, err = fleet.Files.Picture(ctx, steps[i].ScreenshotObject)
		if err != nil {
			return nil, err
		}
	}
	var results []*tasks.Result
	_, err = fleet.Results.Each(ctx, summary.Job, false, func(r *tasks.Result) error {
		if task == "" || r.Task == task {
			results = append(results, r)
		}
		return nil
	})
	if err == nil && task != "" && len(steps)+len(results) == 0 {
		err = fmt.Errorf("the job %s has no task %q that has begun", summary.Job, task)
	}
	return trail.New(summary.Job, steps, results), err
}

func (s *session) printTrail(t *trail.Trail, output string) error {
	switch {
	case output != "":
		var page bytes.Buffer
		if err := t.WriteHTML(&page); err != nil {
			return err
		}
		return docstore.ReplaceFile(output, page.Bytes())
	case !s.json:
		return write(s.Stdout, t.Text())
	}
	for _, task := range t.Tasks {
		for _, step := range task.Steps {
			if err := writeJSON(s.Stdout, step); err != nil {
				return err
			}
		}
	}
	return nil
}
