package dispatcher

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A janitor removes the jobs whose retention is over. It works for the leader,
// and for anyone when the store is so full that no lease can be written.
type janitor struct {
	Config
	leading atomic.Bool
	// admissionLock is held to admit a job and to unlist some, so that no job is accepted
	// on the strength of an earlier one that is just going.
	admissionLock chan struct{}

	ended map[uint64]*store.Footprint // by receipt; they never change
}

func newJanitor(cfg Config) *janitor {
	return &janitor{Config: cfg, admissionLock: make(chan struct{}, 1), ended: map[uint64]*store.Footprint{}}
}

func (j *janitor) run(ctx context.Context) {
	interval := min(max(j.Retention/4, 100*time.Millisecond), time.Minute)
	for j.Retention > 0 && stopwatch.Sleep(ctx, interval) == nil {
		if !j.leading.Load() && !j.Store.Conn.Full() {
			continue
		}
		if err := j.pass(ctx); err != nil && ctx.Err() == nil {
			j.Logger.WarnContext(ctx, "could not remove the jobs that have expired", "error", err)
		}
	}
}

func (j *janitor) pass(ctx context.Context) error {
	if err := j.survey(ctx); err != nil {
		return err
	}
	if err := j.Store.Dispatch.TrimCheckpoints(ctx); err != nil {
		return err
	}
	due, err := j.withoutUndelivered(ctx, j.due())
	if len(due) == 0 || err != nil {
		return err
	}
	purge, err := j.Store.Expiry.BeginPurge(ctx)
	if err != nil {
		return err
	}
	const batch = 100
	freed := map[string]bool{}
	for some := range slices.Chunk(due, batch) {
		some, err = j.unlist(ctx, purge, some)
		if err != nil {
			return err
		}
		for _, d := range some {
			if err := purge.Remove(ctx, d); err != nil {
				return err
			}
			for _, name := range d.Objects {
				freed[name] = true
			}
			delete(j.ended, d.Receipt)
			if d.Summary.Job != "" {
				j.Logger.InfoContext(ctx, "job expired", "job", d.Summary.Job)
			}
		}
	}
	// A writer may be waiting for room, for as long as it takes a job to expire.
	if err := purge.RemoveStrayChunks(ctx, time.Now().Add(-j.Retention-24*time.Hour)); err != nil {
		return err
	}
	return j.removeShared(ctx, purge, freed)
}

// survey brings ended up to date.
func (j *janitor) survey(ctx context.Context) error {
	receipts, err := j.Store.Expiry.Receipts(ctx)
	if err != nil {
		return err
	}
	ended := make(map[uint64]*store.Footprint, len(receipts))
	for _, receipt := range receipts {
		d := j.ended[receipt]
		if d == nil {
			d, err = j.Store.Expiry.Footprint(ctx, receipt)
			if err != nil {
				return err
			}
		}
		if d != nil {
			ended[receipt] = d
		}
	}
	j.ended = ended
	return nil
}

func (j *janitor) due() []*store.Footprint {
	var summaries []*tasks.Summary
	for _, d := range j.ended {
		summaries = append(summaries, d.Summary)
	}
	expired := lineage.Expired(summaries, time.Now().Add(-j.Retention))
	for _, d := range j.surplus(summaries) {
		expired[d.Summary] = true
	}
	return slices.DeleteFunc(slices.Collect(maps.Values(j.ended)), func(d *store.Footprint) bool { return !expired[d.Summary] })
}

// surplus returns the transient jobs that are not among the latest. summaries are those of all that have ended.
func (j *janitor) surplus(summaries []*tasks.Summary) (transient []*store.Footprint) {
	mayExpire := lineage.Expired(summaries, time.Now())
	for _, d := range j.ended {
		if d.Transient && mayExpire[d.Summary] {
			transient = append(transient, d)
		}
	}
	slices.SortFunc(transient, func(a, b *store.Footprint) int { return cmp.Compare(a.Receipt, b.Receipt) })
	return transient[:max(len(transient)-j.MaxTransient, 0)]
}

// withoutUndelivered leaves out the jobs whose results a destination still waits for.
func (j *janitor) withoutUndelivered(ctx context.Context, due []*store.Footprint) (delivered []*store.Footprint, err error) {
	for _, d := range due {
		summary := *d.Summary
		if summary.Job != "" {
			if err := j.Store.Deliveries.Report(ctx, &summary); err != nil {
				return nil, err
			}
		}
		if !summary.HasPendingDelivery() {
			delivered = append(delivered, d)
		}
	}
	return delivered, nil
}

// running returns the records of the jobs that had not ended at the last survey.
func (j *janitor) running(ctx context.Context) (records []*message.JobRecord, err error) {
	ids, err := j.Store.Jobs.IDs(ctx)
	ended := map[string]bool{}
	for _, d := range j.ended {
		ended[d.Summary.Job] = true
	}
	for i := 0; i < len(ids) && err == nil; i++ {
		var record *message.JobRecord
		if !ended[ids[i]] {
			record, err = j.Store.Jobs.Record(ctx, ids[i])
		}
		if record != nil {
			records = append(records, record)
		}
	}
	return records, err
}

// unlist takes the first step for the ended jobs that no running job builds on, and returns them.
func (j *janitor) unlist(ctx context.Context, purge *store.Purge, due []*store.Footprint) ([]*store.Footprint, error) {
	leave, err := j.lockAdmission(ctx)
	if err != nil {
		return nil, err
	}
	defer leave()
	due, err = j.withoutUndelivered(ctx, due) // one may have been ordered since the pass began
	if err != nil {
		return nil, err
	}
	needed, err := j.Store.Jobs.BuiltOn(ctx)
	due = slices.DeleteFunc(due, func(d *store.Footprint) bool { return needed[d.Summary.Job] })
	for i := 0; i < len(due) && err == nil; i++ {
		err = purge.Unlist(ctx, due[i])
	}
	return due, err
}

// lockAdmission waits for an admission to end, unless that is itself waiting for room.
func (j *janitor) lockAdmission(ctx context.Context) (leave func(), err error) {
	for !j.Store.Conn.Full() {
		select {
		case j.admissionLock <- struct{}{}:
			return func() { <-j.admissionLock }, nil
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		case <-time.After(time.Second):
		}
	}
	return func() {}, nil
}

// removeShared removes the inputs and submissions that no job or schedule has. One that no
// job has had may be for a job that is yet to be admitted, and gets more time.
func (j *janitor) removeShared(ctx context.Context, purge *store.Purge, freed map[string]bool) error {
	running, err := j.running(ctx)
	if err != nil {
		return err
	}
	used := map[string]bool{}
	keep := func(names []string) {
		for _, name := range names {
			used[name] = true
		}
	}
	for _, d := range j.ended {
		keep(d.Objects)
	}
	for _, record := range running {
		names, err := j.Store.Expiry.SharedObjects(ctx, record.Receipt, record)
		if err != nil {
			return err
		}
		keep(names)
	}
	schedules, err := j.Store.Schedules.List(ctx)
	if err != nil {
		return err
	}
	for _, schedule := range schedules {
		keep(append(schedule.Inputs, schedule.JobObject))
	}
	return purge.RemoveShared(ctx, func(name string, sent time.Time) bool {
		age := time.Since(sent)
		return !used[name] && age > j.Retention && (freed[name] || age > time.Hour && j.leading.Load())
	})
}
