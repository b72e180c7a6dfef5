package dispatcher

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/schedules"
	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/rowset"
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
	if submission.Err != nil {
		return l.refuse(ctx, in, "", tasks.Errorf(tasks.CodeInvalidJob, "the job cannot be read: %v; submit it again", submission.Err))
	}
	written, err := tasks.ParseJob(submission.Data)
	if err != nil {
		return l.refuse(ctx, in, written.ID, err)
	}
	spec, err := written.Resolve()
	if err != nil {
		return l.refuse(ctx, in, written.ID, err)
	}
	spec.ID = cmp.Or(spec.ID, tasks.ReceiptID(in.Seq))

	var record *message.JobRecord
	if spec.Schedule == "" {
		record, err = l.Store.Jobs.Record(ctx, spec.ID)
		if err != nil {
			return err
		}
	}
	if record == nil {
		if refusal := cmp.Or(written.CheckFloor(l.MinApprove), written.CheckScripts(l.AllowScripts)); refusal != nil {
			return l.refuse(ctx, in, written.ID, refusal)
		}
		checked := l.parked[in.Seq]
		if checked == nil && len(spec.Deliver) > 0 {
			return l.park(ctx, in, spec)
		}
		if checked != nil && checked.refusal != nil {
			return l.refuse(ctx, in, written.ID, checked.refusal)
		}
	}
	if spec.Schedule != "" {
		return l.admitSchedule(ctx, in, written.ID, schedules.Submission{Receipt: in.Seq, Time: in.Time, Data: submission.Data, Resolved: spec})
	}
	submission.Data = nil // it may be large
	return l.admitJob(ctx, in, written.ID, spec, record)
}

// admitJob starts a resolved job. record is the one that its id has, or nil.
func (l *leader) admitJob(ctx context.Context, in store.Input, requestedID string, spec *tasks.Job, record *message.JobRecord) error {
	digest, urls := lineage.Digest(spec), spec.URLs
	rows := l.Store.Files.RowsOf(ctx, spec)
	spec.URLs, spec.Rows = nil, nil
	switch {
	case record == nil:
		record = l.newRecord(in, spec)
		record.Digest = digest
		if len(urls) > 0 {
			record.FirstURL = urls[0]
		}
		refusal, err := l.accept(ctx, record, rows)
		if refusal != nil || err != nil {
			return l.refuseOr(ctx, in, requestedID, refusal, err)
		}
	case record.Receipt == in.Seq:
	case record.Digest == digest && !record.Copied:
		return l.repeat(ctx, in, spec.ID)
	default:
		used := tasks.Errorf(tasks.CodeIDUsed, "id: %q belongs to a different job; choose another id, or leave it out", spec.ID)
		used.Field = "id"
		return l.refuse(ctx, in, spec.ID, used)
	}

	if j := l.jobs[spec.ID]; j != nil && j.cursor == 0 {
		if err := l.start(ctx, j, urls); err != nil {
			return err
		}
		if err := l.startRows(ctx, j, rows, record.URLColumn); err != nil {
			return err
		}
		j.cursor = in.Seq
		if err := j.writeEntry(ctx); err != nil { // its cursor says that the job has all its first tasks
			return err
		}
		l.Logger.InfoContext(ctx, "job accepted", "job", spec.ID, "kind", spec.Kind, "urls", len(urls))
	}
	_, err := l.Store.Jobs.PutVerdict(ctx, in.Seq, message.Verdict{Job: spec.ID})
	return err
}

func (l *leader) newRecord(in store.Input, spec *tasks.Job) *message.JobRecord {
	submission := in.Body.(*store.Submission)
	return &message.JobRecord{
		Spec: spec.RaisedTo(l.MinApprove), Receipt: in.Seq, Submitted: in.Time.UTC(),
		TraceParent: submission.TraceParent, Transient: submission.Transient, Reading: message.CurrentReading,
	}
}

// accept records a new job and opens it, or else returns why it is refused.
func (l *leader) accept(ctx context.Context, record *message.JobRecord, rows rowset.Rows) (refusal, err error) {
	refusal, err = checkRows(record, rows)
	if refusal != nil || err != nil {
		return refusal, err
	}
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
	return nil, l.open(ctx, record)
}

// admitSlice is about how many of a new job's tasks share one journal write.
const admitSlice = 2000

// start makes a job's first tasks. After a crash, it passes over those that are there.
func (l *leader) start(ctx context.Context, j *job, urls []string) error {
	l.touched[j] = true
	if j.spec.RetryOf != "" {
		if err := l.inherit(ctx, j); err != nil {
			return err
		}
	}
	over := map[string]int{}
	if j.spec.WholeArchive {
		pages, err := l.Store.Dispatch.StartsOf(ctx, j.spec.ID)
		if err != nil {
			return err
		}
		urls = startsAmong(j.spec, pages, over)
	}
	for some := range slices.Chunk(urls, admitSlice) {
		j.start(some, over)
		if err := l.commitIfLarge(ctx, j); err != nil {
			return err
		}
	}
	for site, n := range over {
		j.decide(change{Drop: &drop{site, map[tasks.DropReason]int{tasks.DropLimit: n}}})
	}
	return nil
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

// refuseOr returns err if that is set, and otherwise refuses the submission.
func (l *leader) refuseOr(ctx context.Context, in store.Input, requestedID string, refusal, err error) error {
	if err != nil {
		return err
	}
	return l.refuse(ctx, in, requestedID, refusal)
}

func (l *leader) refuse(ctx context.Context, in store.Input, requestedID string, cause error) error {
	return l.answer(ctx, in, message.Refusal(tasks.ReceiptID(in.Seq), requestedID, cause))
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
