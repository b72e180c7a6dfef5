package export

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"encoding/gob"
	"encoding/json"
	"errors"
	"io"
	"os"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A table writes CSV. The header comes first but is known last, so the rows
// wait in a spool file.
type table struct {
	formats []tasks.Format
	unwrap  bool
	columns columns

	spool  *os.File
	buffer *bufio.Writer
	rows   *gob.Encoder

	hasData       bool // it is a table of records, not of pages
	hasRecordless bool // a page with no record has a row
	hasOverflow   bool
	hasChange     bool
}

// A row is a record with its page, or a page alone.
type row struct {
	URL, Status, Title, Change, Error string
	Formats                           []string
	Fields                            []string // by column; it stops at the last that is known
	Overflow                          string   // the fields past MaxColumns, as JSON
	// Incidental marks a page that a crawl passed and that had nothing to extract.
	Incidental bool
}

// The spool is beside the output because the system's temporary directory may be in memory.
func newTable(s scratch, opts Options) (*table, error) {
	spool, err := s.create(0o600)
	if err != nil {
		return nil, err
	}
	t := &table{formats: opts.Formats, columns: columns{index: map[string]int{}}, spool: spool, hasData: len(opts.Schema) > 0}
	t.buffer = bufio.NewWriterSize(spool, bufferBytes)
	t.rows = gob.NewEncoder(t.buffer)

	var fields []field
	fields, t.unwrap = schemaFields(opts.Schema)
	for _, f := range fields {
		t.columns.place(f)
	}
	return t, nil
}

func (t *table) encode(_ io.Writer, r *tasks.Result) error {
	page, err := t.pageRow(r)
	if err != nil {
		return err
	}
	var data bytes.Buffer
	if len(r.Data) > 0 {
		t.hasData = true
		if err := json.Compact(&data, r.Data); err != nil {
			return err
		}
	}
	all := records(data.Bytes(), t.unwrap)
	failed := r.Status != tasks.StatusDone && r.Status != tasks.StatusSkipped
	if len(all) == 0 {
		page.Incidental = !failed && r.Depth > 0 && r.Change != tasks.ChangeRemoved
		t.hasRecordless = t.hasRecordless || !page.Incidental
		return t.rows.Encode(page)
	}
	t.hasRecordless = t.hasRecordless || failed
	for _, record := range all {
		if page.Fields, page.Overflow, err = t.cells(record); err != nil {
			return err
		}
		if err := t.rows.Encode(page); err != nil {
			return err
		}
		page.Formats = nil // a long list would repeat its page hundreds of times
	}
	return nil
}

func (t *table) pageRow(r *tasks.Result) (row, error) {
	page := row{URL: asText(r.URL), Status: string(r.Status), Title: asText(r.Title), Change: string(r.Change)}
	t.hasChange = t.hasChange || r.Change != ""
	if r.Error != nil {
		page.Error = asText(string(r.Error.Code) + ": " + r.Error.Message)
	}
	if len(t.formats) == 0 {
		return page, nil
	}
	// A result has each format under the format's own name.
	encoded, err := marshal(r)
	if err != nil {
		return row{}, err
	}
	var byName map[tasks.Format]json.RawMessage
	err = json.Unmarshal(encoded, &byName)
	for _, format := range t.formats {
		page.Formats = append(page.Formats, cell(byName[format]))
	}
	return page, err
}

func (t *table) cells(record json.RawMessage) (cells []string, overflow string, err error) {
	extra := map[string]json.RawMessage{}
	flatten(record, nil, func(f field, value json.RawMessage) {
		i, ok := t.columns.place(f)
		if !ok {
			extra[f.name()] = value
			return
		}
		cells = append(cells, make([]string, max(0, i+1-len(cells)))...)
		cells[i] = cell(value)
		t.columns.filled[i] = t.columns.filled[i] || cells[i] != ""
	})
	if len(extra) == 0 {
		return cells, "", nil
	}
	t.hasOverflow = true
	encoded, err := marshal(extra)
	return cells, string(encoded), err
}

// layout returns the header, and for each of its columns a way to read a row.
// A field keeps its name from run to run, whichever of the page's columns are there.
func (t *table) layout() (names header, cells []func(*row) string) {
	add := func(name, prefix string, cell func(*row) string) {
		names.add(name, prefix)
		cells = append(cells, cell)
	}
	const ofData, ofPage = "data.", "page_"
	add("url", ofPage, func(r *row) string { return r.URL })
	for _, i := range t.columns.shown() {
		add(t.columns.fields[i].name(), ofData, func(r *row) string { return cellAt(r.Fields, i) })
	}
	if t.hasOverflow {
		add("other_fields", ofPage, func(r *row) string { return r.Overflow })
	}
	if t.hasChange {
		add("change", ofPage, func(r *row) string { return r.Change })
	}
	explains := !t.hasData || t.hasRecordless
	if explains {
		add("status", ofPage, func(r *row) string { return r.Status })
	}
	if !t.hasData {
		add("title", ofPage, func(r *row) string { return r.Title })
	}
	for i, format := range t.formats {
		add(string(format), ofPage, func(r *row) string { return cellAt(r.Formats, i) })
	}
	if explains {
		add("error", ofPage, func(r *row) string { return r.Error })
	}
	return names, cells
}

func (t *table) finish(w io.Writer) error {
	defer discard(t.spool)
	if err := t.buffer.Flush(); err != nil {
		return err
	}
	if _, err := t.spool.Seek(0, io.SeekStart); err != nil {
		return err
	}
	names, cells := t.layout()
	out := csv.NewWriter(w)
	err := out.Write(names)
	line := make([]string, len(cells))
	for rows := gob.NewDecoder(bufio.NewReaderSize(t.spool, bufferBytes)); err == nil; {
		var r row
		if err = rows.Decode(&r); err != nil || r.Incidental && t.hasData {
			continue
		}
		for i, cell := range cells {
			line[i] = cell(&r)
		}
		err = out.Write(line)
	}
	if !errors.Is(err, io.EOF) {
		return err
	}
	out.Flush()
	return out.Error()
}

func cellAt(cells []string, i int) string {
	if i < len(cells) {
		return cells[i]
	}
	return ""
}
