// Package table owns reading a file of rows as people really save it: CSV with any common delimiter, a plain list,
// an XLSX workbook, JSON or JSON lines. The content decides which it is, not the file's name.
//
// [Read] checks the whole file and keeps its rows in a temporary one, so a file's size does not show in memory.
// A file that could be read in two ways is refused, with the line and the fix.
package table

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
)

// Limits on what is read.
const (
	MaxRows      = 1_000_000
	MaxColumns   = 1000
	maxFileBytes = 1 << 30
	maxRowBytes  = 1 << 20
)

var (
	errLargeFile   = fmt.Errorf("it is larger than the limit of %d GiB; split it into several jobs", maxFileBytes>>30)
	errManyRows    = fmt.Errorf("there are more rows than the limit of %d; split them into several jobs", MaxRows)
	errManyColumns = fmt.Errorf("there are more columns than the limit of %d; remove those that the job does not need", MaxColumns)
	errLongRow     = fmt.Errorf("the row is longer than the limit of %d MiB; look for a quote that is not closed", maxRowBytes>>20)
	errNoRows      = errors.New("it has no rows; write the columns' names on the first line, and a row on each line below")
)

// Options say what to read.
type Options struct {
	// Sheet names a workbook's sheet. It is needed if several visible sheets have rows.
	Sheet string

	// onlyURLs is set for a file of start URLs, whose other columns are not used.
	onlyURLs bool
}

// A Table is a file that has been read. Close it to remove its temporary files.
type Table struct {
	// Columns has a distinct name for each column. One without a name is called column_3 by its place,
	// and the second that is called phone becomes phone_2.
	Columns []string
	// Header has each column's name as the file writes it. It is nil if the file has no header.
	Header []string
	// Len is the number of rows. Titles, the header, comments and blank rows are not counted.
	Len int
	// Notices are sentences for the user, about what was passed over or guessed.
	Notices []string

	options   Options
	files     []*os.File // all that are temporary
	records   *spool
	places    []int // where each column is among the cells of a record
	sample    []Row // the first rows
	isJSON    bool
	isList    bool // the file is text with no delimiter
	isGuessed bool // the file was taken to be Windows-1252
}

// A Row is one row of data.
type Row struct {
	// Line is where the row starts in a text, or its number in a sheet.
	Line int
	// Cells has the text of each column, as a spreadsheet shows it.
	Cells []string

	columns   []string
	values    []json.RawMessage // of the cells that are not text
	originals []Original
	isQuoted  bool // the first cell was in quotes
}

// Read reads all of r. It returns an error if there is no row.
func Read(r io.Reader, options Options) (*Table, error) {
	t := &Table{options: options}
	if err := t.read(r); err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

func (t *Table) read(r io.Reader) (err error) {
	t.records, err = t.newSpool()
	if err != nil {
		return err
	}
	in := bufio.NewReader(&limitedReader{r: r, left: maxFileBytes, err: errLargeFile})
	head, _ := in.Peek(4) // an error comes again with the next read
	switch {
	case bytes.Equal(head, []byte("PK\x03\x04")):
		err = t.readWorkbook(in)
	case bytes.Equal(head, []byte("\xD0\xCF\x11\xE0")):
		err = errors.New("it is an .xls workbook, or has a password; save it as .xlsx without a password, or as CSV")
	case t.options.Sheet != "":
		err = errors.New("it is not a workbook, and so has no sheets; leave out --sheet")
	default:
		err = t.readText(in, head)
	}
	if err != nil {
		return err
	}
	if t.Len == 0 {
		return errNoRows
	}
	if err := t.records.flush(); err != nil {
		return err
	}
	for row, err := range t.Rows() {
		if err != nil || len(t.sample) == sampleRows {
			return err
		}
		t.sample = append(t.sample, row)
	}
	return nil
}

func (t *Table) add(r record) error {
	if t.Len == MaxRows {
		return errManyRows
	}
	if !t.options.onlyURLs {
		if i := slices.IndexFunc(r.Cells, t.isGarbled); i >= 0 {
			return unknownEncoding(r.Cells[i])
		}
	}
	t.Len++
	return t.records.add(r)
}

// Rows returns the rows in their order. It may be called again. An error is one of the disk, and ends the sequence.
func (t *Table) Rows() iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		for r, err := range t.records.all() {
			row := Row{Line: r.Line, Cells: pick(r.Cells, t.places), columns: t.Columns, isQuoted: r.Quoted}
			row.values, row.originals = pick(r.Values, t.places), pick(r.Originals, t.places)
			if !yield(row, err) {
				return
			}
		}
	}
}

// createTemp returns a file that Close removes. Except on Windows, not even a killed process leaves it behind.
func (t *Table) createTemp() (*os.File, error) {
	file, err := os.CreateTemp("", "trawl-table-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(file.Name())
	t.files = append(t.files, file)
	return file, nil
}

// Close removes the temporary files.
func (t *Table) Close() {
	for _, file := range t.files {
		_ = file.Close()
		_ = os.Remove(file.Name())
	}
}

// JSON returns the row as an object that has every column, in order. A cell is a string, unless the file
// says that it is something else, as JSON does. A field that a row of JSON lacks is an empty string.
func (r Row) JSON() json.RawMessage {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	write := func(value any, after byte) {
		_ = encoder.Encode(value) // a string, or JSON that has been checked
		out.Bytes()[out.Len()-1] = after
	}
	out.WriteByte('{')
	for i, name := range r.columns {
		write(name, ':')
		if value := at(r.values, i); len(value) > 0 {
			write(value, ',')
		} else {
			write(r.Cells[i], ',')
		}
	}
	out.Bytes()[out.Len()-1] = '}'
	return out.Bytes()
}

func (t *Table) notef(format string, args ...any) {
	t.Notices = append(t.Notices, fmt.Sprintf(format, args...))
}

func atLine(number int, err error) error { return fmt.Errorf("line %d: %w", number, err) }

// at returns the zero value for an index past the end.
func at[T any](cells []T, i int) (cell T) {
	if i < len(cells) {
		return cells[i]
	}
	return cell
}

func pick[T any](cells []T, places []int) []T {
	picked := make([]T, len(places))
	for i, place := range places {
		picked[i] = at(cells, place)
	}
	return picked
}

// A limitedReader fails with err once it has given more than left bytes.
type limitedReader struct {
	r    io.Reader
	left int
	err  error
}

func (l *limitedReader) Read(p []byte) (int, error) {
	if l.left < 0 {
		return 0, l.err
	}
	n, err := l.r.Read(p)
	l.left -= n
	return n, err
}
