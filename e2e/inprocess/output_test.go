package inprocess

import (
	"database/sql"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
)

// fromSQLite returns the one value that a query gives.
func fromSQLite(t *testing.T, path, query string) (value string) {
	t.Helper()
	db := testkit.Must(sql.Open("sqlite", path))
	defer db.Close()
	testkit.Check(t, db.QueryRowContext(t.Context(), query).Scan(&value))
	return value
}

func TestResultsGoToSQLiteAndParquet(t *testing.T) {
	t.Parallel()
	site, dir := testkit.NewSite(t, testkit.Pages{"/a": "A", "/b": "B"}), t.TempDir()
	address := testkit.FreeAddress(t)
	u, database := newUser(t).serve("--http", address), filepath.Join(dir, "new", "pages.sqlite")
	const pages = `SELECT group_concat(job || ' ' || markdown, ', ' ORDER BY url) FROM results`
	u.run(0, "scrape", site.URL+"/a", site.URL+"/b", "--id", "first", "-o", database)
	u.run(0, "scrape", site.URL+"/b", "--id", "second", "-o", database)
	u.run(0, "results", "first", "-o", database)
	testkit.Equal(t, "rows", fromSQLite(t, database, pages), "first A, second B")
	for _, id := range []string{"first", "second"} {
		u.run(0, "results", id, "-o", database+"?table=history&mode=append")
	}
	testkit.Equal(t, "rows of history", fromSQLite(t, database, "SELECT count(*) FROM history"), "3")

	u.run(0, "results", "first", "-o", filepath.Join(dir, "pages.parquet"))
	for _, name := range []string{"download.parquet", "download.sqlite"} {
		url := "http://" + address + "/v1/jobs/first/results?format=" + filepath.Ext(name)[1:]
		request := testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil))
		answer, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(request)
		testkit.Check(t, err)
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), testkit.Must(io.ReadAll(answer.Body)), 0o600))
		testkit.Check(t, answer.Body.Close())
	}
	testkit.Equal(t, "downloaded rows", fromSQLite(t, filepath.Join(dir, "download.sqlite"), pages), "first A, first B")
	for _, name := range []string{"pages.parquet", "download.parquet"} {
		testkit.Equal(t, "rows of "+name, len(testkit.Must(parquet.ReadFile[any](filepath.Join(dir, name)))), 2)
	}

	refused := filepath.Join(dir, "refused.sqlite")
	u.run(2, "scrape", site.URL, "--prompt", "with no model", "--secrets", "UNUSED", "-o", refused)
	testkit.Contains(t, u.run(2, "scrape", site.URL, "-o", refused+"?key=sku").stderr.String(), "key needs a schema")
	testkit.Equal(t, "files of refused jobs", testkit.Must(filepath.Glob(refused+"*")), nil)
}

func TestResultsGoToATypedTable(t *testing.T) {
	t.Parallel()
	server, site := sinkserver.StartPostgres(t), testkit.NewSite(t, testkit.Star(2, "page"))
	u := newUser(t).with(sinkserver.PostgresSecret, sinkserver.PostgresPassword)
	c := u.run(0, "crawl", site.URL, "--id", "docs", "--secrets", sinkserver.PostgresSecret, "-o", server.To("pages"))
	testkit.Equal(t, "stdout", c.stdout.String(), "")
	u.run(0, "results", "docs", "-o", server.URL()+"?table=pages")
	testkit.Equal(t, "rows", testkit.Must(server.Query(t.Context(), "SELECT job, count(markdown) FROM pages GROUP BY job")), [][]string{{"docs", "3"}})

	untouched := testkit.NewSite(t, http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the site was asked") }))
	testkit.Must(server.Query(t.Context(), "CREATE TABLE numbers (markdown bigint)"))
	for output, want := range map[string]string{
		server.URL() + "?table=numbers":                                `the column "markdown" is of type bigint`,
		strings.Replace(server.URL(), "7Qx2", "7Qx2x", 1) + "?table=t": "password authentication failed",
		server.URL(): "names no table",
	} {
		stderr := u.run(2, "crawl", untouched.URL, "-o", output).stderr.String()
		testkit.Contains(t, stderr, want)
		testkit.Lacks(t, stderr, "7Qx2")
	}
}

func TestResultsGoToATypedBucket(t *testing.T) {
	t.Parallel()
	server, site := sinkserver.StartS3(t), testkit.NewSite(t, testkit.Pages{"/": "A page"})
	u := newUser(t).with(sinkserver.S3Secret, sinkserver.S3Key)
	u.run(0, "scrape", site.URL, "--id", "docs", "-o", server.To("docs.chunks.jsonl"))
	u.run(0, "results", "docs", "-o", server.To("docs.chunks.jsonl"))
	found := map[string]string{}
	objects := testkit.Must(server.Objects(t.Context(), ""))
	for key, content := range objects {
		found[filepath.Base(key)] = string(content)
	}
	testkit.Equal(t, "objects", len(objects), 2)
	testkit.Contains(t, found["part-00001.chunks.jsonl"], `"text":"A page"`)
	testkit.Contains(t, found["_manifest.json"], `"complete": true`)

	u.run(2, "results", "docs", "-o", server.To("typed.warc.gz"))
	u.run(0, "scrape", site.URL, "-o", server.To("typed.warc.gz"))
	u.run(0, "scrape", site.URL, "--secrets", sinkserver.S3Secret, "--deliver", server.To("delivered.warc.gz"))
	for _, name := range []string{"typed.warc.gz", "delivered.warc.gz"} {
		for key, content := range testkit.Must(server.Objects(t.Context(), name)) {
			found[filepath.Base(key)] = string(content)
		}
		again := u.job(0, "scrape", "--from", u.file(name, found["part-00001.warc.gz"]))
		testkit.Equal(t, "the page of "+name, *again.Results[0].Markdown, "A page")
		clear(found)
	}
}
