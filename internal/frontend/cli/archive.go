package cli

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func isWARCOutput(output string) bool { return fileformat.IsWARC(outputPath(output)) }

// implyArchive has a job keep an archive if -o asks for one.
func (r *jobRun) implyArchive(job *tasks.Job) error {
	if !isWARCOutput(r.output) {
		return nil
	}
	if r.flags.Changed("archive") && !job.Archive {
		return usagef("-o %s is the job's archive; leave out --archive=false", shownOutput(r.output))
	}
	source, sourceErr := os.Stat(job.From)
	if target, err := os.Stat(r.output); err == nil && sourceErr == nil && os.SameFile(source, target) {
		return usagef("-o would replace %s, which is the file to read; give -o a file of its own", job.From)
	}
	job.Archive = true
	return nil
}

// checkWARCOutput refuses a WARC file that a job has nothing for, or that would replace the one which its revisits refer to.
func checkWARCOutput(job *tasks.Job, output string) error {
	if !isWARCOutput(output) {
		return nil
	}
	if err := client.CheckArchived(&tasks.Summary{Job: job.ID, Archived: job.Archive}); err != nil {
		return usagef("%v", err)
	}
	if file, err := os.Stat(output); err == nil && file.Size() > 0 && job.Since != "" {
		return usagef("%s exists, and with since, the new file only refers to the pages that have not changed; "+
			"give -o a file of its own, and keep both", output)
	}
	return nil
}

// warcWriter returns what writes the archive of a job in fleet, as far as that job has come by then.
func warcWriter(ctx context.Context, fleet *client.Fleet, job *tasks.Summary) func(io.Writer) error {
	return func(w io.Writer) error { return client.WriteWARC(ctx, fleet.Store, job, w) }
}

// printProof writes the proof for one of a job's tasks to a file, or else to standard output.
func (s *session) printProof(ctx context.Context, flags *pflag.FlagSet, job, task, output string) error {
	for _, name := range []string{"follow", "explode", "prune", "files", "json"} {
		if flags.Changed(name) {
			return usagef("--proof writes one page; leave out --%s", name)
		}
	}
	if extension := strings.ToLower(filepath.Ext(output)); output != "" && extension != ".html" && extension != ".htm" {
		return usagef("--proof writes a page; give -o a name that ends in .html")
	}
	var file bytes.Buffer
	err := s.withJob(ctx, job, func(fleet *client.Fleet, _ *tasks.Summary) error { return writeProof(ctx, fleet, job, task, &file) })
	switch {
	case err != nil:
		return err
	case output == "":
		return write(s.Stdout, file.String())
	}
	return os.WriteFile(output, file.Bytes(), 0o666)
}

func writeProof(ctx context.Context, fleet *client.Fleet, job, task string, out io.Writer) error {
	r, err := fleet.Results.Get(ctx, job, task)
	if err != nil {
		return err
	}
	if r == nil {
		return usagef("the job %s has no result for the task %.80q; `trawl results %[1]s --json` gives each result's task", job, task)
	}
	err = client.WriteProof(ctx, fleet.Store, r, out)
	if errors.As(err, new(*tasks.Error)) {
		return usagef("%v", err)
	}
	return err
}
