package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/htmltree"
	"github.com/trawlfleet/trawl/internal/page/markdown"
	"github.com/trawlfleet/trawl/internal/testkit"
)

func item(list int, text string) string {
	return fmt.Sprintf(`<p><pPr><numPr><numId val="%d"/></numPr></pPr><r><t>%s</t></r></p>`, list, text)
}

var samples = []struct {
	name       string
	file       func(string) []byte
	body, want string
}{
	{"changes", docxFile, `<p><ins><r><t>new</t></r></ins><del><r><t>old</t></r></del><moveFrom><r><t>moved</t></r></moveFrom></p>`, "new"},
	{"hidden by style", docxFile, `<p><pPr><pStyle val="Off"/></pPr><r><t>a</t></r><r><rPr><vanish val="0"/></rPr><t>b</t></r></p>`, "b"},
	{"inherited heading", docxFile, `<sdt><sdtContent><p><pPr><pStyle val="Own"/></pPr><r><t>a</t></r></p></sdtContent></sdt>`, "## a"},
	{"style based on itself", docxFile, `<p><pPr><pStyle val="Loop"/></pPr><r><t># a</t></r></p>`, `\# a`},
	{"numbering", docxFile, item(1, "a") + `<p><r><t>b</t></r></p>` + item(1, "c") + item(2, "d") + item(2, "e"), "1. a\n\nb\n\n2. c\n\n7. d\n8. e"},
	{"field", docxFile, `<p><r><fldChar fldCharType="begin"/><instrText>HYPERLINK "https://a.example/"</instrText></r>
		<r><instrText> \l "b"</instrText><fldChar fldCharType="separate"/><t>a</t><fldChar fldCharType="end"/><t> b</t></r></p>`, "[a](https://a.example/#b) b"},
	{"unsafe links", docxFile, `<p><hyperlink r:id="script"><r><t>a</t></r></hyperlink><hyperlink r:id="disk"><r><t>b</t></r></hyperlink></p>`, "ab"},
	{"note in itself", docxFile, `<p><r><t>a</t><endnoteReference id="1"/></r></p>`, "a[^1]\n\n[^1]: Note"},
	{"text box", docxFile, `<p><r><t>a</t><AlternateContent><Choice><txbxContent><p><r><t>b</t></r></p></txbxContent></Choice>
		<Fallback><txbxContent><p><r><t>b</t></r></p></txbxContent></Fallback></AlternateContent></r></p>`, "a\n\nb"},
	{"equation", docxFile, `<p><oMath><f><num><r><t>a+b</t></r></num><den><sSup><e><r><t>x</t></r></e><sup><r><t>2</t></r></sup></sSup></den></f></oMath></p>`, "(a+b)/(x^2)"},
	{"deleted row", docxFile, `<tbl><tr><trPr><del/></trPr><tc><p><r><t>a</t></r></p></tc></tr><tr><tc><p><r><t>b</t></r></p></tc></tr></tbl>`, "b"},
	{"far cells", xlsxFile, `<row r="1"><c r="A1"><v>1</v></c><c r="XFD1" t="b"><v>1</v></c></row>
		<row r="9000"><c r="A9000" s="1"><v>45352</v></c><c r="XFD9000"><f>A1+1</f></c></row>`, "## S\n\n| 1 | TRUE |\n| --- | --- |\n| 2024-03-01 | =A1+1 |"},
	{"shapes", pptxFile, `<grpSp><sp><txBody><p><r><t>a</t></r></p></txBody></sp></grpSp>
		<sp><nvSpPr><cNvPr hidden="1"/></nvSpPr><txBody><p><r><t>b</t></r></p></txBody></sp>
		<sp><nvSpPr><nvPr><ph type="title"/></nvPr></nvSpPr><txBody><p><r><t>T</t></r></p></txBody></sp>`, "## T\n\na"},
	{"hidden slide", odfFile, `<presentation><page style-name="off"><frame><p>a</p></frame></page><page><frame><p>b</p></frame></page></presentation>`, "b"},
	{"hidden section", odfFile, `<text><section display="none"><p>a</p></section><p>b<hidden-text is-hidden="true">c</hidden-text></p></text>`, "b"},
	{"continued list", odfFile, `<text><list style-name="N"><list-item><p>a</p></list-item></list><p>b</p>
		<list style-name="N" continue-numbering="true"><list-item><p>c</p></list-item></list></text>`, "1. a\n\nb\n\n2. c"},
	{"repeats", odfFile, `<spreadsheet><table name="S"><table-row number-rows-repeated="2"><table-cell number-columns-repeated="2" value="1"/></table-row>
		<table-row number-rows-repeated="1000000"><table-cell number-columns-repeated="16384"/></table-row></table></spreadsheet>`, "## S\n\n| 1 | 1 |\n| --- | --- |\n| 1 | 1 |"},
	{"symbols", docxFile, `<p><r><t>5 </t><sym font="Symbol" char="F06D"/><t>g</t><sym font="Wingdings" char="F0FC"/></r>
		<r><rPr><rFonts ascii="Symbol"/></rPr><t>a</t></r></p>`, "5 μg✓α"},
	{"symbols on a slide", pptxFile, `<sp><txBody><p><r><rPr><sym typeface="Symbol"/></rPr><t>5 &#xF06D;g</t></r></p></txBody></sp>`, "5 μg"},
	{"symbols in ODT", odfFile, `<text><p>5 <span style-name="greek">&#xF06D;</span>g</p></text>`, "5 μg"},
	{"form", docxFile, `<p><r><fldChar fldCharType="begin"><ffData><checkBox><default val="0"/><checked/></checkBox></ffData></fldChar>
		<fldChar fldCharType="end"/><fldChar fldCharType="begin"><ffData><ddList><result val="1"/><listEntry val="a"/><listEntry val="b"/>
		</ddList></ffData></fldChar><fldChar fldCharType="end"/></r></p>`, "☒b"},
	{"form in ODT", odfFile, `<text><p><fieldmark type="FORMCHECKBOX"/><fieldmark><param name="Dropdown_ListEntry" value="a"/>
		<param name="Dropdown_ListEntry" value="b"/><param name="Dropdown_Selected" value="1"/></fieldmark></p></text>`, "☐b"},
	{"deleted paragraph mark", docxFile, `<p><pPr><rPr><del/></rPr></pPr><r><t>a</t></r></p>` + item(1, "b") + item(1, "c"), "1. ab\n2. c"},
	{"code in an item", docxFile, item(1, "a") + `<p><pPr><pStyle val="Code"/><numPr><numId val="9"/></numPr></pPr><r><t>b</t></r></p>`,
		"1. a\n\n   ```\n   b\n   ```"},
	{"code in an item of ODT", odfFile, `<text><list style-name="N"><list-item><p>a</p></list-item></list><list style-name="blank">
		<list-item><p style-name="Preformatted_20_Text">b</p><p style-name="Preformatted_20_Text">c</p></list-item></list></text>`,
		"1. a\n\n   ```\n   b\n   c\n   ```"},
	{"merged from a hidden row", func(sheet string) []byte { return workbook("0", sheet) }, `<sheetData><row><c><v>1</v></c><c><v>2</v></c></row>
		<row hidden="1"><c><v>3</v></c><c><v>4</v></c></row><row><c r="B3"><v>5</v></c></row></sheetData>
		<mergeCells><mergeCell ref="A2:A3"/></mergeCells>`, "## S\n\n| 1 | 2 |\n| --- | --- |\n| 3 | 5 |"},
	{"merged from a hidden row of ODS", odfFile, `<spreadsheet><table name="S"><table-row><table-cell value="1"/><table-cell value="2"/></table-row>
		<table-row visibility="filter"><table-cell value="3" number-rows-spanned="2"/><table-cell value="4"/></table-row>
		<table-row><covered-table-cell/><table-cell value="5"/></table-row></table></spreadsheet>`, "## S\n\n| 1 | 2 |\n| --- | --- |\n| 3 | 5 |"},
	{"chapters", func(body string) []byte { return epubFile(body) },
		`<p><a id="n"/>a<a epub:type="noteref" href="the%20notes.xhtml#n">1</a><br/>b<script>c</script><i hidden="">d</i></p>`, "a[^1]  \nb\n\n[^1]: Note"},
}

func TestRead(t *testing.T) {
	t.Parallel()
	for _, s := range samples {
		t.Run(s.name, func(t *testing.T) {
			t.Parallel()
			doc, err := Read(t.Context(), s.file(s.body))
			if err != nil {
				t.Fatal(err)
			}
			options := markdown.Options{Resolve: func(ref string) string { return ref }}
			testkit.Equal(t, "Markdown", testkit.Must(markdown.Render(options, testkit.Must(htmltree.Parse(doc.HTML)).Root)), s.want)
		})
	}
}

func TestAFormulaObjectBecomesMathML(t *testing.T) {
	t.Parallel()
	doc := testkit.Must(Read(t.Context(), odfFile(`<text><p>a <frame><object href="./Object 1"/></frame> b</p></text>`)))
	testkit.Contains(t, string(doc.HTML), "a <math><semantics><msup><mi>x</mi><mn>2</mn></msup></semantics></math> b")
}

func TestANumberIsShownByItsOwnSectionOfAFormat(t *testing.T) {
	t.Parallel()
	const accounting = `_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)`
	for _, tt := range [][3]string{
		{`[>=1000]#,##0,"k";0`, "50", "50"},
		{`[>=1000]#,##0,"k";0`, "5000", "5k"},
		{`[>=1000]#,##0,"k";0`, "-50", "-50"},
		{`[>999999]0.0,,"M";[>999]0.0,"K";0`, "1500", "1.5K"},
		{`[<=9999999]000-0000;(000) 000-0000`, "5551234567", "(555) 123-4567"},
		{`[Red][<0](0);0`, "-5", "(5)"},
		{`[>100]"high";(0);0.0`, "-5", "(5)"},
		{`[>100]"high";(0);0.0`, "5", "5.0"},
		{`"Yes";;"No?"`, "0", "No?"},
		{`0.0;[<-9]"low";0`, "5", "5.0"},
		{`;;"none"`, "0", "none"},
		{accounting, "0", "$-"},
		{accounting, "2", "$2.00"},
		{`0.0;(0.0);@`, "0", "0.0"},
	} {
		format, number, want := tt[0], tt[1], tt[2]
		doc := testkit.Must(Read(t.Context(), workbook(format, `<sheetData><row><c s="2"><v>`+number+`</v></c></row></sheetData>`)))
		testkit.Equal(t, number+" as "+format, htmltree.Text(testkit.Must(htmltree.Parse(doc.HTML)).Root, nil), "S\n"+want)
	}
}

const rawContent = `<d><body><text><p>a</p></text></body></d>`

// rawEntry returns an archive of one entry, whose header need not be true.
func rawEntry(header zip.FileHeader) []byte {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	header.Name, header.CompressedSize64 = odfContent, uint64(len(rawContent))
	testkit.Must(testkit.Must(w.CreateRaw(&header)).Write([]byte(rawContent)))
	testkit.Must(0, w.Close())
	return file.Bytes()
}

func TestReadRefuses(t *testing.T) {
	t.Parallel()
	whole := odfFile(`<text><p>a</p></text>`)
	for name, tt := range map[string]struct {
		file []byte
		want error
	}{
		"cut short":            {whole[:len(whole)-30], ErrDamaged},
		"wrong checksum":       {rawEntry(zip.FileHeader{UncompressedSize64: uint64(len(rawContent)), CRC32: 1}), ErrDamaged},
		"larger than stated":   {rawEntry(zip.FileHeader{UncompressedSize64: 5}), ErrDamaged},
		"unpacks too large":    {rawEntry(zip.FileHeader{UncompressedSize64: maxUnpackedBytes + 1}), errUnpacksTooLarge},
		"encrypted entry":      {rawEntry(zip.FileHeader{Flags: 1}), ErrProtected},
		"encrypted content":    {testkit.Zip(odfManifest, `<m><file-entry><encryption-data/></file-entry></m>`), ErrProtected},
		"encrypted chapter":    {epubFile("a", "META-INF/encryption.xml", `<e><CipherReference URI="b/a.xhtml"/></e>`), ErrProtected},
		"other archive":        {testkit.Zip("a.txt", "a"), ErrUnsupported},
		"embedded file":        {docxFile(`<altChunk/>`), ErrUnsupported},
		"only a hidden slide":  {pptxFile(""), ErrNoText},
		"entity":               {docxFile(`<p><r><t>&file;</t></r></p>`), ErrDamaged},
		"open field":           {docxFile(`<p><r><t>a</t><fldChar fldCharType="begin"/><t>b</t></r></p>`), ErrDamaged},
		"missing notes":        {docxFile(`<p><r><t>a</t><footnoteReference id="1"/></r></p>`), ErrDamaged},
		"missing part":         {testkit.DOCX(`<p><r><t>a</t></r></p>`, "word/_rels/document.xml.rels", rels("n", "numbering", "n.xml")), ErrDamaged},
		"half a chapter":       {epubFile("a", "b/a.xhtml", `<?xml version="1.0"?><html><body><p>a`), ErrDamaged},
		"broken sheet":         {xlsxFile(`<row><c><v>1</v></c></row><row><c>`), ErrDamaged},
		"missing text":         {xlsxFile(`<row><c t="s"><v>9</v></c></row>`), ErrDamaged},
		"rows out of order":    {xlsxFile(`<row r="2"/><row r="1"/>`), ErrDamaged},
		"a text in every cell": {xlsxFile(`<row>` + strings.Repeat(`<c t="s"><v>0</v></c>`, 2000) + `</row>`), errTooMuchContent},
		"long tag":             {docxFile(`<p` + strings.Repeat(` a=""`, maxTokenBytes/4) + `/>`), errLongToken},
		"endless repeats": {odfFile(`<spreadsheet><table><table-row number-rows-repeated="999999999"><table-cell value="` +
			strings.Repeat("1", 10_000) + `"/></table-row></table></spreadsheet>`), errTooMuchContent},
	} {
		if _, err := Read(t.Context(), tt.file); !errors.Is(err, tt.want) {
			t.Errorf("%s: got %v, want %v", name, err, tt.want)
		}
	}
}

func TestReadEndsWithItsContext(t *testing.T) {
	t.Parallel()
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Read(ctx, odfFile(`<text><p>a</p></text>`)); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
