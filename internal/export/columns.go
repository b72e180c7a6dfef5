package export

import (
	"fmt"
	"slices"
	"strings"
)

// MaxColumns is the most fields that get a CSV column of their own. Data that
// uses ids as keys would otherwise add columns without end.
const MaxColumns = 1000

// columns numbers the fields of a table, in the order that they were first seen.
type columns struct {
	fields []field
	filled []bool // some row has a value for it
	index  map[string]int
}

// place returns the column of f, or false if it is new and there is no room.
func (c *columns) place(f field) (int, bool) {
	key := strings.Join(append(field{""}, f...), "\x00")
	i, ok := c.index[key]
	if !ok && len(c.fields) < MaxColumns {
		i, ok = len(c.fields), true
		c.index[key] = i
		c.fields, c.filled = append(c.fields, f), append(c.filled, false)
	}
	return i, ok
}

// shown returns the columns to write. It leaves out an object that was only
// ever seen as null, when its own fields have columns.
func (c *columns) shown() (shown []int) {
	for i, f := range c.fields {
		isChild := func(g field) bool { return len(g) > len(f) && slices.Equal(g[:len(f)], f) }
		if c.filled[i] || len(f) > 0 && !slices.ContainsFunc(c.fields, isChild) {
			shown = append(shown, i)
		}
	}
	return shown
}

// A header is a table's first row.
type header []string

// add gives a column its name, or with the prefix if that is taken.
func (h *header) add(name, prefix string) {
	unique := asText(name)
	if name == "" || slices.Contains(*h, unique) {
		unique = prefix + name
	}
	for n := 2; slices.Contains(*h, unique); n++ {
		unique = fmt.Sprintf("%s%s_%d", prefix, name, n)
	}
	*h = append(*h, unique)
}

func (f field) name() string {
	if len(f) == 0 {
		return "data"
	}
	return strings.Join(f, ".")
}
