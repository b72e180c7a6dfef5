package table

import (
	"archive/zip"
	"bytes"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// newBook returns a workbook whose first sheet has rows, after change has had its way with it.
func newBook(t *testing.T, rows [][]any, change func(*excelize.File)) string {
	t.Helper()
	book := excelize.NewFile()
	for i, row := range rows {
		testkit.Check(t, book.SetSheetRow("Sheet1", testkit.Must(excelize.CoordinatesToCellName(1, i+1)), &row))
	}
	if change != nil {
		change(book)
	}
	return testkit.Must(book.WriteToBuffer()).String()
}

func firstRow(t *testing.T, file string) (*Table, Row) {
	t.Helper()
	table, err := Read(strings.NewReader(file), Options{})
	testkit.Check(t, err)
	t.Cleanup(table.Close)
	return table, table.sample[0]
}

func TestCellsAreReadAsTheyAreShown(t *testing.T) {
	t.Parallel()
	for _, date1904 := range []bool{false, true} {
		rows := [][]any{{"Orders"}, {}, {"zip", "phone", "ean", "sum", "due", "paid", "size", "note"}}
		_, row := firstRow(t, newBook(t, rows, func(book *excelize.File) {
			testkit.Check(t, book.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &date1904}))
			due := time.Date(2026, 3, 31, 0, 0, 0, 0, time.UTC)
			testkit.Check(t, book.SetSheetRow("Sheet1", "A4", &[]any{1067, "+49 30", 4006381333931, 0.30000000000000004, due, true, 50, " é_x000D_\n"}))
			for cell, style := range map[string]*excelize.Style{
				"A4": {CustomNumFmt: new("00000")}, "E4": {NumFmt: 14}, "G4": {CustomNumFmt: new(`[>=1000]0,"k";0`)},
			} {
				testkit.Check(t, book.SetCellStyle("Sheet1", cell, cell, testkit.Must(book.NewStyle(style))))
			}
		}))
		testkit.Equal(t, "line", row.Line, 4)
		testkit.Equal(t, "cells", row.Cells, []string{"01067", "+49 30", "4006381333931", "0.3", "2026-03-31", "TRUE", "50", " é\r\n"})
		originals := row.Originals()
		testkit.Equal(t, "originals", []Original{originals["zip"], originals["phone"], originals["due"]},
			[]Original{{Value: "1067", Format: "00000"}, {}, {Value: "46112", FormatID: 14}})
	}
}

func TestLinksAndMergedCells(t *testing.T) {
	t.Parallel()
	file := newBook(t, [][]any{{"group", "page"}, {"North", "Open"}, {nil, "x"}, {nil, "example.net"}}, func(book *excelize.File) {
		testkit.Check(t, book.MergeCell("Sheet1", "A2", "A3"))
		testkit.Check(t, book.SetCellHyperLink("Sheet1", "B2", expand("$A"), "External"))
		testkit.Check(t, book.SetCellValue("Sheet1", "B3", nil))
		testkit.Check(t, book.SetCellFormula("Sheet1", "B3", expand(`HYPERLINK("$B","Go")`)))
		testkit.Check(t, book.SetCellHyperLink("Sheet1", "B4", "https://stale.example/", "External"))
		testkit.Check(t, book.SetRowVisible("Sheet1", 4, false))
	})
	testkit.Equal(t, "rows", testkit.Must(rowsOf(file, Options{})),
		`{"group":"North","page":"Open"} {"group":"North","page":"Go"} {"group":"","page":"example.net"}`)
	list := testkit.Must(ReadURLs(strings.NewReader(file), Options{}, ""))
	testkit.Equal(t, "URLs", list.URLs, strings.Fields(expand("$A $B https://example.net/")))
	testkit.Contains(t, strings.Join(list.Notices, ""), "hidden")
}

func TestChoosingASheet(t *testing.T) {
	t.Parallel()
	withSheet := func(isVisible bool, cells ...any) string {
		return newBook(t, [][]any{{"a"}, {1}}, func(book *excelize.File) {
			testkit.Must(book.NewSheet("More"))
			testkit.Check(t, book.SetSheetCol("More", "A1", &cells))
			testkit.Check(t, book.SetSheetVisible("More", isVisible))
		})
	}
	for _, c := range []struct{ file, sheet, want string }{
		{withSheet(true), "", `{"a":"1"}`},
		{withSheet(false, "b", 2), "", `{"a":"1"}`},
		{withSheet(true, "b", 2), "more", `{"b":"2"}`},
		{withSheet(true, "b", 2), "", `"Sheet1", "More"; choose one with --sheet`},
		{withSheet(true, "url", "example.com"), "", `{"url":"example.com"}`},
		{withSheet(true), "Less", `no sheet "Less"`},
		{"a\n1", "More", "not a workbook"},
	} {
		got, err := rowsOf(c.file, Options{Sheet: c.sheet})
		if err != nil {
			got = err.Error()
		}
		testkit.Contains(t, got, c.want)
	}
}

// rewritten returns a workbook in which change has replaced the first sheet.
func rewritten(t *testing.T, file string, change func(string) string) string {
	t.Helper()
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for _, entry := range testkit.Must(zip.NewReader(strings.NewReader(file), int64(len(file)))).File {
		content := string(testkit.Must(io.ReadAll(testkit.Must(entry.Open()))))
		if entry.Name == "xl/worksheets/sheet1.xml" {
			content = change(content)
		}
		testkit.Must(io.WriteString(testkit.Must(archive.Create(entry.Name)), content))
	}
	testkit.Check(t, archive.Close())
	return out.String()
}

func TestADamagedWorkbookDoesNotPassForAShortOne(t *testing.T) {
	t.Parallel()
	file := newBook(t, [][]any{{"a"}, {"b"}, {"c"}}, nil)
	replacing := func(old, with string) func(string) string {
		return func(content string) string { return strings.Replace(content, old, with, 1) }
	}
	for name, broken := range map[string]string{
		"cut":             file[:len(file)/2],
		"a sheet cut":     rewritten(t, file, func(content string) string { return strings.Split(content, `<row r="3"`)[0] }),
		"a missing text":  rewritten(t, file, replacing("<v>2</v>", "<v>9</v>")),
		"rows disordered": rewritten(t, file, replacing(`<row r="3"`, `<row r="1"`)),
		"no cell's name":  rewritten(t, file, replacing(`r="A3"`, `r="3"`)),
	} {
		if got, err := rowsOf(broken, Options{}); err == nil || !strings.Contains(err.Error(), "damaged") {
			t.Errorf("%s: got %s, %v", name, got, err)
		}
	}
}

func TestRowsOfUnitsAndTotalsAreNoticed(t *testing.T) {
	t.Parallel()
	for file, want := range map[string]string{
		"who,item,n\na,x,1\nb,y,2\nc,z,3":              "",
		"id,who\n0,a\n1,b\n2,c\n3,d":                   "",
		"who,item,n\na,x,1\nb,y,2\nSumme,,3":           "line 4 has the sums",
		"who;n\na;1.000,50\nb;2\nc;4\n合計;1.006,50":     "line 5 has the sums",
		"who,item,n\na,x,1\nb,y,4\n,,5\nc,z,7":         "line 4 has the sums",
		"who,n\n,kg\na,1\nb,2":                         "line 2 has no number",
		"who,zip,n\na,SW1,1\nb,10115,5\nc,01067,2":     "",
		"who,n,note\na,1,x\nb,2,y\nc,4,\nd,5,z\ne,1,x": "",
	} {
		table, _ := firstRow(t, file)
		if got := testkit.Must(table.FindOddRow()); !strings.HasPrefix(got, want) || want == "" && got != "" {
			t.Errorf("%q: got %q, want %q", file, got, want)
		}
	}
}
