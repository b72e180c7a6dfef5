package export

import (
	"archive/zip"
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/xuri/excelize/v2"
)

// A workbook writes a table as XLSX: a sheet of results, one of evidence if there is any, and one of notes
// if something did not fit. excelize keeps the sheets in temporary files until the end.
type workbook struct {
	book    *excelize.File
	dir     string
	styles  map[cellStyle]int
	maxRows int // of a sheet, with its header

	names    []cell // of the results' columns
	results  *sheet
	evidence *sheet

	cutCells     int
	firstCutCell string
	unlinked     int // how many links were left as text
}

// A sheet is a worksheet that is being written. When it is full, its rows go on in another.
type sheet struct {
	name   string
	header []cell
	parts  []string // the names of the worksheets so far

	stream      *excelize.StreamWriter // of the last part
	rows, links int
}

func newWorkbook() *workbook {
	return &workbook{styles: map[cellStyle]int{}, maxRows: excelize.TotalRows}
}

func (b *workbook) addHeader(_ io.Writer, names []cell) (err error) {
	if len(names) > excelize.MaxColumns {
		return fmt.Errorf("it would have %d columns, and Excel holds %d; write a .csv or .jsonl file", len(names), excelize.MaxColumns)
	}
	b.dir, err = os.MkdirTemp("", "trawl-output-")
	if err != nil {
		return err
	}
	b.book = excelize.NewFile(excelize.Options{TmpDir: b.dir})
	b.names = names
	b.results = &sheet{name: "Results", header: names}
	b.evidence = &sheet{name: "Evidence", header: ownCells("cell", "field", "value", "text", "url", "selector", "page")}
	if err := b.book.SetSheetName("Sheet1", b.results.name); err != nil {
		return err
	}
	return b.startPart(b.results)
}

func (b *workbook) addLine(_ io.Writer, l line) error {
	if err := b.addRow(b.results, l.Cells); err != nil {
		return err
	}
	for _, c := range l.Evidence {
		page := cell{}
		if c.Page > 0 {
			page = cellOf(c.Page)
		}
		place := b.results.stream.Sheet + "!" + cellName(c.Column, b.results.rows)
		asWritten := cell{Kind: ownText, Text: c.Text} // never a date or a link
		cells := []cell{textCell(place), b.names[c.Column], l.Cells[c.Column], asWritten, textCell(c.URL), textCell(c.Selector), page}
		if err := b.addRow(b.evidence, cells); err != nil {
			return err
		}
	}
	return nil
}

// startPart starts a worksheet with its header, which stays in view.
func (b *workbook) startPart(s *sheet) (err error) {
	if err := s.flush(); err != nil {
		return err
	}
	name := s.name
	if len(s.parts) > 0 {
		name = fmt.Sprintf("%s_%d", s.name, len(s.parts)+1)
	}
	s.parts = append(s.parts, name)
	if _, err := b.book.NewSheet(name); err != nil {
		return err
	}
	s.stream, err = b.book.NewStreamWriter(name)
	if err != nil {
		return err
	}
	s.rows, s.links = 1, 0
	bold, err := b.style(cellStyle{format: textFormat, isBold: true})
	if err != nil {
		return err
	}
	var header []any
	for _, c := range s.header {
		header = append(header, excelize.Cell{StyleID: bold, Value: c.Text})
	}
	const width = 22 // a date with its time must fit, or it shows as ###
	return cmp.Or(
		s.stream.SetPanes(&excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
		s.stream.SetColWidth(1, len(header), width),
		s.stream.SetRow("A1", header),
	)
}

func (s *sheet) flush() error {
	if s.stream == nil {
		return nil
	}
	return s.stream.Flush()
}

func (b *workbook) addRow(s *sheet, cells []cell) (err error) {
	if s.stream == nil || s.rows == b.maxRows {
		if err := b.startPart(s); err != nil {
			return err
		}
	}
	s.rows++
	values := make([]any, len(cells))
	for i, c := range cells {
		if c.Text == "" && c.Original.Value == "" {
			continue
		}
		values[i], err = b.convert(s, i, c)
		if err != nil {
			return err
		}
	}
	return s.stream.SetRow(cellName(0, s.rows), values)
}

func (b *workbook) finish(w io.Writer) error {
	notes := &sheet{name: "Notes", header: ownCells("note")}
	for _, notice := range b.notices() {
		if err := b.addRow(notes, ownCells(notice)); err != nil {
			return err
		}
	}
	if err := cmp.Or(b.results.flush(), b.evidence.flush(), notes.flush()); err != nil {
		return err
	}
	// Left to itself, excelize would build the whole archive in memory first.
	b.book.SetZipWriter(func(io.Writer) excelize.ZipWriter { return zip.NewWriter(w) })
	return b.book.Write(io.Discard)
}

func (b *workbook) notices() (notices []string) {
	for _, s := range []*sheet{b.results, b.evidence} {
		if s != nil && len(s.parts) > 1 {
			notices = append(notices, fmt.Sprintf("A sheet holds %d rows, so %s goes on in %q.", b.maxRows, s.name, s.parts[1:]))
		}
	}
	if b.cutCells > 0 {
		notices = append(notices, fmt.Sprintf("A cell holds %d characters, so longer texts are cut: %d in all, the first in %s. "+
			"A .csv or .jsonl file has them whole.", excelize.TotalCellChars, b.cutCells, b.firstCutCell))
	}
	if b.unlinked > 0 {
		notices = append(notices, fmt.Sprintf("A sheet gets %d links, so %d more are plain text.", maxLinks, b.unlinked))
	}
	return notices
}

func (b *workbook) release() {
	if b.book != nil {
		_ = b.book.Close()
		_ = os.RemoveAll(b.dir)
		b.book = nil
	}
}

// cellName returns a name such as B2. The column counts from 0, and the row from 1.
func cellName(column, row int) string {
	name, _ := excelize.CoordinatesToCellName(column+1, row) // both are within Excel's limits
	return name
}

func ownCells(texts ...string) []cell {
	cells := make([]cell, len(texts))
	for i, text := range texts {
		cells[i] = cell{Kind: ownText, Text: text}
	}
	return cells
}
