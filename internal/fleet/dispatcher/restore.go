package dispatcher

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// restore rebuilds the shard's parts of the unfinished jobs.
func (l *leader) restore(ctx context.Context) (err error) {
	l.cursor, err = l.dispatch.LastCheckpoint(ctx)
	if err != nil {
		return err
	}
	ids, err := l.dispatch.JobIDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range ids {
		record, err := l.runningRecord(ctx, id)
		if record != nil && slices.Contains(record.AllParts(), l.shard) {
			err = l.reopen(ctx, record)
		}
		if err != nil {
			return err
		}
	}
	for _, j := range l.jobs {
		l.keep(j)
	}
	return nil
}

// runningRecord returns nil for a job that has ended or expired.
func (cfg *Config) runningRecord(ctx context.Context, id string) (*message.JobRecord, error) {
	if hasEnded, err := cfg.Store.Jobs.HasEnded(ctx, id); hasEnded || err != nil {
		return nil, err
	}
	return cfg.Store.Jobs.Record(ctx, id)
}

// open takes up the shard's part of a new job.
func (l *leader) open(ctx context.Context, record *message.JobRecord) error {
	if erased := l.jobs[record.Spec.ID]; erased != nil { // a part that has yet to hear of its job's end
		if err := l.forget(ctx, erased); err != nil {
			return err
		}
	}
	if err := l.openFrom(ctx, record, l.newDisk(record)); err != nil {
		return err
	}
	l.keep(l.jobs[record.Spec.ID])
	return nil
}

// reopen takes up a job where its journal ends. It starts from this dispatcher's disk or from the
// snapshot, whichever has come further. Failing that, it replays the whole journal.
func (l *leader) reopen(ctx context.Context, record *message.JobRecord) error {
	log := l.Store.LogOf(record, l.shard)
	snapshot, err := log.Snapshot(ctx)
	if err != nil {
		return err
	}
	disk := l.ownDisk(record)
	if snapshot != nil && snapshot.Work > disk.saved.Work {
		if fetched, err := l.fetchDisk(ctx, record, snapshot); err == nil {
			disk.discard()
			disk = fetched
		} else if ctx.Err() == nil {
			l.Logger.WarnContext(ctx, "passed over a job's snapshot", "job", record.Spec.ID, "error", err)
		}
	}
	err = l.openFrom(ctx, record, disk)
	if errors.Is(err, store.ErrOtherJournal) || errors.Is(err, errDisk) {
		l.Logger.WarnContext(ctx, "replaying a job's whole journal", "job", record.Spec.ID, "error", err)
		disk.discard()
		err = l.openFrom(ctx, record, l.newDisk(record))
	}
	if err != nil {
		return err
	}
	j := l.jobs[record.Spec.ID]
	if snapshot != nil {
		j.keeper.snapshotWork = snapshot.Work
	}
	j.keeper.mustFold, err = log.IsFolded(ctx)
	if err == nil && j.spans != nil {
		j.lastResult, err = log.LastResult(ctx)
	}
	if err != nil || j.cursor == 0 { // then its start does the rest
		return err
	}
	return l.catchUpOnHalt(ctx, j)
}

// openFrom replays the rest of a job's journal. If it fails, it closes the disk.
func (l *leader) openFrom(ctx context.Context, record *message.JobRecord, disk savedDisk) (err error) {
	defer func() {
		if err != nil {
			disk.Close()
		}
	}()
	if err := l.Store.Deliveries.OrderOwn(ctx, record); err != nil {
		return err
	}
	j := newJob(record, l.shard, newSpill(l.SpillAfter, disk.Map))
	j.log, j.finder = l.Store.LogOf(record, l.shard), l.Store.FinderFor(record, l.shard)
	j.load(disk.saved)
	j.journal, err = j.log.OpenJournal(ctx, disk.saved.Journal, func(data []byte, end store.Place) error {
		var e entry
		if err := streams.Unmarshal(data, &e); err != nil {
			return err
		}
		j.replay(e)
		l.saveIfDue(ctx, j, end)
		return j.diskErr()
	})
	if err != nil {
		return fmt.Errorf("open the journal of %s: %w", j.spec.ID, err)
	}
	j.keeper.journaled.Store(j.cursor)
	if !record.IsAtHome() {
		j.spans, err = j.log.OpenSpans(ctx)
		if err != nil {
			return err
		}
	}
	if j.cursor != 0 { // or its start does, once it has all its first tasks
		j.attach(l.sched)
	}
	l.jobs[j.spec.ID], l.touched[j] = j, true
	return nil
}

var errDisk = errors.New("the disk has failed")

// diskErr returns an error if the job has been told something wrong by its disk.
func (j *job) diskErr() error {
	if j.spill.err == nil {
		return nil
	}
	return fmt.Errorf("%w for the job %s: %w", errDisk, j.spec.ID, j.spill.err)
}

// A savedDisk is a job's disk, with the state that it has.
type savedDisk struct {
	*diskmap.Map
	saved *savedJob
}

func (d savedDisk) discard() {
	d.Close()
	_ = diskmap.Remove(d.Dir()) // or removeEndedDisks does
}

// diskPrefix starts the name of each directory of a job. The time tells it from an earlier job with the same id.
func diskPrefix(record *message.JobRecord) string {
	return fmt.Sprintf("%s.%d.", record.Spec.ID, record.Submitted.UnixNano())
}

// newDisk makes up a name, since another dispatcher on this machine may have the same part open, and be frozen.
func (l *leader) newDisk(record *message.JobRecord) savedDisk {
	name := fmt.Sprintf("%s%d.%s", diskPrefix(record), l.shard, rand.Text()[:8])
	return savedDisk{diskmap.New(filepath.Join(l.Dir, name), l.Logger), &savedJob{}}
}

// ownDisk returns the best that this machine has of a job, which may be a new disk.
func (l *leader) ownDisk(record *message.JobRecord) savedDisk {
	best := l.newDisk(record)
	entries, _ := os.ReadDir(l.Dir) // then there is none
	for _, entry := range entries {
		if !strings.HasPrefix(entry.Name(), fmt.Sprintf("%s%d.", diskPrefix(record), l.shard)) {
			continue
		}
		other, err := l.openDisk(filepath.Join(l.Dir, entry.Name()))
		if err != nil {
			continue
		}
		if other.saved.Work >= best.saved.Work {
			best, other = other, best
		}
		other.discard()
	}
	return best
}

// openDisk removes a directory that is of no use, unless another process has it open.
func (l *leader) openDisk(dir string) (d savedDisk, err error) {
	d.Map, err = diskmap.Open(dir, l.Logger)
	if err == nil {
		d.saved, err = readSaved(d.Map)
	}
	if err != nil {
		d.discard()
	}
	return d, err
}

func (l *leader) fetchDisk(ctx context.Context, record *message.JobRecord, snapshot *store.Snapshot) (savedDisk, error) {
	empty := l.newDisk(record)
	if err := l.Store.LogOf(record, l.shard).FetchSnapshot(ctx, snapshot, empty.Dir()); err != nil {
		empty.discard()
		return empty, err
	}
	return l.openDisk(empty.Dir())
}

// removeEndedDisks removes what this dispatcher has on disk of the jobs that have ended under another.
func (d *Dispatcher) removeEndedDisks(ctx context.Context) {
	entries, _ := os.ReadDir(d.cfg.Dir) // then there is nothing
	for _, entry := range entries {
		id, rest, _ := strings.Cut(entry.Name(), ".")
		if !tasks.ValidID(id) || strings.Count(rest, ".") != 2 {
			continue
		}
		record, err := d.cfg.runningRecord(ctx, id)
		if err == nil && (record == nil || !strings.HasPrefix(entry.Name(), diskPrefix(record))) {
			_ = diskmap.Remove(filepath.Join(d.cfg.Dir, entry.Name())) // or the next call does
		}
	}
}
