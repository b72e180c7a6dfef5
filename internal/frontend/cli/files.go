package cli

import (
	"context"
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A filesDir is the value of --files.
type filesDir string

func (d *filesDir) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(d), "files", "", "save downloads, and the pictures of screenshot actions, in this `directory`")
}

// prepare makes the directory, so that a job does not run only to have nowhere to save.
func (d filesDir) prepare(job *tasks.Job) error {
	if d == "" {
		return nil
	}
	if job.Kind != tasks.KindAgent && len(job.Download) == 0 && len(job.Actions) == 0 {
		return usagef("--files saves downloads, which only an agent, --download and --actions make; use -o for other results")
	}
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return usagef("--files: %w", err)
	}
	return nil
}

// saveFiles saves a result's downloads and notes where, or says how to.
func (p *printer) saveFiles(ctx context.Context, fleet *client.Fleet, r *tasks.Result) error {
	if p.files == "" {
		if len(r.Files) > 0 && !p.json && !p.hasMentionedFiles {
			p.hasMentionedFiles = true
			say(p.stderr, "To save the downloads: trawl results %s --files DIR", r.Job)
		}
		return nil
	}
	for i := range r.Files {
		f := &r.Files[i]
		data, err := fleet.Files.Read(ctx, *f)
		if err == nil {
			f.Path, err = export.SaveDownload(string(p.files), f.Name, data)
		}
		if err != nil {
			return fmt.Errorf("save %q: %w", f.Name, err)
		}
		if !p.json {
			say(p.stderr, "Saved %s", f.Path)
		}
	}
	return nil
}
