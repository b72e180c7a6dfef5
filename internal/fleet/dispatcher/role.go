package dispatcher

import (
	"cmp"
	"container/heap"
	"time"
)

// A role has the lanes that wait for one kind of worker.
type role struct {
	out, cap int
	suspects semaphore

	ready minHeap[*lane] // by when each may be looked at again
	// crowd has the jobs with lanes that were due while there was no room.
	crowd minHeap[*share]
	turns uint64
}

// A share is one job's part of a role.
type share struct {
	out   int
	parts int     // how many shards the job has tickets in
	line  []*lane // that are due, oldest first
	turn  uint64
	index int // in its role's crowd, or -1
}

func (l *lane) share() *share {
	s := l.job.shares[l.role]
	if s == nil {
		s = &share{index: -1, parts: len(l.job.record.AllParts())}
		l.job.shares[l.role] = s
	}
	return s
}

// count changes the number of tickets that are out for l's job.
func (r *role) count(l *lane, delta int) {
	s := l.share()
	r.out, s.out = r.out+delta, s.out+delta
	if s.index >= 0 {
		heap.Fix(&r.crowd, s.index)
	}
}

// lineUp moves the lanes that are due to their jobs' lines, if they must wait for room.
func (r *role) lineUp(now time.Time) {
	for (r.out >= r.cap || len(r.crowd) > 0) && len(r.ready) > 0 && !r.ready[0].due.After(now) {
		l := r.ready.pop()
		s := l.share()
		s.line = append(s.line, l)
		if s.index < 0 {
			r.join(s)
		}
	}
}

func (r *role) join(s *share) {
	r.turns++
	s.turn = r.turns
	r.crowd.push(s)
}

// first returns the lane to look at next, which may not be due yet, or nil.
func (r *role) first() *lane {
	switch {
	case len(r.crowd) > 0:
		return r.crowd[0].line[0]
	case len(r.ready) > 0:
		return r.ready[0]
	}
	return nil
}

func (r *role) takeFirst() {
	if len(r.crowd) == 0 {
		r.ready.pop()
		return
	}
	s := r.crowd.pop()
	s.line = s.line[1:]
	if len(s.line) > 0 {
		r.join(s)
	}
}

func (s *share) moveTo(index int) { s.index = index }

func (s *share) before(other *share) bool {
	return cmp.Or(cmp.Compare(s.out*s.parts, other.out*other.parts), cmp.Compare(s.turn, other.turn)) < 0
}
