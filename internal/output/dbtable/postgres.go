package dbtable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/sink"
)

// A DialFunc connects to a host by its name.
type DialFunc = func(ctx context.Context, network, address string) (net.Conn, error)

// OpenPostgres returns a Sink for a table that can take the job's records, and has changed nothing by then.
// The address must have the values of its secrets. Nothing is taken from the environment or from the home directory.
func OpenPostgres(ctx context.Context, cfg Config, dial DialFunc) (*Sink, error) {
	return open(ctx, cfg, func() (database, error) {
		config, err := pgx.ParseConfig(connectionString(cfg.Address))
		if err != nil {
			return nil, sink.Refusef("%v", err)
		}
		config.User, config.Password = cfg.Address.User, cfg.Address.Password
		config.RuntimeParams = map[string]string{
			"application_name": cmp.Or(cfg.Address.Settings["application_name"], "trawl"), "client_encoding": "UTF8",
		}
		// A pooler may keep no prepared statement.
		config.DefaultQueryExecMode = pgx.QueryExecModeExec
		// The dialer must get the name, so that it can check each address that it finds for it.
		config.LookupFunc = func(_ context.Context, host string) ([]string, error) { return []string{host}, nil }
		config.DialFunc = dial
		conn, err := pgx.ConnectConfig(ctx, config)
		if err != nil {
			return nil, explainConnecting(err)
		}
		return postgres{conn}, nil
	})
}

// connectionString gives every setting a value, since pgx takes any that is left out from a PG* variable or a file.
func connectionString(a *address.Address) string {
	settings := map[string]string{
		"host": a.Server.Hostname(), "port": cmp.Or(a.Server.Port(), address.PostgresPort), "dbname": a.Path,
		"user": "trawl", "password": "", "passfile": "", "connect_timeout": "20", "target_session_attrs": "any",
		"sslmode": "prefer", "sslcert": "", "sslkey": "", "sslpassword": "", "sslrootcert": "", "sslcertmode": "allow",
		"sslsni": "1", "sslnegotiation": "postgres", "channel_binding": "prefer", "require_auth": "",
		"min_protocol_version": "3.0", "max_protocol_version": "3.0",
	}
	if a.Settings["sslmode"] == "" {
		// The connection may then be without TLS, so the password itself must not go over it.
		settings["require_auth"] = "!password"
	}
	maps.Copy(settings, a.Settings)
	var pairs []string
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, fmt.Sprintf("%s='%s'", name, strings.NewReplacer(`\`, `\\`, `'`, `\'`).Replace(settings[name])))
	}
	return strings.Join(pairs, " ")
}

// explainConnecting returns the last of pgx's tries, without its account of the user and the addresses.
func explainConnecting(err error) error {
	if _, isAnswer := errors.AsType[*pgconn.PgError](err); isAnswer {
		return explainPostgres(err)
	}
	if strings.Contains(err.Error(), "require_auth") {
		return sink.Refusef("the server asks for the password as clear text; allow that by naming an sslmode, like sslmode=verify-full")
	}
	var tries interface{ Unwrap() []error }
	if errors.As(err, &tries) {
		return tries.Unwrap()[len(tries.Unwrap())-1]
	}
	return err
}

// explainPostgres returns a refusal for an answer that will be the same next time.
func explainPostgres(err error) error {
	answer, isAnswer := errors.AsType[*pgconn.PgError](err)
	if !isAnswer {
		return err
	}
	// These classes are of connections, read-only servers, rollbacks, resources, locks, shutdowns and the server's own faults.
	for _, class := range []string{"08", "25", "40", "53", "55", "57", "58", "XX"} {
		if strings.HasPrefix(answer.Code, class) {
			return answer
		}
	}
	return sink.Refusef("%s (SQLSTATE %s)", answer.Message, answer.Code)
}

type postgres struct{ conn *pgx.Conn }

// begin has each statement use the table's indexes. The planner knows nothing of a temporary table,
// and would read all of the user's for each batch. It also bounds how long a lost client can hold the lock.
const begin = `BEGIN; SET LOCAL enable_hashjoin = off; SET LOCAL enable_mergejoin = off; SET LOCAL enable_seqscan = off;
	SET LOCAL jit = off; SET LOCAL idle_in_transaction_session_timeout = '1min'`

func (p postgres) transact(ctx context.Context, table []string, commits bool, body func() error) error {
	if err := p.exec(ctx, begin); err != nil {
		return explainPostgres(err)
	}
	_, err := p.conn.Exec(ctx, "SELECT pg_advisory_xact_lock(hashtext('trawl'), hashtext($1))", table[len(table)-1])
	if err == nil { // readers queue behind an ALTER TABLE that waits
		err = p.exec(ctx, "SET LOCAL lock_timeout = '10s'")
	}
	if err == nil {
		err = body()
	}
	if err == nil && commits {
		return explainPostgres(p.exec(ctx, "COMMIT"))
	}
	return explainPostgres(cmp.Or(err, p.exec(ctx, "ROLLBACK")))
}

func (p postgres) exec(ctx context.Context, sql string) error {
	return p.conn.PgConn().Exec(ctx, sql).Close()
}

func (p postgres) describe(ctx context.Context, table []string) ([]storedColumn, error) {
	rows, _ := p.conn.Query(ctx, `SELECT a.attname::text, format_type(coalesce(nullif(t.typbasetype, 0), t.oid), NULL),
			a.attnotnull AND NOT a.atthasdef AND a.attidentity = ''
		FROM pg_attribute AS a JOIN pg_type AS t ON t.oid = a.atttypid
		WHERE a.attrelid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped`, quote(table...))
	return pgx.CollectRows(rows, pgx.RowToStructByPos[storedColumn]) // which returns the query's error too
}

func (p postgres) load(ctx context.Context, table string, columns []dataset.Column, rows [][]any) error {
	var names []string
	for _, c := range columns {
		names = append(names, c.Name)
	}
	_, err := p.conn.CopyFrom(ctx, pgx.Identifier{table}, names, pgx.CopyFromRows(rows))
	return err
}

func (postgres) typesFor(t dataset.Type) []string {
	return map[dataset.Type][]string{
		dataset.Text:    {"text", "character varying"},
		dataset.Number:  {"numeric", "double precision", "real"},
		dataset.Integer: {"bigint", "integer", "numeric", "double precision"},
		dataset.Boolean: {"boolean"},
		dataset.Time:    {"timestamp with time zone"},
		dataset.Bytes:   {"bytea"},
		dataset.Nested:  {"jsonb", "json"},
	}[t]
}

func (postgres) isSameName(a, b string) bool { return a == b }

func (p postgres) close() {
	ctx, cancel := context.WithTimeout(context.Background(), time.Second)
	defer cancel()
	_ = p.conn.Close(ctx)
}
