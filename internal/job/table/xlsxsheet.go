package table

import (
	"encoding/xml"
	"fmt"
	"iter"
	"regexp"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"
)

// maxRanges bounds a sheet's links and merged cells, which are held in memory. Excel allows 65,530 links.
const maxRanges = 200_000

var hyperlinkFormula = regexp.MustCompile(`^HYPERLINK\("([^"]*)"\s*(?:\)$|[,;]\s*(?:"([^"]*)"\)$)?)`)

// A position is that of a cell. A1 is on line 1, in column 0.
type position struct{ line, column int }

type xmlRow struct {
	Line   int       `xml:"r,attr"`
	Hidden bool      `xml:"hidden,attr"`
	Cells  []xmlCell `xml:"c"`
}

type xmlCell struct {
	Name    string   `xml:"r,attr"`
	Type    string   `xml:"t,attr"`
	Style   int      `xml:"s,attr"`
	Value   *string  `xml:"v"`
	Formula string   `xml:"f"`
	Inline  richText `xml:"is"`
}

// An xmlRange is a link or a merged cell.
type xmlRange struct {
	Cells  string `xml:"ref,attr"`
	LinkID string `xml:"id,attr"`
	Anchor string `xml:"location,attr"`
}

// A sheetScan goes through a worksheet. Links and merged cells are listed after the rows.
type sheetScan struct {
	book *workbook
	line int

	links      map[position]xmlRange
	mergedTo   map[position]int // the last line of each cell that covers several
	hiddenRows int
	unsolved   string // the first cell whose formula was saved without a result
}

func (t *Table) readSheet(book *workbook, sheet sheetEntry) error {
	rows, err := t.newSpool()
	if err != nil {
		return err
	}
	s := &sheetScan{book: book, links: map[position]xmlRange{}, mergedTo: map[position]int{}}
	if err := s.scan(sheet.part, rows.add); err != nil {
		return err
	}
	if err := rows.flush(); err != nil {
		return err
	}
	related, err := book.relationships(sheet.part)
	if err != nil {
		return err
	}
	if s.hiddenRows > 0 {
		t.notef("Rows that are hidden or filtered out are read too: %d.", s.hiddenRows)
	}
	if s.unsolved != "" {
		t.notef("The formula in %s was saved without its result, so the formula is the cell's text. "+
			"To mend that, open the file in a spreadsheet and save it.", s.unsolved)
	}
	return t.readGrid(s.complete(rows.all(), related), false)
}

// scan calls add with each row that is not blank.
func (s *sheetScan) scan(part string, add func(record) error) error {
	return s.book.stream(part, []string{"row", "hyperlink", "mergeCell"}, func(decoder *xml.Decoder, start *xml.StartElement) error {
		if start.Name.Local != "row" {
			return s.scanRange(decoder, start)
		}
		var row xmlRow
		if err := decoder.DecodeElement(&row, start); err != nil {
			return damaged(err)
		}
		r, err := s.recordOf(row)
		if err != nil || r.width() == 0 {
			return err
		}
		if row.Hidden {
			s.hiddenRows++
		}
		return add(r)
	})
}

func (s *sheetScan) scanRange(decoder *xml.Decoder, start *xml.StartElement) error {
	var r xmlRange
	if err := decoder.DecodeElement(&r, start); err != nil {
		return damaged(err)
	}
	from, to, _ := strings.Cut(r.Cells, ":")
	first, last := positionOf(from), positionOf(to)
	switch {
	case s.links == nil: // only the rows are wanted
	case len(s.links)+len(s.mergedTo) == maxRanges:
		return fmt.Errorf("the sheet has more links and merged cells than the limit of %d; save it as CSV", maxRanges)
	case start.Name.Local == "hyperlink":
		s.links[first] = r
	case last.line > first.line:
		s.mergedTo[first] = last.line
	}
	return nil
}

func (s *sheetScan) recordOf(row xmlRow) (r record, err error) {
	if row.Line == 0 {
		row.Line = s.line + 1
	}
	if row.Line <= s.line || row.Line > excelize.TotalRows {
		return r, damaged(fmt.Errorf("row %d is out of order", row.Line))
	}
	s.line, r.Line = row.Line, row.Line
	column := -1
	for _, cell := range row.Cells {
		column++
		if cell.Name != "" {
			column = positionOf(cell.Name).column
		}
		if column < len(r.Cells) {
			return r, damaged(fmt.Errorf("the cells of row %d are out of order", r.Line))
		}
		text, original, err := s.contentOf(cell)
		switch {
		case err != nil:
			return r, damaged(atLine(r.Line, err))
		case text == "" && original.Value == "": // a format may hide a number
		case column >= MaxColumns:
			return r, atLine(r.Line, errManyColumns)
		default:
			r.set(column, text, original)
		}
	}
	return r, nil
}

// contentOf returns the text that a cell shows, and what else it holds.
func (s *sheetScan) contentOf(cell xmlCell) (text string, original Original, err error) {
	value := ""
	if cell.Value != nil {
		value = *cell.Value
	}
	isUnsolved := cell.Formula != "" && value == "" && (cell.Type != "str" || cell.Value == nil)
	link := hyperlinkFormula.FindStringSubmatch(cell.Formula)
	switch {
	case isUnsolved && link != nil && link[2] != "":
		text = link[2]
	case isUnsolved && link != nil:
		text = link[1]
	case isUnsolved:
		text = "=" + cell.Formula
		if s.unsolved == "" {
			s.unsolved = cell.Name
		}
	case cell.Type == "inlineStr":
		text = cell.Inline.String()
	case value == "":
	case cell.Type == "s":
		text, err = s.book.strings.at(value)
	case cell.Type == "b":
		original.Value = strconv.FormatBool(value == "1" || value == "true")
		text = strings.ToUpper(original.Value)
	case cell.Type == "" || cell.Type == "n":
		text, original, err = s.book.formats.show(strings.TrimSpace(value), cell.Style)
	default: // the text or the error that a formula gave, or a date in ISO form
		text = unescape(value)
	}
	if link != nil {
		original.Link = link[1]
	}
	return text, original, err
}

// complete gives the records their links, and repeats a merged cell in each row that it covers.
func (s *sheetScan) complete(records iter.Seq2[record, error], related map[string]relationship) iter.Seq2[record, error] {
	return func(yield func(record, error) bool) {
		above := map[int]mergedCell{}
		for r, err := range records {
			s.addLinks(&r, related)
			s.repeatMerged(&r, above)
			if !yield(r, err) {
				return
			}
		}
	}
}

func (s *sheetScan) addLinks(r *record, related map[string]relationship) {
	for column, text := range r.Cells {
		link := s.links[position{r.Line, column}]
		if target := related[link.LinkID].Target; target != "" {
			original := at(r.Originals, column)
			original.Link = strings.TrimSuffix(target+"#"+link.Anchor, "#")
			r.set(column, text, original)
		}
	}
}

type mergedCell struct {
	text     string
	original Original
	lastLine int
}

// repeatMerged keeps in above, by column, the merged cells that have started.
func (s *sheetScan) repeatMerged(r *record, above map[int]mergedCell) {
	for column, text := range r.Cells {
		if lastLine, isMerged := s.mergedTo[position{r.Line, column}]; isMerged {
			above[column] = mergedCell{text, at(r.Originals, column), lastLine}
		}
	}
	for column, cell := range above {
		if r.Line > cell.lastLine {
			delete(above, column)
		} else {
			r.set(column, cell.text, cell.original)
		}
	}
}

// positionOf returns a position before the first for what names no cell.
func positionOf(name string) position {
	column, line, err := excelize.CellNameToCoordinates(name)
	if err != nil {
		return position{column: -1}
	}
	return position{line, column - 1}
}
