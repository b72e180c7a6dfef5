package dispatcher

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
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

// A leader is a dispatcher's state from when it gets the lease until it loses that or fails. One goroutine runs it.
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

	parked      map[uint64]bool // the receipts of the drafts that are being checked
	parkedBytes int
	unparked    chan *draft
	checking    sync.WaitGroup
	starting    []*start

	hadRoom time.Time // when the store was last found to have room
}

func newLeader(cfg Config, lease *store.Lease, janitor *janitor) *leader {
	return &leader{
		Config: cfg, lease: lease, janitor: janitor, inputs: make(chan store.Input, maxBatch),
		jobs: map[string]*job{}, touched: map[*job]bool{}, sched: newScheduler(cfg.Rate, cfg.Concurrency),
		parked: map[uint64]bool{}, unparked: make(chan *draft, maxParked),
	}
}

// run returns only with an error.
func (l *leader) run(ctx context.Context) error {
	reconnects := l.Store.Conn.Reconnects()
	if err := l.restore(ctx); err != nil {
		return fmt.Errorf("restore: %w", err)
	}
	defer l.checking.Wait()
	defer l.dropStarts()
	group, ctx := errgroup.WithContext(ctx)
	cursor := l.cursor
	group.Go(func() error { return l.Store.Dispatch.ReadInputs(ctx, cursor, l.inputs) })
	group.Go(func() error { return l.loop(ctx, reconnects) })
	return group.Wait()
}

// restore rebuilds the unfinished jobs from their journals.
func (l *leader) restore(ctx context.Context) (err error) {
	l.cursor, err = l.Store.Dispatch.LastCheckpoint(ctx)
	if err != nil {
		return err
	}
	ids, err := l.Store.Jobs.IDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		summary, err := l.Store.Jobs.Summary(ctx, id)
		if err != nil {
			return err
		}
		if summary != nil {
			continue
		}
		record, err := l.Store.Jobs.Record(ctx, id)
		if err != nil {
			return err
		}
		if err := l.open(ctx, record); err != nil {
			return err
		}
	}
	return nil
}

// open takes up a job where its journal ends.
func (l *leader) open(ctx context.Context, record *message.JobRecord) error {
	if err := l.Store.Deliveries.OrderOwn(ctx, record); err != nil {
		return err
	}
	j := newJob(record)
	var err error
	j.journal, err = l.Store.Dispatch.OpenJournal(ctx, j.spec.ID, func(data []byte) error {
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
	if j.cursor != 0 { // or its start does, once it has all its first tasks
		j.attach(l.sched)
	}
	l.jobs[j.spec.ID], l.touched[j] = j, true
	return nil
}

func (l *leader) loop(ctx context.Context, reconnects uint64) error {
	// Nothing may be released, or ended, before it is known what workers hold.
	if err := l.sweep(ctx); err != nil {
		return err
	}
	if err := l.survey(ctx); err != nil {
		return err
	}
	l.janitor.leading.Store(true)
	defer l.janitor.leading.Store(false)
	l.Logger.InfoContext(ctx, "dispatching", "jobs", len(l.jobs))
	defer l.Stats.update(false, nil)

	tick, sweep := time.NewTicker(tickInterval), time.NewTicker(l.SweepInterval)
	defer tick.Stop()
	defer sweep.Stop()
	for {
		if l.Store.Conn.Reconnects() != reconnects {
			return streams.ErrReconnected
		}
		if err := l.finishJobs(ctx); err != nil {
			return err
		}
		wake, err := l.release(ctx)
		if err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			err = context.Cause(ctx)
		case in := <-l.inputs:
			err = l.handleBatch(ctx, in)
		case d := <-l.unparked:
			err = l.unpark(ctx, d)
		case <-l.startsWaiting():
			err = l.runNextSlice()
		case <-wake:
		case <-tick.C:
			err = l.tick(ctx)
		case <-sweep.C:
			if len(l.jobs) > 0 || l.cursor != l.swept {
				err = l.sweep(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
}

// handleBatch handles in and the inputs waiting behind it, and commits.
func (l *leader) handleBatch(ctx context.Context, in store.Input) error {
	for n := 1; ; n++ {
		if err := l.handle(ctx, in); err != nil {
			return err
		}
		if n == maxBatch || len(l.inputs) == 0 {
			return l.commit(ctx)
		}
		in = <-l.inputs
	}
}

func (l *leader) handle(ctx context.Context, in store.Input) error {
	l.cursor = in.Seq
	if _, ok := in.Body.(*store.Submission); ok {
		return l.admit(ctx, in)
	}
	// A new leader rereads the inputs since the last checkpoint, and some are in the journal.
	j := l.jobs[in.Job]
	if j == nil || in.Seq <= j.cursor {
		return nil
	}
	if j.cursor == 0 { // none of its tasks has run yet
		if _, isHalt := in.Body.(*message.Halt); isHalt {
			j.earlyHalts = append(j.earlyHalts, in)
		}
		return nil
	}
	j.cursor, l.touched[j] = in.Seq, true
	switch body := in.Body.(type) {
	case *store.Tally:
		if err := l.copyToTwins(ctx, j, parseTaskID(in.Task)); err != nil {
			return err
		}
		j.onResult(parseTaskID(in.Task), body)
	case *message.Halt:
		j.onHalt(body, in.Time)
	case *message.Step:
		if duplicate := j.onStep(parseTaskID(in.Task), body, time.Now()); duplicate != nil {
			return l.putDuplicate(ctx, j, duplicate)
		}
	}
	return nil
}

// commit writes the pending changes to the journals.
func (l *leader) commit(ctx context.Context) error {
	for j := range l.touched {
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

// release hands out what may run now. The channel fires when more may.
func (l *leader) release(ctx context.Context) (<-chan time.Time, error) {
	// After a stall another may lead, and a ticket from here would run its task twice.
	if !l.lease.Fresh() {
		return nil, nil
	}
	now := time.Now()
	released, next := l.sched.release(now)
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
		tickets[i].Session = sessionOf(task)
	}
	return wake, l.Store.Tickets.Release(ctx, tickets)
}

// finishJobs stores the summaries of the jobs that have ended.
func (l *leader) finishJobs(ctx context.Context) error {
	defer clear(l.touched)
	for j := range l.touched {
		if j.cursor == 0 {
			continue
		}
		if err := l.addFinalTasks(ctx, j); err != nil {
			return err
		}
		if !j.ended() {
			continue
		}
		if err := l.Store.Jobs.EraseKey(ctx, j.spec.ID); err != nil {
			return err
		}
		summary := j.finalSummary(time.Now())
		if err := l.Store.Jobs.AddUnreportedUsage(ctx, j.spec, &summary); err != nil {
			return err
		}
		if _, err := l.Store.Jobs.PutSummary(ctx, &summary); err != nil {
			return err
		}
		j.detach()
		delete(l.jobs, j.spec.ID)
		l.logEnd(ctx, &summary)
	}
	return nil
}

// addFinalTasks removes a job's corrected results. If it has run out of tasks, it starts
// those that come last: the pages of the earlier job, then those that were deferred, and then audits.
func (l *leader) addFinalTasks(ctx context.Context, j *job) error {
	if err := l.removeReplaced(ctx, j); err != nil {
		return err
	}
	if j.isIdle() && j.awaitsRecheck() {
		if err := l.recheck(ctx, j); err != nil {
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

func (l *leader) logEnd(ctx context.Context, s *tasks.Summary) {
	log := l.Logger.With("job", s.Job, "status", s.Status, "tasks", s.Tasks, "complete", s.Complete)
	if s.Incomplete != nil {
		log = log.With("cause", s.Incomplete.Message)
	}
	log.InfoContext(ctx, "job ended")
}
