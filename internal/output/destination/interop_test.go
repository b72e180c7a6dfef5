//go:build unix && interop

package destination_test

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// python runs one of the programs of `make test-interop`, and returns what it has printed.
func python(t *testing.T, input []byte, program string, args ...string) []byte {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "python3", append([]string{"../../../scripts/interop/" + program}, args...)...)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), t.Output()
	output, err := cmd.Output()
	testkit.Check(t, err)
	return output
}

type reading struct {
	Types []string
	Rows  []map[string]any
}

func readParquet(t *testing.T, r *run, columns ...string) (byReader map[string]reading) {
	t.Helper()
	testkit.Check(t, json.Unmarshal(python(t, nil, "read_parquet.py", append([]string{saveParquet(t, r)}, columns...)...), &byReader))
	return byReader
}

func TestInteropOfParquet(t *testing.T) {
	t.Parallel()
	r, records := nestedRun()
	found := readParquet(t, r, "name", "price", "stock", "on_sale", "offers", "best", "grid")
	testkit.Equal(t, "pyarrow's rows", found["pyarrow"].Rows, records)
	testkit.Equal(t, "DuckDB's rows", found["duckdb"].Rows, records)
	testkit.Equal(t, "DuckDB's types", found["duckdb"].Types, []string{
		"url VARCHAR", "position BIGINT", "name VARCHAR", "price DOUBLE", "stock BIGINT", "on_sale BOOLEAN",
		"offers STRUCT(seller VARCHAR, prices DOUBLE[])[]", "best STRUCT(seller VARCHAR, prices DOUBLE[])", "grid BIGINT[][]", "anything JSON",
		"markdown VARCHAR", "links VARCHAR[]", "job VARCHAR", "fetched_at TIMESTAMP WITH TIME ZONE", "change VARCHAR", "partial VARCHAR",
		"ungrounded VARCHAR[]", "other_fields JSON", "status VARCHAR", "error VARCHAR",
	})
	testkit.Contains(t, strings.Join(found["pyarrow"].Types, "\n"), "name string", "price double", "stock int64", "on_sale bool",
		"offers list<element: struct<seller: string, prices: list<element: double>>>", "fetched_at timestamp[us, tz=UTC]")

	empty := readParquet(t, newRun(1, product), "name")
	testkit.Equal(t, "a file without rows", []any{len(empty["pyarrow"].Rows), empty["duckdb"].Types[3]}, []any{0, "price DOUBLE"})
}

func TestInteropOfSignatures(t *testing.T) {
	t.Parallel()
	r := recrawl()
	r.results[0].Title = "灯 <b> & \u2028"
	var messages []map[string]any
	for _, m := range heard(t, r, tasks.Destination{Secret: sinkserver.HookSecret, On: []string{"new", "removed", "summary"}}) {
		headers := map[string]string{}
		for name := range m.Header {
			headers[name] = m.Header.Get(name)
		}
		messages = append(messages, map[string]any{"body": string(m.Body), "headers": headers})
	}
	messages = append(messages, map[string]any{"body": messages[0]["body"], "headers": messages[1]["headers"]})
	verdicts := python(t, testkit.Must(json.Marshal(messages)), "verify_webhooks.py", sinkserver.HookKey)
	testkit.Equal(t, "verdicts", strings.Fields(string(verdicts)), []string{"new", "removed", "summary", "rejected"})
}
