package inprocess

import (
	"fmt"
	"net/http"
	"os"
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
		outcomes{"/": "done", "/guide.docx": "done", "/fees.csv": "done", "/cut.docx": "unsupported_type", "/release": "unsupported_type"})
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
