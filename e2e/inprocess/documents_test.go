package inprocess

import (
	"fmt"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func TestACrawlReadsDocumentsAndFollowsTheirLinks(t *testing.T) {
	t.Parallel()
	guide := testkit.DOCX(`<p><fldSimple instr="HYPERLINK fees.csv"><r><t>Fees</t></r></fldSimple></p>`)
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/octet-stream")
		switch r.URL.Path {
		case "/":
			w.Header().Set("Content-Type", "text/html")
			fmt.Fprint(w, `<a href="guide.docx">Guide</a> <a href="cut.docx">Old guide</a> <a href="release">Release</a>`)
		case "/guide.docx":
			_, _ = w.Write(guide)
		case "/cut.docx":
			_, _ = w.Write(guide[:len(guide)/2])
		case "/fees.csv":
			fmt.Fprint(w, "Boat;Fee\nYacht;30\n")
		case "/release":
			_, _ = w.Write(testkit.Zip("bin/program", "code"))
			for r.Context().Err() == nil { // downloading it would hit the limit on size
				_, _ = w.Write(make([]byte, 4096))
			}
		default:
			http.NotFound(w, r)
		}
	}))
	u := newUser(t)
	feed := u.job(0, "crawl", site.URL)
	testkit.Equal(t, "outcomes", feed.Outcomes(site.URL),
		outcomes{"/": "done", "/guide.docx": "done", "/fees.csv": "done", "/cut.docx": "unreadable_file", "/release": "unsupported_type"})
	testkit.Equal(t, "the table", *feed.Result(t, site.URL+"/fees.csv").Markdown, "| Boat | Fee |\n| --- | --- |\n| Yacht | 30 |")

	r := u.withBrowser().job(0, "scrape", site.URL+"/guide.docx", "--render", "always").Results[0]
	testkit.Equal(t, "with render: always", []any{*r.Markdown, r.Tier}, []any{"[Fees](" + site.URL + "/fees.csv)", tasks.TierHTTP})
}

func feesWorkbook() []byte {
	return testkit.Must(os.ReadFile("../../internal/page/testdata/documents/fees-libreoffice.xlsx"))
}

func TestFieldsAreReadFromASheetWithGaps(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(feesWorkbook()) }))
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"tax": r.Find(`\|\s*Dinghy\s*\|\s*\|\s*([^|\s]*)`)})
	})
	r := newUser(t).withModel(model).job(0, "scrape", site.URL+"/fees", "--fields", "tax").Results[0]
	testkit.Equal(t, "data and evidence", []any{string(r.Data), r.Evidence["/tax"].Text, r.Tier}, []any{`{"tax":"50%"}`, "50%", tasks.TierHTTP})
}

func TestAnAgentReadsAWorkbook(t *testing.T) {
	t.Parallel()
	site := testkit.Pages{"/": "<p>The harbour"}
	input := newUser(t).file("fees.xlsx", string(feesWorkbook()))
	script := inTurn(always(testkit.Call("read", "file", "fees.xlsx")), always(testkit.Call("done")))
	_, requests := agentOn(t, 0, site, script, "Look at the fees", "--inputs", input)
	testkit.Contains(t, requests[len(requests)-1].Last(), "| Dinghy |  | 50% |")
}

func pdfSite(t *testing.T, name string) string {
	t.Helper()
	file := testkit.Must(os.ReadFile("../../internal/page/pdf/testdata/" + name))
	return testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(file) })).URL + "/" + name
}

func TestAFieldOfAPDFIsReadFromItsCellAndCitesItsPage(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		return testkit.Found(map[string]any{"trade": r.Find(`A-127\s*\|[^|]*\|\s*\|\s*([^|\s]*)`)})
	})
	r := newUser(t).withModel(model).job(0, "scrape", pdfSite(t, "prices-untagged.pdf"), "--fields", "trade", "--formats", "metadata").Results[0]
	testkit.Equal(t, "data and page", []any{string(r.Data), r.Evidence["/trade"].Page}, []any{`{"trade":"27.25"}`, 3})
	testkit.Equal(t, "metadata", []any{r.Metadata["title"], r.Metadata["pages"], r.Metadata["content_type"]}, []any{"Prices", 3.0, "application/pdf"})
}

func TestTheChunksOfAPDFHaveTheirPages(t *testing.T) {
	t.Parallel()
	address := pdfSite(t, "prices-untagged.pdf")
	r := newUser(t).job(0, "scrape", address, "--formats", "chunks", "--chunk-tokens", "64").Results[0]
	firstRow := regexp.MustCompile(`A-1(\d\d)`)
	for _, chunk := range r.Chunks {
		page := 1
		if match := firstRow.FindStringSubmatch(chunk.Text); match != nil && match[1] > "21" {
			page = 3
		} else if match != nil && match[1] > "09" {
			page = 2
		}
		testkit.Equal(t, chunk.Text, []any{chunk.Page, chunk.URL}, []any{page, fmt.Sprint(address, "#page=", page)})
	}
	testkit.Equal(t, "the last chunk's page", r.Chunks[len(r.Chunks)-1].Page, 3)
}

func TestAPDFsRunningTextIsItsBoilerplate(t *testing.T) {
	t.Parallel()
	address, u := pdfSite(t, "prices-chromium.pdf"), newUser(t)
	const header = "Quay Supplies price list"
	main := *u.job(0, "scrape", address).Results[0].Markdown
	whole := *u.job(0, "scrape", address, "--main-content=false").Results[0].Markdown
	testkit.Equal(t, "how often it stands", []int{strings.Count(main, header), strings.Count(whole, header)}, []int{0, 1})
}

// pdfOf returns a PDF with a page for each stream of drawing operators.
func pdfOf(pages ...string) string {
	var kids, objects strings.Builder
	for i, content := range pages {
		fmt.Fprintf(&kids, "%d 0 R ", 10+2*i)
		fmt.Fprintf(&objects, "%d 0 obj <</Type/Page/Parent 2 0 R/Contents %d 0 R>> endobj\n%[2]d 0 obj <</Length %d>>\nstream\n%s\nendstream endobj\n",
			10+2*i, 11+2*i, len(content), content)
	}
	return fmt.Sprintf(`%%PDF-1.4
%s1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[%s]/Count %d/MediaBox[0 0 600 800]/Resources<</Font<</F<</Subtype/Type1/BaseFont/Helvetica>>>>>>>> endobj
trailer <</Root 1 0 R>>`, &objects, &kids, len(pages))
}

func TestAScanThatIsNotReadIsAnErrorOrPartial(t *testing.T) {
	t.Parallel()
	const picture, text = "600 0 0 800 0 0 cm BI /W 1 /H 1 /CS /G /BPC 8 ID x EI", "BT /F 12 Tf 50 500 Td (Fee 30) Tj ET"
	u := newUser(t).withModel(testkit.NewModel(t, func(*testkit.Request) testkit.Answer { return testkit.Found(map[string]any{"fee": "30"}) }))
	scan := u.job(1, "convert", u.file("scan.pdf", pdfOf(picture)), "--ocr", "never").Results[0]
	testkit.Equal(t, "a scan", []any{scan.Status, scan.Error.Code}, []any{tasks.StatusError, tasks.CodeNeedsOCR})
	testkit.Contains(t, scan.Error.Message, "page 1 of the PDF has no text layer, and ocr is never")

	// The page is handed off for the model, and must keep what the mapper found.
	mixed := u.job(0, "convert", u.file("mixed.pdf", pdfOf(text, picture)), "--ocr", "never", "--fields", "fee").Results[0]
	testkit.Equal(t, "data and partial", []any{string(mixed.Data), mixed.Partial.Reason}, []any{`{"fee":"30"}`, tasks.PartialScanned})
}
