package dispatcher

import (
	"container/heap"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// minTickets is the depth of the ready stream for a role with no workers yet.
	minTickets = 8
	// minBacklog is how far a job's mappers may always run ahead of its agent workers.
	minBacklog = 64
	// maxNap bounds how long a lane waits without looking at the rates again.
	maxNap = time.Second
)

// A scheduler decides which task is released next. Tasks wait in lanes, one for
// each job, domain and role. Lanes take turns, so neither a large job nor a
// slow domain holds up the rest. It does no I/O and reads no clock.
type scheduler struct {
	rules       ratelimit.Rules
	rate        float64
	concurrency int

	roles   map[queue.Role]*role
	domains map[string]*domain
	lanes   map[laneKey]*lane
	out     map[*task]bool // released, and not yet answered

	now   time.Time // of the last release
	turns uint64
}

type role struct {
	ready    laneHeap
	out, cap int
}

type domain struct {
	window gate // the tasks at work on it
	last   time.Time
	lanes  int
}

// A gate counts something that is limited, and holds the lanes that wait for it to fall.
type gate struct {
	used    int
	waiting []*lane
}

type laneKey struct {
	job    *job
	role   queue.Role
	domain string // empty for tasks that will not touch their site
}

// A lane is a line of tasks. While it has any, it is in its role's heap or at a gate.
type lane struct {
	laneKey
	queue  []*task // may hold tasks that have been removed or adopted since
	tasks  int     // waiting or out
	active bool    // in the heap or at a gate
	last   time.Time

	due  time.Time
	turn uint64
}

func newScheduler(rate float64, concurrency int) *scheduler {
	s := &scheduler{
		rate: rate, concurrency: concurrency,
		roles: map[queue.Role]*role{}, domains: map[string]*domain{}, lanes: map[laneKey]*lane{}, out: map[*task]bool{},
	}
	for _, name := range queue.Roles() {
		s.roles[name] = &role{cap: minTickets}
	}
	return s
}

// setSlots keeps a role's tickets near twice its slots: enough that no worker
// idles, and few enough that a new job is not queued behind an old one.
func (s *scheduler) setSlots(name queue.Role, slots int) {
	s.roles[name].cap = max(minTickets, 2*slots)
}

// add puts t at the end of its lane.
func (s *scheduler) add(t *task) {
	key := laneKey{job: t.job(), role: t.need.Role()}
	if t.need != queue.NeedModel || key.job.spec.Kind == tasks.KindAgent {
		key.domain = weburl.Domain(parseCanonical(t.target()).Hostname())
	}
	l := s.lanes[key]
	if l == nil {
		l = &lane{laneKey: key}
		s.lanes[key] = l
		if s.domains[key.domain] == nil {
			s.domains[key.domain] = &domain{}
		}
		s.domains[key.domain].lanes++
	}
	t.lane = l
	l.queue = append(l.queue, t)
	l.tasks++
	if t.isBacklog() {
		key.job.backlog.used++
	}
	if !l.active {
		s.toBack(l)
	}
}

func (t *task) isBacklog() bool { return t.stage > 0 && t.need.Role() == queue.AgentWorker }

// remove forgets t, whether it is waiting or out.
func (s *scheduler) remove(t *task) {
	l := t.lane
	if l == nil {
		return
	}
	t.lane = nil
	d := s.domains[l.domain]
	if s.out[t] {
		delete(s.out, t)
		s.roles[l.role].out--
		l.job.released--
		s.leave(&d.window)
	}
	if t.isBacklog() {
		s.leave(&l.job.backlog)
	}
	if l.tasks--; l.tasks == 0 {
		delete(s.lanes, l.laneKey)
		if d.lanes--; d.lanes == 0 {
			delete(s.domains, l.domain)
		}
	}
}

// leave lets the lanes at g try again. They keep their turns, so the one that
// has waited longest goes first.
func (s *scheduler) leave(g *gate) {
	g.used--
	for _, l := range g.waiting {
		heap.Push(&s.roles[l.role].ready, l)
	}
	g.waiting = nil
}

// adopt counts t as released.
func (s *scheduler) adopt(t *task) {
	if l := t.lane; l != nil && !s.out[t] {
		s.out[t] = true
		s.roles[l.role].out++
		s.domains[l.domain].window.used++
		l.job.released++
	}
}

// release returns the tasks that may start at now, and the time at which to ask
// again. That is zero if only a new input can change the answer.
func (s *scheduler) release(now time.Time) (released []*task, wake time.Time) {
	s.now = now
	for {
		r := s.nextRole()
		if r == nil {
			return released, time.Time{}
		}
		l := r.ready[0]
		if l.due.After(now) {
			return released, l.due
		}
		heap.Pop(&r.ready)
		if t := s.serve(l); t != nil {
			released = append(released, t)
		}
	}
}

// nextRole returns the role whose first lane is foremost, of those with room.
func (s *scheduler) nextRole() (next *role) {
	for _, r := range s.roles {
		if len(r.ready) > 0 && r.out < r.cap && (next == nil || r.ready[0].before(next.ready[0])) {
			next = r
		}
	}
	return next
}

// serve releases the first task of l if it may go, and puts l where it waits next.
func (s *scheduler) serve(l *lane) *task {
	for len(l.queue) > 0 && (l.queue[0].lane != l || s.out[l.queue[0]]) {
		l.queue = l.queue[1:]
	}
	if len(l.queue) == 0 || l.job.halt != nil {
		l.queue, l.active = nil, false
		return nil
	}

	d := s.domains[l.domain]
	if l.role == queue.Mapper && l.job.backlog.used >= max(minBacklog, 2*s.roles[queue.AgentWorker].cap) {
		l.job.backlog.waiting = append(l.job.backlog.waiting, l)
		return nil
	}
	if l.domain != "" {
		if d.window.used >= s.concurrency {
			d.window.waiting = append(d.window.waiting, l)
			return nil
		}
		wait := max(
			d.last.Add(s.rules.Limit(l.domain, s.rate).Interval()).Sub(s.now),
			l.last.Add(ratelimit.Limit{Rate: l.job.spec.Rate}.Interval()).Sub(s.now),
		)
		if wait > 0 {
			l.due = s.now.Add(min(wait, maxNap))
			heap.Push(&s.roles[l.role].ready, l)
			return nil
		}
	}

	t := l.queue[0]
	l.queue = l.queue[1:]
	s.adopt(t)
	d.last, l.last = s.now, s.now
	s.toBack(l)
	return t
}

// toBack puts l behind every lane that is ready.
func (s *scheduler) toBack(l *lane) {
	s.turns++
	l.active, l.due, l.turn = true, s.now, s.turns
	heap.Push(&s.roles[l.role].ready, l)
}

func (l *lane) before(other *lane) bool {
	if l.due.Equal(other.due) {
		return l.turn < other.turn
	}
	return l.due.Before(other.due)
}

// A laneHeap is a [heap.Interface] with the next lane to serve on top.
type laneHeap []*lane

func (h *laneHeap) Len() int           { return len(*h) }
func (h *laneHeap) Less(i, j int) bool { return (*h)[i].before((*h)[j]) }
func (h *laneHeap) Swap(i, j int)      { (*h)[i], (*h)[j] = (*h)[j], (*h)[i] }
func (h *laneHeap) Push(l any)         { *h = append(*h, l.(*lane)) }

func (h *laneHeap) Pop() any {
	last := len(*h) - 1
	l := (*h)[last]
	(*h)[last], *h = nil, (*h)[:last]
	return l
}
