package export

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/trawlfleet/trawl/internal/job/table"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestWorkbookCells(t *testing.T) {
	t.Parallel()
	inputs := rowsOf(`{"zip":"01067","phone":"+49 30","due":"01.03.2026","site":"Open"}`)
	inputs[0].Originals = map[string]table.Original{"due": {Value: "46082", Format: "dd.mm.yyyy"}, "site": {Link: "https://own.example/"}}
	r := forRow(1, done("https://a.example/", `{"text":"=1+1","price":-1.5,"id":1234567890123456789,"ean":4006381333931,`+
		`"day":"2026-03-31","ok":true,"link":"https://b.example/?a=1&b","file":"file:///etc/passwd"}`))
	opts := withFields("text", "price", "id", "ean", "day", "ok", "link", "file")
	book := testkit.Must(excelize.OpenFile(saveBatch(t, "out.xlsx", opts, inputs, r)))

	for i, want := range []string{
		"text 01067", "text +49 30", "number 01.03.2026", "text Open https://own.example/",
		"text =1+1", "number -1.5", "text 1234567890123456789", "number 4006381333931", "number 2026-03-31", "boolean TRUE",
		"text https://b.example/?a=1&b https://b.example/?a=1&b", "text file:///etc/passwd",
	} {
		name := cellName(i, 2)
		kind := map[excelize.CellType]string{
			excelize.CellTypeInlineString: "text", excelize.CellTypeUnset: "number", excelize.CellTypeBool: "boolean",
		}[testkit.Must(book.GetCellType("Results", name))]
		_, link, err := book.GetCellHyperLink("Results", name)
		must(t, err)
		testkit.Equal(t, name, strings.TrimSpace(kind+" "+testkit.Must(book.GetCellValue("Results", name))+" "+link), want)
		testkit.Equal(t, "the formula of "+name, testkit.Must(book.GetCellFormula("Results", name)), "")
	}
	panes := testkit.Must(book.GetPanes("Results"))
	testkit.Equal(t, "the header is frozen", panes.Freeze && panes.YSplit == 1, true)
}

func TestEvidenceNamesItsCell(t *testing.T) {
	t.Parallel()
	r := forRow(1, done("a", `{"name":"Arc","tags":["x"],"variants":[{"price":1},{"price":2}]}`))
	r.Evidence = map[string]tasks.Evidence{
		"/name": {Text: "ARC", Selector: "h1"}, "/tags/0": {Text: "X", Page: 2}, "/variants/1/price": {Text: "2 €", URL: "b"},
	}
	opts := withData(productSchema)
	opts.Explode = "variants"
	book := testkit.Must(excelize.OpenFile(saveBatch(t, "out.xlsx", opts, rowsOf(`{"n":1}`), r)))
	testkit.Equal(t, "evidence", testkit.Must(book.GetRows("Evidence")), [][]string{
		{"cell", "field", "value", "text", "url", "selector", "page"},
		{"Results!B2", "name", "Arc", "ARC", "a", "h1"},
		{"Results!C2", "tags", `["x"]`, "X", "a", "", "2"},
		{"Results!E3", "variants.price", "2", "2 €", "b"},
	})
}

func TestAWorkbookSaysWhatDoesNotFit(t *testing.T) {
	t.Parallel()
	var file bytes.Buffer
	stream := testkit.Must(NewStream(&file, "xlsx", withFields("x")))
	defer stream.Release()
	stream.Table().grid.(*workbook).maxRows = 3
	for i, text := range []string{"a", "b", strings.Repeat("😀", excelize.TotalCellChars/2+1)} {
		must(t, stream.Write(done(fmt.Sprint("https://a.example/", i), `{"x":"`+text+`"}`)))
	}
	must(t, stream.Close())

	book := testkit.Must(excelize.OpenReader(&file))
	testkit.Equal(t, "sheets", book.GetSheetList(), []string{"Results", "Results_2", "Notes"})
	rest := testkit.Must(book.GetRows("Results_2"))
	testkit.Equal(t, "the rest", []any{len(rest), rest[0][1], strings.HasSuffix(rest[1][1], cutMark)}, []any{2, "x", true})
	for _, said := range []string{fmt.Sprint(testkit.Must(book.GetRows("Notes"))), fmt.Sprint(stream.Table().Notices())} {
		testkit.Contains(t, said, `goes on in ["Results_2"]`, "the first in Results_2!B2")
	}
}
