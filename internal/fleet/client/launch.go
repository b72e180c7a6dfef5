package client

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/job/attachment"
	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Launch is a job that has been checked and named, on its way to a fleet.
type Launch struct {
	// Job is as it is submitted, and Resolved as the fleet will run it.
	Job, Resolved *tasks.Job
	Person        roles.Person

	inputs attachment.Contents
	rows   *rowset.Spool
	warc   *warcFile
}

// NewLaunch reads a job's inputs with open, which is like [os.Open], checks the
// job, and gives it an id if it has none. The error is a [*tasks.Error].
func NewLaunch(job *tasks.Job, person roles.Person, open func(path string) (*os.File, error)) (_ *Launch, err error) {
	l := &Launch{Job: job, Person: person}
	l.inputs, err = attachment.Take(job, open)
	if err != nil {
		return nil, err
	}
	l.warc, err = takeWARC(job, open)
	if err != nil {
		return nil, err
	}
	l.Resolved, err = job.Resolve()
	if err != nil {
		return nil, err
	}
	if job.Rows != nil && job.RetryOf == "" { // as the dispatcher will, so that a mistake leaves nothing in the store
		if _, err := rowset.Check(l.Resolved, rowset.Of(job, nil)); err != nil {
			return nil, err
		}
	}
	l.SetID(cmp.Or(job.ID, tasks.NewID(l.Resolved.Kind)))
	return l, nil
}

// AttachRows checks the rows that the job's row_parts describe, and has SendInputs send them.
func (l *Launch) AttachRows(spool *rowset.Spool) error {
	l.rows = spool
	_, err := rowset.Check(l.Resolved, rowset.Of(l.Job, spool.Read))
	return err
}

// SetID gives the job another id.
func (l *Launch) SetID(id string) { l.Job.ID, l.Resolved.ID = id, id }

// SendInputs stores the job's inputs, which must come before the job.
func (l *Launch) SendInputs(ctx context.Context, f *Fleet) error {
	if l.rows != nil {
		if err := SendRows(ctx, f.Store, l.rows, l.Job.RowParts); err != nil {
			return fmt.Errorf("send the rows: %w", err)
		}
	}
	if err := l.warc.send(ctx, f, l.Job.FromParts); err != nil {
		return err
	}
	return f.Files.SendInputs(ctx, l.Job, l.inputs)
}
