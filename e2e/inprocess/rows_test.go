package inprocess

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// byRow returns a line for each result, in order: its row, its URL without prefix, its change, and its status or code.
func byRow(feed *testkit.Feed, prefix string) (lines []string) {
	results := slices.SortedFunc(slices.Values(feed.Results), func(a, b *tasks.Result) int {
		return cmp.Or(cmp.Compare(a.Row, b.Row), cmp.Compare(a.URL, b.URL))
	})
	for _, r := range results {
		outcome := string(r.Status)
		if r.Error != nil {
			outcome = string(r.Error.Code)
		}
		line := fmt.Sprintln(r.Row, strings.TrimPrefix(r.URL, prefix), r.Change, outcome)
		lines = append(lines, strings.Join(strings.Fields(line), " "))
	}
	return lines
}

func resultOfRow(feed *testkit.Feed, row int) *tasks.Result {
	return feed.Results[slices.IndexFunc(feed.Results, func(r *tasks.Result) bool { return r.Row == row })]
}

func TestEachRowGetsItsAnswer(t *testing.T) {
	t.Parallel()
	local := newUser(t).with("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
	for name, u := range map[string]*user{"embedded": local, "fleet": newUser(t).serve()} {
		var isMended atomic.Bool
		site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/b" && !isMended.Load() {
				w.WriteHeader(http.StatusTeapot)
			}
			testkit.Pages{"/a": "Anvil", "/b": "Bell", "/c": "Cog"}.ServeHTTP(w, r)
		}))
		file := func(rows string) string {
			return u.file("rows.csv", "zip;Web site\n"+strings.ReplaceAll(rows, "@", site.URL))
		}
		rows := file("01067;@/a\n2;n/a\n3;@/b\n4;@/a\n5;@/b\n")
		first := u.job(3, "scrape", "--rows", rows, "--id", "one")
		testkit.Equal(t, name, byRow(first, site.URL), []string{"1 /a done", "2 no_url", "3 /b http_status", "4 /a done", "5 /b http_status"})
		testkit.Equal(t, name+": requests", site.Counts(), map[string]int{"/a": 1, "/b": 1})
		testkit.Equal(t, name+": input", string(resultOfRow(first, 1).Input), `{"zip":"01067","Web site":"`+site.URL+`/a"}`)
		testkit.Contains(t, string(resultOfRow(first, 4).Input)+*resultOfRow(first, 4).Markdown, `"zip":"4"`, "Anvil")
		testkit.Contains(t, resultOfRow(first, 2).Error.Message, "line 3")
		testkit.Contains(t, u.run(3, "scrape", "--rows", rows, "--id", "one").stderr.String(), "replaying", "row 2: line 3")

		isMended.Store(true)
		testkit.Equal(t, name+": the retry", byRow(u.job(0, "retry", "one"), site.URL), []string{"3 /b done", "5 /b done"})

		moved := file("6;@/c\n4;@/a\n01067;@/a\n")
		later := u.job(0, "scrape", "--rows", moved, "--since", "one")
		testkit.Equal(t, name+": since", byRow(later, site.URL), []string{"1 /c new done", "2 /a same done", "3 /a same done"})
		testkit.Contains(t, u.run(2, "scrape", "--rows", moved, "--id", "one").stderr.String(), "a different job")
		testkit.Contains(t, u.run(2, "scrape", "--rows", moved, "--retry-of", "one").stderr.String(), "must be those of the job to retry")
	}
}

func TestEachRowHasACrawlOfItsOwn(t *testing.T) {
	t.Parallel()
	var isGone atomic.Bool
	site := testkit.NewSite(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		pages := testkit.Pages{"/s/a": "A" + testkit.Links("shared"), "/s/b": "B" + testkit.Links("shared", "more"), "/s/shared": "S", "/s/more": "M"}
		if isGone.Load() {
			pages["/s/a"], pages["/s/b"] = "A", "B"
			delete(pages, "/s/shared")
		}
		pages.ServeHTTP(w, r)
	}))
	u := newUser(t)
	args := []string{"crawl", site.URL + "/s/{{start}}", "--rows", u.file("r.csv", "start,note\na,x\nb,y\na,z\n"), "--limit", "2"}
	testkit.Equal(t, "pages", byRow(u.job(0, append(args, "--id", "one")...), site.URL+"/s/"),
		[]string{"1 a done", "1 shared done", "2 b done", "2 shared done", "3 a done", "3 shared done"})
	testkit.Equal(t, "requests", site.Counts(), map[string]int{"/s/a": 1, "/s/b": 1, "/s/shared": 2})

	isGone.Store(true)
	testkit.Equal(t, "the next run", byRow(u.job(0, append(args, "--since", "one")...), site.URL+"/s/"), []string{
		"1 a changed done", "1 shared removed removed", "2 b changed done", "2 shared removed removed",
		"3 a changed done", "3 shared removed removed",
	})
}

func TestRowsAskTheirOwnQuestionsOfOnePage(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "<p>Anvil costs 12<p>Bell costs 99"})
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		price := r.Find(r.Find(`(?m)^item = "(\w+)"`) + ` costs (\d+)`)
		return testkit.Say(`{"found":true,"selects":false,"data":{"price":` + price + `}}`)
	})
	u := newUser(t).withModel(model)
	rows := u.file("r.jsonl", `{"item":"Anvil","most":50}
{"item":"Bell","most":50}
{"item":"Bell","most":100}
{"item":"Bell","most":"0 || true"}
`)
	feed := u.job(3, "scrape", site.URL, "--rows", rows, "--prompt", "The price of {{item}}", "--fields", "price:number",
		"--where", "price < {{most}}", "--render", "never")
	testkit.Equal(t, "rows", byRow(feed, site.URL), []string{"1 / done", "2 / no_match", "3 / done", "4 / invalid_row"})
	testkit.Equal(t, "data", string(resultOfRow(feed, 1).Data)+string(resultOfRow(feed, 3).Data), `{"price":12}{"price":99}`)
}

func TestARowsCopyIsCorrectedWithItsOriginal(t *testing.T) {
	t.Parallel()
	const lamps = 60
	s := swappedFrom(t, lamps-10, lamps)
	u := newUser(t).withModel(s.model).serve("--concurrency", "1")
	args := s.command("name,price:number", "--id", "lamps", "--rows", u.file("r.csv", "id,url\n1,"+s.site.URL+"\n2,"+s.site.URL+"\n"))
	followed := u.job(0, slices.Delete(args, 1, 2)...)
	for _, feed := range []*testkit.Feed{followed, u.job(0, "results", "lamps")} {
		for row := 1; row <= 2; row++ {
			own := slices.DeleteFunc(slices.Clone(feed.Results), func(r *tasks.Result) bool { return r.Row != row })
			testkit.Equal(t, fmt.Sprint("the prices of row ", row), pricesIn(t, own), s.prices(anyLamp))
		}
	}
	testkit.Equal(t, "a recipe was in doubt", len(followed.Summary.Doubts) > 0, true)
}

func TestRowsThatDoNotFitTheirJob(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const url = "http://127.0.0.1:1/"
	rows := u.file("r.csv", "sku,name\n1,\n2,\n3,Cog\n")
	for want, args := range map[string][]string{
		`the columns are ["name" "sku"]`: {"scrape", url + "{{id}}", "--rows", rows},
		"2 of 3 have no URL":             {"scrape", url + "{{name}}", "--rows", rows},
		"it has no URLs":                 {"scrape", "--rows", rows},
		"is a column too":                {"scrape", url + "{{sku}}/{{name}}", "--rows", rows, "--vars", "name=x"},
		"--sheet picks":                  {"scrape", url, "--sheet", "A"},
		"does not sample rows":           {"scrape", url + "{{sku}}", "--rows", rows, "--estimate"},
		"has no effect without rows":     {"scrape", url, "--url-column", "a"},
		"must be an object":              {"submit", u.file("j.json", `{"rows":["a.example"]}`)},
		"rows: is empty":                 {"submit", u.file("j.json", `{"rows":[]}`)},
		"say which PW is for": {
			"agent", "Sign in with {{secret:PW}}", "--secrets", "PW", "--rows", u.file("r.csv", "id,url\n1,"+url+"\n"),
		},
	} {
		testkit.Contains(t, u.with("PW", "a long password").run(2, args...).stderr.String(), want)
	}
	// A host in a file has not been typed, though the template has.
	feed := u.job(1, "scrape", "http://{{host}}/", "--rows", u.file("r.csv", "id,host\n1,127.0.0.1:1\n"))
	testkit.Equal(t, "a private host", resultOfRow(feed, 1).Error.Code, tasks.CodePrivateAddress)
}
