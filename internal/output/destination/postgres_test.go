//go:build unix

package destination_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/output/destination"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

func testPostgres(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	for name, test := range map[string]func(*testing.T, *sinkserver.Postgres){
		"types": columnsAreTyped, "refusals": postgresRefuses, "several jobs at once": jobsShareATable,
		"an outage": postgresComesBack, "a typed address": typedAddressesAreTrusted,
	} {
		t.Run(name, func(t *testing.T) { test(t, server) })
	}
}

func columnsAreTyped(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	testkit.Must(server.Query(t.Context(), "CREATE SCHEMA shop"))
	r := newRun(1, `{"type":"object","properties":{"name":{"type":["string","null"]},"price":{"type":"number"},
		"stock":{"type":"integer"},"on_sale":{"type":"boolean"},"sizes":{"type":"array","items":{"type":"string"}}}}`)
	r.read("/", `{"name":"007","price":12345678901234567.89,"stock":3,"on_sale":false,"sizes":[]}`)
	r.deliver(t, tasks.Destination{To: server.To("shop.typed")})
	testkit.Equal(t, "values and types", testkit.Must(server.Query(t.Context(), `SELECT name, pg_typeof(name), price, pg_typeof(price),
		stock, pg_typeof(stock), on_sale, pg_typeof(on_sale), sizes, pg_typeof(sizes), fetched_at FROM shop.typed`)),
		[][]string{{"007", "text", "12345678901234567.89", "numeric", "3", "bigint", "f", "boolean", "[]", "jsonb", "2027-01-01 06:00:00+00"}})
}

func postgresRefuses(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	job := newRun(1, product).job
	testkit.Must(server.Query(t.Context(), fmt.Sprintf("CREATE USER reader PASSWORD '%s'; REVOKE CREATE ON SCHEMA public FROM public", wrongValue)))
	to := server.To("checked")
	for address, want := range map[string]string{
		strings.Replace(to, "{{secret:PG}}", "{{secret:WRONG}}", 1):            "password authentication failed",
		strings.Replace(to, "etl:{{secret:PG}}", "{{secret:WRONG}}", 1):        `failed for user "{{secret:WRONG}}"`,
		strings.Replace(to, "etl:{{secret:PG}}", "reader:{{secret:WRONG}}", 1): "permission denied",
		strings.Replace(to, "/postgres?", "/missing?", 1):                      `"missing" does not exist`,
		server.To("missing.checked"):                                           `"missing" does not exist`,
	} {
		isRefused(t, openerOf(t).Check(t.Context(), job, tasks.Destination{To: address}), tasks.CodeDestination, "postgres://"+server.Addr, want)
	}
	testkit.Check(t, openerOf(t).Check(t.Context(), job, tasks.Destination{To: to}))
	testkit.Equal(t, "the table after a check", testkit.Must(server.Query(t.Context(), "SELECT to_regclass('checked')")), [][]string{{"NULL"}})
}

func jobsShareATable(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	tb := postgresTable(t, server)
	var group errgroup.Group
	for day := 1; day <= 4; day++ {
		r := newRun(day, product)
		for page := range 300 {
			r.read(fmt.Sprint("/", (page+75*day)%300), `{"name":"a"}`)
		}
		group.Go(func() error { return r.tryDeliver(t, tb.to("")) })
	}
	testkit.Check(t, group.Wait())
	testkit.Equal(t, "rows", tb.rows("SELECT job, change, count(*) FROM TBL GROUP BY 1, 2"), []string{"day4 NULL 300"})
}

func postgresComesBack(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	tb, r := postgresTable(t, server), newRun(1, products)
	s := testkit.Must(open(t, r.delivery(tb.to("&mode=append"))))
	defer s.Close()
	testkit.Check(t, s.Write(t.Context(), r.read("/1", items("a", 1))))
	testkit.Must(s.Flush(t.Context()))
	server.Stop()
	testkit.Check(t, s.Write(t.Context(), r.read("/2", items("b", 2))))
	_, err := s.Flush(t.Context())
	isDown(t, err, "postgres://")
	isDown(t, s.Finish(t.Context(), r.summary()))
	isDown(t, r.tryDeliver(t, tb.to("&mode=append")), "connection refused")
	testkit.Check(t, server.Start())
	r.deliver(t, tb.to("&mode=append"))
	testkit.Equal(t, "rows", tb.rows("SELECT name FROM TBL ORDER BY 1"), []string{"a", "b"})
}

func typedAddressesAreTrusted(t *testing.T, server *sinkserver.Postgres) {
	t.Helper()
	file := filepath.Join(t.TempDir(), "secrets.json")
	secrets := fmt.Sprintf(`{"PG":{"value":%q,"domains":["127.0.0.1"]},"OTHER":{"value":"8f3k8f3k","domains":["db.example"]}}`, sinkserver.PostgresPassword)
	testkit.Check(t, os.WriteFile(file, []byte(secrets), 0o600))
	typed := destination.Typed{SecretsFile: file, Variable: func(name string) string {
		return map[string]string{"PGPASSWORD": sinkserver.PostgresPassword}[name]
	}}
	try := func(to string) error {
		s, err := typed.Open(t.Context(), newRun(1, product).delivery(tasks.Destination{To: to}))
		if err == nil {
			s.Close()
		}
		return err
	}
	with := func(name string) string { return strings.Replace(server.To("t"), ":PG}}", ":"+name+"}}", 1) }
	testkit.Check(t, try(server.URL()+"?table=t"))
	testkit.Check(t, try(with("PG")))
	testkit.Check(t, try(with("PGPASSWORD")))
	testkit.Check(t, try(strings.Replace(server.To("t"), ":{{secret:PG}}", "", 1)+"&connect_timeout=10"))
	isRefused(t, try(with("OTHER")), tasks.CodeSecretDomain, "OTHER is not for 127.0.0.1")
	isRefused(t, try(with("UNSET")), tasks.CodeNoSecret, "set that variable")
	isRefused(t, try("https://hooks.example/"), tasks.CodeDestination, "--deliver")
}

func TestPostgresTakesNothingFromTheEnvironment(t *testing.T) {
	server := sinkserver.StartPostgres(t)
	passfile := filepath.Join(t.TempDir(), ".pgpass")
	testkit.Check(t, os.WriteFile(passfile, []byte("*:*:*:*:"+sinkserver.PostgresPassword+"\n"), 0o600))
	for name, value := range map[string]string{
		"PGPASSWORD": sinkserver.PostgresPassword, "PGPASSFILE": passfile, "HOME": filepath.Dir(passfile),
		"PGOPTIONS": "-c default_transaction_read_only=on", "PGSSLMODE": "verify-full", "PGSSLROOTCERT": "/missing", "PGSSLCERT": "/missing",
	} {
		t.Setenv(name, value)
	}
	r := newRun(1, product)
	r.deliver(t, tasks.Destination{To: server.To("t")})
	bare := strings.Replace(server.To("t"), ":{{secret:PG}}", "", 1)
	isRefused(t, r.tryDeliver(t, tasks.Destination{To: bare}), tasks.CodeDestination, "password authentication failed")
}
