package dispatcher

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// startSlice is about how many of a new job's tasks are made, or scheduled, before the other jobs get a turn.
const startSlice = 2000

var errStartDropped = errors.New("the start of a job was dropped")

// A start is the making of a job's first tasks, or of those for an earlier job's pages. It is a coroutine
// of the leader, so a million URLs hold up no other job for longer than a slice, and nothing needs a lock.
type start struct {
	receipt uint64
	// resume runs the next slice, and reports whether there are more. drop ends the start between two.
	resume func() (struct{}, bool)
	drop   func()
	err    error
}

// begin runs the first slice of a job's start, which is all of a small one.
func (l *leader) begin(ctx context.Context, j *job, d *draft) error {
	return l.inSlices(d.Seq, func(makeWay func() error) error {
		j.makeWay = makeWay
		return l.start(ctx, j, d)
	})
}

// inSlices runs work until it first calls makeWay, which returns once the other jobs have had a turn.
// The checkpoint stays before the input at receipt until it has ended.
func (l *leader) inSlices(receipt uint64, work func(makeWay func() error) error) error {
	s := &start{receipt: receipt}
	s.resume, s.drop = iter.Pull(func(yield func(struct{}) bool) {
		s.err = work(func() error {
			if !yield(struct{}{}) {
				return errStartDropped
			}
			return nil
		})
	})
	return l.runSlice(s)
}

// runSlice resumes a start, and puts it at the back of the line unless it has ended.
func (l *leader) runSlice(s *start) error {
	if _, hasMore := s.resume(); hasMore {
		l.starting = append(l.starting, s)
	}
	return s.err
}

// startsWaiting returns a channel that is ready if a start has a slice to run.
func (l *leader) startsWaiting() <-chan struct{} {
	if len(l.starting) == 0 {
		return nil
	}
	ready := make(chan struct{})
	close(ready)
	return ready
}

func (l *leader) runNextSlice() error {
	s := l.starting[0]
	l.starting = l.starting[1:]
	return l.runSlice(s)
}

func (l *leader) dropStarts() {
	for _, s := range l.starting {
		s.drop()
	}
}

// start makes a job's first tasks, and only then lets them run. After a crash, it passes over those that are there.
func (l *leader) start(ctx context.Context, j *job, d *draft) error {
	if j.spec.RetryOf != "" {
		if err := l.inherit(ctx, j); err != nil {
			return err
		}
	}
	if err := l.startURLs(ctx, j, d.urls); err != nil {
		return err
	}
	if err := l.startRows(ctx, j, d.rows); err != nil {
		return err
	}
	j.cursor, l.touched[j] = d.Seq, true
	if err := l.writeEntry(ctx, j); err != nil { // its cursor says that the job has all its first tasks
		return err
	}
	if err := l.announceStart(ctx, j, d); err != nil {
		return err
	}
	for _, in := range j.earlyHalts {
		j.onHalt(in.Body.(*message.Halt), in.Time)
	}
	if err := l.commit(ctx); err != nil {
		return err
	}
	return l.attachInSlices(j)
}

// announceStart has shard 0 give the job its verdict. To any other shard, a halt may have come before its order to start.
func (l *leader) announceStart(ctx context.Context, j *job, d *draft) error {
	if l.shard == 0 {
		return l.confirm(ctx, d)
	}
	return l.catchUpOnHalt(ctx, j)
}

func (l *leader) startURLs(ctx context.Context, j *job, urls []string) error {
	over := map[string]int{}
	if j.spec.WholeArchive {
		pages, err := l.Store.Dispatch.StartsOf(ctx, j.spec.ID)
		if err != nil {
			return err
		}
		urls = startsAmong(j.spec, pages, over)
	}
	for some := range slices.Chunk(urls, startSlice) {
		j.start(some, over)
		if len(some) == startSlice {
			if err := l.endSlice(ctx, j); err != nil {
				return err
			}
		}
	}
	for site, n := range over {
		j.decide(change{Drop: &drop{site, map[tasks.DropReason]int{tasks.DropLimit: n}}})
	}
	return nil
}

// endSlice writes what a start has decided so far, so that a million tasks are never in memory twice, and lets other jobs go on.
func (l *leader) endSlice(ctx context.Context, j *job) error {
	if len(j.pending) > 0 {
		if err := l.writeEntry(ctx, j); err != nil {
			return err
		}
	}
	return j.makeWay()
}

// attachInSlices is [job.attach] for a job that is starting. It may be canceled, and end, between two slices.
func (l *leader) attachInSlices(j *job) error {
	j.sched = l.sched
	for i, t := range j.openTasks() {
		if i > 0 && i%startSlice == 0 {
			if err := j.makeWay(); err != nil || l.jobs[j.spec.ID] != j {
				return err
			}
		}
		j.schedule(t)
	}
	l.touched[j] = true
	return nil
}
