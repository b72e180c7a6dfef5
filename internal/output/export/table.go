package export

import (
	"io"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A grid is a file format of rows and columns.
type grid interface {
	addHeader(w io.Writer, names []cell) error
	addLine(w io.Writer, l line) error
	finish(w io.Writer) error
	// notices returns sentences about what the format could not hold.
	notices() []string
	// release removes any temporary files.
	release()
}

// A line is one row of a grid.
type line struct {
	Cells    []cell     `json:"c"`
	Evidence []citation `json:"e,omitempty"`
}

// A Table writes results as CSV or XLSX. For a job with rows it holds them back, and writes them at the end in the order of the rows.
type Table struct {
	layout  *tableLayout
	grid    grid
	batch   *batch // nil until a job's rows are known
	started bool
}

func newTable(opts Options, g grid) (*Table, error) {
	layout, err := newTableLayout(opts)
	if err != nil {
		return nil, err
	}
	_, layout.withEvidence = g.(*workbook)
	return &Table{layout: layout, grid: g}, nil
}

// TableOf returns nil unless w writes a CSV or XLSX file.
func TableOf(w Writer) *Table {
	f, isFile := w.(*file)
	if !isFile {
		return nil
	}
	table, _ := f.encoder.(*Table)
	return table
}

// SetRows gives the table the job's rows, before any result. If a task then has several results, the last counts.
func (t *Table) SetRows(rows rowset.Rows) (err error) {
	t.batch, err = newBatch(t.layout, rows)
	return err
}

// AddEarlier adds a result of a job that the table's job retries. It must follow SetRows.
func (t *Table) AddEarlier(r *tasks.Result) error {
	if passes := t.layout.opts.Filter; passes != nil && !passes(r) {
		return nil
	}
	return t.encode(nil, r)
}

// LacksResultsOf notes that the results of such a job are gone. It must follow SetRows.
func (t *Table) LacksResultsOf(job string) { t.batch.lostJob = job }

// Notices returns sentences about what has not fitted into the file so far.
func (t *Table) Notices() []string { return t.grid.notices() }

func (t *Table) encode(w io.Writer, r *tasks.Result) error {
	lines, hasRecord, err := t.layout.linesOf(r)
	switch {
	case err != nil:
		return err
	case t.batch != nil:
		return t.batch.hold(r, lines, hasRecord)
	case !hasRecord && isIncidental(r, t.layout.opts.HasData):
		return nil
	}
	for _, l := range lines {
		if err := t.write(w, l); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) write(w io.Writer, l line) error {
	if err := t.start(w); err != nil {
		return err
	}
	return t.grid.addLine(w, l)
}

// start writes the header, once.
func (t *Table) start(w io.Writer) error {
	if t.started {
		return nil
	}
	t.started = true
	var own []string
	if t.batch != nil {
		own = t.batch.columns
	}
	return t.grid.addHeader(w, t.layout.header(own))
}

func (t *Table) finish(w io.Writer) error {
	if err := t.start(w); err != nil {
		return err
	}
	if t.batch != nil {
		if err := t.batch.writeInOrder(func(l line) error { return t.grid.addLine(w, l) }); err != nil {
			return err
		}
	}
	return t.grid.finish(w)
}

func (t *Table) release() {
	t.grid.release()
	if t.batch != nil {
		t.batch.release()
	}
}
