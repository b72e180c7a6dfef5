package export

import (
	"encoding/json"
	"io"
	"slices"
	"time"

	"github.com/parquet-go/parquet-go"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// groupBytes is about how much of the results a row group holds, and so how much is in memory.
const groupBytes = 32 << 20

// A parquetFile has a row for each record. Like a CSV file, it also has one for each page that has failed.
type parquetFile struct {
	layout  *dataset.Layout
	hasData bool
	columns parquetType
	options []parquet.WriterOption

	writer *parquet.GenericWriter[any] // nil before the first result
	held   int                         // the bytes in the open row group
	cells  [][]parquet.Value
	row    parquet.Row
}

func newParquetFile(job *tasks.Job) (encoder, error) {
	reader, err := dataset.NewReader(job, "", nil)
	if err != nil {
		return nil, err
	}
	f := &parquetFile{layout: dataset.NewLayout(job, reader), hasData: job.NeedsModel()}
	f.layout.AddOutcome()
	f.options = []parquet.WriterOption{
		parquet.Compression(&parquet.Snappy),
		// These two are what every reader knows.
		parquet.DataPageVersion(1), parquet.DefaultEncodingFor(parquet.ByteArray, &parquet.Plain),
	}
	for _, c := range f.layout.Columns {
		f.columns.add(c.Name, parquetTypeOf(c.Type, c.Shape))
		if c.IsContent { // or the footer would hold two whole pages for each row group
			f.options = append(f.options, parquet.SkipPageBounds(c.Name), parquet.SkipPageStatistics(c.Name))
		}
	}
	f.options = append(f.options, parquet.NewSchema("results", f.columns.group()))
	f.cells = make([][]parquet.Value, f.columns.leaves)
	return f, nil
}

func (f *parquetFile) start(w io.Writer) {
	if f.writer == nil {
		f.writer = parquet.NewGenericWriter[any](w, f.options...)
	}
}

func (f *parquetFile) encode(w io.Writer, r *tasks.Result) error {
	f.start(w)
	records, err := f.layout.Records(r)
	if err != nil {
		return err
	}
	if len(records) == 0 && !isIncidental(r, f.hasData) {
		records = []dataset.Record{{Change: r.Change}}
	}
	for i, one := range records {
		if err := f.writeRow(f.layout.Row(r, one, i == 0)); err != nil {
			return err
		}
	}
	f.held += sink.Size(r)
	if f.held < groupBytes {
		return nil
	}
	f.held = 0
	return f.writer.Flush()
}

func (f *parquetFile) writeRow(values []any) error {
	cells := f.cells
	for i, column := range f.columns.fields {
		column.shred(cells, values[i], levels{})
		cells = cells[column.leaves:]
	}
	f.row = f.row[:0]
	for i, leaf := range f.cells {
		for _, value := range leaf {
			f.row = append(f.row, value.Level(value.RepetitionLevel(), value.DefinitionLevel(), i))
		}
		f.cells[i] = leaf[:0]
	}
	_, err := f.writer.WriteRows([]parquet.Row{f.row})
	return err
}

func (f *parquetFile) finish(w io.Writer) error {
	f.start(w)
	return f.writer.Close()
}

// A parquetType is a struct if it has fields, a list if it has an item, and otherwise one column. Any value may be null.
type parquetType struct {
	node   parquet.Node
	leaves int // how many columns it takes

	shape  *shape.Shape
	isJSON bool
	item   *parquetType
	names  []string
	fields []parquetType
}

func parquetTypeOf(kind dataset.Type, s *shape.Shape) parquetType {
	t := parquetType{shape: s}
	switch {
	case s.Items() != nil:
		item := parquetTypeOf(dataset.TypeOf(s.Item), s.Item)
		t.item, t.leaves, t.node = &item, item.leaves, parquet.List(item.node)
	case s != nil && len(s.Fields) > 0:
		for _, field := range s.Fields {
			t.add(field.Name, parquetTypeOf(dataset.TypeOf(field.Shape), field.Shape))
		}
		t.node = t.group()
	default:
		t.leaves, t.isJSON = 1, kind == dataset.Nested
		t.node = map[dataset.Type]parquet.Node{
			dataset.Text: parquet.String(), dataset.Number: parquet.Leaf(parquet.DoubleType), dataset.Integer: parquet.Int(64),
			dataset.Boolean: parquet.Leaf(parquet.BooleanType), dataset.Time: parquet.Timestamp(parquet.Microsecond),
			dataset.Bytes: parquet.Leaf(parquet.ByteArrayType), dataset.Nested: parquet.JSON(),
		}[kind]
	}
	t.node = parquet.Optional(t.node)
	return t
}

func (t *parquetType) add(name string, field parquetType) {
	t.names, t.fields = append(t.names, name), append(t.fields, field)
	t.leaves += field.leaves
}

// An orderedGroup keeps its fields in the schema's order. A [parquet.Group] sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func (t *parquetType) group() parquet.Node {
	g := orderedGroup{Group: parquet.Group{}}
	for i, name := range t.names {
		g.Group[name] = t.fields[i].node
	}
	g.fields = slices.SortedFunc(slices.Values(g.Group.Fields()), func(a, b parquet.Field) int {
		return slices.Index(t.names, a.Name()) - slices.Index(t.names, b.Name())
	})
	return g
}

// levels say where a value stands in a row, in the way of the Parquet format.
type levels struct {
	repetition int // the depth of the list in which it begins a new item
	definition int // how many of the structs, lists and items around it are there
	lists      int // how many lists are around it
}

// shred adds a value to the first t.leaves of cells, which has the values of each column.
func (t *parquetType) shred(cells [][]parquet.Value, value any, at levels) {
	if value == nil {
		t.addNulls(cells, at)
		return
	}
	at.definition++
	switch {
	case t.item != nil:
		items, _ := value.([]any) // the layout has seen that it fits
		if len(items) == 0 {
			t.addNulls(cells, at)
		}
		at.definition++
		at.lists++
		for _, item := range items {
			item, _ = dataset.Convert(t.item.shape, item)
			t.item.shred(cells, item, at)
			at.repetition = at.lists
		}
	case t.fields != nil:
		members, _ := value.(map[string]any)
		for i, field := range t.fields {
			member, _ := dataset.Convert(field.shape, members[t.names[i]])
			field.shred(cells, member, at)
			cells = cells[field.leaves:]
		}
	default:
		cells[0] = append(cells[0], t.leaf(value).Level(at.repetition, at.definition, 0))
	}
}

func (t *parquetType) addNulls(cells [][]parquet.Value, at levels) {
	for i := range t.leaves {
		cells[i] = append(cells[i], parquet.NullValue().Level(at.repetition, at.definition, 0))
	}
}

func (t *parquetType) leaf(value any) parquet.Value {
	if t.isJSON {
		return parquet.ByteArrayValue(t.shape.Encode(value))
	}
	switch value := value.(type) {
	case json.Number:
		number, _ := value.Float64()
		return parquet.DoubleValue(number)
	case time.Time:
		return parquet.Int64Value(value.UnixMicro())
	}
	return parquet.ValueOf(value)
}
