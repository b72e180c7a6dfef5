// Package export owns saving a job's results: as JSON Lines, JSON, CSV, XLSX, Parquet, SQLite, or a
// tree of Markdown files. Memory does not grow with the number of results, but for a tree's manifest.
// Its Describe functions put results, summaries and questions into sentences for a person.
package export

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Options says what the job's results will hold, and so which columns a table has.
type Options struct {
	// Job is resolved. The columns of Parquet and SQLite follow from it alone. It is nil for a job that was refused.
	Job *tasks.Job

	// HasData is set for a job with a prompt or a schema. Schema names and orders its fields.
	HasData bool
	Schema  json.RawMessage
	Formats []tasks.Format
	// Compared is set for a job with since.
	Compared bool
	// Coverage is the job's [lineage.Coverage], under which a tree's manifest lists the pages that it has written.
	Coverage string
	// Narrowed is set for a job with include, which follows the links of pages that get no file.
	Narrowed bool
	// Inputs are the job's. A tree mirrors the directories of those that are converted.
	Inputs []tasks.File

	// HasRows is set for a job with rows. A table then needs them: see [Table.SetRows].
	HasRows bool
	// InputAsColumns is set in place of HasRows for a table of only some results. It gives each line its row's number and JSON.
	InputAsColumns bool
	// MayWrite is set if a row that has no result may yet have been entered.
	MayWrite bool
	// PerSite is set if each record is merged from several pages, and DryRun if the job sends no write.
	PerSite, DryRun bool

	// WriteWARC writes the job's archive. Without it, there is no format warc.gz.
	WriteWARC func(io.Writer) error

	// Explode names a list in the job's records, whose items each get a row of a table.
	Explode string
	// Filter is set if only the results that pass it are written. A table then applies
	// it to those of earlier jobs too, and leaves out the rows that have no result.
	Filter func(*tasks.Result) bool
}

// OptionsFor returns the Options of a resolved job.
func OptionsFor(job *tasks.Job) Options {
	return Options{
		Job: job, HasData: job.NeedsModel(), Schema: job.Schema, Formats: job.Formats, Compared: job.Since != "",
		Coverage: lineage.Coverage(job), Narrowed: len(job.Include) > 0, Inputs: job.Inputs,
		HasRows: job.HasRows(), MayWrite: job.MayWrite(), PerSite: job.Per == tasks.PerSite, DryRun: job.DryRun,
	}
}

func (opts Options) job() *tasks.Job { return cmp.Or(opts.Job, &tasks.Job{}) }

// A Writer saves results. It is not safe for concurrent use. One of Close,
// ClosePartial and Discard must be called. After a failed Write, none leaves a file.
type Writer interface {
	// Write saves one result, whose blobs must have been fetched.
	Write(*tasks.Result) error
	// Close completes the output, and only then replaces an earlier file.
	Close() error
	// ClosePartial is Close for results that must not pass for the whole. It leaves
	// an earlier file alone, and returns the path that it has written instead. That
	// is "" for a directory, in which each page's file is whole.
	ClosePartial() (path string, err error)
	// Discard drops what has been written to a file. After either Close it does nothing.
	Discard()
}

// IsWhole reports whether a job's results may replace those of an earlier run. s is nil if it is unknown.
func IsWhole(s *tasks.Summary) bool { return s != nil && s.Complete && s.Counts[tasks.StatusDone] > 0 }

// Variant returns path with a word before its extension, as in out.partial.csv.
func Variant(path, word string) string {
	extension := extensionOf(path)
	return strings.TrimSuffix(path, extension) + "." + word + extension
}

// Create returns the Writer that path asks for: a file in the format that it ends in, or
// a Markdown tree if it is a directory or ends in a slash. It fails at once if path cannot be written.
func Create(path string, opts Options) (Writer, error) {
	w, err := create(path, opts)
	if err != nil {
		return nil, cannotWrite(path, err)
	}
	return w, nil
}

func create(path string, opts Options) (Writer, error) {
	if IsTree(path) && opts.Explode != "" {
		return nil, errExplodeNeedsTable
	}
	if IsTree(path) {
		return createTree(path, opts)
	}
	enc, err := encoderFor(extensionOf(path), opts)
	if errors.Is(err, errUnknownFormat) {
		return nil, fmt.Errorf("the name must end in %s, in .%s for the archive, or in a slash for a directory of Markdown files",
			fileformat.List("."), WARCFormat)
	}
	if err != nil {
		return nil, err
	}
	w, err := createFile(path, enc)
	if err != nil {
		release(enc)
	}
	return w, err
}

// IsTree reports whether path asks for a Markdown tree.
func IsTree(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir() || path != "" && os.IsPathSeparator(path[len(path)-1])
}

func cannotWrite(path string, err error) error { return fmt.Errorf("cannot write %q: %w", path, err) }
