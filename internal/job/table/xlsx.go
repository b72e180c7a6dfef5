package table

import (
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/xuri/excelize/v2"
)

func (t *Table) readWorkbook(in io.Reader) error {
	file, err := os.CreateTemp(t.dir, "book")
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, in); err != nil {
		return err
	}
	book, err := excelize.OpenFile(file.Name(), excelize.Options{TmpDir: t.dir, ShortDatePattern: "yyyy-mm-dd"})
	if err != nil {
		return err
	}
	defer book.Close()
	sheet := t.options.Sheet
	if names := book.GetSheetList(); sheet == "" && len(names) == 1 {
		sheet = names[0]
	} else if sheet == "" {
		return fmt.Errorf("it has the sheets %s; choose one with --sheet", strings.Join(names, ", "))
	}
	rows, err := book.Rows(sheet)
	if err != nil {
		return err
	}
	defer rows.Close()
	return t.readGrid(func(yield func(record, error) bool) {
		for line := 1; rows.Next(); line++ {
			cells, err := rows.Columns()
			if r := (record{Line: line, Cells: cells}); (err != nil || r.width() > 0) && !yield(r, err) {
				return
			}
		}
	}, false)
}
