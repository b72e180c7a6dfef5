package table

import (
	"fmt"
	"iter"
	"slices"
	"strconv"
	"strings"
)

// A grid gathers the records of a CSV file or a sheet into a table.
type grid struct {
	*Table
	isText   bool
	header   record
	names    []string // the header's cells, trimmed, up to the last that is filled
	isPadded bool     // the file has spaces around its delimiters
	isUsed   []bool   // for each column, whether any row fills it
}

// readGrid reads records, of which the first may be titles and a header.
func (t *Table) readGrid(records iter.Seq2[record, error], isText bool) error {
	g := grid{Table: t, isText: isText}
	var first []record // held until the header is known
	for r, err := range records {
		if err != nil {
			return err
		}
		if len(first) == sampleRows {
			err = g.addRecord(r)
		} else if first = append(first, r); len(first) == sampleRows {
			err = g.start(first)
		}
		if err != nil {
			return err
		}
	}
	if len(first) < sampleRows {
		if err := g.start(first); err != nil {
			return err
		}
	}
	return g.nameColumns()
}

// start finds the header among a file's first records, and adds those below it.
func (g *grid) start(first []record) error {
	sample := slices.DeleteFunc(slices.Clone(first), func(r record) bool { return r.mayBeComment })
	if len(sample) == 0 {
		return nil
	}
	// A header may start like a comment, as "# of items" does. It then stands right above the rows, and is as wide.
	if i := slices.IndexFunc(first, func(r record) bool { return !r.mayBeComment }); i > 0 && !g.options.onlyURLs {
		above := first[i-1]
		if above.width() > 1 && above.width() == len(first[i].Cells) && (hasFigure(first[i]) || isData(sample)) {
			sample = slices.Insert(sample, 0, above)
		}
	}
	titles, hasHeader := findHeader(sample)
	if start, ok := findListStart(sample); ok && g.options.onlyURLs && usualFill(sample) == 1 {
		titles, hasHeader = start, false
	}
	if titles > 0 {
		g.notef("The table starts at line %d. What stands above it, from %.40q on, was taken for a title.",
			sample[titles].Line, trim(strings.Join(sample[0].Cells, " ")))
	}
	firstLine := sample[titles].Line
	if hasHeader {
		g.setHeader(sample[titles])
		firstLine++
	}
	for _, r := range first {
		if r.Line < firstLine {
			continue
		}
		if err := g.addRecord(r); err != nil {
			return err
		}
	}
	return nil
}

func (g *grid) setHeader(header record) {
	g.header = header
	g.names = trimAll(header.Cells[:header.width()])
	padded := count(header.Cells[1:], func(cell string) bool { return strings.HasPrefix(cell, " ") })
	g.isPadded = g.isText && padded > 0 && padded >= header.width()-1
	if g.isPadded {
		g.header.Cells = trimAll(header.Cells)
	}
}

func (g *grid) addRecord(r record) error {
	width := r.width()
	switch {
	case r.mayBeComment && (g.options.onlyURLs || g.isList || len(r.Cells) != len(g.header.Cells)):
		return nil
	case width == len(g.names) && trim(r.Cells[0]) == g.names[0] && slices.Equal(trimAll(r.Cells[:width]), g.names):
		return nil // files that were joined repeat their header
	case g.isText && g.names != nil && width > len(g.header.Cells):
		return atLine(r.Line, fmt.Errorf(
			"it has %d cells and the header on line %d has %d; put quotes around a cell that holds the delimiter, or name every column",
			width, g.header.Line, len(g.header.Cells)))
	}
	if g.isPadded {
		r.Cells = trimAll(r.Cells)
	}
	g.isUsed = grown(g.isUsed, width)
	for i, cell := range r.Cells[:width] {
		g.isUsed[i] = g.isUsed[i] || trim(cell) != ""
	}
	if err := g.add(r); err != nil {
		return atLine(r.Line, err)
	}
	return nil
}

// nameColumns leaves out the columns that have neither a name nor a value.
func (g *grid) nameColumns() error {
	if max(len(g.names), len(g.isUsed)) > MaxColumns {
		return errManyColumns
	}
	for i := range max(len(g.names), len(g.isUsed)) {
		base := at(g.names, i)
		if base == "" && !at(g.isUsed, i) {
			continue
		}
		if base == "" {
			base = "column_" + strconv.Itoa(i+1)
		}
		name := base
		for n := 2; slices.Contains(g.Columns, name) || name != at(g.names, i) && slices.Contains(g.names, name); n++ {
			name = base + "_" + strconv.Itoa(n)
		}
		g.Columns = append(g.Columns, name)
		g.places = append(g.places, i)
	}
	if g.names != nil {
		g.Header = pick(g.header.Cells, g.places)
	}
	return nil
}

func trimAll(cells []string) []string {
	trimmed := make([]string, len(cells))
	for i, cell := range cells {
		trimmed[i] = trim(cell)
	}
	return trimmed
}
