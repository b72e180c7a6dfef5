//go:build unix

package sinkserver

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// The login of a [Postgres], which is a superuser's. The password needs escaping in a URL.
const (
	PostgresUser     = "etl"
	PostgresPassword = "pg/pass w@rd'7Qx2"
	// PostgresSecret is the name under which [Postgres.To] expects the password.
	PostgresSecret = "PG"
)

// nobody runs the server if root runs the test, since PostgreSQL refuses root.
const nobody = 65534

// A Postgres is a PostgreSQL server that asks for a password.
type Postgres struct {
	// Addr is its host and port.
	Addr string
	process
	releasePort func()
}

// StartPostgres starts a server that is removed when the test ends. Under -short it skips the test.
func StartPostgres(t *testing.T) *Postgres {
	t.Helper()
	if testing.Short() {
		t.Skip("it needs PostgreSQL")
	}
	if _, err := findPostgres(); err != nil {
		testkit.Missing(t, err)
	}
	// What a server has written outlasts its process without fsync.
	p, err := NewPostgres(t.Context(), "-c", "fsync=off")
	testkit.Check(t, err)
	t.Cleanup(p.Remove)
	return p
}

// findPostgres returns the directory of the server's programs. Debian keeps them off PATH.
func findPostgres() (string, error) {
	if path, err := exec.LookPath("initdb"); err == nil {
		return filepath.Dir(path), nil
	}
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1]), nil
	}
	return "", errors.New("PostgreSQL's initdb is not installed")
}

// NewPostgres starts an empty server, on which Remove must be called. args add to its command line.
func NewPostgres(ctx context.Context, args ...string) (*Postgres, error) {
	bin, err := findPostgres()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "postgres")
	if err != nil {
		return nil, err
	}
	ports, release := testkit.ReservePorts(1)
	port := ports[0]
	p := &Postgres{Addr: net.JoinHostPort(Host, port), releasePort: release}
	p.dir, p.signal = dir, "QUIT" // which, unlike KILL, ends the server's children at once
	p.args = append([]string{filepath.Join(bin, "postgres"), "-D", "data", "-h", Host, "-p", port, "-k", ""}, args...)
	err = p.initialize(ctx, bin)
	if err == nil {
		err = p.Start()
	}
	if err != nil {
		p.Remove()
		return nil, err
	}
	return p, nil
}

func (p *Postgres) initialize(ctx context.Context, bin string) error {
	if os.Geteuid() == 0 {
		p.user = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(p.dir, nobody, nobody); err != nil {
			return err
		}
	}
	if err := os.WriteFile(filepath.Join(p.dir, "password"), []byte(PostgresPassword), 0o644); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, filepath.Join(bin, "initdb"), "-D", "data", "--username", PostgresUser, "--pwfile", "password",
		"--auth", "scram-sha-256", "--encoding", "UTF8", "--locale", "C", "--no-sync")
	cmd.Dir, cmd.SysProcAttr = p.dir, &syscall.SysProcAttr{Credential: p.user}
	if output, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("initdb: %w\n%s", err, output)
	}
	return nil
}

// Start starts the server again, and waits until it has recovered.
func (p *Postgres) Start() error {
	return p.start(func(ctx context.Context) error {
		_, err := p.Query(ctx, "SELECT 1")
		return err
	})
}

// Remove stops the server, and deletes its data.
func (p *Postgres) Remove() {
	p.Stop()
	p.releasePort()
	_ = os.RemoveAll(p.dir)
}

// To returns a job's address for a table. Further options can follow it, after an ampersand.
func (p *Postgres) To(table string) string {
	return fmt.Sprintf("postgres://%s:{{secret:%s}}@%s/postgres?table=%s", PostgresUser, PostgresSecret, p.Addr, url.QueryEscape(table))
}

// URL returns the server's address with its password.
func (p *Postgres) URL() string {
	return fmt.Sprintf("postgres://%s@%s/postgres", url.UserPassword(PostgresUser, PostgresPassword), p.Addr)
}

// Query runs statements, and returns the rows of the last as PostgreSQL prints them. A null is "NULL".
func (p *Postgres) Query(ctx context.Context, sql string) (rows [][]string, err error) {
	conn, err := pgx.Connect(ctx, p.URL()+"?sslmode=disable&timezone=UTC")
	if err != nil {
		return nil, err
	}
	defer conn.Close(ctx)
	results, err := conn.PgConn().Exec(ctx, sql).ReadAll()
	if err != nil {
		return nil, err
	}
	for _, values := range results[len(results)-1].Rows {
		row := make([]string, len(values))
		for i, value := range values {
			row[i] = string(value)
			if value == nil {
				row[i] = "NULL"
			}
		}
		rows = append(rows, row)
	}
	return rows, nil
}
