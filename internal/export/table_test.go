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

func saveCSV(t *testing.T, opts Options, results ...*tasks.Result) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.csv")
	save(t, path, opts, results...)
	return content(t, path)
}

func parseCSV(t *testing.T, text string) [][]string {
	t.Helper()
	rows, err := csv.NewReader(strings.NewReader(text)).ReadAll()
	must(t, err)
	return rows
}

func TestCSV(t *testing.T) {
	t.Parallel()
	page := func(data string) *tasks.Result {
		r := done("a", data)
		r.Title, r.Markdown, r.Links = "=T", new("- x"), []string{"l&m"}
		return r
	}
	type results = []*tasks.Result
	for name, c := range map[string]struct {
		schema  string
		formats []tasks.Format
		results results
		want    string
	}{
		"pages": {
			formats: []tasks.Format{tasks.FormatMarkdown, tasks.FormatLinks},
			results: results{page(""), failed("b", tasks.CodeDuplicate, 1)},
			want:    `url,status,title,markdown,links,error|a,done,'=T,'- x,"[""l&m""]",|b,skipped,,,,duplicate: why`,
		},
		"values": {
			results: results{done("a", `{"n": -1.50, "big":12345678901234567890123, "o":{"p":{"q":true}}, "l":[1, 2], "z":null}`)},
			want:    `url,n,big,o.p.q,l,z|a,-1.50,12345678901234567890123,true,"[1,2]",`,
		},
		"formulas": {
			results: results{done("a", `{"=h":"=1","b":"+1","c":"-1","d":"@x","e":"\tx","f":" =1","g":"a=1"}`)},
			want:    "url,'=h,b,c,d,e,f,g|a,'=1,'+1,'-1,'@x,'\tx,' =1,a=1",
		},
		"late fields": {
			results: results{done("a", `{"x":1,"o":null}`), done("b", `{"o":{"p":2},"x":3}`)},
			want:    "url,x,o.p|a,1,|b,3,2",
		},
		"lists": {
			formats: []tasks.Format{tasks.FormatMarkdown},
			results: results{page(`[{"x":1},{"x":2}]`), done("b", `{"items":[{"x":3}]}`)},
			want:    "url,x,markdown|a,1,'- x|a,2,|b,3,",
		},
		"no records": {results: results{done("a", `"text"`), done("b", `[1]`)}, want: "url,data|a,text|b,[1]"},
		"clashes": {
			results: results{done("a", `{"url":"u","status":"s","a.b":1,"a":{"b":2}}`), failed("b", tasks.CodeNetwork, 1)},
			want:    "url,data.url,status,a.b,data.a.b,page_status,error|a,u,s,1,2,done,|b,,,,,error,network: why",
		},
		"pages without records": {
			results: results{failed("a", tasks.CodeNotFound, 1), done("b", `[{"x":1}]`), done("c", `[]`), failed("d", tasks.CodeNotFound, 0)},
			want:    "url,x,status,error|b,1,done,|c,,done,|d,,skipped,not_found: why",
		},
		"schema order": {
			schema:  `{"properties":{"z":{},"o":{"anyOf":[{"properties":{"q":{},"p":{}}},{"type":"null"}]},"a":{}}}`,
			results: results{done("a", `{"a":1,"o":{"p":2}}`)},
			want:    "url,z,o.q,o.p,a|a,,,2,1",
		},
		"schema of a wrapped list": {
			schema:  `{"properties":{"all":{"items":{"$ref":"#/$defs/n"}}},"$defs":{"n":{"properties":{"z":{},"a":{},"next":{"$ref":"#/$defs/n"}}}}}`,
			results: results{done("a", `{"all":[{"a":1,"z":2}]}`)},
			want:    "url,z,a,next|a,2,1,",
		},
		"a list beside a missing field": {
			schema:  `{"properties":{"name":{},"offers":{"items":{"properties":{"x":{}}}}}}`,
			results: results{done("a", `{"offers":[{"x":1}]}`)},
			want:    `url,name,offers|a,,"[{""x"":1}]"`,
		},
		"a list of words": {schema: `{"properties":{"tags":{"items":{}}}}`, results: results{done("a", `{"tags":[]}`)}, want: "url,tags|a,[]"},
	} {
		got := saveCSV(t, Options{Schema: json.RawMessage(c.schema), Formats: c.formats}, c.results...)
		if diff := cmp.Diff(strings.ReplaceAll(c.want, "|", "\n")+"\n", got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestFieldsPastTheLimitShareAColumn(t *testing.T) {
	t.Parallel()
	var results []*tasks.Result
	for i := range MaxColumns + 1 {
		results = append(results, done("a", fmt.Sprintf(`{"f%d":1}`, i)))
	}
	rows := parseCSV(t, saveCSV(t, Options{}, results...))
	if name, value := rows[0][MaxColumns+1], rows[MaxColumns+1][MaxColumns+1]; name != "other_fields" || value != `{"f1000":1}` {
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
		record["url"] = fmt.Sprint(i)
		results, want = append(results, done(record["url"], string(data))), append(want, record)
	}
	rows := parseCSV(t, saveCSV(t, Options{}, results...))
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
		rows := parseCSV(t, saveCSV(t, Options{Schema: json.RawMessage(schema)}, done("a", data)))
		for _, cell := range slices.Concat(rows...) {
			if cell != asText(cell) && !json.Valid([]byte(cell)) {
				t.Errorf("%q is neither text nor a number", cell)
			}
		}
	})
}
