package inprocess

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAWorkbookComesBackWholeAfterARetry(t *testing.T) {
	t.Parallel()
	local := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
	for name, u := range map[string]*user{"embedded": local, "fleet": newUser(t).serve()} {
		var isMended atomic.Bool
		site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/b" && !isMended.Load() {
				w.WriteHeader(http.StatusTeapot)
			}
			testkit.Pages{"/a": "Anvil", "/b": "Bell"}.ServeHTTP(w, r)
		}))
		in, dir := excelize.NewFile(), t.TempDir()
		at := func(file string) string { return filepath.Join(dir, file) }
		testkit.Check(t, in.SetSheetCol("Sheet1", "A1", &[]any{"zip", "01067", 2.5, "Total"}))
		testkit.Check(t, in.SetSheetCol("Sheet1", "B1", &[]any{"website", site.URL + "/b", "Open"}))
		testkit.Check(t, in.SetCellHyperLink("Sheet1", "B3", site.URL+"/a", "External"))
		testkit.Check(t, in.SaveAs(at("in.xlsx")))
		columns := func(file string) [][]string {
			book := testkit.Must(excelize.OpenFile(at(file)))
			testkit.Equal(t, name+": the type of a number", testkit.Must(book.GetCellType("Results", "A3")), excelize.CellTypeUnset)
			all := testkit.Must(book.GetCols("Results"))
			testkit.Equal(t, name+": times of fetching", strings.Count(strings.Join(all[7], ""), ":"), 3*len("::"))
			return [][]string{all[0], all[4]}
		}
		zips := []string{"zip", "01067", "2.5", "Total"}

		u.run(3, "scrape", "--rows", at("in.xlsx"), "--id", "one", "-o", at("out.xlsx"))
		u.run(0, "results", "one", "-o", at("again.xlsx"))
		written := testkit.Must(filepath.Glob(at("again*.xlsx")))[0]
		testkit.Equal(t, name, columns(filepath.Base(written)), [][]string{zips, {"status", "error", "done", "skipped"}})

		isMended.Store(true)
		u.run(0, "retry", "one", "-o", at("rest.xlsx"))
		testkit.Equal(t, name+": the retry", columns("rest.xlsx"), [][]string{zips, {"status", "done", "done", "skipped"}})

		testkit.Contains(t, u.run(2, "scrape", "--rows", at("in.xlsx"), "-o", at("in.xlsx")).stderr.String(), "would replace")
		testkit.Contains(t, u.run(2, "results", "one", "--explode", "x").stderr.String(), "add -o")
	}
}

func TestAFileOfURLsMayHaveRowsWithout(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": testkit.Links("/p/a"), "/p/a": "Anvil"})
	u, out := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.1"), filepath.Join(t.TempDir(), "out.csv")
	list := u.file("list.csv", "name,shop,blog\nA,"+site.URL+",http://127.0.0.1:1/\nTotal,,\n")

	testkit.Contains(t, u.run(2, "crawl", "--urls-file", list).stderr.String(), "both hold URLs", "--url-column")
	c := u.run(0, "crawl", "--urls-file", list, "--url-column", "shop", "--include", "/p/**", "-o", out)
	testkit.Contains(t, c.stderr.String(), "Line 3 is skipped (no_url)")
	lines := strings.Fields(string(testkit.Must(os.ReadFile(out))))
	testkit.Equal(t, "lines, with none for the start URL", len(lines), 2)

	orders := u.file("orders.csv", "who,item,n\na,x,1\nb,y,4\nTotal,,5\n")
	testkit.Contains(t, u.run(2, "agent", site.URL, "Order {{n}}", "--rows", orders).stderr.String(), "line 4 has the sums")
}
