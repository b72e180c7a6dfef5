package dispatcher

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxBatch is the most inputs that share one journal write.
	maxBatch = 256
	// tickInterval paces what need not follow each input: progress, and news of
	// the fleet's size and rules.
	tickInterval = 200 * time.Millisecond
)

// A leader is one unbroken period of leading. One goroutine runs it.
type leader struct {
	Config
	lease   *store.Lease
	janitor *janitor
	inputs  chan store.Input
	cursor  uint64 // the last input read
	swept   uint64 // the cursor after the last sweep

	jobs    map[string]*job // the unfinished ones
	touched map[*job]bool   // those that may have changed since the last commit, or ended
	sched   *scheduler

	hadRoom time.Time // when the store was last found to have room
}

func newLeader(cfg Config, lease *store.Lease, janitor *janitor) *leader {
	return &leader{
		Config: cfg, lease: lease, janitor: janitor, inputs: make(chan store.Input, maxBatch),
		jobs: map[string]*job{}, touched: map[*job]bool{}, sched: newScheduler(cfg.Rate, cfg.Concurrency),
	}
}

// run returns only with an error.
func (t *leader) run(ctx context.Context) error {
	reconnects := t.Store.Conn.Reconnects()
	if err := t.restore(ctx); err != nil {
		return fmt.Errorf("restore: %w", err)
	}
	group, ctx := errgroup.WithContext(ctx)
	cursor := t.cursor
	group.Go(func() error { return t.Store.Dispatch.ReadInputs(ctx, cursor, t.inputs) })
	group.Go(func() error { return t.loop(ctx, reconnects) })
	return group.Wait()
}

// restore rebuilds the unfinished jobs from their journals.
func (t *leader) restore(ctx context.Context) (err error) {
	t.cursor, err = t.Store.Dispatch.LastCheckpoint(ctx)
	if err != nil {
		return err
	}
	ids, err := t.Store.Jobs.IDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		summary, err := t.Store.Jobs.Summary(ctx, id)
		if err != nil {
			return err
		}
		if summary != nil {
			continue
		}
		record, err := t.Store.Jobs.Record(ctx, id)
		if err != nil {
			return err
		}
		if err := t.open(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// open takes up a job where its journal ends.
func (t *leader) open(ctx context.Context, record *message.JobRecord) error {
	j := newJob(record)
	var err error
	j.journal, err = t.Store.Dispatch.OpenJournal(ctx, j.spec.ID, func(data []byte) error {
		var e entry
		if err := json.Unmarshal(data, &e); err != nil {
			return err
		}
		j.replay(e)
		return nil
	})
	if err != nil {
		return fmt.Errorf("open the journal of %s: %w", j.spec.ID, err)
	}
	j.attach(t.sched)
	t.jobs[j.spec.ID], t.touched[j] = j, true
	return nil
}

func (t *leader) loop(ctx context.Context, reconnects uint64) error {
	// Nothing may be released, or ended, before it is known what workers hold.
	if err := t.sweep(ctx); err != nil {
		return err
	}
	if err := t.survey(ctx); err != nil {
		return err
	}
	t.janitor.leading.Store(true)
	defer t.janitor.leading.Store(false)
	t.Logger.InfoContext(ctx, "dispatching", "jobs", len(t.jobs))
	defer t.Stats.update(false, nil)

	tick, sweep := time.NewTicker(tickInterval), time.NewTicker(t.SweepInterval)
	defer tick.Stop()
	defer sweep.Stop()
	for {
		if t.Store.Conn.Reconnects() != reconnects {
			return streams.ErrReconnected
		}
		if err := t.finishJobs(ctx); err != nil {
			return err
		}
		wake, err := t.release(ctx)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case in := <-t.inputs:
			err = t.handleBatch(ctx, in)
		case <-wake:
		case <-tick.C:
			err = t.tick(ctx)
		case <-sweep.C:
			if len(t.jobs) > 0 || t.cursor != t.swept {
				err = t.sweep(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

// handleBatch handles in and the inputs waiting behind it, and commits.
func (t *leader) handleBatch(ctx context.Context, in store.Input) error {
	for n := 1; ; n++ {
		if err := t.handle(ctx, in); err != nil {
			return err
		}
		if n == maxBatch || len(t.inputs) == 0 {
			return t.commit(ctx)
		}
		in = <-t.inputs
	}
}

func (t *leader) handle(ctx context.Context, in store.Input) error {
	t.cursor = in.Seq
	if submission, ok := in.Body.(*store.Submission); ok {
		return t.admit(ctx, in, submission)
	}
	// A term rereads the inputs since the last checkpoint, and some are in the journal.
	j := t.jobs[in.Job]
	if j == nil || in.Seq <= j.cursor {
		return nil
	}
	j.cursor, t.touched[j] = in.Seq, true
	switch body := in.Body.(type) {
	case *store.Tally:
		j.onResult(parseTaskID(in.Task), body)
	case *message.Halt:
		j.onHalt(body, in.Time)
	case *message.Step:
		if duplicate := j.onStep(parseTaskID(in.Task), body, time.Now()); duplicate != nil {
			return t.putDuplicate(ctx, j, duplicate)
		}
	}
	return nil
}

// commit writes the pending changes to the journals.
func (t *leader) commit(ctx context.Context) error {
	for j := range t.touched {
		if len(j.pending) == 0 {
			continue
		}
		if err := j.writeEntry(ctx); err != nil {
			return err
		}
	}
	return nil
}

// writeEntry adds the job's cursor and its pending changes to its journal.
func (j *job) writeEntry(ctx context.Context) error {
	data, err := json.Marshal(entry{j.cursor, j.pending})
	if err != nil {
		return err
	}
	if err := j.journal.Append(ctx, data); err != nil {
		return err
	}
	j.pending, j.unreported = nil, true
	return nil
}

// commitIfLarge commits while j is being admitted, so that a million tasks are never in memory twice.
func (t *leader) commitIfLarge(ctx context.Context, j *job) error {
	if len(j.pending) < admitSlice {
		return nil
	}
	return t.commit(ctx)
}

// release hands out what may run now. The channel fires when more may.
func (t *leader) release(ctx context.Context) (<-chan time.Time, error) {
	// After a stall another may lead, and a ticket from here would run its task twice.
	if !t.lease.Fresh() {
		return nil, nil
	}
	now := time.Now()
	released, next := t.sched.release(now)
	var wake <-chan time.Time
	if !next.IsZero() {
		wake = time.After(next.Sub(now))
	}
	if len(released) == 0 {
		return wake, nil
	}
	tickets := make([]message.Ticket, len(released))
	for i, task := range released {
		tickets[i] = task.ticket()
		tickets[i].Host = task.job().hostOf(task, now)
	}
	return wake, t.Store.Tickets.Release(ctx, tickets)
}

// finishJobs stores the summaries of the jobs that have ended.
func (t *leader) finishJobs(ctx context.Context) error {
	defer clear(t.touched)
	for j := range t.touched {
		if err := t.addFinalTasks(ctx, j); err != nil {
			return err
		}
		if !j.ended() {
			continue
		}
		summary := j.finalSummary(time.Now())
		if _, err := t.Store.Jobs.PutSummary(ctx, &summary); err != nil {
			return err
		}
		j.detach()
		delete(t.jobs, j.spec.ID)
		t.logEnd(ctx, &summary)
	}
	return nil
}

// addFinalTasks removes a job's corrected results. If it has run out of tasks, it makes
// those that come last: for the pages of the earlier job, and then for audits.
func (t *leader) addFinalTasks(ctx context.Context, j *job) error {
	if err := t.removeReplaced(ctx, j); err != nil {
		return err
	}
	if j.ended() && j.halt == nil && j.awaitsRecheck() {
		if err := t.recheck(ctx, j); err != nil {
			return err
		}
	}
	if !j.ended() || j.halt != nil {
		return nil
	}
	j.auditLastStretches()
	return t.commit(ctx)
}

func (t *leader) logEnd(ctx context.Context, s *tasks.Summary) {
	log := t.Logger.With("job", s.Job, "status", s.Status, "tasks", s.Tasks, "complete", s.Complete)
	if s.Incomplete != nil {
		log = log.With("cause", s.Incomplete.Message)
	}
	log.InfoContext(ctx, "job ended")
}
