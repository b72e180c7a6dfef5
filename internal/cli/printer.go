package cli

import (
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func addOutputFlag(flags *pflag.FlagSet, path *string) {
	flags.StringVarP(path, "output", "o", "", "write the results to a .jsonl, .json or .csv `file`, or to a DIR/ of Markdown files")
}

// A printer prints or saves the results of one job.
type printer struct {
	stdout, stderr io.Writer
	json           bool
	job            *tasks.Job
	single         bool          // the one result needs no heading
	file           export.Writer // nil without -o
	files          filesDir
	log            *runLog

	ranked []*tasks.Result // those of a search, which are printed at the end
}

// newPrinter returns a printer for a resolved job, on which finish or discard must be called.
func (s *session) newPrinter(job *tasks.Job, output string, files filesDir) (p *printer, err error) {
	p = &printer{stdout: s.Stdout, stderr: s.Stderr, json: s.json, job: job, files: files}
	if err := files.prepare(job); err != nil {
		return nil, err
	}
	if output != "" {
		if p.file, err = export.Create(output, export.Options{Schema: job.Schema, Formats: job.Formats}); err != nil {
			return nil, usageError{err}
		}
	}
	return p, nil
}

func (p *printer) result(r *tasks.Result) error {
	if p.job.Search != "" {
		p.ranked = append(p.ranked, r)
		return nil
	}
	return p.emit(r)
}

// finish completes the output with the results so far.
func (p *printer) finish() (err error) {
	slices.SortFunc(p.ranked, func(a, b *tasks.Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.URL, b.URL)) })
	for i := 0; i < len(p.ranked) && err == nil; i++ {
		err = p.emit(p.ranked[i])
	}
	if file := p.file; file != nil {
		p.file = nil
		err = cmp.Or(err, file.Close())
	}
	return err
}

// discard cleans up after a job that never ran. After finish it does nothing.
func (p *printer) discard() {
	if p.file != nil {
		_ = p.file.Close() // nothing was written
	}
}

func (p *printer) emit(r *tasks.Result) error {
	if p.file != nil {
		if err := p.file.Write(r); err != nil {
			return err
		}
	}
	isJudgment := func(pointer string) bool {
		field, _, _ := strings.Cut(strings.TrimPrefix(pointer, "/"), "/")
		return pointer == "" || slices.Contains(r.ModelFields, field)
	}
	if unproven := slices.DeleteFunc(slices.Clone(r.Ungrounded), isJudgment); len(unproven) > 0 && !p.json {
		say(p.stderr, "ungrounded: %s: the page does not show %s", r.URL, strings.Join(unproven, ", "))
	}
	switch {
	case p.json:
		return writeJSON(p.stdout, r)
	case r.Change == tasks.ChangeRemoved:
		say(p.stderr, "removed: %s", r.URL)
	case r.Error != nil && (r.Report == "" || p.file != nil):
		if r.Status != tasks.StatusSkipped || r.Depth == 0 && !p.job.Kind.FollowsLinks() || r.Depth == 0 && r.Error.Code == tasks.CodeUnsupportedType {
			say(p.stderr, "%s: %s: %s", r.Status, r.URL, r.Error.Message)
		}
	case p.file != nil:
	case p.job.Kind == tasks.KindMap:
		return write(p.stdout, strings.TrimSuffix(r.FinalURL+"\t"+r.Title+"\t"+string(r.Change), "\t")+"\n")
	case p.single:
		return write(p.stdout, describeResult(r))
	default:
		return write(p.stdout, "==> "+strings.TrimSpace(r.URL+" "+string(r.Change))+" <==\n"+describeResult(r)+"\n")
	}
	return nil
}

func describeResult(r *tasks.Result) string {
	text := export.Describe(r)
	if r.Screenshot != nil || r.PDF != nil {
		text = strings.TrimLeft(text+fmt.Sprintf("\n\n(To save the screenshot or the PDF: trawl results %s -o DIR/)", r.Job), "\n")
	}
	return text + "\n"
}
