package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// inputs holds the content of a job's inputs, by their place in its list.
type inputs map[int][]byte

// readInputs reads the inputs that job names by path, and leaves only their descriptions in it.
func readInputs(job *tasks.Job) (inputs, error) {
	read := inputs{}
	for i, f := range job.Inputs[:min(len(job.Inputs), tasks.MaxInputs)] { // Resolve refuses more
		if f.Path == "" {
			continue
		}
		data, err := readInput(f.Path)
		if err != nil {
			return nil, &tasks.Error{Code: tasks.CodeInvalidJob, Field: "inputs", Message: "inputs: " + err.Error()}
		}
		job.Inputs[i], read[i] = tasks.NewFile(filepath.Base(f.Path), data), data
	}
	return read, nil
}

func readInput(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, tasks.MaxInputBytes+1))
	if len(data) > tasks.MaxInputBytes {
		return nil, fmt.Errorf("%s is over the limit of %d MiB", path, tasks.MaxInputBytes>>20)
	}
	return data, err
}

func (in inputs) send(ctx context.Context, fleet *app.Fleet, job *tasks.Job) error {
	for i, data := range in {
		if err := fleet.SendInput(ctx, job.Inputs[i], data); err != nil {
			return fmt.Errorf("send %s: %w", job.Inputs[i].Name, err)
		}
	}
	return nil
}

// A filesDir is the value of --files.
type filesDir string

func (d *filesDir) register(flags *pflag.FlagSet) {
	flags.StringVar((*string)(d), "files", "", "save an agent's downloads in this `directory`")
}

// prepare makes the directory, so that a job does not run only to have nowhere to save.
func (d filesDir) prepare(job *tasks.Job) error {
	if d == "" {
		return nil
	}
	if job.Kind != tasks.KindAgent {
		return usagef("--files saves downloads, which only an agent makes; use -o for other results")
	}
	if err := os.MkdirAll(string(d), 0o755); err != nil {
		return usagef("--files: %w", err)
	}
	return nil
}

// saveFiles saves a result's downloads and notes where, or says how to.
func (p *printer) saveFiles(ctx context.Context, fleet *app.Fleet, r *tasks.Result) error {
	if p.files == "" {
		if len(r.Files) > 0 && !p.json {
			say(p.stderr, "To save the downloads: trawl results %s --files DIR", r.Job)
		}
		return nil
	}
	for i := range r.Files {
		f := &r.Files[i]
		data, err := fleet.ReadFile(ctx, *f)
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
