package export

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// statusUnfinished stands in a table for a row that has no result.
const statusUnfinished = "unfinished"

// A batch holds a job's rows and their results on disk, since results come in any order.
// The list of the spill with a row's number has the row's own cells first, and then an answer for each result.
type batch struct {
	layout  *tableLayout
	spill   *spill
	columns []string // the user's own, of all rows
	rows    int
	lostJob string // a job that was retried, and whose results are missing
}

// An answer is what one result gives its row.
type answer struct {
	Task     string `json:"t"`
	Corrects string `json:"c,omitempty"`
	// IsEmpty is set for a page that has nothing to tell. Its line is written only if the row has no other.
	IsEmpty bool   `json:"e,omitempty"`
	Lines   []line `json:"l,omitempty"`
}

// newBatch copies the rows at once, so that they can be written even when the fleet is gone.
func newBatch(layout *tableLayout, rows rowset.Rows) (*batch, error) {
	spill, err := newSpill()
	if err != nil {
		return nil, err
	}
	b := &batch{layout: layout, spill: spill}
	places := map[string]int{}
	for row, err := range rows {
		if err == nil {
			err = b.addRow(row, places)
		}
		if err != nil {
			b.release()
			return nil, err
		}
	}
	return b, nil
}

// addRow keeps a row's cells. places has the index of each column so far.
func (b *batch) addRow(row rowset.Row, places map[string]int) error {
	cells := make([]cell, len(b.columns))
	for _, m := range shape.MembersOf(row.Input) {
		i, isKnown := places[m.Name]
		if !isKnown {
			i = len(b.columns)
			places[m.Name] = i
			b.columns, cells = append(b.columns, m.Name), append(cells, cell{})
		}
		cells[i] = ownCell(m.Value)
		cells[i].Original = row.Originals[m.Name]
	}
	b.rows++
	return b.keep(b.rows, answer{Lines: []line{{Cells: cells}}})
}

func (b *batch) hold(r *tasks.Result, lines []line, hasRecord bool) error {
	if r.Row < 1 || r.Row > b.rows {
		return fmt.Errorf("the result of %s is for row %d, and the job has the rows 1 to %d", r.URL, r.Row, b.rows)
	}
	// A start page without a record is as incidental as any other, once its row has records.
	passed := *r
	if b.layout.opts.HasData {
		passed.Depth = max(r.Depth, 1)
	}
	a := answer{Task: r.Task, Corrects: r.Corrects, IsEmpty: !hasRecord && isIncidental(&passed, b.layout.opts.HasData), Lines: lines}
	if a.IsEmpty && r.Depth > 0 {
		a.Lines = nil
	}
	return b.keep(r.Row, a)
}

func (b *batch) keep(row int, a answer) error {
	entry, err := json.Marshal(a)
	if err != nil {
		return err
	}
	return b.spill.add(row, entry)
}

func (b *batch) read(at span) (a answer, err error) {
	entry, err := b.spill.read(at)
	if err == nil {
		err = json.Unmarshal(entry, &a)
	}
	return a, err
}

// writeInOrder gives write each row's lines, with the row's own cells first.
func (b *batch) writeInOrder(write func(line) error) error {
	unfinished, _, err := b.layout.linesOf(b.unfinished())
	for row := 1; row <= b.rows && err == nil; row++ {
		err = b.writeRow(row, unfinished, write)
	}
	return err
}

// unfinished returns what stands in for a missing result.
func (b *batch) unfinished() *tasks.Result {
	message := "the job had not finished this row when the file was written"
	if b.layout.opts.MayWrite {
		message += "; if the job was running then, check the site before you enter the row again"
	}
	if b.lostJob != "" {
		message = "the row may have been done in the job " + b.lostJob + ", which this one retries and whose results are not here"
	}
	return &tasks.Result{Status: statusUnfinished, Error: &tasks.Error{Code: "no_result", Message: message}}
}

func (b *batch) writeRow(row int, unfinished []line, write func(line) error) error {
	spans, err := b.spill.list(row)
	if err != nil || len(spans) == 1 && b.layout.opts.Filter != nil {
		return err
	}
	input, err := b.read(spans[0])
	if err != nil {
		return err
	}
	own := make([]cell, len(b.columns))
	copy(own, input.Lines[0].Cells)

	current, err := b.withoutReplaced(spans[1:])
	if err != nil {
		return err
	}
	fallback := unfinished
	hasWritten := false
	for _, at := range current {
		a, err := b.read(at)
		switch {
		case err != nil:
			return err
		case !a.IsEmpty:
			hasWritten = true
			if err := writeAfter(own, a.Lines, write); err != nil {
				return err
			}
		case a.Lines != nil:
			fallback = a.Lines
		}
	}
	if hasWritten {
		return nil
	}
	return writeAfter(own, fallback, write)
}

// writeAfter writes each line after the user's own cells.
func writeAfter(own []cell, lines []line, write func(line) error) error {
	for _, l := range lines {
		l.Cells = slices.Concat(own, l.Cells)
		for i := range l.Evidence {
			l.Evidence[i].Column += len(own)
		}
		if err := write(l); err != nil {
			return err
		}
	}
	return nil
}

// withoutReplaced leaves out the answers that a later one replaces, as a retry's or a correction does.
func (b *batch) withoutReplaced(spans []span) (current []span, err error) {
	if len(spans) < 2 {
		return spans, nil
	}
	isReplaced := map[string]bool{}
	for _, at := range slices.Backward(spans) {
		a, err := b.read(at)
		if err != nil {
			return nil, err
		}
		if !isReplaced[a.Task] {
			current = append(current, at)
		}
		isReplaced[a.Task] = true
		if a.Corrects != "" {
			isReplaced[a.Corrects] = true
		}
	}
	slices.Reverse(current)
	return current, nil
}

func (b *batch) release() { b.spill.release() }
