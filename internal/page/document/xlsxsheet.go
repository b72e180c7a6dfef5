package document

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/xuri/excelize/v2"

	"github.com/trawlfleet/trawl/internal/job/numberformat"
)

// A position is that of a cell. A1 is row 1 and column 1.
type position struct{ row, column int }

// An xlsxSheet is what a worksheet says apart from its values.
type xlsxSheet struct {
	name          string
	lastRow       int // the last that has a value
	hiddenRows    map[int]bool
	hiddenColumns [][2]int              // each is a first and a last column
	mergedTo      map[position]position // from a merged cell's first corner to its last
	links         map[position]string
	formulas      map[position]string                 // those that were saved without a result
	sectioned     map[position]numberformat.Sectioned // the numbers that excelize would show by the wrong section of their format
	lastSectioned map[int]int                         // the column of the last of those, by row

	sections   [][]string // of the number format of each style
	scannedRow int
	textBytes  int
}

var hyperlinkFormula = regexp.MustCompile(`^HYPERLINK\("([^"]*)"\s*[,)]`)

func (r reader) scanSheet(name, partName string, stringSizes []int, sections [][]string) *xlsxSheet {
	s := &xlsxSheet{
		name:          name,
		hiddenRows:    map[int]bool{},
		mergedTo:      map[position]position{},
		links:         map[position]string{},
		formulas:      map[position]string{},
		sectioned:     map[position]numberformat.Sectioned{},
		lastSectioned: map[int]int{},
		sections:      sections,
	}
	root := r.archive.stream(partName, "row", func(row *element) {
		if err := s.scanRow(row, stringSizes); err != nil {
			r.fail(err)
		}
	})
	for column := range root.child("cols").all("col") {
		if column.is("hidden") && len(s.hiddenColumns) < excelize.MaxColumns {
			s.hiddenColumns = append(s.hiddenColumns, [2]int{column.number("min", 0), column.number("max", 0)})
		}
	}
	for merge := range root.child("mergeCells").all("mergeCell") {
		first, last := corners(merge.attr("ref"))
		if last.row >= first.row && last.column >= first.column {
			s.mergedTo[first] = last
		}
	}
	rels := r.archive.relationships(partName)
	for link := range root.child("hyperlinks").all("hyperlink") {
		first, _ := corners(link.attr("ref"))
		s.links[first] = rels.target(link, link.attr("location"))
	}
	return s
}

func (s *xlsxSheet) scanRow(row *element, stringSizes []int) error {
	at := position{row: row.number("r", s.scannedRow+1)}
	if at.row <= s.scannedRow || at.row > excelize.TotalRows {
		return damaged("in the sheet %q, row %d is out of order", s.name, at.row)
	}
	s.scannedRow = at.row
	if row.is("hidden") {
		s.hiddenRows[at.row] = true
	}
	for cell := range row.all("c") {
		previous := at.column
		at.column++
		if ref := cell.attr("r"); ref != "" {
			at.column = positionOf(ref).column
		}
		if at.column <= previous || at.column > excelize.MaxColumns {
			return damaged("in the sheet %q, the cells of row %d are out of order", s.name, at.row)
		}
		if err := s.scanCell(cell, at, stringSizes); err != nil {
			return err
		}
	}
	return nil
}

func (s *xlsxSheet) scanCell(cell *element, at position, stringSizes []int) error {
	if len(cell.children) > 0 {
		s.lastRow = at.row
	}
	value := strings.TrimSpace(cell.child("v").content())
	if formula := cell.child("f").content(); formula != "" {
		if match := hyperlinkFormula.FindStringSubmatch(formula); match != nil {
			s.links[at] = match[1]
		}
		hasResult := value != "" || cell.attr("t") == "str" && cell.child("v") != nil
		if !hasResult {
			s.formulas[at] = "=" + formula
		}
	}
	s.scanNumber(cell, at, value)
	if cell.attr("t") != "s" || value == "" {
		return nil
	}
	i, err := strconv.Atoi(value)
	if err != nil || i < 0 || i >= len(stringSizes) {
		return damaged("in the sheet %q, a text of row %d is missing", s.name, at.row)
	}
	s.textBytes += stringSizes[i]
	if s.textBytes > maxBytes {
		return errTooMuchContent
	}
	return nil
}

func (s *xlsxSheet) scanNumber(cell *element, at position, value string) {
	style := cell.number("s", 0)
	if kind := cell.attr("t"); kind != "" && kind != "n" || style >= len(s.sections) || s.sections[style] == nil {
		return
	}
	number, err := strconv.ParseFloat(value, 64)
	if err != nil {
		return
	}
	if shown, ok := numberformat.ChooseSection(s.sections[style], number); ok {
		s.sectioned[at] = shown
		s.lastSectioned[at.row] = at.column
	}
}

func (s *xlsxSheet) hidesRow(row int) bool { return s.hiddenRows[row] }

func (s *xlsxSheet) hidesColumn(column int) bool {
	return slices.ContainsFunc(s.hiddenColumns, func(columns [2]int) bool { return columns[0] <= column && column <= columns[1] })
}

// corners returns the first and the last cell of a range such as "A1:C2", or of a single cell.
func corners(ref string) (first, last position) {
	from, to, isRange := strings.Cut(ref, ":")
	if !isRange {
		to = from
	}
	return positionOf(from), positionOf(to)
}

// positionOf returns the zero position for what names no cell.
func positionOf(ref string) position {
	column, row, err := excelize.CellNameToCoordinates(ref)
	if err != nil {
		return position{}
	}
	return position{row: row, column: column}
}
