package client

import (
	"context"
	"errors"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A StoreOpener calls use with the store that a job has run in. It returns [store.ErrNoJob] if there is none.
type StoreOpener func(job string, use func(*store.Store) error) error

// PrepareTable gives a table the rows of a job in st, if it has any. For a retry it adds
// the results of the jobs before it, so that the sheet comes back whole. table may be nil.
func PrepareTable(ctx context.Context, st *store.Store, job string, table *export.Table, open StoreOpener) error {
	if table == nil {
		return nil
	}
	record, err := st.Jobs.Record(ctx, job)
	if record == nil || !record.Spec.HasRows() {
		return err
	}
	rows, err := st.Jobs.Rows(ctx, record)
	if err != nil {
		return err
	}
	if err := table.SetRows(rows); err != nil {
		return err
	}
	return addEarlierResults(ctx, record, table, open)
}

// addEarlierResults adds, oldest first, the results that a retry has taken over. A failure that it
// runs again is left out: if the retry is cut short, the row may have been entered since.
func addEarlierResults(ctx context.Context, retry *message.JobRecord, table *export.Table, open StoreOpener) error {
	id := retry.Spec.RetryOf
	if id == "" {
		return nil
	}
	err := open(id, func(st *store.Store) error {
		earlier, err := st.Jobs.Record(ctx, id)
		switch {
		case err != nil:
			return err
		case earlier == nil || earlier.Copied || earlier.Submitted.After(retry.Submitted): // an id can be used again
			return store.ErrNoJob
		}
		if err := addEarlierResults(ctx, earlier, table, open); err != nil {
			return err
		}
		_, err = st.Results.Each(ctx, id, false, func(r *tasks.Result) error {
			if r.Error != nil && !r.Committed && !r.Error.Code.MayHaveActed() && lineage.Reruns(retry.Spec, earlier.Spec, r.Error.Code) {
				return nil
			}
			return table.AddEarlier(r)
		})
		return err
	})
	if errors.Is(err, store.ErrNoJob) {
		table.LacksResultsOf(id)
		return nil
	}
	return err
}
