package dispatcher

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
)

const (
	// maxBatch is the most inputs that share one journal write. Fewer do once they have maxBatchLinks.
	maxBatch, maxBatchLinks = 256, 20_000
	// tickInterval paces what need not follow each input: progress, and news of
	// the fleet's size and rules.
	tickInterval = 200 * time.Millisecond
)

// A leader is a dispatcher's state for one shard, from when it gets the lease until it loses that or fails. One goroutine runs it.
type leader struct {
	Config
	shard    int
	dispatch *store.Dispatch
	lease    *store.Lease
	janitor  *janitor // nil but in shard 0
	inputs   chan store.Input
	cursor   uint64 // the last input read
	swept    uint64 // the cursor after the last sweep

	jobs    map[string]*job // the unfinished ones
	touched map[*job]bool   // those that may have changed since the last commit, or ended
	hungry  map[*job]bool   // those with lines to refill
	sched   *scheduler

	background context.Context //nolint:containedctx // the keepers' goroutines outlive the calls that start them
	indexes    indexes
	indexed    chan *job // those whose index has the jobs that they build on

	parked      map[uint64]bool // the receipts of the drafts that are being checked
	parkedBytes int
	unparked    chan *draft
	checking    sync.WaitGroup
	starting    []*start

	hadRoom time.Time // when the store was last found to have room
}

func newLeader(cfg Config, shard int, lease *store.Lease, janitor *janitor) *leader {
	return &leader{
		Config: cfg, shard: shard, dispatch: cfg.Store.Dispatch.Shard(shard), lease: lease, janitor: janitor,
		inputs: make(chan store.Input, maxBatch), sched: newScheduler(cfg.Rate, cfg.Concurrency),
		jobs: map[string]*job{}, touched: map[*job]bool{}, hungry: map[*job]bool{}, indexes: indexes{byJob: map[string]*store.Index{}},
		parked: map[uint64]bool{}, unparked: make(chan *draft, maxParked), indexed: make(chan *job),
	}
}

// run returns only with an error.
func (l *leader) run(ctx context.Context) error {
	l.background = ctx
	defer l.closeJobs()
	reconnects := l.Store.Conn.Reconnects()
	if err := l.restore(ctx); err != nil {
		return fmt.Errorf("restore: %w", err)
	}
	defer l.checking.Wait()
	defer l.dropStarts()
	group, ctx := errgroup.WithContext(ctx)
	cursor := l.cursor
	group.Go(func() error { return l.dispatch.ReadInputs(ctx, cursor, l.inputs) })
	group.Go(func() error { return l.loop(ctx, reconnects) })
	return group.Wait()
}

// closeJobs leaves the jobs' disks for the next leader. A lookup that finds no index would search the segments, so those stop first.
func (l *leader) closeJobs() {
	l.indexes.serving.Do(func() {})
	if stop := l.indexes.stopServing; stop != nil {
		stop()
	}
	for _, j := range l.jobs {
		l.stopKeeper(j)
	}
}

func (l *leader) loop(ctx context.Context, reconnects uint64) error {
	// Nothing may be released, or ended, before it is known what workers hold.
	if err := l.sweep(ctx); err != nil {
		return err
	}
	if err := l.survey(ctx); err != nil {
		return err
	}
	if l.janitor != nil {
		l.janitor.leading.Store(true)
		defer l.janitor.leading.Store(false)
	}
	l.Logger.InfoContext(ctx, "dispatching", "shard", l.shard, "jobs", len(l.jobs))
	defer l.Stats.leave(l.shard)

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
			err = l.handleBatch(ctx, in, wake)
		case d := <-l.unparked:
			err = l.unpark(ctx, d)
		case j := <-l.indexed:
			l.sched.leave(&j.indexing)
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

// handleBatch handles in and the inputs close behind it, and commits. It waits for none once wake, which may be nil, has fired.
func (l *leader) handleBatch(ctx context.Context, in store.Input, wake <-chan time.Time) error {
	linger := l.sched.beginLinger(wake)
	for n, links, hasMore := 1, 0, true; hasMore; n++ {
		if err := l.handle(ctx, in); err != nil {
			return err
		}
		if step, ok := in.Body.(*message.Step); ok {
			links += len(step.Links)
		}
		if n == maxBatch || links >= maxBatchLinks {
			break
		}
		in, hasMore = linger.next(l.inputs)
	}
	return l.commit(ctx)
}

func (l *leader) handle(ctx context.Context, in store.Input) error {
	l.cursor = in.Seq
	j := l.jobs[in.Job]
	switch body := in.Body.(type) {
	case *store.Submission:
		return l.admit(ctx, in)
	case *message.Start:
		return l.onStart(ctx, in, body)
	case *message.Halt:
		if err := l.passHaltOn(ctx, in.Job, body); err != nil {
			return err
		}
	case *store.Tally:
		if j != nil {
			j.lastResult = max(j.lastResult, in.Seq)
		}
	}
	// A new leader rereads the inputs since the last checkpoint, and some are in the journal.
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
	j.keeper.inputBytes += in.Size
	return l.handleOf(ctx, j, in)
}

// handleOf handles an input that is news to a running job.
func (l *leader) handleOf(ctx context.Context, j *job, in store.Input) error {
	switch body := in.Body.(type) {
	case *store.Tally:
		if err := copyToTwins(ctx, j, parseTaskID(in.Task)); err != nil {
			return err
		}
		j.onResult(parseTaskID(in.Task), body)
	case *message.Halt:
		j.onHalt(body, in.Time)
	case *message.PeerNote:
		return l.onPeerNote(ctx, j, body)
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
		if err := j.diskErr(); err != nil {
			return err
		}
		if len(j.pending) == 0 {
			continue
		}
		if err := l.writeEntry(ctx, j); err != nil {
			return err
		}
	}
	return nil
}

// writeEntry adds a job's cursor and its pending changes to its journal.
func (l *leader) writeEntry(ctx context.Context, j *job) error {
	data, err := json.Marshal(entry{j.cursor, j.pending})
	if err := cmp.Or(err, j.diskErr()); err != nil {
		return err
	}
	if err := j.journal.Append(ctx, data); err != nil {
		return err
	}
	j.pending, j.unreported = nil, true
	j.keeper.journaled.Store(j.cursor)
	if l.saveIfDue(ctx, j, j.journal.Place()) {
		l.snapshotIfDue(j)
	}
	return nil
}

// release hands out what may run now. The channel fires when more may.
func (l *leader) release(ctx context.Context) (<-chan time.Time, error) {
	// After a stall another may lead, and a ticket from here would run its task twice.
	if !l.lease.Fresh() {
		return nil, nil
	}
	if err := l.refill(); err != nil {
		return nil, err
	}
	now := time.Now()
	released, next := l.sched.release(now)
	tickets := make([]message.Ticket, len(released))
	for i, task := range released {
		j := task.job()
		tickets[i] = task.ticket()
		tickets[i].Cursor, tickets[i].Host, tickets[i].Session = l.cursor, j.hostOf(task, now), sessionOf(task)
		if j.isHungry() {
			l.hungry[j] = true
		}
	}
	if len(l.hungry) > 0 {
		next = now
	}
	var wake <-chan time.Time
	if !next.IsZero() {
		wake = time.After(next.Sub(now))
	}
	if len(tickets) == 0 {
		return wake, nil
	}
	return wake, l.Store.Tickets.Release(ctx, tickets)
}

func (l *leader) refill() error {
	for j := range l.hungry {
		if j.isHungry() {
			j.refill()
		}
		if err := j.diskErr(); err != nil {
			return err
		}
		if !j.isHungry() {
			delete(l.hungry, j)
		}
	}
	return nil
}
