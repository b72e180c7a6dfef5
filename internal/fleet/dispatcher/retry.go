package dispatcher

import (
	"cmp"
	"context"
	"fmt"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// checkRetry returns why a job cannot be a retry of the job that it names, if it
// names one. It notes that job's name in the record.
func (l *leader) checkRetry(ctx context.Context, retry *message.JobRecord) (refusal, err error) {
	spec := retry.Spec
	if spec.RetryOf == "" {
		return nil, nil
	}
	check := func(earlier *tasks.Summary) error { return lineage.CheckRetry(spec, earlier) }
	record, refusal, err := l.resolve(ctx, dependency{field: "retry_of", id: spec.RetryOf, check: check, copy: l.Store.ImportForRetry})
	if record == nil {
		return refusal, err
	}
	if refusal := lineage.CheckAsksTheSame(spec, record.Spec); refusal != nil {
		return refusal, nil
	}
	if refusal := takeLayout(retry, record); refusal != nil {
		return refusal, nil
	}
	retry.RetriedName = cmp.Or(record.Spec.Name, record.RetriedName)
	return l.checkRetryOfRows(ctx, retry, record)
}

// inherit gives a retry the earlier job's journal, less the ends of the tasks
// that are to run again. So it goes on where that job failed or stopped, with
// the same scope, depths and limits, and fetches no page that was read.
func (l *leader) inherit(ctx context.Context, j *job) error {
	earlier, err := l.Store.Jobs.Record(ctx, j.spec.RetryOf)
	if earlier == nil {
		return err
	}
	summary, err := l.Store.Jobs.Summary(ctx, j.spec.RetryOf)
	if err != nil {
		return err
	}
	takesAudits := summary != nil && summary.AwaitsAudit()
	read := func(each func(entry) error) error {
		changes := 0
		_, err := l.Store.LogOf(earlier, l.shard).OpenJournal(ctx, store.Place{}, func(data []byte, _ store.Place) error {
			var e entry
			if err := streams.Unmarshal(data, &e); err != nil {
				return fmt.Errorf("read the journal of %s: %w", j.spec.RetryOf, err)
			}
			changes += len(e.Changes)
			if changes >= startSlice {
				changes = 0
				if err := j.makeWay(); err != nil {
					return err
				}
			}
			return each(e)
		})
		return err
	}

	rerun, err := tasksToRerun(j.spec, earlier.Spec, read)
	if err != nil {
		return err
	}
	entries := 0
	return read(func(e entry) error {
		entries++
		if entries <= j.inherited {
			return nil // before a crash
		}
		for _, c := range e.Changes {
			if c, ok := keptForRetry(c, rerun, takesAudits); ok {
				j.decide(c)
			}
		}
		j.decide(change{Inherited: entries})
		if len(j.pending) < startSlice {
			return nil
		}
		return l.endSlice(ctx, j)
	})
}

// tasksToRerun returns the tasks that the earlier job has begun, and that a retry runs again.
// They are few, however large the job. read goes through that job's journal.
func tasksToRerun(retry, earlier *tasks.Job, read func(each func(entry) error) error) (map[taskID]bool, error) {
	rerun, repeated := map[taskID]bool{}, newRepeatedTasks()
	err := read(func(e entry) error {
		for _, c := range e.Changes {
			repeated.note(c)
			switch d := c.Done; {
			case c.Move != nil:
				rerun[c.Move.Task] = true // unless its end follows
			case d == nil:
			case d.Audit == nil && (d.Sitemap == nil || d.Sitemap.Error == "") && (d.Committed || !lineage.Reruns(retry, earlier, d.Code)):
				delete(rerun, d.Task)
			default:
				rerun[d.Task] = true
			}
		}
		return nil
	})
	repeated.addTo(rerun)
	return rerun, err
}

// inheritedMark names the mark that has the URL under which the retried job has read some content.
func inheritedMark(content string) string { return "inherited " + content }

// inheritedDuplicate returns the result for a task whose page the retried job has read under another URL, or nil.
func (j *job) inheritedDuplicate(t *task, step *message.Step) *tasks.Result {
	if step.Deferral == nil {
		return nil
	}
	first := j.spill.markOf(inheritedMark(step.Deferral.Content))
	if first == "" {
		return nil
	}
	result := message.NewResult(new(t.ticket()))
	result.FinalURL = cmp.Or(step.At, t.target())
	result.Fail(message.MarkDuplicate(result, first))
	return result
}

// keptForRetry returns what a retry keeps of a change to the earlier job. With
// takesAudits it keeps what it needs to audit that job's results, and to correct them.
func keptForRetry(c change, rerun map[taskID]bool, takesAudits bool) (_ change, keep bool) {
	switch {
	case c.Done != nil:
		// Its code stays, for a retry of the retry with another fence.
		kept := &done{
			Task: c.Done.Task, Code: c.Done.Code, Committed: c.Done.Committed, NoPage: c.Done.NoPage,
			Content: c.Done.Content, Yielded: c.Done.Yielded, Earlier: true,
		}
		if takesAudits {
			kept.Trust = c.Done.Trust
		}
		return change{Done: kept}, !rerun[c.Done.Task]
	case c.Move != nil:
		return c, !rerun[c.Move.Task]
	case c.Session != nil:
		return change{Session: &sessionChange{Site: c.Session.Site, Lost: true}}, !c.Session.Opened
	case c.Add != nil:
		return c, c.Add.Class != classAudit // an audit task belongs to the earlier job's results
	}
	isOfPeers := c.Loan != nil || c.Granted != nil
	return c, isOfPeers || c.Sitemaps != nil || c.Shift != nil || c.RaiseTrapCap != nil || c.Twin != nil || c.Rechecked
}
