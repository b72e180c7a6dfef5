package store

import (
	"context"
	"errors"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// RowsOf returns the rows of a job that still has its rows field, or whose parts have been sent.
func (fs *Files) RowsOf(ctx context.Context, job *tasks.Job) rowset.Rows {
	return rowset.Of(job, func(part tasks.File) ([]byte, error) {
		data, err := fs.Read(ctx, part)
		if errors.Is(err, streams.ErrObjectLost) {
			return nil, tasks.Invalidf("row_parts", "%v; send it before the job", err)
		}
		return data, err
	})
}

// Rows returns the rows of an accepted job.
func (j *Jobs) Rows(ctx context.Context, record *message.JobRecord) (rowset.Rows, error) {
	if len(record.Spec.RowParts) > 0 {
		return j.store.Files.RowsOf(ctx, record.Spec), nil
	}
	written, err := j.AsWritten(ctx, record)
	return j.store.Files.RowsOf(ctx, &written), err
}

// writesAtOnce is how many results of rows wait for their receipts together.
const writesAtOnce = 32

// PutAll is Put for several results, in no order.
func (rs *Results) PutAll(ctx context.Context, results []*tasks.Result, notes Notes) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(writesAtOnce)
	for _, result := range results {
		group.Go(func() error {
			_, err := rs.Put(ctx, result, notes)
			return err
		})
	}
	return group.Wait()
}

// CopyResult stores a task's result again for each of some other rows, under the task id that idOf gives. It can be repeated.
// A copy has cost nothing, and shares the original's blobs.
func (l *JobLog) CopyResult(ctx context.Context, task string, rows []tasks.Row, idOf func(task string, row int) string) error {
	stored, err := l.conn.Last(ctx, streams.TopicOut.Subject(l.job, task)) // it is too new to have been folded
	if stored == nil {
		return err
	}
	var original tasks.Result
	if err := l.conn.Unpack(ctx, stored.Header, stored.Data, &original); err != nil {
		return err
	}
	original.Usage, original.TokensSaved = tasks.Usage{}, 0
	copies := make([]*tasks.Result, len(rows))
	for i, row := range rows {
		c := original
		c.Task, c.Row, c.Input = idOf(task, row.Number), row.Number, row.Input
		if c.Corrects != "" {
			c.Corrects = idOf(c.Corrects, row.Number)
		}
		copies[i] = &c
	}
	// A reader holds a copy back for as long as the original, since it is corrected with it.
	trust := trustOf(stored.Header)
	if trust != nil {
		trust = &message.Trust{Fetched: trust.Fetched, ReadBy: trust.ReadBy}
	}
	return l.store.Results.PutAll(ctx, copies, Notes{l.conn.ShardNumber(), stored.Sequence, trust, traitsOf(stored.Header)})
}
