// Package dbtable owns a job's records as the rows of a table, in PostgreSQL or in SQLite.
//
// Results are stored in batches. Each is one transaction, which loads the batch into temporary
// tables and merges those into the user's. To merge a batch a second time changes nothing.
package dbtable

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/address"
	"github.com/trawlfleet/trawl/internal/output/dataset"
	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A batch is stored once it has so many rows and pages, or so many bytes.
const (
	batchItems = 5000
	batchBytes = 8 << 20
)

// Config describes a table.
type Config struct {
	// Job is resolved. Submitted tells which of two jobs is the later, if both read a page in the same second.
	Job       *tasks.Job
	Submitted time.Time
	// Address names the table and its mode. Where is the destination's, and Key adds to that of the address.
	Address *address.Address
	Where   string
	Key     []string
}

// A Sink writes to one table.
type Sink struct {
	cfg    Config
	db     database
	layout *dataset.Layout
	table  table

	batch batch
	err   error // the first failure
}

// A batch is what waits to be stored.
type batch struct {
	rows   [][]any
	places map[string]int // the index in rows, by a row's id
	visits [][]any
	pages  map[string]bool // the ids of all its pages
	bytes  int
}

// open connects, and checks that the table can take the job's records. It changes nothing.
func open(ctx context.Context, cfg Config, connect func() (database, error)) (*Sink, error) {
	reader, err := dataset.NewReader(cfg.Job, cfg.Where, slices.Concat(cfg.Key, cfg.Address.Key))
	if err != nil {
		return nil, err
	}
	db, err := connect()
	if err != nil {
		return nil, err
	}
	s := &Sink{cfg: cfg, db: db, layout: dataset.NewLayout(cfg.Job, reader)}
	s.table = newTable(cfg.Address, s.layout.Columns)
	if err := s.store(ctx, false); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Write adds a result to the batch.
func (s *Sink) Write(ctx context.Context, r *tasks.Result) error {
	records, err := s.layout.Records(r)
	if err != nil {
		s.err = err
	}
	// The rows of a job with rows may ask different things of one URL.
	page := digest(r.URL, string(r.Input))
	if s.batch.pages[page] || len(s.batch.rows)+len(s.batch.visits) >= batchItems || s.batch.bytes >= batchBytes {
		_, _ = s.Flush(ctx)
	}
	if s.err != nil {
		return s.err
	}
	s.batch.pages[page] = true
	s.batch.bytes += sink.Size(r)
	if s.cfg.Address.Appends {
		s.append(r, page, records)
	} else {
		s.upsert(r, page, records)
	}
	return nil
}

func (s *Sink) append(r *tasks.Result, page string, records []dataset.Record) {
	for i, one := range records {
		// A job's id may be used again once the job has expired.
		id := digest(r.Job, r.Task, r.FetchedAt.UTC().String(), page, fmt.Sprint(one.Position), string(one.Change))
		s.batch.rows = append(s.batch.rows, append(s.layout.Row(r, one, i == 0), id, page, r.Task))
	}
	if r.Corrects != "" {
		s.batch.visits = append(s.batch.visits, []any{page, r.Corrects, r.Job, nil})
	}
	if r.Corrects != "" && s.cfg.Job.RetryOf != "" {
		s.batch.visits = append(s.batch.visits, []any{page, r.Corrects, s.cfg.Job.RetryOf, nil})
	}
}

func (s *Sink) upsert(r *tasks.Result, page string, records []dataset.Record) {
	version := s.versionOf(r)
	for i, one := range records {
		id := digest(s.layout.Key(one.Value))
		if s.layout.Key(one.Value) == "" {
			id = digest(page, fmt.Sprint(one.Position))
			if one.HasMoved {
				one.Change = tasks.ChangeChanged // its row has held another record
			}
		}
		s.table.addNewest(&s.batch, append(s.layout.Row(r, one, i == 0), id, page, version))
	}
	if tellsAll(r) {
		s.batch.visits = append(s.batch.visits, []any{page, version, r.Job, r.FetchedAt})
	}
}

// versionOf returns a text that sorts the readings of a page by their age. A correction comes after what it corrects.
func (s *Sink) versionOf(r *tasks.Result) string {
	const second, microsecond = "20060102150405", "20060102150405.000000"
	correction := "0"
	if r.Corrects != "" {
		correction = "1" + r.Task // each further correction has the next id
	}
	return r.FetchedAt.UTC().Format(second) + " " + s.cfg.Submitted.UTC().Format(microsecond) + " " + correction
}

// tellsAll reports whether a result shows that its page has no other records than the result's.
// A failure shows nothing, but what a correction replaces is known to be wrong.
func tellsAll(r *tasks.Result) bool {
	holdsNone := r.Error != nil && (r.Error.Code == tasks.CodeNotFound || r.Error.Code == tasks.CodeNoMatch)
	wasRead := r.Status == tasks.StatusDone || holdsNone
	return wasRead && r.Partial == nil || r.Change == tasks.ChangeRemoved || r.Corrects != ""
}

// digest returns an id that fits into an index, as a long URL does not.
func digest(parts ...string) string {
	var text []byte
	for _, part := range parts {
		text = append(append(text, part...), 0)
	}
	sum := sha256.Sum256(text)
	return hex.EncodeToString(sum[:16])
}

// Flush stores the batch.
func (s *Sink) Flush(ctx context.Context) (sink.Progress, error) {
	if s.err == nil && len(s.batch.pages) > 0 {
		s.err = s.store(ctx, true)
	}
	return sink.Progress{}, s.err
}

// Finish stores the batch. A job without records still leaves its table.
func (s *Sink) Finish(ctx context.Context, _ *tasks.Summary) error {
	if s.err == nil {
		s.err = s.store(ctx, true)
	}
	return s.err
}

// Close ends the connection.
func (s *Sink) Close() { s.db.close() }

// store merges the batch into the table. Unless it commits, it is a trial of all that could be refused.
func (s *Sink) store(ctx context.Context, commits bool) error {
	b := s.batch
	s.batch = batch{places: map[string]int{}, pages: map[string]bool{}}
	return s.db.transact(ctx, s.table.name, commits, func() error {
		if err := s.table.migrate(ctx, s.db); err != nil {
			return err
		}
		return s.table.merge(ctx, s.db, b)
	})
}
