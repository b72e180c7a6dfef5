// Package dataset owns a result as its destinations see it: as records, each with what it
// was in the earlier job and whether it passes the destination's where, and as rows of typed columns.
package dataset

import (
	"encoding/json"
	"fmt"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Record is a result's data, or one item of it if that is a list of records.
type Record struct {
	// Position counts the records of a page from 1. One that is removed has its last position.
	Position int
	// Value is decoded. It is the last one of a record that is removed, and nil in a job without data.
	Value any
	// Previous is the value in the earlier job, or nil.
	Previous any
	// Change is the record's own, which in a list may differ from that of its page.
	Change tasks.Change
	// HasMoved is set if it had another position in the earlier job.
	HasMoved bool
}

// A Reader finds the records of one job's results.
type Reader struct {
	hasData bool
	data    *shape.Shape
	record  *shape.Shape // nil if the data has no named fields
	key     []string
	where   *condition.Condition // nil for all records
}

// NewReader returns a Reader for a resolved job, with a destination's where and key. Its error is a refusal.
func NewReader(job *tasks.Job, where string, key []string) (_ *Reader, err error) {
	rd := &Reader{hasData: job.NeedsModel(), data: shape.Of(job.Schema), key: key}
	rd.record = rd.data.Records()
	if err := rd.data.CheckKey(key); err != nil {
		return nil, sink.Refusef("%v", err)
	}
	if where != "" {
		rd.where, err = condition.CompileWithPrevious(where, job.Schema)
		if err != nil {
			return nil, sink.Refusef("where: %v", err)
		}
	}
	return rd, nil
}

// IsList reports whether a page may have several records.
func (rd *Reader) IsList() bool { return rd.record != nil && rd.record != rd.data }

// listPointer returns the JSON pointer of the list of records.
func (rd *Reader) listPointer() string {
	if len(rd.data.Fields) == 1 {
		return shape.Join("", rd.data.Fields[0].Name)
	}
	return ""
}

// Records returns those that pass where, and after them those that the page no longer has.
// A page that has failed has neither. In a job without data, a page is its own record.
func (rd *Reader) Records(r *tasks.Result) ([]Record, error) {
	all, err := rd.all(r)
	if err != nil {
		return nil, fmt.Errorf("read the data of %s: %w", r.URL, err)
	}
	return slices.DeleteFunc(all, func(record Record) bool { return !rd.passes(record) }), nil
}

// passes takes a where that cannot be worked out for a record as false, or one page would hold up all later ones.
func (rd *Reader) passes(record Record) bool {
	if rd.where == nil {
		return true
	}
	holds, _ := rd.where.HoldsAfter(record.Previous, record.Value)
	return holds
}

func (rd *Reader) all(r *tasks.Result) (records []Record, err error) {
	isRemoved := r.Change == tasks.ChangeRemoved
	switch {
	case r.Status != tasks.StatusDone && !isRemoved:
		return nil, nil
	case !rd.hasData:
		return []Record{{Position: 1, Change: r.Change}}, nil
	}
	data := r.Data
	if isRemoved {
		data = r.Previous
	}
	values, err := rd.split(data)
	for i, value := range values {
		record := Record{Position: i + 1, Value: value, Change: r.Change}
		if isRemoved || r.Change == tasks.ChangeSame {
			record.Previous = value
		}
		records = append(records, record)
	}
	if r.Change == tasks.ChangeChanged && err == nil {
		records = rd.compare(records, rd.itemsOf(undo(r.Data, r.Diff)), r.Partial == nil)
	}
	// A list has a null in the place of a record all of whose values were rejected.
	return slices.DeleteFunc(records, func(record Record) bool { return record.Value == nil }), err
}

func (rd *Reader) split(data json.RawMessage) ([]any, error) {
	if len(data) == 0 {
		return nil, nil
	}
	value, err := shape.Decode(data)
	return rd.itemsOf(value), err
}

func (rd *Reader) itemsOf(data any) []any {
	if !rd.IsList() {
		return []any{data}
	}
	if wrapper, isWrapped := data.(map[string]any); isWrapped && len(rd.data.Fields) == 1 {
		data = wrapper[rd.data.Fields[0].Name]
	}
	items, _ := data.([]any)
	return items
}

// Key returns the values of a record's key fields as one text. It is "" if there is no key, or if one of them is empty.
func (rd *Reader) Key(value any) string { return textOf(value, rd.key, true) }

// textOf returns a text that is the same for records with the same values in some fields. It is "" if all of
// those are empty, or with needsAll if any is.
func textOf(value any, names []string, needsAll bool) string {
	fields, _ := value.(map[string]any)
	var values []any
	for _, name := range names {
		if needsAll && shape.IsEmpty(fields[name]) {
			return ""
		}
		values = append(values, fields[name])
	}
	return canonical(values)
}

// IsSame reports whether a recrawl takes two decoded values as the same, as it does 12.9 and 12.90.
func IsSame(a, b any) bool { return canonical(a) == canonical(b) }

// canonical returns a text that is the same for such values.
func canonical(value any) string {
	var text []byte
	for leaf := range (*shape.Shape)(nil).Leaves(value) {
		if number, isNumber := leaf.Value.(json.Number); isNumber {
			leaf.Value = shape.Plain(number)
		}
		text = fmt.Appendf(text, "%q%q", leaf.Pointer, fmt.Sprint(leaf.Value))
	}
	return string(text)
}
