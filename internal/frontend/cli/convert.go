package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func newConvert(p Process) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "convert FILE...",
		Short: "Read local files as Markdown, or as typed data",
		Long: `Read local files as Markdown, or as typed data: HTML, PDF, DOCX, XLSX, PPTX, ODT, ODS, ODP,
EPUB, CSV, text and Markdown. Each gives the result that a scrape of it would.

No script in a file is run, and nothing that it refers to is read or fetched.
With NATS_URL set, the files are sent to that fleet.`,
		Example: `  trawl convert report.docx > report.md
  trawl convert manuals/*.pdf -o markdown/
  trawl convert book.epub --chunk-tokens 256 -o book.chunks.jsonl
  trawl convert invoices/*.pdf --fields 'number,date:date,total:number' -o invoices.csv`,
		Args: cobra.MinimumNArgs(1),
	}
	r := &jobRun{flags: cmd.Flags()}
	r.jobFlags = addJobFlags(r.flags, fieldsNotForFiles()...)
	r.flags.BoolVar(&r.detach, "detach", false, detachHelp)
	addOutputFlags(r.flags, &r.output, &r.explode)
	r.flags.StringVar(&r.logDir, "log-dir", "", "keep a log of the run in this `directory`")

	newCommand(p, cmd, jobSettings, slog.LevelWarn, r.runner(r.readFiles))
	// These stay defined, since an embedded fleet takes its defaults from them.
	r.flags.VisitAll(func(f *pflag.Flag) { f.Hidden = isSettingForSites(f) })
	r.flags.Lookup("formats").Usage = "markdown, text, chunks, html, links, images or metadata " +
		"(default: markdown, or none with a prompt or schema)"
	r.flags.Lookup("locale").Usage = "the language of scanned pages, like de or pt-BR (default en-US)"
	r.flags.Lookup("concurrency").Usage = "files to read at once [$TRAWL_CONCURRENCY]"
	return cmd
}

func fieldsNotForFiles() (names []string) {
	for _, field := range new(tasks.Job).Fields() {
		if !tasks.AppliesToFiles(field.Name) {
			names = append(names, field.Name)
		}
	}
	return names
}

// isSettingForSites reports whether a flag sets how a fleet treats sites, browsers or agents, which files do not involve.
func isSettingForSites(f *pflag.Flag) bool {
	return strings.HasPrefix(f.Name, "browser-") || slices.Contains([]string{
		"rate", "robots", "allow-private", "own-servers", "proxies", "proxy-by-name", "contact", "secrets-file",
		"min-approve", "allow-scripts", "max-waiting", "llm-strong-model",
	}, f.Name)
}

// readFiles is the [jobReader] of `trawl convert`.
func (r *jobRun) readFiles(_ *session, args []string) (job tasks.Job, typed []string, err error) {
	r.flags.Visit(func(f *pflag.Flag) {
		if isSettingForSites(f) {
			err = usagef("--%s has no effect on files; leave it out", f.Name)
		}
	})
	if err != nil {
		return job, nil, err
	}
	r.paths, err = absolutePaths(args)
	if err != nil {
		return job, nil, err
	}
	job.Kind = tasks.KindScrape
	for _, path := range r.paths {
		file, _ := attachment.ReadToConvert(path, page.MaxBytes)
		job.Inputs = append(job.Inputs, file)
	}
	if !r.flags.Changed("id") {
		job.ID = tasks.NewID("convert")
	}
	return job, nil, r.checkInputsAreKept(job.Inputs)
}

// absolutePaths returns each path once.
func absolutePaths(args []string) (paths []string, _ error) {
	if len(args) > tasks.MaxConvertedFiles {
		return nil, usagef("%d files are named, and the limit is %d; convert them in several runs", len(args), tasks.MaxConvertedFiles)
	}
	isListed := map[string]bool{}
	for _, arg := range args {
		switch {
		case arg == "" || arg == "-":
			return nil, usagef("%q is no file's name; to convert standard input, save it as a file first", arg)
		case strings.HasPrefix(arg, "http://") || strings.HasPrefix(arg, "https://"):
			return nil, usagef("%s is a URL; use `trawl scrape` for that", arg)
		}
		path, err := absolutePath(arg)
		if err != nil {
			return nil, err
		}
		if !isListed[path] {
			isListed[path] = true
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// absolutePath is [filepath.Abs], except where that would lead to another file: ".." after a symbolic link is the parent of its target.
func absolutePath(arg string) (string, error) {
	path, err := filepath.Abs(arg)
	named, namedErr := os.Stat(arg)
	if err != nil || namedErr != nil {
		return path, err
	}
	if found, err := os.Stat(path); err == nil && os.SameFile(named, found) {
		return path, nil
	}
	if !filepath.IsAbs(arg) {
		workDir, err := os.Getwd()
		if err != nil {
			return "", err
		}
		arg = workDir + string(filepath.Separator) + arg
	}
	return filepath.EvalSymlinks(arg)
}

// checkInputsAreKept refuses an -o that could replace one of the files to convert, by whatever path.
func (r *jobRun) checkInputsAreKept(files []tasks.File) error {
	if r.output == "" {
		return nil
	}
	bySize := map[int64][]os.FileInfo{}
	for _, path := range r.paths {
		if info, err := os.Stat(path); err == nil {
			bySize[info.Size()] = append(bySize[info.Size()], info)
		}
	}
	for _, target := range export.Targets(r.output, files) {
		info, err := os.Stat(target)
		if err == nil && slices.ContainsFunc(bySize[info.Size()], func(input os.FileInfo) bool { return os.SameFile(input, info) }) {
			return usagef("-o could replace %s, which is one of the files to convert; write the results elsewhere", target)
		}
	}
	return nil
}

// sendFiles stores the content of the files to convert. It reads each again, so that only one is in memory
// at a time. One that has changed meanwhile is left out, and its result says so.
func (r *jobRun) sendFiles(ctx context.Context, fleet *client.Fleet, job *tasks.Job) error {
	for i, path := range r.paths {
		file, content := attachment.ReadToConvert(path, page.MaxBytes)
		if content == nil || file != job.Inputs[i] {
			continue
		}
		if err := fleet.Files.SendInput(ctx, file, content); err != nil {
			return fmt.Errorf("send %s: %w", path, err)
		}
	}
	return nil
}
