package export

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A tableLayout turns results into lines. Its columns follow from the job alone, so a
// program that reads the file finds the same ones after every run.
type tableLayout struct {
	opts         Options
	withEvidence bool

	unwrap     bool
	exploded   field // the list whose items each get a line, or nil
	fields     columns
	firstField int // the index in all of the first of fields
	all        []column
}

type column struct {
	name   string
	prefix string // goes before the name if another column has it
	cell   func(*row) cell
}

// A row is a record with its page, or a page alone.
type row struct {
	*tasks.Result
	record
	fields  []cell
	others  map[string]json.RawMessage
	isFirst bool // this is the first row of its page
}

func newTableLayout(opts Options) (*tableLayout, error) {
	t := &tableLayout{opts: opts}
	if !opts.HasRows {
		t.add("url", func(r *row) cell { return textCell(r.URL) })
	}
	if opts.InputAsColumns {
		t.add("row", func(r *row) cell { return cellOf(r.Row) })
		t.add("input", func(r *row) cell { return cellOf(r.Input) })
	}
	if err := t.addFields(); err != nil {
		return nil, err
	}
	if opts.Compared {
		t.add("change", func(r *row) cell { return textCell(string(r.Change)) })
	}
	if opts.HasRows {
		t.addContent()
		t.addStatus()
		t.add("error", (*row).failure)
		t.add("source_url", func(r *row) cell { return textCell(cmp.Or(r.FinalURL, r.URL)) })
	} else {
		t.addStatus()
		t.addContent()
		t.add("error", (*row).failure)
	}
	if opts.Compared {
		t.add("diff", (*row).difference)
	}
	if opts.Compared && slices.Contains(opts.Formats, tasks.FormatChunks) {
		t.add("removed_chunks", onFirstRow(func(r *row) any { return r.RemovedChunks }))
	}
	if opts.HasData {
		t.add("ungrounded", func(r *row) cell { return cellOf(r.ungrounded) })
		t.add("rejected", func(r *row) cell { return cellOf(r.rejected) })
	}
	if opts.PerSite {
		t.add("conflicts", onFirstRow(func(r *row) any { return r.Conflicts }))
	}
	if opts.DryRun {
		t.add("would_send", onFirstRow(func(r *row) any { return r.WouldSend }))
	}
	// It comes last, so that a program which counts columns finds the others where they have always been.
	t.add("fetched_at", func(r *row) cell { return timeCell(r.FetchedAt) })
	return t, nil
}

func (t *tableLayout) add(name string, read func(*row) cell) {
	t.all = append(t.all, column{name: name, prefix: "page_", cell: read})
}

func (t *tableLayout) addStatus() {
	t.add("status", func(r *row) cell { return textCell(string(r.Status)) })
}

func (t *tableLayout) addFields() error {
	found := schemaFields(t.opts.Schema, t.opts.Explode)
	if err := found.checkExplode(t.opts.Explode); err != nil || !t.opts.HasData {
		return err
	}
	t.unwrap, t.exploded, t.fields = found.unwrap, found.exploded, newColumns(found.fields)
	t.firstField = len(t.all)
	for i, f := range t.fields.fields {
		t.all = append(t.all, column{name: f.name(), prefix: "data.", cell: func(r *row) cell { return r.fields[i] }})
	}
	if found.allowsOthers || len(found.fields) > MaxColumns {
		t.add("other_fields", func(r *row) cell { return cellOf(r.others) })
	}
	return nil
}

func (t *tableLayout) addContent() {
	if !t.opts.HasData {
		t.add("title", func(r *row) cell { return textCell(r.Title) })
	}
	for _, format := range t.opts.Formats {
		t.add(string(format), onFirstRow(func(r *row) any { return r.format(format) }))
	}
}

// header returns the user's own columns under their names, and then the job's under names that differ from those.
func (t *tableLayout) header(own []string) (names []cell) {
	isTaken := map[string]bool{"": true}
	for _, name := range own {
		isTaken[name] = true
		names = append(names, cell{Kind: ownText, Text: name})
	}
	for _, c := range t.all {
		name := c.name
		if isTaken[name] {
			name = c.prefix + c.name
		}
		for n := 2; isTaken[name]; n++ {
			name = fmt.Sprintf("%s%s_%d", c.prefix, c.name, n)
		}
		isTaken[name] = true
		names = append(names, textCell(name))
	}
	return names
}

// linesOf returns at least one line.
func (t *tableLayout) linesOf(r *tasks.Result) (lines []line, hasRecord bool, err error) {
	records, err := recordsOf(r, t.unwrap)
	if err != nil {
		return nil, false, err
	}
	records = explode(records, t.exploded)
	for i, record := range records {
		next := row{Result: r, record: record, isFirst: i == 0}
		next.fields, next.others = t.fields.split(record.value)
		cells := make([]cell, len(t.all))
		for j, c := range t.all {
			cells[j] = c.cell(&next)
		}
		lines = append(lines, line{Cells: cells})
	}
	if t.withEvidence {
		t.cite(r, records, lines)
	}
	return lines, records[0].value != nil, nil
}

// isIncidental reports whether a page without a record is one that a crawl only passed, with nothing to tell.
func isIncidental(r *tasks.Result, hasData bool) bool {
	failed := r.Status != tasks.StatusDone && r.Status != tasks.StatusSkipped
	hasNews := r.Change == tasks.ChangeRemoved || len(r.Diff) > 0 || len(r.Rejected) > 0 || r.Partial != nil
	if failed || hasNews {
		return false
	}
	if r.Depth == 0 {
		return r.Error != nil && r.Error.Code == tasks.CodeNotIncluded
	}
	return hasData
}

// onFirstRow fills a column only on a page's first row, since a long list would repeat the value hundreds of times.
func onFirstRow(read func(*row) any) func(*row) cell {
	return func(r *row) cell {
		if !r.isFirst {
			return cell{}
		}
		return cellOf(read(r))
	}
}

func (r *row) format(format tasks.Format) any {
	return map[tasks.Format]any{
		tasks.FormatMarkdown: r.Markdown, tasks.FormatText: r.Text, tasks.FormatHTML: r.HTML, tasks.FormatLinks: r.Links,
		tasks.FormatMetadata: r.Metadata, tasks.FormatScreenshot: r.Screenshot, tasks.FormatPDF: r.PDF,
		tasks.FormatImages: r.Images, tasks.FormatResponses: r.Responses, tasks.FormatChunks: r.Chunks,
		tasks.FormatRawHTML: r.RawHTML, tasks.FormatCleanHTML: r.CleanHTML, tasks.FormatSummary: r.Summary,
	}[format]
}

// failure says why the page is not done, or is only partly read.
func (r *row) failure() cell {
	switch {
	case r.Error != nil:
		return textCell(string(r.Error.Code) + ": " + r.Error.Message)
	case r.Partial != nil:
		return textCell("partial: " + r.Partial.Message)
	}
	return cell{}
}

// difference returns the changes to the row's record, or the unified diff of its page.
func (r *row) difference() cell {
	if r.isFirst && len(r.Diff) > 0 && !isObject(r.Diff) {
		return cellOf(r.Diff)
	}
	return cellOf(r.diff)
}
