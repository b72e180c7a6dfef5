package dispatcher

import (
	"cmp"
	"context"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// finishJobs does what is left to do for the jobs that have changed, once their journals have the changes.
func (l *leader) finishJobs(ctx context.Context) error {
	defer clear(l.touched)
	for j := range l.touched {
		if j.cursor == 0 {
			continue
		}
		if err := l.addFinalTasks(ctx, j); err != nil {
			return err
		}
		if err := l.sendPeerNotes(ctx, j); err != nil {
			return err
		}
		l.keep(j)
		if j.isHungry() {
			l.hungry[j] = true
		}
		if j.ended() {
			if err := l.finish(ctx, j); err != nil {
				return err
			}
		}
	}
	return nil
}

// addFinalTasks removes a job's corrected results. If it has run out of tasks, it starts
// those that come last: the pages of the earlier job, then those that were deferred, and then audits.
func (l *leader) addFinalTasks(ctx context.Context, j *job) error {
	if err := removeReplaced(ctx, j); err != nil {
		return err
	}
	if j.isIdle() && j.awaitsRecheck() {
		if err := l.beginRecheck(ctx, j); err != nil {
			return err
		}
	}
	switch {
	case !j.isIdle():
		return nil
	case j.open > 0:
		j.decide(change{Wake: true})
	default:
		j.auditLastStretches()
	}
	return l.commit(ctx)
}

// finish ends the shard's part of a job, and the job if that was the last. A part that
// must wait for others stays, to answer their notes, and is finished again at each tick.
func (l *leader) finish(ctx context.Context, j *job) error {
	if !j.hasReported {
		if err := l.report(ctx, j); err != nil {
			return err
		}
	}
	if !j.record.IsSplit() {
		return l.conclude(ctx, j, j.finalAccount())
	}
	if record, err := l.runningRecord(ctx, j.spec.ID); err != nil {
		return err
	} else if record == nil || record.Receipt != j.record.Receipt { // another part was the last
		return l.forget(ctx, j)
	}
	parts, err := store.PartEnds[account](ctx, l.Store, j.record)
	if parts == nil {
		return err
	}
	return l.conclude(ctx, j, sumOf(j.record, parts))
}

// report tells readers of a part's last results, and the other parts of its account.
func (l *leader) report(ctx context.Context, j *job) error {
	// The result of a task that a halt has ended can overtake that halt, which goes through shard 0.
	if err := cmp.Or(l.catchUpOnHalt(ctx, j), j.diskErr()); err != nil {
		return err
	}
	j.detach()
	j.hasReported = true
	if j.spans == nil {
		return nil
	}
	last, err := j.log.LastResult(ctx)
	if err == nil {
		err = j.spans.Cover(ctx, last)
	}
	if err != nil || !j.record.IsSplit() {
		return err
	}
	return l.Store.Jobs.PutPartEnd(ctx, j.spec.ID, l.shard, j.finalAccount())
}

// conclude stores a job's summary. Two of its parts may do so at once.
func (l *leader) conclude(ctx context.Context, j *job, whole *account) error {
	jobs := l.Store.Jobs
	if err := jobs.EraseKey(ctx, j.spec.ID); err != nil {
		return err
	}
	summary := whole.conclude(time.Now())
	if err := jobs.AddUnreportedUsage(ctx, j.spec, &summary); err != nil {
		return err
	}
	if j.spans != nil {
		if err := jobs.EndSpans(ctx, j.spec.ID); err != nil {
			return err
		}
	}
	// An embedded run stops at its summary, and would leave the files behind.
	if err := l.forget(ctx, j); err != nil {
		return err
	}
	first, err := jobs.PutSummary(ctx, &summary)
	if first {
		l.logEnd(ctx, &summary)
	}
	return err
}

// forget drops a job, with its disk and its snapshot.
func (l *leader) forget(ctx context.Context, j *job) error {
	hasFiles := !j.spill.disk.IsEmpty()
	j.detach()
	l.stopKeeper(j)
	delete(l.touched, j)
	delete(l.jobs, j.spec.ID)
	delete(l.hungry, j)
	if !hasFiles {
		return nil
	}
	_ = diskmap.Remove(j.spill.disk.Dir()) // or removeEndedDisks does
	return j.log.RemoveSnapshot(ctx)
}

func (l *leader) logEnd(ctx context.Context, s *tasks.Summary) {
	log := l.Logger.With("job", s.Job, "status", s.Status, "tasks", s.Tasks, "complete", s.Complete)
	if s.Incomplete != nil {
		log = log.With("cause", s.Incomplete.Message)
	}
	log.InfoContext(ctx, "job ended")
}
