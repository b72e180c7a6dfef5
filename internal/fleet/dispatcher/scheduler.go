package dispatcher

import (
	"cmp"
	"container/heap"
	"math"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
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
// each job, domain and role. Lanes take turns, so a slow domain holds up no
// other, and jobs on one domain share it. When workers are short, the job that
// has the fewest goes first, however many lanes it has. It does no I/O and reads no clock.
type scheduler struct {
	rules       domainrules.Rules
	rate        float64
	concurrency int

	roles           map[message.Role]*role
	domains         map[string]*domain
	lanes           map[laneKey]*lane
	out             map[*task]bool // released, and not yet answered
	waitingForHuman map[*task]bool // those of them that have waited for a person
	asleep          minHeap[delayedTask]

	now   time.Time // the time of the last call of release
	turns uint64
}

// A delayedTask is a task that belongs to a lane, and joins its line at a later time.
type delayedTask struct {
	task  *task
	stage int
	until time.Time
}

func (delayedTask) moveTo(int) {}

// before wakes the tasks that waited for one host in the order in which they were
// made, but the least tried first, so that each try of the host is with another page.
func (s delayedTask) before(other delayedTask) bool {
	return cmp.Or(s.until.Compare(other.until), cmp.Compare(s.stage, other.stage), cmp.Compare(s.task.order, other.task.order)) < 0
}

type domain struct {
	window   semaphore // the tasks at work on it
	last     time.Time
	lastTask *task // the one released then
	lanes    int
}

// A semaphore counts something that is limited, and holds the lanes that wait for it to fall.
type semaphore struct {
	used    int
	waiting []*lane
}

type laneKey struct {
	job    *job
	role   message.Role
	domain string // empty for tasks that will not touch their site

	suspect bool // its tasks may be what kills workers
}

// A lane is a line of tasks. While it has any, it is with its role or at a semaphore.
type lane struct {
	laneKey
	queue  []*task // may hold tasks that have been removed or adopted since
	tasks  int     // waiting or out
	active bool    // with its role or at a semaphore
	last   time.Time
	resume time.Time // when a pause ends

	due   time.Time
	turn  uint64
	index int // in its role's heap, or -1
}

func newScheduler(rate float64, concurrency int) *scheduler {
	s := &scheduler{
		rate: rate, concurrency: concurrency,
		roles: map[message.Role]*role{}, domains: map[string]*domain{}, lanes: map[laneKey]*lane{},
		out: map[*task]bool{}, waitingForHuman: map[*task]bool{},
	}
	for _, name := range message.Roles() {
		s.roles[name] = &role{cap: minTickets}
	}
	return s
}

// setSlots keeps a role's tickets near twice its slots: enough that no worker
// idles, and few enough that a new job is not queued behind an old one.
func (s *scheduler) setSlots(name message.Role, slots int) {
	s.roles[name].cap = max(minTickets, 2*slots)
}

// shareWithShards cuts a role's tickets down to what the other shards leave, but not below the shard's claim.
// inFleet counts the tickets of all shards.
func (s *scheduler) shareWithShards(name message.Role, inFleet int, claim float64) {
	r := s.roles[name]
	left := r.cap - max(inFleet-r.out, 0)
	r.cap = max(left, int(math.Ceil(claim*float64(r.cap))))
}

// add puts t at the end of its lane.
func (s *scheduler) add(t *task) {
	key := laneKey{job: t.job(), role: t.tries.RoleFor(t.need), suspect: t.tries.Suspect()}
	if t.touchesSite() {
		key.domain = domainOf(parseCanonical(t.target()))
	}
	l := s.lanes[key]
	if l == nil {
		l = &lane{laneKey: key, index: -1}
		s.lanes[key] = l
		if s.domains[key.domain] == nil {
			s.domains[key.domain] = &domain{}
		}
		s.domains[key.domain].lanes++
	}
	t.lane = l
	l.tasks++
	if t.isBacklog() {
		key.job.backlog.used++
	}
	switch p := t.pause; {
	case !p.Until.After(s.now):
	case !p.Domain:
		s.asleep.push(delayedTask{t, t.stage, p.Until})
		return
	case p.Until.After(l.resume):
		l.resume = p.Until
	}
	s.enqueue(t)
}

func (s *scheduler) enqueue(t *task) {
	l := t.lane
	l.queue = append(l.queue, t)
	if !l.active {
		s.toBack(l)
	}
}

// refund gives back the turn of a task that has not used it, so that pages
// which are refused or put off do not go at the pace of those that are fetched.
// Workers enforce the rate whatever is released.
func (s *scheduler) refund(t *task) {
	l := t.lane
	if l == nil || s.domains[l.domain].lastTask != t {
		return
	}
	s.domains[l.domain].last, l.last = time.Time{}, time.Time{}
	if l.index >= 0 && l.due.After(s.now) {
		l.due = s.now
		heap.Fix(&s.roles[l.role].ready, l.index)
	}
}

func (t *task) isBacklog() bool { return t.stage > 0 && t.tries.RoleFor(t.need) == message.AgentWorker }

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
		s.roles[l.role].count(l, -1)
		s.leave(&l.job.atWork)
		if !s.waitingForHuman[t] {
			s.leave(&d.window)
		}
		delete(s.waitingForHuman, t)
		if l.suspect {
			s.leave(&s.roles[l.role].suspects)
		}
	}
	if t.isBacklog() {
		s.leave(&l.job.backlog)
	}
	l.tasks--
	if l.tasks == 0 {
		delete(s.lanes, l.laneKey)
		d.lanes--
		if d.lanes == 0 {
			delete(s.domains, l.domain)
		}
	}
}

// leave lets the lanes at g try again. They keep their turns, so the one that
// has waited longest goes first.
func (s *scheduler) leave(g *semaphore) {
	g.used--
	for _, l := range g.waiting {
		s.roles[l.role].ready.push(l)
	}
	g.waiting = nil
}

// leaveWindow takes a released task out of its domain's window, for good.
func (s *scheduler) leaveWindow(t *task) {
	if s.out[t] && !s.waitingForHuman[t] {
		s.waitingForHuman[t] = true
		s.leave(&s.domains[t.lane.domain].window)
	}
}

// adopt counts t as released.
func (s *scheduler) adopt(t *task) {
	if l := t.lane; l != nil && !s.out[t] {
		s.out[t] = true
		t.leaveLine()
		s.roles[l.role].count(l, +1)
		if l.suspect {
			s.roles[l.role].suspects.used++
		}
		s.domains[l.domain].window.used++
		l.job.atWork.used++
	}
}

// release returns the tasks that may start at now, and the time at which to ask
// again. That is zero if only a new input can change the answer.
func (s *scheduler) release(now time.Time) (released []*task, wake time.Time) {
	s.now = now
	for len(s.asleep) > 0 && !s.asleep[0].until.After(now) {
		if woken := s.asleep.pop(); woken.task.lane != nil && woken.task.stage == woken.stage {
			s.enqueue(woken.task)
		}
	}
	for r := s.nextRole(); r != nil; r = s.nextRole() {
		l := r.first()
		if l.due.After(now) {
			wake = l.due
			break
		}
		r.takeFirst()
		if t := s.serve(l); t != nil {
			released = append(released, t)
		}
	}
	if len(s.asleep) > 0 && (wake.IsZero() || s.asleep[0].until.Before(wake)) {
		wake = s.asleep[0].until
	}
	return released, wake
}

// nextRole returns the role whose first lane is foremost, of those with room.
func (s *scheduler) nextRole() (next *role) {
	for _, r := range s.roles {
		r.lineUp(s.now)
		if l := r.first(); l != nil && r.out < r.cap && (next == nil || l.before(next.first())) {
			next = r
		}
	}
	return next
}

// serve releases the first task of l if it may go, and puts l where it waits next.
func (s *scheduler) serve(l *lane) *task {
	s.skipToReady(l)
	if len(l.queue) == 0 || l.job.halt != nil {
		l.queue, l.active = nil, false
		return nil
	}

	if l.job.indexing.used > 0 { // a worker would wait for the index with its slot held
		l.job.indexing.waiting = append(l.job.indexing.waiting, l)
		return nil
	}
	d := s.domains[l.domain]
	if l.role == message.Mapper && l.job.backlog.used >= max(minBacklog, 2*s.roles[message.AgentWorker].cap) {
		l.job.backlog.waiting = append(l.job.backlog.waiting, l)
		return nil
	}
	if most := l.job.spec.MaxConcurrency; most != nil && l.job.atWork.used >= *most/len(l.job.record.AllParts()) {
		l.job.atWork.waiting = append(l.job.atWork.waiting, l)
		return nil
	}
	if suspects := &s.roles[l.role].suspects; l.suspect && suspects.used > 0 {
		suspects.waiting = append(suspects.waiting, l)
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
			l.resume.Sub(s.now),
		)
		if wait > 0 && l.domain != weburl.FilesSite { // files share a window, which bounds memory, but have no rate
			l.due = s.now.Add(min(wait, maxNap))
			s.roles[l.role].ready.push(l)
			return nil
		}
	}

	t := l.queue[0]
	l.queue[0], l.queue = nil, l.queue[1:] // the array may be kept for long
	s.adopt(t)
	d.last, d.lastTask, l.last = s.now, t, s.now
	s.toBack(l)
	return t
}

// skipToReady takes off the front of l the tasks that have left it, and those
// whose host is down. The latter sleep until the host is tried again, while the
// domain's other hosts go on.
func (s *scheduler) skipToReady(l *lane) {
	for ; len(l.queue) > 0; l.queue = l.queue[1:] {
		t := l.queue[0]
		if t.lane != l || s.out[t] {
			continue
		}
		down := l.job.outageOf(t)
		if down == nil || !down.retryAt.After(s.now) {
			return
		}
		s.asleep.push(delayedTask{t, t.stage, down.retryAt})
	}
}

// toBack puts l behind every lane that is ready.
func (s *scheduler) toBack(l *lane) {
	s.turns++
	l.active, l.due, l.turn = true, s.now, s.turns
	s.roles[l.role].ready.push(l)
}

func (l *lane) moveTo(index int) { l.index = index }

func (l *lane) before(other *lane) bool {
	return cmp.Or(l.due.Compare(other.due), cmp.Compare(l.turn, other.turn)) < 0
}
