package cli

import (
	"fmt"
	"os"

	"github.com/spf13/pflag"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// rowsFlags are --rows and --sheet, with the rows that they have read.
type rowsFlags struct {
	path, sheet string
	spool       *rowset.Spool // nil without --rows
}

func (f *rowsFlags) register(flags *pflag.FlagSet) {
	flags.StringVar(&f.path, "rows", "", "run the job for each row of this CSV, XLSX or JSON `file`; - is standard input")
	flags.StringVar(&f.sheet, "sheet", "", "the `name` of the workbook's sheet to read")
}

// readRows puts the file of --rows into job, as parts that wait on disk until they are sent.
func (r *jobRun) readRows(job *tasks.Job) error {
	if job.HasRows() || r.rows.path != "" {
		if r.urlsFile != "" {
			return usagef("--urls-file cannot be used with rows, which have their own URLs; leave one out")
		}
		if r.estimate {
			return usagef("--estimate does not sample rows; run the job on the first few rows to see what each takes")
		}
	}
	if r.rows.path == "" {
		if r.rows.sheet != "" && r.urlsFile == "" {
			return usagef("--sheet picks a sheet of the workbook in --rows or --urls-file; give one of them")
		}
		return nil
	}
	if isSameFile(r.rows.path, r.output) {
		return usagef("-o %s would replace the file of --rows, and lose all of it but the rows; give -o another name", r.output)
	}
	if err := r.spoolRows(job); err != nil {
		return usagef("--rows %s: %v", r.rows.path, err)
	}
	return nil
}

func isSameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && os.SameFile(infoA, infoB)
}

func (r *jobRun) spoolRows(job *tasks.Job) error {
	in, err := r.openInput(r.rows.path)
	if err != nil {
		return err
	}
	defer in.Close()
	options := client.RowsOptions{Use: client.RowsAreRead, Sheet: r.rows.sheet, URLColumn: job.URLColumn}
	if job.URL == "" && len(job.URLs) == 0 {
		options.Use = client.RowsHaveURLs
	} else if job.MayWrite() {
		options.Use = client.RowsAreSent
	}
	rows, err := client.SpoolRows(in, options)
	if err != nil {
		return err
	}
	for _, notice := range rows.Notices {
		say(r.Stderr, "%s: %s", r.rows.path, oneLine(notice))
	}
	r.rows.spool, job.URLColumn = rows.Spool, rows.URLColumn
	job.Rows = nil // as a flag overrides any field of a job's file
	job.RowParts, err = rows.Parts()
	return err
}

func (f *rowsFlags) attachTo(launch *client.Launch) error {
	if f.spool == nil {
		return nil
	}
	return launch.AttachRows(f.spool)
}

func (f *rowsFlags) close() {
	if f.spool != nil {
		f.spool.Close()
	}
}

// nameOf returns what a person knows a result by: its row if it has one, and its URL.
func nameOf(r *tasks.Result) string {
	switch {
	case r.Row == 0:
		return r.URL
	case r.URL == "":
		return fmt.Sprintf("row %d", r.Row)
	}
	return fmt.Sprintf("row %d (%s)", r.Row, r.URL)
}
