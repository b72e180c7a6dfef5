package dbtable

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	_ "modernc.org/sqlite" // the driver

	"github.com/trawlfleet/trawl/internal/output/dataset"
)

// OpenSQLite returns a Sink for a table that can take the job's records, in the file that the
// address names. A file that it creates is removed again if nothing is ever stored.
func OpenSQLite(ctx context.Context, cfg Config) (*Sink, error) {
	return open(ctx, cfg, func() (database, error) {
		path, err := filepath.Abs(cfg.Address.Path)
		if err != nil {
			return nil, err
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return nil, err
		}
		_, err = os.Lstat(path)
		file := &sqlite{path: path, isNew: errors.Is(err, fs.ErrNotExist)}
		name := url.URL{
			Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
			RawQuery: "_txlock=immediate&_pragma=busy_timeout(60000)&_pragma=temp_store(memory)&_pragma=cache_size(-32768)",
		}
		file.db, err = sql.Open("sqlite", name.String())
		return file, err
	})
}

type sqlite struct {
	path  string
	isNew bool
	db    *sql.DB
	tx    *sql.Tx
}

func (s *sqlite) transact(ctx context.Context, _ []string, commits bool, body func() error) (err error) {
	s.tx, err = s.db.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	err = body()
	if err == nil && commits {
		return s.tx.Commit()
	}
	return cmp.Or(err, s.tx.Rollback())
}

func (s *sqlite) exec(ctx context.Context, statement string) error {
	_, err := s.tx.ExecContext(ctx, statement)
	return err
}

func (s *sqlite) describe(ctx context.Context, table []string) (columns []storedColumn, _ error) {
	// A length, as in VARCHAR(40), means nothing to SQLite.
	rows, err := s.tx.QueryContext(ctx, `SELECT name, trim(upper(substr(type, 1, instr(type || '(', '(') - 1))),
		"notnull" AND dflt_value IS NULL AND NOT pk FROM pragma_table_info(?)`, table[0])
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var c storedColumn
		if err := rows.Scan(&c.Name, &c.Type, &c.IsRequired); err != nil {
			return nil, err
		}
		columns = append(columns, c)
	}
	return columns, rows.Err()
}

func (s *sqlite) load(ctx context.Context, table string, columns []dataset.Column, rows [][]any) error {
	places := list(columns, func(string, dataset.Column) string { return "?" })
	insert, err := s.tx.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s VALUES (%s)", table, places))
	if err != nil {
		return err
	}
	defer insert.Close()
	for _, row := range rows {
		for i, value := range row {
			if moment, isTime := value.(time.Time); isTime {
				row[i] = moment.UTC().Format(time.RFC3339) // which SQLite's functions of dates read
			}
		}
		if _, err := insert.ExecContext(ctx, row...); err != nil {
			return err
		}
	}
	return nil
}

// typesFor has JSON TEXT, and not JSON, since SQLite makes a number of any text that looks like one unless its type says TEXT.
func (*sqlite) typesFor(t dataset.Type) []string {
	return map[dataset.Type][]string{
		dataset.Text:    {"TEXT", "VARCHAR", ""},
		dataset.Number:  {"REAL", "NUMERIC", "DOUBLE", "FLOAT", "DECIMAL", ""},
		dataset.Integer: {"INTEGER", "INT", "BIGINT", "NUMERIC", "REAL", ""},
		dataset.Boolean: {"BOOLEAN", ""},
		dataset.Time:    {"TEXT", "DATETIME", "TIMESTAMP", ""},
		dataset.Bytes:   {"BLOB", ""},
		dataset.Nested:  {"JSON TEXT", "JSON", ""},
	}[t]
}

func (*sqlite) isSameName(a, b string) bool { return strings.EqualFold(a, b) }

func (s *sqlite) close() {
	_ = s.db.Close()
	if info, err := os.Stat(s.path); s.isNew && err == nil && info.Size() == 0 {
		_ = os.Remove(s.path)
	}
}
