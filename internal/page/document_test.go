package page

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/page/pdf"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const docxType = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"

func parseFile(tb testing.TB, name string) *Page {
	tb.Helper()
	return parse(tb, source("application/octet-stream", string(readFile(tb, filepath.Join("testdata/documents", name)))))
}

// The files were made from the sources beside them, each by the program in its name.
func TestDocumentsKeepWhatTheirSourcesHave(t *testing.T) {
	t.Parallel()
	for pattern, parts := range map[string][]string{
		"guide-*": {
			"# Arriving\n", "Call **before** you *enter*, or read the [chart](https://example.com/chart?a=1&b=2#north).[^1] ",
			`A berth is $5 or $x^2$, \<b>each\</b>.`, "[^1]: Channel 12, day and night.",
			"## Steps\n\n1. Slow down\n2. Moor\n   - Bow line\n   - Stern line\n     1. Tighten\n3. Pay\n\nAfterwards:\n\n4. Rest",
			"| Boat | Summer | Winter |\n| --- | --- | --- |\n| Dinghy |  | 4 |\n| Yacht | 30 | 12 |",
			"> Mind the tide.", "```\nif low {\n    wait()\n}\n```", "2^10 mm. שלום 港口",
		},
		"talk-*": {
			"## Mooring\n\n- Bow line\n  - Doubled\n- See the [chart](https://example.com/chart)\n\n> Speaker notes:\n>\n> Speak slowly.\n\n---",
			"## Order\n\n1. Call\n2. Enter", "| Boat | Summer | Winter |\n| --- | --- | --- |\n| Dinghy |  | 4 |",
		},
		"fees-*": {"## Fees\n\nPrice list\n\n| Boat | Fee / Net | Fee / Tax | From |\n| --- | --- | --- | --- |\n" +
			"| [Yacht](https://example.com/yacht) | 1,234.50 | 25% | 01.03.2024 |\n| Dinghy |  | 50% |  |"},
		"terms-*": {"# I Terms\n\n## I.1 Paying\n\nPay at once.\n\n" +
			"| Boat | Summer | Winter |\n| --- | --- | --- |\n| Yacht | 30 | 30 |\n| Yacht |  | 12 |"},
	} {
		files := testkit.Must(filepath.Glob("testdata/documents/" + pattern))
		if len(files) < 2 {
			t.Errorf("%s matches only %q", pattern, files)
		}
		for _, file := range files {
			t.Run(filepath.Base(file), func(t *testing.T) {
				t.Parallel()
				p := parseFile(t, filepath.Base(file))
				testkit.Contains(t, markdownOf(t, p, true), parts...)
				if p.IsHTML() || p.MayBeShell() || p.Signs() != nil || strings.Contains(p.HTML(), "hidden") {
					t.Errorf("it is taken for a page to render, or has hidden text:\n%s", p.HTML())
				}
			})
		}
	}
}

func TestADocumentHasMetadataAndLinks(t *testing.T) {
	t.Parallel()
	for name, media := range map[string]string{
		"guide-pandoc.docx": docxType, "guide-pandoc.odt": "application/vnd.oasis.opendocument.text", "guide-pandoc.epub": "application/epub+zip",
	} {
		p := parseFile(t, name)
		m := p.Metadata()
		testkit.Equal(t, name, []any{p.Title, m["author"], m["language"], m["content_type"], m["published"] != nil, m["modified"] != nil, p.Links()},
			[]any{"Harbour guide", "Ann Berg", "en-GB", media, true, true, []string{"https://example.com/chart?a=1&b=2"}})
	}
}

func TestADocumentCanBeNarrowed(t *testing.T) {
	t.Parallel()
	p := testkit.Must(parseFile(t, "guide-pandoc.docx").Narrow([]string{"h2"}, nil))
	testkit.Equal(t, "headings", markdownOf(t, p, true), "## Steps\n\n## Fees")
}

func TestAnUnpackedDocumentIsTheSamePage(t *testing.T) {
	t.Parallel()
	src := source("text/html", string(readFile(t, "testdata/documents/guide-pandoc.docx")))
	if !bytes.Equal(src.UTF8().Body, src.Body) {
		t.Error("UTF8 has changed an archive")
	}
	original, unpacked := parse(t, src), parse(t, src.Unpacked().UTF8().Unpacked())
	testkit.Contains(t, string(src.Unpacked().Body), "Mind the tide.")
	testkit.Equal(t, "the page", []any{markdownOf(t, unpacked, true), unpacked.Metadata(), unpacked.IsHTML()},
		[]any{markdownOf(t, original, true), original.Metadata(), false})
}

func TestSniffTellsDocumentsFromOtherArchives(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		contentType, firstEntry string
		want                    kind
	}{
		{"application/zip", "[Content_Types].xml", documentKind},
		{"text/plain", "mimetype", documentKind},
		{"", "xl/workbook.xml", documentKind},
		{docxType, "anything", documentKind},
		{"application/zip", "release/README", unsupported},
		{"application/octet-stream", "META-INF/MANIFEST.MF", unsupported},
	} {
		_, got := sniff(tt.contentType, testkit.Zip(tt.firstEntry, "x"))
		testkit.Equal(t, tt.firstEntry, got, tt.want)
	}
	testkit.Equal(t, "a login in a file's place is HTML", parse(t, source(docxType, "<!doctype html>Log in")).IsHTML(), true)
}

func TestADocumentsErrorHasACode(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		body    string
		code    tasks.Code
		message string
	}{
		{"\xD0\xCF\x11\xE0\xA1\xB1\x1A\xE1\x00", tasks.CodeUnsupportedType, "password"},
		{"", tasks.CodeUnreadableFile, "damaged"},
		{string(testkit.DOCX("<p/>")), tasks.CodeUnsupportedType, "no text"},
		{string(testkit.DOCX(strings.Repeat("<sdt>", 300))), tasks.CodeTooLarge, "deeper than 200"},
	} {
		if _, err := Parse(source(docxType, tt.body)); codeOf(err) != tt.code || !strings.Contains(err.Error(), tt.message) {
			t.Errorf("got %v, want %s about %q", err, tt.code, tt.message)
		}
	}
}

func TestCSVBecomesATable(t *testing.T) {
	t.Parallel()
	const table = "| Boat | Fee | Tax |\n| --- | --- | --- |\n| Öre |  | 1,5 |"
	for _, tt := range []struct{ contentType, path, body, want string }{
		{"text/csv", "/a", "Boat,Fee,Tax\nÖre,,\"1,5\"\n", table},
		{"text/csv", "/a", "Boat;Fee;Tax\r\n;;\r\n\xD6re;;1,5\r\n", table},
		{"application/vnd.ms-excel", "/a", "sep=;\rBoat;Fee;Tax\rÖre;;1,5", table},
		{"application/octet-stream", "/a.TSV?v=1", "\uFEFFBoat\tFee\tTax\nÖre\t\t1,5\n", table},
		{"text/plain", "/a.csv", "Fees\n\nBoat, Fee, Tax\nÖre, , \"1,5\"\n", "Fees\n\n" + table},
		{"text/csv", "/a", "a,b\n5\" <i>,\"x|\ny\"\n", "| a | b |\n| --- | --- |\n| 5\" \\<i> | x\\|<br>y |"},
		{"text/csv", "/a", "a,b\n\"open,1\n", "```\na,b\n\"open,1\n```"},
		{"text/plain", "/a.txt", "a,b\n1,2\n", "```\na,b\n1,2\n```"},
	} {
		src := source(tt.contentType, tt.body)
		src.URL = "https://example.com" + tt.path
		testkit.Equal(t, tt.body, markdownOf(t, parse(t, src), true), tt.want)
		testkit.Equal(t, tt.body+" in UTF-8", markdownOf(t, parse(t, src.UTF8()), true), tt.want)
	}
	testkit.Equal(t, "text", parse(t, source("text/csv", "a,b\n,2\n")).Text(true), "a,b\n,2\n")
	large := strings.Repeat("a,b\n", 150_000)
	testkit.Equal(t, "a large file stays text", parse(t, source("text/csv", large)).Root() == nil, true)
}

func TestDocumentText(t *testing.T) {
	t.Parallel()
	text, isDocument, err := DocumentText(t.Context(), "my fees?.xlsx", readFile(t, "testdata/documents/fees-libreoffice.xlsx"), pdf.Options{})
	if !isDocument || err != nil {
		t.Fatal(isDocument, err)
	}
	testkit.Contains(t, text, "| Dinghy |  | 50% |", "(https://example.com/yacht)")
	_, isDocument, _ = DocumentText(t.Context(), "a.docx", []byte("words"), pdf.Options{})
	testkit.Equal(t, "text is a document", isDocument, false)
}
