package document

import (
	"cmp"
	"strings"

	"github.com/xuri/excelize/v2"
	"golang.org/x/net/html/atom"

	"github.com/trawlfleet/trawl/internal/job/numberformat"
)

var errLongFormat = overLimit("a number format is longer than %d bytes, or has more than %d of @",
	numberformat.MaxBytes, numberformat.MaxTexts)

// readXLSX has excelize write each value as Excel displays it. That library takes a damaged part for a short one and
// has no bound on a sheet's size, so each part is first read here, and it is given no other.
func (r reader) readXLSX(main *part) {
	sections := r.readNumberFormats(main)
	sizes := r.sharedStringSizes()
	var sheets []*xlsxSheet
	for e := range main.root.child("sheets").all("sheet") {
		if state := e.attr("state"); r.ok() && (state == "" || state == "visible") {
			sheets = append(sheets, r.scanSheet(e.attr("name"), main.byID[e.attr("r:id")], sizes, sections))
		}
	}
	if !r.ok() {
		return
	}
	if err := r.readValues(sheets); err != nil {
		r.fail(damaged("%v", err))
	}
}

// readNumberFormats checks the workbook's own number formats, and returns the sections of each style that has one of them.
func (r reader) readNumberFormats(main *part) (sections [][]string) {
	if name := main.byKind["styles"]; name != "" && !r.archive.has(name) {
		r.fail(damaged("its part %q is missing", name)) // dates would pass for plain numbers
	}
	styles := r.archive.optionalXML("xl/styles.xml")
	byID := map[string][]string{}
	for format := range styles.child("numFmts").all("numFmt") {
		code := format.attr("formatCode")
		if numberformat.IsTooLong(code) {
			r.fail(errLongFormat)
			return nil
		}
		byID[format.attr("numFmtId")] = numberformat.SectionsOf(code)
	}
	for style := range styles.child("cellXfs").all("xf") {
		sections = append(sections, byID[style.attr("numFmtId")])
	}
	return sections
}

// sharedStringSizes returns the length of each text that cells refer to by number.
func (r reader) sharedStringSizes() (sizes []int) {
	const name = "xl/sharedStrings.xml"
	if r.archive.has(name) {
		r.archive.stream(name, "si", func(e *element) { sizes = append(sizes, len(e.content())) })
	}
	return sizes
}

func (r reader) readValues(sheets []*xlsxSheet) (err error) {
	defer func() {
		// excelize indexes its tables by numbers from the file.
		if problem := recover(); problem != nil {
			r.fail(damaged("%v", problem))
		}
	}()
	file, err := r.archive.repack()
	if err != nil {
		return err
	}
	book, err := excelize.OpenReader(file, excelize.Options{
		UnzipSizeLimit:    maxUnpackedBytes,
		UnzipXMLSizeLimit: maxUnpackedBytes, // a part over this would go to a temporary file
		ShortDatePattern:  "yyyy-mm-dd",     // Excel shows this format as the reader's own system does
	})
	if err != nil {
		return err
	}
	defer book.Close()
	var numbers numberformat.Writer
	for _, sheet := range sheets {
		if err := r.readSheet(book, sheet, &numbers); err != nil {
			return err
		}
	}
	return nil
}

func (r reader) readSheet(book *excelize.File, sheet *xlsxSheet, numbers *numberformat.Writer) error {
	if sheet.lastRow == 0 { // it is empty, or a chart
		return nil
	}
	rows, err := book.Rows(sheet.name)
	if err != nil {
		return err
	}
	var cells []sheetCell
	for row := 1; row <= sheet.lastRow && r.ok() && rows.Next(); row++ {
		values, err := rows.Columns()
		if err != nil {
			return err
		}
		// excelize leaves out the last cells of a row if it shows them as blank.
		values = append(values, make([]string, max(sheet.lastSectioned[row]-len(values), 0))...)
		for i, value := range values {
			at := position{row: row, column: i + 1}
			if number, ok := sheet.sectioned[at]; ok {
				value, err = numbers.Write(number)
				if err != nil {
					return err
				}
			}
			value = cmp.Or(value, sheet.formulas[at])
			end := cmp.Or(sheet.mergedTo[at], at)
			if strings.TrimSpace(value) == "" || end == at && (sheet.hidesRow(at.row) || sheet.hidesColumn(at.column)) {
				continue
			}
			node := r.add(nil, atom.Td)
			r.lines(r.link(node, sheet.links[at]), value)
			height, width := end.row-at.row+1, end.column-at.column+1
			cells = append(cells, sheetCell{row: at.row, column: at.column, rows: height, columns: width, node: node})
		}
	}
	r.sheet(sheet.name, shownCells(cells, sheet.hidesRow, sheet.hidesColumn))
	return rows.Close()
}
