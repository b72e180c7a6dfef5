package dataset

import (
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// MaxFields is the most fields that get a column of their own.
const MaxFields = 1000

// A Type is that of a column. Each comment names the Go type of its values, any of which may be nil.
type Type string

// The types.
const (
	Text    Type = "text"    // string
	Number  Type = "number"  // json.Number, within the range of a float64
	Integer Type = "integer" // int64
	Boolean Type = "boolean" // bool
	Time    Type = "time"    // time.Time
	Bytes   Type = "bytes"   // []byte
	Nested  Type = "nested"  // any decoded JSON value, which fits the column's Shape
)

// A Column has a name that any database takes once it is quoted.
type Column struct {
	Name string
	Type Type
	// Shape is that of a nested column. It is nil if any value may come.
	Shape *shape.Shape
	// IsContent is set for a form of the page, which may be large.
	IsContent bool
}

// A Layout turns records into rows. Its columns follow from the job alone.
type Layout struct {
	*Reader
	Columns []Column
	cells   []func(*row) any
}

// A row is a record with its page.
type row struct {
	*tasks.Result
	record  Record
	fields  map[string]any // those that fit their columns
	others  map[string]any
	isFirst bool
}

// NewLayout returns the layout of the records of a resolved job.
func NewLayout(job *tasks.Job, reader *Reader) *Layout {
	l := &Layout{Reader: reader}
	l.add(Column{Name: "url", Type: Text}, func(r *row) any { return r.URL })
	l.add(Column{Name: "position", Type: Integer}, func(r *row) any { return unlessZero(int64(r.record.Position)) })
	if job.HasRows() {
		l.add(Column{Name: "input", Type: Nested}, func(r *row) any { return decoded(r.Input) })
	}
	if l.hasData {
		l.addFields(job)
	} else {
		l.add(Column{Name: "title", Type: Text}, func(r *row) any { return unlessZero(r.Title) })
		l.add(Column{Name: "final_url", Type: Text}, func(r *row) any { return unlessZero(r.FinalURL) })
	}
	for _, format := range job.Formats {
		l.addFormat(format)
	}
	l.add(Column{Name: "job", Type: Text}, func(r *row) any { return r.Job })
	l.add(Column{Name: "fetched_at", Type: Time}, func(r *row) any { return unlessZero(r.FetchedAt.UTC()) })
	l.add(Column{Name: "change", Type: Text}, func(r *row) any { return unlessZero(string(r.record.Change)) })
	l.add(Column{Name: "partial", Type: Text}, (*row).partialReason)
	if l.hasData {
		l.add(Column{Name: "ungrounded", Type: Nested, Shape: listOfTexts()}, l.ungrounded)
		l.add(Column{Name: "other_fields", Type: Nested}, (*row).otherFields)
	}
	return l
}

// AddOutcome adds the columns that tell of a page that has failed.
func (l *Layout) AddOutcome() {
	l.add(Column{Name: l.freeName("status"), Type: Text}, func(r *row) any { return string(r.Status) })
	l.add(Column{Name: l.freeName("error"), Type: Text}, func(r *row) any {
		if r.Error == nil {
			return nil
		}
		return string(r.Error.Code) + ": " + r.Error.Message
	})
}

func (l *Layout) add(c Column, cell func(*row) any) {
	l.Columns, l.cells = append(l.Columns, c), append(l.cells, cell)
}

// wholeData names the one field of data that has no named fields.
const wholeData = "data"

// fields returns those that have a column.
func (l *Layout) fields() []shape.Field {
	if l.record == nil {
		return []shape.Field{{Name: wholeData, Shape: l.data}}
	}
	return l.record.Fields[:min(len(l.record.Fields), MaxFields)]
}

func (l *Layout) addFields(job *tasks.Job) {
	if len(job.Schema) == 0 {
		l.data.Kind = shape.String // as a prompt's answer is
	}
	names := columnNames(l.fields())
	for i, field := range l.fields() {
		l.add(Column{Name: names[i], Type: TypeOf(field.Shape), Shape: field.Shape}, func(r *row) any { return r.fields[field.Name] })
	}
}

// addFormat fills a column only in a page's first row, since a long list would repeat the value hundreds of times.
func (l *Layout) addFormat(format tasks.Format) {
	c := Column{Name: l.freeName(string(format)), Type: Nested, IsContent: true}
	var read func(*row) any
	switch format {
	case tasks.FormatMarkdown:
		c.Type, read = Text, func(r *row) any { return textAt(r.Markdown) }
	case tasks.FormatText:
		c.Type, read = Text, func(r *row) any { return textAt(r.Text) }
	case tasks.FormatHTML:
		c.Type, read = Text, func(r *row) any { return textAt(r.HTML) }
	case tasks.FormatRawHTML:
		c.Type, read = Text, func(r *row) any { return textAt(r.RawHTML) }
	case tasks.FormatCleanHTML:
		c.Type, read = Text, func(r *row) any { return textAt(r.CleanHTML) }
	case tasks.FormatSummary:
		c.Type, read = Text, func(r *row) any { return textAt(r.Summary) }
	case tasks.FormatScreenshot:
		c.Type, read = Bytes, func(r *row) any { return unlessEmpty(r.Screenshot) }
	case tasks.FormatPDF:
		c.Type, read = Bytes, func(r *row) any { return unlessEmpty(r.PDF) }
	case tasks.FormatLinks:
		c.Shape, read = listOfTexts(), func(r *row) any { return decoded(r.Links) }
	case tasks.FormatMetadata:
		read = func(r *row) any { return decoded(r.Metadata) }
	case tasks.FormatImages:
		read = func(r *row) any { return decoded(r.Images) }
	case tasks.FormatResponses:
		read = func(r *row) any { return decoded(r.Responses) }
	case tasks.FormatChunks:
		read = func(r *row) any { return decoded(r.Chunks) }
	default:
		return
	}
	l.add(c, func(r *row) any {
		if !r.isFirst {
			return nil
		}
		return read(r)
	})
}

// freeName returns the name for a column of the page's, which gives way to a field's.
func (l *Layout) freeName(name string) string {
	for slices.ContainsFunc(l.Columns, func(c Column) bool { return strings.EqualFold(c.Name, name) }) {
		name = "page_" + name
	}
	return name
}

// Row returns a value for each column, with room for a few more. isFirst is set for the first row of a page.
// The zero Record gives the row of a page that has none.
func (l *Layout) Row(r *tasks.Result, record Record, isFirst bool) []any {
	next := row{Result: r, record: record, isFirst: isFirst}
	if record.Value != nil {
		next.fields, next.others = l.sort(record.Value)
	}
	values := make([]any, len(l.cells), len(l.cells)+3)
	for i, cell := range l.cells {
		values[i] = cell(&next)
	}
	return values
}

// sort returns the values of a record that fit their columns, and the others.
func (l *Layout) sort(value any) (fields, others map[string]any) {
	members, isObject := value.(map[string]any)
	if l.record == nil || !isObject {
		members = map[string]any{wholeData: value}
	}
	fields, others = make(map[string]any, len(members)), maps.Clone(members)
	for _, field := range l.fields() {
		if cell, fits := Convert(field.Shape, members[field.Name]); fits {
			fields[field.Name] = cell
			delete(others, field.Name)
		}
	}
	return fields, others
}

// ungrounded returns the pointers, from the record, of its values that the page does not show.
func (l *Layout) ungrounded(r *row) any {
	start := ""
	if l.IsList() {
		start = shape.Join(l.listPointer(), strconv.Itoa(r.record.Position-1))
	}
	var own []any
	for _, pointer := range r.Ungrounded {
		if strings.HasPrefix(pointer+"/", start+"/") && r.record.Change != tasks.ChangeRemoved {
			own = append(own, pointer[len(start):])
		}
	}
	return unlessEmpty(own)
}

func (r *row) partialReason() any {
	if r.Partial == nil {
		return nil
	}
	return string(r.Partial.Reason)
}

func (r *row) otherFields() any {
	if len(r.others) == 0 {
		return nil
	}
	return r.others
}

func listOfTexts() *shape.Shape {
	return &shape.Shape{Kind: shape.Array, Item: &shape.Shape{Kind: shape.String}}
}

func unlessZero[T comparable](value T) any {
	if value == *new(T) {
		return nil
	}
	return value
}

func unlessEmpty[T any](list []T) any {
	if len(list) == 0 {
		return nil
	}
	return list
}

func textAt(text *string) any {
	if text == nil {
		return nil
	}
	return *text
}

// decoded returns a part of a result as plain maps and lists.
func decoded(part any) any {
	encoded, _ := json.Marshal(part) // it was decoded from JSON
	value, _ := shape.Decode(encoded)
	return value
}
