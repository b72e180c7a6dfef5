package cli

import (
	"github.com/spf13/cobra"

	"github.com/trawlfleet/trawl/internal/job/textfile"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newSubmit(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "submit FILE|-",
		Short: "Run a job that is written as JSON",
		Long:  "Run a job that is written as JSON, from a file or standard input. Flags override its fields.",
		Example: `  trawl submit job.json
  echo '{"kind":"crawl","url":"https://example.com"}' | trawl submit - --detach`,
		Args: cobra.ExactArgs(1),
	}
	return newJobCommand(p, cmd, nil, func(s *session, args []string) (job tasks.Job, typed []string, err error) {
		data, err := s.readFile(args[0], tasks.MaxJobBytes)
		if err != nil {
			return job, nil, tasks.Errorf(tasks.CodeInvalidJob, "the job cannot be read: %v", err)
		}
		job, err = tasks.ParseJob(textfile.TidyJSON(data))
		return job, nil, err
	})
}
