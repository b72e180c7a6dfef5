package export

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// saveBatch saves the results of a job whose rows are inputs, and returns the file's path.
func saveBatch(t *testing.T, name string, opts Options, inputs []rowset.Row, results ...*tasks.Result) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	opts.HasRows = true
	w := testkit.Must(Create(path, opts))
	must(t, TableOf(w).SetRows(func(yield func(rowset.Row, error) bool) {
		for _, row := range inputs {
			yield(row, nil)
		}
	}))
	for _, r := range results {
		must(t, w.Write(r))
	}
	must(t, w.Close())
	return path
}

func rowsOf(inputs ...string) (rows []rowset.Row) {
	for _, input := range inputs {
		rows = append(rows, rowset.Row{Input: json.RawMessage(input)})
	}
	return rows
}

// forRow makes r the result of a row, with its URL for a task.
func forRow(row int, r *tasks.Result) *tasks.Result {
	r.Row, r.Task = row, r.URL
	return r
}

func TestTheSheetComesBack(t *testing.T) {
	t.Parallel()
	moved := forRow(1, done("a", `{"phone":"=1+1"}`))
	moved.FinalURL, moved.FetchedAt = "a2", time.Date(2026, 3, 31, 8, 0, 0, 0, time.UTC)
	inputs := rowsOf(`{"status":"new","phone":"+49 30"}`, `{"phone":" 01067","late":1.50}`, `{"status":"=A1"}`)
	path := saveBatch(t, "out.csv", withFields("phone"), inputs, forRow(3, failed("c", tasks.CodeNetwork, 0)), moved)
	expectCSV(t, "the sheet", content(t, path), "status,phone,late,data.phone,page_status,error,source_url,ungrounded,rejected,fetched_at|"+
		"new,+49 30,,'=1+1,done,,a2,,,2026-03-31T08:00:00Z|"+
		`," 01067",1.50,,unfinished,no_result: the job had not finished this row when the file was written,,,,|`+
		"=A1,,,,error,network: why,c,,,")
}

func TestARowHasItsRecordsOrElseOneLine(t *testing.T) {
	t.Parallel()
	deep := func(row int, url, data string) *tasks.Result {
		r := forRow(row, done(url, data))
		r.Depth = 1
		return r
	}
	correction := deep(1, "fixed", `[{"x":3}]`)
	correction.Corrects = "wrong"
	path := saveBatch(t, "out.csv", withData(listOfX), rowsOf(`{"n":1}`, `{"n":2}`, `{"n":3}`),
		forRow(1, failed("start", tasks.CodeNotFound, 0)), deep(1, "list", `[{"x":1},{"x":2}]`), deep(1, "wrong", `[{"x":9}]`), correction,
		forRow(2, failed("start", tasks.CodeNotIncluded, 0)), deep(2, "empty", `[]`),
		forRow(3, failed("again", tasks.CodeNetwork, 0)), forRow(3, done("again", `[{"x":4}]`)))
	var got []string
	for _, line := range parseCSV(t, content(t, path))[1:] {
		got = append(got, strings.Join(line[:3], " "))
	}
	testkit.Equal(t, "lines", got, []string{"1 1 done", "1 2 done", "1 3 done", "2  skipped", "3 4 done"})
}

func TestRowsKeepTheirOrderWhateverThatOfTheResults(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(17, 4))
	for range 20 {
		var inputs, want []string
		var results []*tasks.Result
		for row := range 1 + rng.IntN(50) {
			inputs = append(inputs, fmt.Sprintf(`{"n":%d}`, row))
			pages := rng.IntN(3)
			for page := range pages {
				results = append(results, forRow(row+1, done(strconv.Itoa(page), fmt.Sprintf(`{"x":%d}`, row))))
				want = append(want, fmt.Sprint(row, row))
			}
			if pages == 0 {
				want = append(want, fmt.Sprint(row, " "))
			}
		}
		rng.Shuffle(len(results), func(i, j int) { results[i], results[j] = results[j], results[i] })
		var got []string
		for _, line := range parseCSV(t, content(t, saveBatch(t, "out.csv", withFields("x"), rowsOf(inputs...), results...)))[1:] {
			got = append(got, line[0]+" "+line[1])
		}
		testkit.Equal(t, "lines", got, want)
	}
}

const productSchema = `{"properties":{"name":{},"tags":{"type":"array"},"variants":{"items":{"properties":{"sku":{},"price":{}}}}}}`

func TestExplode(t *testing.T) {
	t.Parallel()
	lamp := done("a", `{"name":"Arc","tags":["x","y"],"variants":[{"sku":"S","price":1},{"sku":"L"}]}`)
	lamp.Ungrounded = []string{"/name", "/variants/1/sku"}
	results := []*tasks.Result{lamp, done("b", `{"name":"Orb","tags":[],"variants":null}`)}

	opts := withData(productSchema)
	opts.Explode = "variants"
	expectCSV(t, "objects", saveCSV(t, opts, results...), "url,name,tags,variants.sku,variants.price,status,error,ungrounded,rejected|"+
		`a,Arc,"[""x"",""y""]",S,1,done,,"[""/name""]",|a,Arc,"[""x"",""y""]",L,,done,,"[""/name"",""/variants/1/sku""]",|b,Orb,[],,,done,,,`)

	opts.Explode = "tags"
	var tags []string
	for _, line := range parseCSV(t, saveCSV(t, opts, results...)) {
		tags = append(tags, line[2])
	}
	testkit.Equal(t, "words", tags, []string{"tags", "x", "y", ""})

	for path, want := range map[string]string{"out.csv": `its lists are ["tags" "variants"]`, "out.json": "only a .csv", "out/": "only a .csv"} {
		opts.Explode = "name"
		_, err := Create(t.TempDir()+"/"+path, opts)
		testkit.Contains(t, fmt.Sprint(err), want)
	}
}

func TestAStartURLOutsideIncludeHasNoRow(t *testing.T) {
	t.Parallel()
	for _, opts := range []Options{{}, withFields("x")} {
		lines := parseCSV(t, saveCSV(t, opts, failed("start", tasks.CodeNotIncluded, 0), done("b", `{"x":1}`)))
		testkit.Equal(t, "rows", len(lines), 2)
	}
}
