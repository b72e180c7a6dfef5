package dispatcher

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
)

// A snapshot is taken when the work since the last one is this fraction of the job's links. So its cost
// for a URL does not grow with the job, and neither does the share of the journal that a takeover replays.
const snapshotEvery = 6

// foldAfterBytes is the size at which a job of few pages is folded too.
// To purge some of a job, NATS reads all that it has of it into memory.
const foldAfterBytes = 24 << 20

// A keeper does a job's work in the background: it indexes the segments of the jobs that it builds on, folds
// its own log, and stores its snapshots. A small job's keeper starts no goroutine.
type keeper struct {
	index     *store.Index  // nil until it is needed
	journaled atomic.Uint64 // the cursor in the journal's last entry

	inputBytes   int           // of the results and steps that this leader has read
	mustFold     bool          // the log has segments already
	foldNow      chan struct{} // closed when the job has enough results
	isFolding    bool
	snapshotWork int // the job's work when the last snapshot was begun
	isUploading  atomic.Bool

	ctx     context.Context //nolint:containedctx // it is the life of the keeper's goroutines, which start at different times
	cancel  context.CancelFunc
	running sync.WaitGroup
}

// indexes has the indexes of a leader's jobs, for the goroutine that answers lookups.
type indexes struct {
	mu    sync.RWMutex
	byJob map[string]*store.Index

	serving     sync.Once
	stopServing func() // nil until some job has a segment
}

func (x *indexes) with(job string, use func(*store.Index)) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	if index := x.byJob[job]; index != nil {
		use(index)
	}
}

func (x *indexes) set(job string, index *store.Index) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.byJob[job] = index
	if index == nil {
		delete(x.byJob, job)
	}
}

func (l *leader) serveLookups() {
	l.indexes.serving.Do(func() {
		stop, err := l.dispatch.ServeLookups(l.lease, l.indexes.with)
		if err == nil { // or the connection is closed
			l.indexes.stopServing = stop
		}
	})
}

// keep starts what a job's keeper has become due to do.
func (l *leader) keep(j *job) {
	k := &j.keeper
	shouldFold := k.mustFold || j.summary.Tasks > l.SpillAfter || k.inputBytes > foldAfterBytes || !j.spill.disk.IsEmpty()
	if k.index == nil && (shouldFold || len(j.readsFrom()) > 0) {
		k.index, k.foldNow = store.NewIndex(j.spill.disk, l.Logger, l.serveLookups), make(chan struct{})
		l.indexes.set(j.spec.ID, k.index)
		onIndexed := func() {}
		if len(j.readsFrom()) > 0 {
			j.indexing.used++
			onIndexed = sync.OnceFunc(func() { l.announceIndex(k.ctx, j) })
		}
		k.start(l.background, func(ctx context.Context) {
			l.keepUp(ctx, "folding a job's log again", func(ctx context.Context) error { return l.fold(ctx, j, onIndexed) })
		})
	}
	if shouldFold && !k.isFolding {
		k.isFolding = true
		close(k.foldNow)
	}
}

// readsFrom lists the earlier jobs in which workers look for single messages.
func (j *job) readsFrom() []string {
	if j.record.From == "" || j.record.HoldsSource {
		return j.record.Since
	}
	return append([]string{j.record.From}, j.record.Since...)
}

func (k *keeper) start(parent context.Context, run func(context.Context)) {
	if k.ctx == nil {
		k.ctx, k.cancel = context.WithCancel(parent)
	}
	k.running.Go(func() { run(k.ctx) })
}

func (l *leader) indexEarlierJobs(ctx context.Context, j *job) error {
	for _, earlier := range j.readsFrom() {
		if err := j.keeper.index.AddJob(ctx, l.Store, earlier); err != nil {
			return err
		}
	}
	return nil
}

// announceIndex has the leader release a job's tasks.
func (l *leader) announceIndex(ctx context.Context, j *job) {
	select {
	case l.indexed <- j:
	case <-ctx.Done():
	}
}

// fold runs beside the leader, and so reads only what never changes of a job. It returns only with an error.
func (l *leader) fold(ctx context.Context, j *job, onIndexed func()) error {
	k := &j.keeper
	err := l.indexEarlierJobs(ctx, j)
	onIndexed() // after an error too, or the job would wait for as long as that lasts
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-k.foldNow:
	}
	folder := &store.Folder{Log: j.log, Index: k.index, Journaled: k.journaled.Load, MayPurge: l.lease.Fresh}
	return folder.Run(ctx)
}

// saveIfDue must be called between two entries of the journal. It reports whether it has saved the job.
func (l *leader) saveIfDue(ctx context.Context, j *job, place store.Place) bool {
	if !j.isDueToSave() {
		return false
	}
	err := j.save(ctx, place)
	if err != nil && ctx.Err() == nil {
		l.Logger.WarnContext(ctx, "a job's frontier stays in memory; make room in TRAWL_DATA_DIR", "job", j.spec.ID, "error", err)
	}
	return err == nil
}

// snapshotIfDue must be called right after a save.
func (l *leader) snapshotIfDue(j *job) {
	k, work := &j.keeper, j.spill.work
	if l.Store.Conn.IsEphemeral() { // the store is on the same disk
		return
	}
	if work-k.snapshotWork < j.spill.links/snapshotEvery || k.isUploading.Swap(true) {
		return
	}
	k.snapshotWork = work
	k.start(l.background, func(ctx context.Context) {
		defer k.isUploading.Store(false)
		err := j.spill.disk.Freeze(func(dir string) error { return j.log.PutSnapshot(ctx, dir, work) })
		if err != nil && ctx.Err() == nil {
			l.Logger.WarnContext(ctx, "could not store a job's snapshot", "job", j.spec.ID, "error", err)
		}
	})
}

// stopKeeper waits for a job's goroutines, and closes its disk. A disk that has failed is removed,
// with the snapshot that may have the same damage, so that the next leader starts from the journal.
func (l *leader) stopKeeper(j *job) {
	if k := &j.keeper; k.cancel != nil {
		k.cancel()
		k.running.Wait()
	}
	l.indexes.set(j.spec.ID, nil)
	j.spill.disk.Close()
	if j.spill.err == nil {
		return
	}
	// If these fail, the next leader finds the same fault and comes here too.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(l.background), time.Second)
	defer cancel()
	_ = diskmap.Remove(j.spill.disk.Dir())
	_ = j.log.RemoveSnapshot(ctx)
}
