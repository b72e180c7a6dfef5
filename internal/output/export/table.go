package export

import (
	"encoding/csv"
	"encoding/json"
	"io"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A table writes CSV. Its header follows from the job alone, so a program that
// reads the file finds the same columns after every run.
type table struct {
	opts    Options
	unwrap  bool
	columns columns

	header  header
	cells   []func(*row) any // each gives a column's text, or a value to write as JSON
	started bool
}

// A row is a record with its page, or a page alone.
type row struct {
	*tasks.Result
	record
	fields  []string
	others  map[string]json.RawMessage
	isFirst bool // this is the first row of its page
}

func newTable(opts Options) *table {
	t := &table{opts: opts}
	const ofData, ofPage = "data.", "page_"
	add := func(name, prefix string, cell func(*row) any) {
		t.header.add(name, prefix)
		t.cells = append(t.cells, cell)
	}

	add("url", ofPage, func(r *row) any { return asText(r.URL) })
	if opts.HasData {
		found := schemaFields(opts.Schema)
		t.unwrap, t.columns = found.unwrap, newColumns(found.fields)
		for i, f := range t.columns.fields {
			add(f.name(), ofData, func(r *row) any { return r.fields[i] })
		}
		if found.allowsOthers || len(found.fields) > MaxColumns {
			add("other_fields", ofPage, func(r *row) any { return r.others })
		}
	}
	if opts.Compared {
		add("change", ofPage, func(r *row) any { return string(r.Change) })
	}
	add("status", ofPage, func(r *row) any { return string(r.Status) })
	if !opts.HasData {
		add("title", ofPage, func(r *row) any { return asText(r.Title) })
	}
	for _, format := range opts.Formats {
		add(string(format), ofPage, func(r *row) any { return r.format(format) })
	}
	add("error", ofPage, (*row).failure)
	if opts.Compared {
		add("diff", ofPage, (*row).difference)
	}
	if opts.Compared && slices.Contains(opts.Formats, tasks.FormatChunks) {
		add("removed_chunks", ofPage, (*row).removedChunks)
	}
	if opts.HasData {
		add("ungrounded", ofPage, func(r *row) any { return r.ungrounded })
		add("rejected", ofPage, func(r *row) any { return r.rejected })
	}
	return t
}

// format returns the page in a format. A long list would repeat that hundreds of times, so only its first row has it.
func (r *row) format(format tasks.Format) any {
	if !r.isFirst {
		return ""
	}
	return map[tasks.Format]any{
		tasks.FormatMarkdown: r.Markdown, tasks.FormatText: r.Text, tasks.FormatHTML: r.HTML, tasks.FormatLinks: r.Links,
		tasks.FormatMetadata: r.Metadata, tasks.FormatScreenshot: r.Screenshot, tasks.FormatPDF: r.PDF,
		tasks.FormatImages: r.Images, tasks.FormatResponses: r.Responses, tasks.FormatChunks: r.Chunks,
	}[format]
}

func (r *row) removedChunks() any {
	if !r.isFirst {
		return ""
	}
	return r.RemovedChunks
}

// failure says why the page is not done, or is only partly read.
func (r *row) failure() any {
	switch {
	case r.Error != nil:
		return asText(string(r.Error.Code) + ": " + r.Error.Message)
	case r.Partial != nil:
		return asText("partial: " + r.Partial.Message)
	}
	return ""
}

// difference returns the changes to the row's record, or the unified diff of its page.
func (r *row) difference() any {
	if r.isFirst && len(r.Diff) > 0 && !isObject(r.Diff) {
		return r.Diff
	}
	return r.diff
}

func (t *table) encode(w io.Writer, r *tasks.Result) error {
	records, err := recordsOf(r, t.unwrap)
	if err != nil {
		return err
	}
	if t.opts.HasData && records[0].value == nil && isIncidental(r) {
		return nil
	}
	var lines [][]string
	for i, record := range records {
		next := row{Result: r, record: record, isFirst: i == 0}
		next.fields, next.others = t.columns.split(record.value)
		line, err := t.line(&next)
		if err != nil {
			return err
		}
		lines = append(lines, line)
	}
	return t.write(w, lines)
}

// isIncidental reports whether a page without a record is one that a crawl only passed, with nothing to tell.
func isIncidental(r *tasks.Result) bool {
	failed := r.Status != tasks.StatusDone && r.Status != tasks.StatusSkipped
	hasNews := r.Change == tasks.ChangeRemoved || len(r.Diff) > 0 || len(r.Rejected) > 0 || r.Partial != nil
	return r.Depth > 0 && !failed && !hasNews
}

func (t *table) line(r *row) ([]string, error) {
	line := make([]string, len(t.cells))
	for i, read := range t.cells {
		value := read(r)
		if text, isText := value.(string); isText {
			line[i] = text
			continue
		}
		encoded, err := shape.Marshal(value)
		if err != nil {
			return nil, err
		}
		line[i] = cell(encoded)
	}
	return line, nil
}

// write puts the header before the first lines.
func (t *table) write(w io.Writer, lines [][]string) error {
	if !t.started {
		t.started = true
		lines = append([][]string{t.header}, lines...)
	}
	return csv.NewWriter(w).WriteAll(lines)
}

func (t *table) finish(w io.Writer) error { return t.write(w, nil) }
