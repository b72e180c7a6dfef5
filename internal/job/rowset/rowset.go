// Package rowset owns a job's rows as a whole: going through them wherever they
// are kept, checking them against the job, and cutting a file's rows into parts.
package rowset

import (
	"bytes"
	"encoding/json"
	"fmt"
	"iter"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/table"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Row is one of a job's rows. Its JSON is a line of a part, which is a stored format.
type Row struct {
	// Number counts from 1.
	Number int `json:"-"`
	// Line is where its file has it, if it is from one.
	Line  int             `json:"line,omitempty"`
	Input json.RawMessage `json:"input"`
	// Originals has, by column, what a workbook's cells hold beyond their text. A table gives that back.
	Originals map[string]table.Original `json:"originals,omitempty"`
}

// Rows yields a job's rows in order, as often as it is called. An error is the last that it yields.
type Rows = iter.Seq2[Row, error]

// Of returns the rows of a job: those in its rows, or in its parts, whose content read returns.
func Of(job *tasks.Job, read func(tasks.File) ([]byte, error)) Rows {
	inline, parts := job.Rows, job.RowParts
	return func(yield func(Row, error) bool) {
		for i, input := range inline {
			if !yield(Row{Number: i + 1, Input: input}, nil) {
				return
			}
		}
		number := 0
		for _, part := range parts {
			data, err := read(part)
			if err != nil {
				yield(Row{}, err)
				return
			}
			for line := range bytes.Lines(data) {
				number++
				row := Row{Number: number}
				if json.Unmarshal(line, &row) != nil {
					yield(row, tasks.Invalidf("row_parts", `row %d is not a line like {"input":{"website":"example.com"}}`, number))
					return
				}
				if !yield(row, nil) {
					return
				}
			}
		}
	}
}

// place names the row for a person.
func (r *Row) place() string {
	if r.Line == 0 {
		return fmt.Sprintf("row %d", r.Number)
	}
	return fmt.Sprintf("row %d, on line %d,", r.Number, r.Line)
}

// Cells returns the text of each column. The error is a [*tasks.Error].
func (r *Row) Cells() (tasks.Pairs, error) {
	cells, err := (&tasks.Row{Input: r.Input}).Cells()
	if err != nil {
		return nil, tasks.Invalidf("rows", "%s cannot be used: %v", r.place(), err)
	}
	return cells, nil
}

// Start returns the row's start URL in a resolved job. The error is a [*tasks.Error] with [tasks.CodeNoURL].
func (r *Row) Start(job *tasks.Job, cells tasks.Pairs, urlColumn string) (*url.URL, error) {
	u, err := r.startOf(job, cells, urlColumn)
	switch {
	case err == nil:
		return u, nil
	case r.Line > 0:
		return nil, tasks.Errorf(tasks.CodeNoURL, "line %d has no URL: %v", r.Line, err)
	}
	return nil, tasks.Errorf(tasks.CodeNoURL, "row %d has no URL: %v", r.Number, err)
}

func (r *Row) startOf(job *tasks.Job, cells tasks.Pairs, urlColumn string) (*url.URL, error) {
	if job.Batch.URL != "" {
		return job.URLFromTemplate(cells)
	}
	address, err := table.ParseURL(r.Originals[urlColumn].URLText(cells[urlColumn]))
	if err != nil {
		return nil, err
	}
	if strings.Contains(address, "{{") {
		return nil, fmt.Errorf("%.80q has a {{placeholder}}, and a row's text is never filled in", address)
	}
	return url.Parse(address)
}
