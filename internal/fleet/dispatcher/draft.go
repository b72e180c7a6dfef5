package dispatcher

import (
	"cmp"
	"context"

	"github.com/trawlfleet/trawl/internal/fleet/delivery"
	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/rowset"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxQuickBytes is the size of the largest submission that the leader reads while other jobs wait.
	maxQuickBytes = 64 << 10
	// maxParked and maxParkedBytes bound the submissions that are being read and checked at one time.
	maxParked      = 256
	maxParkedBytes = 256 << 20
)

// A draft is a submission on its way to a verdict. Reading and checking it
// takes nothing of the leader's state, so another goroutine can do that.
type draft struct {
	store.Input
	*store.Submission
	size int

	requestedID string
	spec        *tasks.Job // nil if it cannot be resolved
	// record and urls are those of the job, should it be new.
	record *message.JobRecord
	urls   []string
	rows   rowset.Rows
	// urlsByPart, if it is set, has those URLs as splitBy shares them out.
	urlsByPart map[int][]string
	splitBy    message.Layout

	// refusal has the fault of a job without a spec. With one, it holds only if the job is new.
	refusal error
	// storeErr means that the store has failed.
	storeErr error
}

func (d *draft) read(ctx context.Context, cfg *Config) {
	if d.Err != nil {
		d.refusal = tasks.Errorf(tasks.CodeInvalidJob, "the job cannot be read: %v; submit it again", d.Err)
		return
	}
	written, err := tasks.ParseJob(d.Data)
	d.requestedID = written.ID
	if written.Schedule == "" {
		d.Data = nil // it may be large
	}
	if err == nil {
		d.spec, err = written.Resolve()
	}
	if err != nil {
		d.refusal = err
		return
	}
	d.refusal = cmp.Or(written.CheckFloor(cfg.MinApprove), written.CheckScripts(cfg.AllowScripts))
	d.spec.ID = cmp.Or(d.spec.ID, tasks.ReceiptID(d.Seq))
	d.urls, d.rows = d.spec.URLs, cfg.Store.Files.RowsOf(ctx, d.spec)

	stored := *d.spec
	stored.URLs, stored.Rows = nil, nil
	d.record = &message.JobRecord{
		Spec: stored.RaisedTo(cfg.MinApprove), Digest: lineage.Digest(d.spec), Receipt: d.Seq, Submitted: d.Time.UTC(),
		TraceParent: d.TraceParent, Transient: d.Transient, Reading: message.CurrentReading,
	}
	if len(d.urls) > 0 {
		d.record.FirstURL = d.urls[0]
	}
	d.layOut(cfg)
}

// isSlowToCheck reports whether check would read files of rows, or ask a destination.
func (d *draft) isSlowToCheck() bool {
	return d.refusal == nil && len(d.spec.RowParts)+len(d.spec.Deliver) > 0
}

func (d *draft) check(ctx context.Context, cfg *Config) {
	if d.refusal == nil {
		d.refusal, d.storeErr = checkRows(d.record, d.rows)
	}
	if d.refusal == nil && len(d.spec.Deliver) > 0 {
		d.refusal = delivery.Check(ctx, cfg.Destinations, d.spec)
	}
}

// park has some work on a draft done in the background, and the draft then sent to l.unparked.
func (l *leader) park(ctx context.Context, d *draft, work func()) error {
	for len(l.parked) == maxParked || len(l.parked) > 0 && l.parkedBytes+d.size > maxParkedBytes {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case other := <-l.unparked:
			if err := l.unpark(ctx, other); err != nil {
				return err
			}
		}
	}
	l.parked[d.Seq], l.parkedBytes = true, l.parkedBytes+d.size
	l.checking.Go(func() {
		work()
		l.unparked <- d // which has room for all
	})
	return nil
}

func (l *leader) unpark(ctx context.Context, d *draft) error {
	if ctx.Err() != nil { // the check was cut short, and says nothing
		return context.Cause(ctx)
	}
	delete(l.parked, d.Seq)
	l.parkedBytes -= d.size
	if err := l.judge(ctx, d); err != nil {
		return err
	}
	return l.commit(ctx)
}

// handledCursor returns the input up to which all have been dealt with.
func (l *leader) handledCursor() uint64 {
	cursor := l.cursor
	for seq := range l.parked {
		cursor = min(cursor, seq-1)
	}
	for _, s := range l.starting {
		cursor = min(cursor, s.receipt-1)
	}
	return cursor
}
