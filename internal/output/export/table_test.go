package export

import (
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// saveCSV returns the file without its last column, fetched_at, which these results leave empty.
func saveCSV(t *testing.T, opts Options, results ...*tasks.Result) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.csv")
	save(t, path, opts, results...)
	return strings.NewReplacer(",fetched_at\n", "\n", ",\n", "\n").Replace(content(t, path))
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

// withData returns the Options of a job with a schema.
func withData(schema string) Options { return Options{HasData: true, Schema: json.RawMessage(schema)} }

// withFields returns the Options of a job whose schema has fields of any type.
func withFields(names ...string) Options {
	var properties []string
	for _, name := range names {
		properties = append(properties, fmt.Sprintf("%q:{}", name))
	}
	return withData(`{"properties":{` + strings.Join(properties, ",") + `}}`)
}

func expectCSV(t *testing.T, name, got, want string) {
	t.Helper()
	if diff := cmp.Diff(strings.ReplaceAll(want, "|", "\n")+"\n", got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", name, diff)
	}
}

const listOfX = `{"items":{"properties":{"x":{}}}}`

func TestCSV(t *testing.T) {
	t.Parallel()
	page := func(data string) *tasks.Result {
		r := done("a", data)
		r.Title, r.Markdown, r.Links = "=T", new("- x"), []string{"l&m"}
		return r
	}
	type results = []*tasks.Result
	const rest, fine = ",status,error,ungrounded,rejected|", ",done,,,"
	for name, c := range map[string]struct {
		opts    Options
		results results
		want    string
	}{
		"pages": {
			Options{Formats: []tasks.Format{tasks.FormatMarkdown, tasks.FormatLinks}},
			results{page(""), failed("b", tasks.CodeDuplicate, 1)},
			`url,status,title,markdown,links,error|a,done,'=T,'- x,"[""l&m""]",|b,skipped,,,,duplicate: why`,
		},
		"values": {
			withFields("n", "big", "o", "l", "z"),
			results{done("a", `{"n": -1.50, "big":12345678901234567890123, "o":{"p":true}, "l":[1, 2], "z":null}`)},
			"url,n,big,o,l,z" + rest + `a,-1.50,12345678901234567890123,"{""p"":true}","[1,2]",` + fine,
		},
		"formulas": {
			withFields("=h", "b", "c", "d", "e", "f", "g"),
			results{done("a", `{"=h":"=1","b":"+1","c":"-1","d":"@x","e":"\tx","f":" =1","g":"a=1"}`)},
			"url,'=h,b,c,d,e,f,g" + rest + "a,'=1,'+1,'-1,'@x,'\tx,' =1,a=1" + fine,
		},
		"a list with its page": {
			Options{HasData: true, Schema: json.RawMessage(listOfX), Formats: []tasks.Format{tasks.FormatMarkdown}},
			results{page(`[{"x":1},{"x":2}]`)},
			"url,x,status,markdown,error,ungrounded,rejected|a,1,done,'- x,,,|a,2,done,,,,",
		},
		"a prompt alone": {withData(""), results{done("a", `"text"`)}, "url,data" + rest + "a,text" + fine},
		"a schema that names no field": {
			withData(`{"type":"object"}`), results{done("a", `{"x":1}`)}, "url,data" + rest + `a,"{""x"":1}"` + fine,
		},
		"fields that the schema invites": {
			withData(`{"properties":{"x":{},"y":{}},"additionalProperties":{"type":"number"}}`),
			results{done("a", `{"x":1,"late":2}`)},
			"url,x,y,other_fields" + rest + `a,1,,"{""late"":2}"` + fine,
		},
		"a field of several forms": {
			withData(`{"properties":{"x":{"anyOf":[{"type":"string"},{"properties":{"p":{}}}]}}}`),
			results{done("a", `{"x":"text"}`), done("b", `{"x":{"p":1}}`)},
			"url,x.p,other_fields" + rest + `a,,"{""x"":""text""}"` + fine + "|b,1," + fine,
		},
		"clashes": {
			withData(`{"properties":{"url":{},"status":{},"a.b":{},"a":{"properties":{"b":{}}},"rejected":{}}}`),
			results{done("a", `{"url":"u","status":"s","a.b":1,"a":{"b":2},"rejected":true}`)},
			"url,data.url,status,a.b,data.a.b,rejected,page_status,error,ungrounded,page_rejected|a,u,s,1,2,true" + fine,
		},
		"pages without records": {
			withData(listOfX),
			results{failed("a", tasks.CodeNotFound, 1), done("c", `[]`), failed("d", tasks.CodeNotFound, 0), failed("e", tasks.CodeNetwork, 1)},
			"url,x" + rest + "c," + fine + "|d,,skipped,not_found: why,,|e,,error,network: why,,",
		},
		"schema order": {
			withData(`{"properties":{"z":{},"o":{"anyOf":[{"properties":{"q":{},"p":{}}},{"type":"null"}]},"a":{}}}`),
			results{done("a", `{"a":1,"o":{"p":2}}`), done("b", `{"o":null}`)},
			"url,z,o.q,o.p,a" + rest + "a,,,2,1" + fine + "|b,,,," + fine,
		},
		"schema of a wrapped list": {
			withData(`{"properties":{"all":{"items":{"$ref":"#/$defs/n"}}},"$defs":{"n":{"properties":{"z":{},"a":{},"next":{"$ref":"#/$defs/n"}}}}}`),
			results{done("a", `{"all":[{"a":1,"z":2}]}`)},
			"url,z,a,next" + rest + "a,2,1," + fine,
		},
		"a list beside a missing field": {
			withData(`{"properties":{"name":{},"offers":{"items":{"properties":{"x":{}}}}}}`),
			results{done("a", `{"offers":[{"x":1}]}`)},
			"url,name,offers" + rest + `a,,"[{""x"":1}]"` + fine,
		},
		"a list of words": {withData(`{"properties":{"tags":{"items":{}}}}`), results{done("a", `{"tags":[]}`)}, "url,tags" + rest + "a,[]" + fine},
	} {
		got := saveCSV(t, c.opts, c.results...)
		expectCSV(t, name, got, c.want)

		header, _, _ := strings.Cut(got, "\n")
		expectCSV(t, name+", with no result", saveCSV(t, c.opts), header)
	}
}

func TestEachRowTellsOfItsOwnGuessesAndChanges(t *testing.T) {
	t.Parallel()
	changed := done("a", `{"all":[{"x":1},{"x":null},{"x":12}]}`)
	changed.Change = tasks.ChangeChanged
	changed.Ungrounded = []string{"/all/2/x"}
	changed.Rejected = map[string]json.RawMessage{"/all/1/x": json.RawMessage(`"=1"`)}
	changed.Diff = json.RawMessage(`{"/all/2/x": {"from":6, "to":12}, "/all/3": {"from":{"x":4},"to":null}}`)

	removed := failed("b", tasks.CodeRemoved, 1)
	removed.Change, removed.Previous = tasks.ChangeRemoved, json.RawMessage(`{"all":[{"x":7},{"x":8}]}`)

	invented := failed("c", tasks.CodeNotFound, 1)
	invented.Rejected = map[string]json.RawMessage{"/all/0/x": json.RawMessage(`9`)}

	opts := withData(`{"properties":{"all":` + listOfX + `}}`)
	opts.Compared = true
	want := [][]string{
		{"url", "x", "change", "status", "error", "diff", "ungrounded", "rejected"},
		{"a", "1", "changed", "done", "", `{"/all/3":{"from":{"x":4},"to":null}}`, "", ""},
		{"a", "", "changed", "done", "", "", "", `{"/all/1/x":"=1"}`},
		{"a", "12", "changed", "done", "", `{"/all/2/x":{"from":6,"to":12}}`, `["/all/2/x"]`, ""},
		{"b", "7", "removed", "skipped", "removed: why", "", "", ""},
		{"b", "8", "removed", "skipped", "removed: why", "", "", ""},
		{"c", "", "", "skipped", "not_found: why", "", "", `{"/all/0/x":9}`},
	}
	if diff := cmp.Diff(want, parseCSV(t, saveCSV(t, opts, changed, removed, invented))); diff != "" {
		t.Error(diff)
	}
}

func TestAPagesDiffIsTextToASpreadsheet(t *testing.T) {
	t.Parallel()
	r := done("a", "")
	r.Change, r.Diff = tasks.ChangeChanged, json.RawMessage(`"@@ -1 +1 @@\n-old\n+new"`)
	expectCSV(t, "a page", saveCSV(t, Options{Compared: true}, r), `url,change,status,title,error,diff|a,changed,done,,,"'@@ -1 +1 @@|-old|+new"`)
}

func numberedFields(n int) (names []string) {
	for i := range n {
		names = append(names, fmt.Sprint("f", i))
	}
	return names
}

func TestFieldsPastTheLimitShareAColumn(t *testing.T) {
	t.Parallel()
	rows := parseCSV(t, saveCSV(t, withFields(numberedFields(MaxColumns+1)...), done("a", `{"f1000":1}`)))
	if name, value := rows[0][MaxColumns+1], rows[1][MaxColumns+1]; name != "other_fields" || value != `{"f1000":1}` {
		t.Errorf("the last column is %s, with %s", name, value)
	}
}

func TestEveryValueLandsUnderItsField(t *testing.T) {
	t.Parallel()
	rng := rand.New(rand.NewPCG(1, 1))
	texts := []string{"a", "a,b", `"q"`, "two\nlines", " é ", `\.`}
	var results []*tasks.Result
	var want []map[string]string
	for i := range 500 {
		record := map[string]string{}
		for range 1 + rng.IntN(4) {
			record[fmt.Sprint("f", rng.IntN(1+i/10))] = texts[rng.IntN(len(texts))]
		}
		data, err := json.Marshal(record)
		must(t, err)
		record["url"], record["status"] = fmt.Sprint(i), "done"
		results, want = append(results, done(record["url"], string(data))), append(want, record)
	}
	rows := parseCSV(t, saveCSV(t, withFields(numberedFields(50)...), results...))
	var got []map[string]string
	for _, row := range rows[1:] {
		record := map[string]string{}
		for i, cell := range row {
			if cell != "" {
				record[rows[0][i]] = cell
			}
		}
		got = append(got, record)
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzCSV(f *testing.F) {
	f.Add(`{"items":{"properties":{"a":{"$ref":"#/items"}}}}`, `[{"=a":"-1","b":{"":[1]}}]`)
	f.Fuzz(func(t *testing.T, schema, data string) {
		if !json.Valid([]byte(data)) {
			return
		}
		rows := parseCSV(t, saveCSV(t, withData(schema), done("a", data)))
		for _, cell := range slices.Concat(rows...) {
			if cell != asText(cell) && !json.Valid([]byte(cell)) {
				t.Errorf("%q is neither text nor a number", cell)
			}
		}
	})
}
