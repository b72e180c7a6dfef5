package client

import (
	"context"
	"errors"
	"io"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/job/table"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A RowsUse says what a job does with its rows.
type RowsUse string

// The uses.
const (
	RowsHaveURLs RowsUse = "urls"  // each row names its own page
	RowsAreRead  RowsUse = "read"  // they fill in a job that only reads
	RowsAreSent  RowsUse = "write" // they fill in a job that may enter them somewhere
)

// RowsOptions say how a file of rows is read.
type RowsOptions struct {
	Use RowsUse
	// Sheet and URLColumn may be left for the file to show.
	Sheet, URLColumn string
}

// SpooledRows are the rows of a file, which wait on disk until they are sent. They must be closed.
type SpooledRows struct {
	*rowset.Spool
	Columns   []string
	Count     int
	URLColumn string
	// Notices tell of what was odd about the file.
	Notices []string
}

// SpoolRows reads a CSV, XLSX or JSON file. It keeps a job from entering a row of units or totals.
func SpoolRows(in io.Reader, options RowsOptions) (*SpooledRows, error) {
	file, err := table.Read(in, table.Options{Sheet: options.Sheet})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	rows := &SpooledRows{Columns: file.Columns, URLColumn: options.URLColumn, Notices: file.Notices}
	if err := rows.survey(file, options); err != nil {
		return nil, err
	}
	rows.Spool, err = rowset.NewSpool()
	if err != nil {
		return nil, err
	}
	for row, err := range file.Rows() {
		if err == nil {
			err = rows.Add(rowset.Row{Line: row.Line, Input: row.JSON(), Originals: row.Originals()})
		}
		if err != nil {
			rows.Close()
			return nil, err
		}
		rows.Count++
	}
	return rows, nil
}

func (rows *SpooledRows) survey(file *table.Table, options RowsOptions) error {
	if options.Use == RowsHaveURLs {
		column, err := file.URLColumn(options.URLColumn)
		if err == nil {
			rows.URLColumn = file.Columns[column]
		}
		return err
	}
	oddity, err := file.FindOddRow()
	switch {
	case err != nil || oddity == "":
		return err
	case options.Use == RowsAreSent:
		return errors.New(oddity)
	}
	rows.Notices = append(rows.Notices, oddity)
	return nil
}

// SendRows stores the parts of a spool.
func SendRows(ctx context.Context, s *store.Store, spool *rowset.Spool, parts []tasks.File) error {
	for _, part := range parts {
		data, err := spool.Read(part)
		if err != nil {
			return err
		}
		if err := s.Files.SendInput(ctx, part, data); err != nil {
			return err
		}
	}
	return nil
}
