package dispatcher

import (
	"context"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// admit decides on a submission. A new leader may read it again, so each step
// here can be repeated.
func (l *leader) admit(ctx context.Context, in store.Input) error {
	// What was refused stays refused, though the cause may have gone since.
	if ended, err := l.Store.Jobs.Summary(ctx, tasks.ReceiptID(in.Seq)); ended != nil || err != nil {
		if err == nil {
			_, err = l.Store.Jobs.PutVerdict(ctx, in.Seq, message.Verdict{Job: ended.Job})
		}
		return err
	}
	submission := in.Body.(*store.Submission)
	d := &draft{Input: in, Submission: submission, size: len(submission.Data)}
	if d.size > maxQuickBytes {
		return l.park(ctx, d, func() {
			d.read(ctx, &l.Config)
			d.check(ctx, &l.Config)
		})
	}
	d.read(ctx, &l.Config)
	if d.isSlowToCheck() {
		return l.park(ctx, d, func() { d.check(ctx, &l.Config) })
	}
	d.check(ctx, &l.Config)
	return l.judge(ctx, d)
}

// judge gives a draft that has been checked its verdict.
func (l *leader) judge(ctx context.Context, d *draft) error {
	switch {
	case d.storeErr != nil:
		return d.storeErr
	case d.spec == nil:
		return l.refuse(ctx, d, d.refusal)
	case d.spec.Schedule != "":
		return l.admitSchedule(ctx, d)
	}
	id := d.spec.ID
	record, err := l.Store.Jobs.Record(ctx, id)
	if record == nil && d.refusal == nil && err == nil {
		record = d.record
		d.refusal, err = l.accept(ctx, record)
	}
	switch {
	case err != nil:
		return err
	case record == nil || record == d.record && d.refusal != nil:
		return l.refuse(ctx, d, d.refusal)
	case record.Receipt != d.Seq && record.Digest == d.record.Digest && !record.Copied:
		return l.repeat(ctx, d.Input, id)
	case record.Receipt != d.Seq:
		used := tasks.Errorf(tasks.CodeIDUsed, "id: %q belongs to a different job; choose another id, or leave it out", id)
		used.Field = "id"
		return l.refuse(ctx, d, used)
	}
	if err := l.Store.Jobs.HaltIfWithdrawn(ctx, record); err != nil {
		return err
	}
	if err := l.startOtherParts(ctx, d, record); err != nil {
		return err
	}
	if j := l.jobs[id]; j != nil && j.cursor == 0 {
		return l.begin(ctx, j, d)
	}
	return l.confirm(ctx, d)
}

// confirm gives a job that has been accepted its verdict.
func (l *leader) confirm(ctx context.Context, d *draft) error {
	first, err := l.Store.Jobs.PutVerdict(ctx, d.Seq, message.Verdict{Job: d.spec.ID})
	if first {
		l.Logger.InfoContext(ctx, "job accepted", "job", d.spec.ID, "kind", d.spec.Kind, "urls", len(d.spec.URLs))
	}
	return err
}

// accept records a new job and opens this shard's part, or else returns why it is refused.
func (l *leader) accept(ctx context.Context, record *message.JobRecord) (refusal, err error) {
	if time.Since(l.hadRoom) > 100*time.Millisecond {
		refusal, err = l.Store.Conn.CheckCapacity(ctx)
		if refusal != nil || err != nil {
			return refusal, err
		}
		l.hadRoom = time.Now()
	}
	select {
	case l.janitor.admissionLock <- struct{}{}:
		defer func() { <-l.janitor.admissionLock }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	record.Since, refusal, err = l.baseline(ctx, record.Spec)
	if refusal != nil || err != nil {
		return refusal, err
	}
	refusal, err = l.checkRetry(ctx, record)
	if refusal != nil || err != nil {
		return refusal, err
	}
	if err := l.Store.Expiry.FreeID(ctx, record.Spec.ID); err != nil {
		return nil, err
	}
	refusal, err = l.openSource(ctx, record)
	if refusal != nil || err != nil {
		return refusal, err
	}
	if err := l.Store.Jobs.Put(ctx, record); err != nil {
		return nil, err
	}
	if !slices.Contains(record.AllParts(), l.shard) {
		return nil, l.Store.Deliveries.OrderOwn(ctx, record)
	}
	return nil, l.open(ctx, record)
}

// repeat answers a job that has been submitted before. It starts no work.
func (l *leader) repeat(ctx context.Context, in store.Input, id string) error {
	first, err := l.Store.Jobs.PutVerdict(ctx, in.Seq, message.Verdict{Job: id, Repeat: true})
	if !first {
		return err
	}
	summary, err := l.Store.Jobs.Summary(ctx, id)
	if summary == nil {
		return err
	}
	return l.Store.Jobs.Announce(ctx, id, summary)
}

func (l *leader) refuse(ctx context.Context, d *draft, cause error) error {
	return l.answer(ctx, d.Input, message.Refusal(tasks.ReceiptID(d.Seq), d.requestedID, cause))
}

// answer stores the summary of a submission that starts no job. It is under the receipt, which leaves the requested id free.
func (l *leader) answer(ctx context.Context, in store.Input, summary *tasks.Summary) error {
	summary.Submitted = in.Time.UTC()
	first, err := l.Store.Jobs.PutSummary(ctx, summary)
	if err != nil {
		return err
	}
	if first && summary.Error != nil {
		l.Logger.InfoContext(ctx, "job refused", "job", summary.Job, "cause", summary.Error.Message)
	}
	if id := summary.RequestedID; first && tasks.ValidID(id) && !tasks.IsReceiptID(id) {
		owner, err := l.Store.Jobs.Record(ctx, id)
		if err == nil && owner == nil {
			err = l.Store.Jobs.Announce(ctx, id, summary)
		}
		if err != nil {
			return err
		}
	}
	_, err = l.Store.Jobs.PutVerdict(ctx, in.Seq, message.Verdict{Job: summary.Job})
	return err
}
