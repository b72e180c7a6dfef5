//go:build unix

package destination_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const nestedSchema = `{"type":"object","properties":{
	"name":{"type":["string","null"]},"price":{"type":"number"},"stock":{"type":"integer"},"on_sale":{"type":"boolean"},
	"offers":{"type":"array","items":{"$ref":"#/$defs/offer"}},"best":{"$ref":"#/$defs/offer"},
	"grid":{"type":"array","items":{"type":"array","items":{"type":"integer"}}},"anything":{}},
	"$defs":{"offer":{"type":"object","properties":{"seller":{"type":"string"},"prices":{"type":"array","items":{"type":"number"}}}}}}`

// randomRecord fits nestedSchema, with nulls and empty lists at every depth.
func randomRecord(random *rand.Rand) map[string]any {
	orNull := func(value any) any {
		if random.IntN(4) == 0 {
			return nil
		}
		return value
	}
	listOf := func(item func() any) any {
		items := []any{}
		for range random.IntN(4) {
			items = append(items, item())
		}
		return orNull(items)
	}
	text := func() any { return orNull([]string{"", "007", "灯\x00", "a\nb"}[random.IntN(4)]) }
	whole := func() any { return orNull(float64(random.IntN(5) - 2)) }
	number := func() any { return orNull(float64(random.IntN(900)) / 100) }
	offer := func() any { return orNull(map[string]any{"seller": text(), "prices": listOf(number)}) }
	return map[string]any{
		"name": text(), "price": number(), "stock": whole(), "on_sale": orNull(random.IntN(2) == 0),
		"offers": listOf(offer), "best": offer(), "grid": listOf(func() any { return listOf(whole) }),
	}
}

// nestedRun returns a run with several row groups, and its records.
func nestedRun() (r *run, records []map[string]any) {
	r, random, padding := newRun(1, nestedSchema), rand.New(rand.NewPCG(1, 0)), make([]byte, 200<<10)
	r.job.Formats = []tasks.Format{tasks.FormatMarkdown, tasks.FormatLinks}
	for i := range 500 {
		records = append(records, randomRecord(random))
		result := r.read(fmt.Sprint("/", i), string(testkit.Must(json.Marshal(records[i]))))
		result.Markdown, result.Links, result.PDF = new("# Page"), []string{site}, padding
	}
	return r, records
}

func saveParquet(t *testing.T, r *run) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.parquet")
	w := testkit.Must(export.Create(path, export.OptionsFor(r.job)))
	for _, result := range r.results {
		testkit.Check(t, w.Write(result))
	}
	testkit.Check(t, w.Close())
	return path
}

func TestParquetKeepsNestedValues(t *testing.T) {
	t.Parallel()
	r, want := nestedRun()
	rows := testkit.Must(parquet.ReadFile[any](saveParquet(t, r)))
	var got []map[string]any
	testkit.Check(t, json.Unmarshal(testkit.Must(json.Marshal(rows)), &got))
	testkit.Equal(t, "rows", len(got), len(want))
	for i, record := range want {
		for name, value := range record {
			testkit.Equal(t, fmt.Sprint(name, " of row ", i), got[i][name], value)
		}
	}
}

func TestParquetTellsOfFailuresAndOfValuesThatDoNotFit(t *testing.T) {
	t.Parallel()
	r := newRun(1, nestedSchema)
	r.read("/odd", `{"name":"a","stock":1.5,"best":{"seller":"b","rating":5},"grid":[["x"]]}`)
	r.fail("/passed", tasks.CodeNotFound)
	r.fail("/failed", tasks.CodeNetwork)
	type row struct {
		URL    string `parquet:"url,optional"`
		Name   string `parquet:"name,optional"`
		Others string `parquet:"other_fields,optional"`
		Error  string `parquet:"error,optional"`
	}
	testkit.Equal(t, "rows", testkit.Must(parquet.ReadFile[row](saveParquet(t, r))), []row{
		{URL: site + "/odd", Name: "a", Others: `{"best":{"rating":5,"seller":"b"},"grid":[["x"]],"stock":1.5}`},
		{URL: site + "/failed", Error: "network: it went wrong"},
	})
}
