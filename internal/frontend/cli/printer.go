package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A printer prints or saves the results of one job.
type printer struct {
	hasDryRun bool // a task has stopped at its first write, which is what a dry run is for
	// isRecording is set if the command's own job has record.
	isRecording bool

	stdout, stderr io.Writer
	json           bool
	job            *tasks.Job
	single         bool          // the one result needs no heading
	output         string        // the value of -o, without any credential
	sink           sink.Sink     // nil without -o
	file           export.Writer // what sink writes to, if that is a file that is written whole, or a tree
	tree           *export.Tree  // file again, if it is to be pruned
	files          filesDir
	log            *runLog

	ranked []*tasks.Result // a search's results, which are sorted and printed at the end

	// connect opens sink if it is a table or a bucket, given when the job was submitted.
	connect   func(context.Context, time.Time) (sink.Sink, error)
	lastFlush time.Time

	writeWARC func(io.Writer) error // set once the job has been accepted

	hasMentionedFiles bool

	lastOutage string // the message of the last result that was lost to an outage
	partial    string // where the results went, if they were not fit to replace output
}

// newPrinter returns a printer for a resolved job, on which finish or discard must be called.
func (s *session) newPrinter(ctx context.Context, job *tasks.Job, output, explode string, files filesDir) (p *printer, err error) {
	p = &printer{stdout: s.Stdout, stderr: s.Stderr, json: s.json, job: job, output: output, files: files}
	if err := files.prepare(job); err != nil {
		return nil, err
	}
	if output == "" && explode != "" {
		return nil, errExplodeNeedsOutput
	}
	if err := checkWARCOutput(job, output); err != nil {
		return nil, err
	}
	if destination.IsTyped(output) {
		return p, s.prepareDestination(ctx, p, explode)
	}
	if output != "" {
		opts := export.OptionsFor(job)
		opts.WriteWARC = func(w io.Writer) error { return p.writeWARC(w) }
		opts.Explode = explode
		p.file, err = export.Create(output, opts)
		if err != nil {
			return nil, usageError{err}
		}
		p.sink = &export.FileSink{Writer: p.file}
	}
	return p, nil
}

func (p *printer) result(ctx context.Context, r *tasks.Result) error {
	if p.job.Search != "" {
		p.ranked = append(p.ranked, r)
		return nil
	}
	return p.emit(ctx, r)
}

// finish completes the output with the results so far. summary is nil unless all of the job's results so far have been read.
func (p *printer) finish(ctx context.Context, summary *tasks.Summary) (err error) {
	if ctx.Err() != nil { // what has been read is still saved
		var cancel func()
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), lastSaveTimeout)
		defer cancel()
	}
	slices.SortFunc(p.ranked, func(a, b *tasks.Result) int { return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.URL, b.URL)) })
	for i := 0; i < len(p.ranked) && err == nil; i++ {
		err = p.emit(ctx, p.ranked[i])
	}
	neverRan := summary != nil && summary.Status == tasks.StatusInvalid && summary.Tasks == 0
	switch {
	case err != nil || p.sink == nil || neverRan:
		return err
	case p.tree != nil:
		return cmp.Or(p.prune(summary), p.tree.Close())
	}
	err = p.sink.Finish(ctx, summary)
	if file, isFile := p.sink.(*export.FileSink); isFile {
		p.partial = file.Partial
	}
	return outputError(err)
}

// mentionPartial says where the results went, if not to the path that was asked for.
func (p *printer) mentionPartial() {
	if p.partial == "" {
		return
	}
	text := "The results are partial, so they are in " + p.partial
	if _, err := os.Stat(p.output); err == nil {
		say(p.stderr, "%s, and %s is as it was.", text, p.output)
	} else {
		say(p.stderr, "%s, and not in %s.", text, p.output)
	}
}

// retryFlags returns the flags for the retry of an incomplete job. Its results
// are only the rest, so they get a file of their own.
func (p *printer) retryFlags() string {
	switch {
	case p.partial != "":
		return " -o " + shellWord(export.Variant(p.output, "rest"))
	case address.IsURL(p.output):
		return " -o ADDRESS" // the real one may hold a password
	case p.output != "":
		return " -o " + shellWord(p.output)
	}
	return ""
}

// discard drops what finish has not saved.
func (p *printer) discard() {
	if p.sink != nil {
		p.sink.Close()
	}
}

func (p *printer) emit(ctx context.Context, r *tasks.Result) error {
	if p.sink != nil {
		if err := p.save(ctx, r); err != nil {
			return err
		}
	}
	if p.json {
		return writeJSON(p.stdout, r)
	}
	err := p.print(r)
	p.remark(r)
	return err
}

// remark says what there is to know about a result's data. It keeps to standard error, since a program may read the data.
func (p *printer) remark(r *tasks.Result) {
	if r.Partial != nil {
		say(p.stderr, "partial: %s: %s", r.URL, oneLine(r.Partial.Message))
	}
	if text := export.DescribeRejected(r); text != "" {
		say(p.stderr, "rejected: %s: %s", r.URL, oneLine(text))
	}
	if text := export.DescribeUngrounded(r); text != "" {
		say(p.stderr, "ungrounded: %s: %s", r.URL, oneLine(text))
	}
	if text := export.DescribeConflicts(r); text != "" {
		say(p.stderr, "conflicts: %s: %s", r.URL, oneLine(text))
	}
	change := export.DescribeChange(r)
	if p.sink != nil {
		change = "" // the output has it
	}
	if change != "" || r.Change == tasks.ChangeRemoved {
		say(p.stderr, "%s: %s%s", r.Change, r.URL, indented(change))
	}
}

// indented puts each line of text on a line of its own, where it cannot pass for one of the command's.
func indented(text string) string {
	if text == "" {
		return ""
	}
	return strings.ReplaceAll("\n"+text, "\n", "\n  ")
}

func (p *printer) print(r *tasks.Result) error {
	switch {
	case r.Change == tasks.ChangeRemoved:
	case r.Error != nil && r.Error.Outage && r.Report == "":
		// One line is enough for all the pages of a host that is down.
		if r.Error.Message != p.lastOutage {
			say(p.stderr, "%s: %s: %s", r.Status, nameOf(r), r.Error.Message)
		}
		p.lastOutage = r.Error.Message
	case r.Error != nil && (r.Report == "" || p.sink != nil):
		isBadStart := r.Error.Code == tasks.CodeUnsupportedType || r.Error.Code == tasks.CodeNoURL
		wasAskedFor := r.Depth == 0 && (!p.job.FollowsLinks() || isBadStart)
		if r.Status != tasks.StatusSkipped || wasAskedFor {
			say(p.stderr, "%s: %s: %s", r.Status, nameOf(r), r.Error.Message)
		}
	case p.sink != nil:
	case p.job.Kind == tasks.KindMap:
		return write(p.stdout, strings.TrimSuffix(r.FinalURL+"\t"+r.Title+"\t"+string(r.Change), "\t")+"\n")
	case p.single:
		return write(p.stdout, describeResult(r))
	default:
		return write(p.stdout, "==> "+strings.TrimSpace(nameOf(r)+" "+string(r.Change))+" <==\n"+describeResult(r)+"\n")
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
