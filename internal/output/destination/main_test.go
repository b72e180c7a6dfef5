//go:build unix

package destination_test

import (
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	product  = `{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"}}}`
	products = `{"type":"object","properties":{"items":{"type":"array","items":` + product + `}}}`
	site     = "https://shop.example"
)

// TestOnServers starts each server once, for all the tests that need it.
func TestOnServers(t *testing.T) {
	t.Parallel()
	t.Run("PostgreSQL", func(t *testing.T) {
		t.Parallel()
		server := sinkserver.StartPostgres(t)
		testTables(t, func(t *testing.T) table { t.Helper(); return postgresTable(t, server) })
		testPostgres(t, server)
	})
	t.Run("S3", func(t *testing.T) {
		t.Parallel()
		testBuckets(t, sinkserver.StartS3(t))
	})
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	testTables(t, sqliteTable)
}

// vaultFor returns the servers' secrets, bound to a host.
func vaultFor(t *testing.T, host string) *secret.Vault {
	t.Helper()
	vault := &secret.Vault{}
	for name, value := range map[string]string{
		sinkserver.PostgresSecret: sinkserver.PostgresPassword, sinkserver.S3Secret: sinkserver.S3Key,
		sinkserver.HookSecret: sinkserver.HookKey, "WRONG": wrongValue,
	} {
		testkit.Check(t, vault.Add(name, value, []string{host}))
	}
	return vault
}

const wrongValue = "T0/B1/wrong value?8f3k"

func openerOf(t *testing.T) destination.Opener {
	t.Helper()
	fence := testkit.Must(guard.New(guard.Config{AllowPrivate: []string{sinkserver.Host}}))
	return destination.Opener{Guard: fence, Secrets: vaultFor(t, sinkserver.Host)}
}

// open opens a destination as a fleet does, or as -o does if only that can.
func open(t *testing.T, d destination.Delivery) (sink.Sink, error) {
	t.Helper()
	if address.IsSQLite(d.To.To) {
		return destination.Typed{}.Open(t.Context(), d)
	}
	return openerOf(t).Open(t.Context(), d)
}

// A run is a job on one day of January, with its results.
type run struct {
	job     *tasks.Job
	time    time.Time
	results []*tasks.Result
}

func newRun(day int, schema string) *run {
	return &run{
		job:  &tasks.Job{ID: fmt.Sprint("day", day), Name: "prices", Schema: json.RawMessage(schema), Since: tasks.SinceLast},
		time: time.Date(2027, time.January, day, 6, 0, 0, 0, time.UTC),
	}
}

// read adds the result of a page, and returns it to be changed.
func (r *run) read(path, data string) *tasks.Result {
	result := &tasks.Result{
		Type: tasks.TypeResult, Job: r.job.ID, Task: fmt.Sprintf("%.8x", sha256.Sum256([]byte(path))), URL: site + path, Depth: 1,
		Status: tasks.StatusDone, FetchedAt: r.time,
	}
	if data != "" {
		result.Data = json.RawMessage(data)
	}
	r.results = append(r.results, result)
	return result
}

func (r *run) fail(path string, code tasks.Code) *tasks.Result {
	result := r.read(path, "")
	result.Fail(tasks.Errorf(code, "it went wrong"))
	return result
}

func (r *run) remove(path, last string) {
	result := r.fail(path, tasks.CodeRemoved)
	result.Change, result.Previous = tasks.ChangeRemoved, json.RawMessage(last)
}

func (r *run) change(path, data, diff string) *tasks.Result {
	result := r.read(path, data)
	result.Change, result.Diff = tasks.ChangeChanged, json.RawMessage(diff)
	return result
}

// correct adds a second reading of the page of a result.
func (r *run) correct(wrong *tasks.Result, data string) {
	result := r.read(strings.TrimPrefix(wrong.URL, site), data)
	result.Task, result.Corrects = wrong.Task+"1", wrong.Task
}

func (r *run) summary() *tasks.Summary {
	return &tasks.Summary{
		Type: tasks.TypeSummary, Job: r.job.ID, Submitted: r.time, Status: tasks.StatusDone, Complete: true,
		Counts: map[tasks.Status]int{tasks.StatusDone: len(r.results)}, DurationMS: 2000,
	}
}

func (r *run) delivery(to tasks.Destination) destination.Delivery {
	return destination.Delivery{ID: r.job.ID + ".1", Job: r.job, Submitted: r.time, To: to}
}

func (r *run) tryDeliver(t *testing.T, to tasks.Destination) error {
	t.Helper()
	s, err := open(t, r.delivery(to))
	if err != nil {
		return err
	}
	defer s.Close()
	for _, result := range r.results {
		if err := s.Write(t.Context(), result); err != nil {
			return err
		}
	}
	return s.Finish(t.Context(), r.summary())
}

func (r *run) deliver(t *testing.T, to tasks.Destination) {
	t.Helper()
	testkit.Check(t, r.tryDeliver(t, to))
}

// items returns the data of a list, given names and prices in turn.
func items(namesAndPrices ...any) string {
	list := []map[string]any{}
	for i := 0; i < len(namesAndPrices); i += 2 {
		list = append(list, map[string]any{"name": namesAndPrices[i], "price": namesAndPrices[i+1]})
	}
	return string(testkit.Must(json.Marshal(map[string]any{"items": list})))
}

// A table is a new one in some database.
type table struct {
	address string
	// query runs SQL in which TBL stands for the table. A null is "NULL".
	query func(sql string) [][]string
}

func (tb table) to(options string) tasks.Destination {
	return tasks.Destination{To: tb.address + options}
}

// rows returns a line for each row that a query gives.
func (tb table) rows(sql string) (lines []string) {
	for _, row := range tb.query(sql) {
		lines = append(lines, strings.TrimPrefix(strings.Join(row, " "), site))
	}
	return lines
}

func uniqueName(t *testing.T) string {
	t.Helper()
	return fmt.Sprintf("%.6x", sha256.Sum256([]byte(t.TempDir())))
}

func postgresTable(t *testing.T, server *sinkserver.Postgres) table {
	t.Helper()
	name := `a "b"; drop %s ` + uniqueName(t)
	return table{server.To(name), func(sql string) [][]string {
		rows, err := server.Query(t.Context(), strings.ReplaceAll(sql, "TBL", `"`+strings.ReplaceAll(name, `"`, `""`)+`"`))
		testkit.Check(t, err)
		return rows
	}}
}

func sqliteTable(t *testing.T) table {
	t.Helper()
	path := filepath.Join(t.TempDir(), "a #1 100%.sqlite")
	return table{path + "?table=results", func(statement string) [][]string {
		return querySQLite(t, path, strings.ReplaceAll(statement, "TBL", "results"))
	}}
}

func querySQLite(t *testing.T, path, statement string) (all [][]string) {
	t.Helper()
	db := testkit.Must(sql.Open("sqlite", path))
	defer db.Close()
	rows, err := db.QueryContext(t.Context(), statement)
	testkit.Check(t, err)
	defer rows.Close()
	for rows.Next() {
		var places []any
		for range testkit.Must(rows.Columns()) {
			places = append(places, &sql.NullString{})
		}
		testkit.Check(t, rows.Scan(places...))
		var row []string
		for _, place := range places {
			value := place.(*sql.NullString)
			row = append(row, map[bool]string{true: value.String, false: "NULL"}[value.Valid])
		}
		all = append(all, row)
	}
	testkit.Check(t, rows.Err())
	return all
}

// isRefused fails the test unless err is a refusal with a code, whose message holds each of parts and no secret.
func isRefused(t *testing.T, err error, code tasks.Code, parts ...string) {
	t.Helper()
	testkit.Fails(t, err, parts...)
	if err != nil {
		testkit.Equal(t, "the code of "+err.Error(), tasks.AsError(err).Code, code)
		testkit.Lacks(t, err.Error(), sinkserver.PostgresPassword, sinkserver.S3Key, sinkserver.HookKey, "8f3k")
	}
}

// isDown fails the test unless err is worth another try.
func isDown(t *testing.T, err error, parts ...string) {
	t.Helper()
	testkit.Fails(t, err, parts...)
	if sink.IsRefusal(err) {
		t.Errorf("%q is a refusal", err)
	}
}
