package worker

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/job/condition"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
)

const (
	// maxKnown bounds the jobs that a worker keeps in memory.
	maxKnown = 256
	// HaltSpread is how long after a halt is stored a worker may still start a task
	// of its job. For that long it relies on hearing of one, and does not ask the log.
	HaltSpread = 100 * time.Millisecond
)

// A knownJob is what a worker remembers of a job. The server's lock guards it.
type knownJob struct {
	record        *message.JobRecord
	finders       map[int]*store.Finder                // by shard
	where         func() (*condition.Condition, error) // it compiles on first use
	running       time.Time                            // when it was last found to have no halt
	haltPublished bool                                 // a halt has been published, which the log may yet refuse
	sealer        atomic.Pointer[store.Sealer]         // nil until it is needed
}

// jobOf returns a ticket's job, or nil if that is gone.
func (s *server) jobOf(ctx context.Context, t *message.Ticket) (*knownJob, error) {
	s.mu.Lock()
	// After a reconnect the server may be a new one, on which the id is another job's.
	if epoch := s.Store.Conn.Reconnects(); epoch != s.epoch || len(s.known) > maxKnown {
		s.epoch = epoch
		clear(s.known)
	}
	job := s.known[t.Job]
	s.mu.Unlock()
	if job != nil && t.BelongsTo(job.record) {
		return job, nil
	}

	record, err := s.Store.Jobs.Record(ctx, t.Job)
	if !t.BelongsTo(record) {
		return nil, err
	}
	compile := func() (*condition.Condition, error) { return condition.Compile(record.Spec.Where, record.Spec.Schema) }
	job = &knownJob{record: record, where: sync.OnceValues(compile), finders: map[int]*store.Finder{}}
	for _, shard := range record.AllParts() {
		job.finders[shard] = s.Store.FinderFor(record, shard)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.known[t.Job] = job
	return job, nil
}

// haltOf returns the order to stop a ticket's job, or nil. A mapper's tasks are
// so short that asking for each would be a sixth of their traffic.
func (s *server) haltOf(ctx context.Context, t *message.Ticket, deliveries uint64) (*message.Halt, error) {
	s.mu.Lock()
	job, now := s.known[t.Job], time.Now()
	isRunning := job != nil && !job.haltPublished && now.Sub(job.running) < HaltSpread
	s.mu.Unlock()
	if isRunning && s.Role == message.Mapper && deliveries == 1 {
		return nil, nil
	}

	halt, err := s.Store.Jobs.HaltOf(ctx, t.Job)
	if job != nil && halt == nil && err == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		job.running = now
	}
	return halt, err
}
