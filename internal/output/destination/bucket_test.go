//go:build unix

package destination_test

import (
	"encoding/json"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/job/fileformat"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

type manifest struct {
	Job      string
	Complete bool
	RetryOf  string `json:"retry_of"`
	Results  int
	Parts    []struct {
		Key   string
		Bytes int
	}
}

// partsIn returns the one manifest among some objects, and the parts. It must list just those.
func partsIn(t *testing.T, objects map[string][]byte) (m manifest, parts [][]byte) {
	t.Helper()
	for key, content := range objects {
		if strings.HasSuffix(key, "/_manifest.json") {
			testkit.Check(t, json.Unmarshal(content, &m))
		}
	}
	testkit.Equal(t, "objects", len(objects), len(m.Parts)+1)
	for _, part := range m.Parts {
		testkit.Equal(t, "the size of "+part.Key, len(objects[part.Key]), part.Bytes)
		parts = append(parts, objects[part.Key])
	}
	return m, parts
}

func testBuckets(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	for format, read := range map[string]func([]byte) []string{"jsonl": entriesOfResults, "parquet": entriesOfParquet} {
		t.Run("the contract in "+format, func(t *testing.T) {
			testContract(t, func(t *testing.T) subject {
				t.Helper()
				prefix, isParquet := uniqueName(t), format == "parquet"
				records := func() (entries []string) {
					_, parts := partsIn(t, testkit.Must(server.Objects(t.Context(), prefix)))
					testkit.Equal(t, "there are several parts", len(parts) > 3, isParquet)
					for _, part := range parts {
						entries = append(entries, read(part)...)
					}
					return entries
				}
				to := tasks.Destination{To: server.To(prefix + "/a b+é/prices." + format)}
				return subject{to: to, records: records, isSettled: isParquet, isPadded: isParquet}
			})
		})
	}
	for name, test := range map[string]func(*testing.T, *sinkserver.S3){
		"formats": partsComeInEveryFormat, "runs": runsLeaveEachOtherAlone, "the manifest": theManifestComesLast, "refusals": bucketsRefuse,
		"the archive": anArchiveIsCutBetweenRecords,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
	server.Stop()
	isDown(t, newRun(1, product).tryDeliver(t, tasks.Destination{To: server.To("a.csv")}), "s3://lake/a.csv", "connection refused")
}

func partsComeInEveryFormat(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	r := newRun(1, product)
	r.job.Formats, r.job.Batch = []tasks.Format{tasks.FormatChunks}, &tasks.Batch{}
	result := r.read("/", `{"name":"Lamp","price":1.5}`)
	result.Chunks, result.Row, result.Input = []tasks.Chunk{{Text: "A lamp"}}, 7, json.RawMessage(`{"sku":"L1"}`)
	parts := map[string]string{}
	for _, format := range fileformat.All() {
		name := "formats/prices." + format.Name
		r.deliver(t, tasks.Destination{To: server.To(name)})
		objects := testkit.Must(server.Objects(t.Context(), name+"/"))
		parts[format.Name] = string(objects[name+"/20270101T060000Z-day1/part-00001."+format.Name])
		testkit.Equal(t, "there is a part in "+format.Name, parts[format.Name] != "", true)
	}
	testkit.Contains(t, parts["csv"], "url,row,input,name,price,", site+`/,7,"{""sku"":""L1""}",Lamp,1.5,`)
	testkit.Contains(t, parts["chunks.jsonl"], `"text":"A lamp"`)
	path := filepath.Join(t.TempDir(), "part.sqlite")
	testkit.Check(t, os.WriteFile(path, []byte(parts["sqlite"]), 0o600))
	testkit.Equal(t, "rows", querySQLite(t, path, "SELECT name, price FROM results"), [][]string{{"Lamp", "1.5"}})
}

func runsLeaveEachOtherAlone(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	to := tasks.Destination{To: server.To("runs/prices.jsonl")}
	first, retry, sameID := newRun(1, products), newRun(2, products), newRun(3, products)
	first.read("/1", items("a", 1, "b", 9))
	first.read("/2", items("c", 9))
	retry.job.RetryOf, sameID.job.ID = first.job.ID, first.job.ID
	retry.read("/3", items("d", 1))
	for _, r := range []*run{first, retry, sameID, first} {
		r.deliver(t, to)
	}
	to.Where = "price < 5"
	first.deliver(t, to)

	read := func(folder string) (manifest, [][]byte) {
		return partsIn(t, testkit.Must(server.Objects(t.Context(), "runs/prices.jsonl/"+folder)))
	}
	m, _ := read("20270101T060000Z-day1/")
	testkit.Equal(t, "the first run", []any{m.Results, m.Complete}, []any{2, true})
	m, _ = read("20270102T060000Z-day2/")
	testkit.Equal(t, "the retry", []any{m.Results, m.Complete, m.RetryOf}, []any{1, false, "day1"})
	m, _ = read("20270103T060000Z-day1/")
	testkit.Equal(t, "a run without results", []any{m.Results, m.Complete}, []any{0, true})
	_, parts := read("20270101T060000Z-day1-where-")
	testkit.Equal(t, "the narrowed run", entriesOfResults(parts[0]), []string{entry(site+"/1", "a", "1", false)})
}

func theManifestComesLast(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	r := newRun(1, product)
	s := testkit.Must(open(t, r.delivery(tasks.Destination{To: server.To("last/prices.csv")})))
	defer s.Close()
	r.read("/1", `{"name":"a"}`).PDF = make([]byte, 64<<20)
	r.read("/2", `{"name":"b"}`)
	for _, result := range r.results {
		testkit.Check(t, s.Write(t.Context(), result))
	}
	testkit.Equal(t, "held", testkit.Must(s.Flush(t.Context())).Held, 1)
	testkit.Check(t, s.Finish(t.Context(), nil))
	keys := slices.Collect(maps.Keys(testkit.Must(server.Objects(t.Context(), "last/"))))
	testkit.Equal(t, "objects of a job that was not read to its end", keys, []string{"last/prices.csv/20270101T060000Z-day1/part-00001.csv"})
}

func anArchiveIsCutBetweenRecords(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	r, to := newRun(1, product), tasks.Destination{To: server.To("archive/shop.WARC.gz")}
	isRefused(t, r.tryDeliver(t, to), tasks.CodeInvalidJob, "was not archived")
	r.job.Archive = true
	d := r.delivery(to)
	d.WriteWARC = func(w io.Writer) error {
		for _, size := range []int{1, 64 << 20, 2, 3} {
			testkit.Must(w.Write(make([]byte, size)))
		}
		return nil
	}
	s := testkit.Must(open(t, d))
	defer s.Close()
	testkit.Check(t, s.Write(t.Context(), r.read("/", `{"name":"a"}`)))
	testkit.Check(t, s.Finish(t.Context(), r.summary()))
	m, parts := partsIn(t, testkit.Must(server.Objects(t.Context(), "archive/")))
	testkit.Equal(t, "the parts", []any{m.Results, len(parts[0]), len(parts[1]), filepath.Base(m.Parts[1].Key)},
		[]any{4, 1 + 64<<20, 5, "part-00002.warc.gz"})
}

func bucketsRefuse(t *testing.T, server *sinkserver.S3) {
	t.Helper()
	to := server.To("checked/a.csv")
	for address, want := range map[string]string{
		strings.Replace(to, "{{secret:S3}}", "{{secret:WRONG}}", 1): "SignatureDoesNotMatch",
		strings.Replace(to, "trawl:", "nobody:", 1):                 "InvalidAccessKeyId",
		strings.Replace(to, "trawl:{{secret:S3}}@", "", 1):          "it needs a key",
		strings.Replace(to, "@lake/", "@pond/", 1):                  "NoSuchBucket",
	} {
		isRefused(t, openerOf(t).Check(t.Context(), newRun(1, product).job, tasks.Destination{To: address}), tasks.CodeDestination, want)
	}
	testkit.Check(t, openerOf(t).Check(t.Context(), newRun(1, product).job, tasks.Destination{To: to}))
	testkit.Equal(t, "objects after a check", len(testkit.Must(server.Objects(t.Context(), "checked/"))), 0)
}
