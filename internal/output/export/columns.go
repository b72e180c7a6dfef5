package export

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/shape"
)

// MaxColumns is the most fields that get a column of their own.
const MaxColumns = 1000

// columns numbers the fields of a table, in the order of the job's schema.
type columns struct {
	fields   []field
	index    map[string]int  // maps a field's key to its column
	isParent map[string]bool // the keys of the objects whose own fields have columns
}

func newColumns(fields []field) columns {
	c := columns{index: map[string]int{}, isParent: map[string]bool{}}
	for _, f := range fields {
		if _, known := c.index[f.key()]; known || len(c.fields) == MaxColumns {
			continue
		}
		c.index[f.key()] = len(c.fields)
		c.fields = append(c.fields, f)
		for depth := range f {
			c.isParent[f[:depth].key()] = true
		}
	}
	return c
}

// split returns a compact record's cell for each column, and by name the values that have no column.
func (c *columns) split(record json.RawMessage) (cells []cell, others map[string]json.RawMessage) {
	cells, others = make([]cell, len(c.fields)), map[string]json.RawMessage{}
	var place func(at field, value json.RawMessage)
	place = func(at field, value json.RawMessage) {
		i, hasColumn := c.index[at.key()]
		switch {
		case c.isParent[at.key()] && isObject(value):
			for _, m := range shape.MembersOf(value) {
				place(append(slices.Clip(at), m.Name), m.Value)
			}
		case hasColumn:
			cells[i] = valueCell(value)
		case valueCell(value).Text != "":
			others[at.name()] = value
		}
	}
	place(nil, record)
	return cells, others
}

// A field is the path to a value in a record. It is empty for the record itself.
type field []string

func (f field) key() string { return strings.Join(append(field{""}, f...), "\x00") }

func (f field) name() string {
	if len(f) == 0 {
		return "data"
	}
	return strings.Join(f, ".")
}

// pointerFrom returns the JSON pointer of the field in the record that start points to.
func (f field) pointerFrom(start string) string {
	for _, name := range f {
		start = shape.Join(start, name)
	}
	return start
}
