package export

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/dbtable"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An sqliteFile is a new database, for a download or a part in a bucket. It grows in a temporary directory, and is copied at the end.
type sqliteFile struct {
	path  string
	table *dbtable.Sink
}

func newSQLiteFile(job *tasks.Job) (encoder, error) {
	dir, err := os.MkdirTemp("", "trawl-output-")
	if err != nil {
		return nil, err
	}
	f := sqliteFile{path: filepath.Join(dir, "results.sqlite")}
	to := &address.Address{Path: f.path, Table: []string{address.SQLiteTable}}
	f.table, err = dbtable.OpenSQLite(context.Background(), dbtable.Config{Job: job, Address: to})
	if err != nil {
		_ = os.RemoveAll(dir)
		return nil, err
	}
	return f, nil
}

func (f sqliteFile) encode(_ io.Writer, r *tasks.Result) error {
	return f.table.Write(context.Background(), r)
}

func (f sqliteFile) finish(w io.Writer) error {
	if err := f.table.Finish(context.Background(), nil); err != nil {
		return err
	}
	database, err := os.Open(f.path)
	if err != nil {
		return err
	}
	defer database.Close()
	_, err = io.Copy(w, database)
	return err
}

func (f sqliteFile) release() {
	f.table.Close()
	_ = os.RemoveAll(filepath.Dir(f.path))
}
