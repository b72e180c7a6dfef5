package dispatcher

import (
	"cmp"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job is the state of one unfinished job. It changes only through apply, so
// replaying the journal gives the same state as living through it.
type job struct {
	spec    *tasks.Job
	journal *queue.Journal
	cursor  uint64   // the last input handled; 0 until the start URLs are in
	pending []change // applied, and not yet in the journal

	tasks   map[string]*task // every id seen; nil unless the task is open
	open    int
	sites   map[string]*site
	origins map[[2]string]*origin // by site and root
	halt    *halted

	summary    tasks.Summary
	unreported bool // the summary has changed since progress was published

	sched    *scheduler // nil while the journal is replayed
	released int        // tasks that have a ticket out
	backlog  gate       // tasks that mappers have handed to agent workers
}

// A site is the host of a start URL, with everything reached from there.
type site struct {
	name     string
	job      *job
	summary  *tasks.SiteSummary
	admitted int // tasks made, which limit caps

	// With a depth limit, a level waits until the one above is done. Otherwise
	// a page could be found first by a longer way, and its links be lost.
	openAt map[int]int
	held   []*task
}

// An origin is the start URL that a task descends from.
type origin struct {
	site *site
	root string
}

// A task is an open task.
type task struct {
	id, url, at string
	origin      *origin
	depth       int
	order       int // in which the job's tasks were made
	stage       int
	need        queue.Need

	lane *lane // where the scheduler has it, if it does
}

func (t *task) job() *job { return t.origin.site.job }

func (t *task) target() string { return cmp.Or(t.at, t.url) }

func (t *task) ticket() queue.Ticket {
	return queue.Ticket{
		Task:  tasks.Task{Job: t.job().spec.ID, ID: t.id, URL: t.url, Root: t.origin.root, Depth: t.depth, At: t.at},
		Stage: t.stage, Need: t.need,
	}
}

func newJob(record *queue.JobRecord) *job {
	j := &job{
		spec: record.Spec, summary: record.Summary(),
		tasks: map[string]*task{}, sites: map[string]*site{}, origins: map[[2]string]*origin{},
	}
	j.summary.Sites, j.summary.Dropped = map[string]*tasks.SiteSummary{}, map[tasks.DropReason]int{}
	return j
}

func (j *job) replay(e entry) {
	j.cursor = e.Cursor
	for _, c := range e.Changes {
		j.apply(c)
	}
}

// decide applies a new change, and keeps it for the journal.
func (j *job) decide(c change) {
	j.pending = append(j.pending, c)
	j.apply(c)
}

func (j *job) apply(c change) {
	switch {
	case c.Add != nil:
		j.add(c.Add)
	case c.Drop != nil:
		for reason, n := range c.Drop.Counts {
			j.summary.Dropped[reason] += n
		}
		if c.Drop.Counts[tasks.DropLimit] > 0 {
			j.site(c.Drop.Site).summary.LimitReached = true
		}
	case c.Move != nil:
		j.move(c.Move)
	case c.Done != nil:
		j.close(c.Done)
	case c.Halt != nil:
		j.halt = c.Halt
	}
}

func (j *job) add(a *added) {
	s := j.site(a.Site)
	key := [2]string{a.Site, a.Root}
	if j.origins[key] == nil {
		j.origins[key] = &origin{s, a.Root}
	}
	need := queue.NeedFetch
	if j.spec.Render == tasks.RenderAlways {
		need = queue.NeedBrowser
	}
	for _, pair := range a.Tasks {
		t := &task{id: pair[0], url: pair[1], origin: j.origins[key], depth: a.Depth, order: len(j.tasks), need: need}
		j.tasks[t.id] = t
		j.open++
		s.admitted++
		s.countOpen(t.depth, +1)
		j.schedule(t)
	}
}

func (j *job) move(m *move) {
	t := j.tasks[m.Task]
	if _, seen := j.tasks[m.AtID]; m.AtID != "" && !seen {
		j.tasks[m.AtID] = nil
	}
	t.at = cmp.Or(m.At, t.at)
	if m.Next != "" {
		j.unschedule(t)
		t.stage, t.need = t.stage+1, m.Next
		j.schedule(t)
	}
}

func (j *job) close(d *done) {
	t := j.tasks[d.Task]
	j.unschedule(t)
	j.tasks[t.id] = nil
	j.open--

	s := t.origin.site
	s.summary.Counts[d.Status]++
	j.summary.Counts[d.Status]++
	j.summary.Tasks++
	j.summary.Usage.Add(d.Usage)

	if s.countOpen(t.depth, -1) == 0 {
		held := s.held
		s.held = nil
		for _, t := range held {
			j.schedule(t)
		}
	}
}

func (j *job) site(name string) *site {
	if j.sites[name] == nil {
		s := &site{name: name, job: j, summary: &tasks.SiteSummary{Counts: map[tasks.Status]int{}}}
		if j.spec.Kind.FollowsLinks() && j.spec.Depth != nil {
			s.openAt = map[int]int{}
		}
		j.sites[name], j.summary.Sites[name] = s, s.summary
	}
	return j.sites[name]
}

// countOpen adjusts and returns the number of open tasks at a depth, if levels are kept.
func (s *site) countOpen(depth, delta int) int {
	if s.openAt != nil {
		s.openAt[depth] += delta
	}
	return s.openAt[depth]
}

func (j *job) schedule(t *task) {
	switch s := t.origin.site; {
	case j.sched == nil || j.tasks[t.id] == nil:
	case s.openAt[t.depth-1] > 0:
		s.held = append(s.held, t)
	default:
		j.sched.add(t)
	}
}

func (j *job) unschedule(t *task) {
	if j.sched != nil {
		j.sched.remove(t)
	}
}

// attach hands the open tasks to a scheduler, and keeps it up to date from then on.
func (j *job) attach(sched *scheduler) {
	j.sched = sched
	open := slices.DeleteFunc(slices.Collect(maps.Values(j.tasks)), func(t *task) bool { return t == nil })
	slices.SortFunc(open, func(a, b *task) int { return a.order - b.order })
	for _, t := range open {
		j.schedule(t)
	}
}

// detach takes the tasks that a halt left open away from the scheduler.
func (j *job) detach() {
	for _, t := range j.tasks {
		if t != nil {
			j.unschedule(t)
		}
	}
}

// ended reports whether no further result can come.
func (j *job) ended() bool {
	return j.cursor != 0 && (j.open == 0 || j.halt != nil && j.released == 0)
}

func (j *job) progress(now time.Time) tasks.Summary {
	s := j.summary
	s.Open = j.open
	s.DurationMS = max(now.Sub(s.Submitted).Milliseconds(), 0)
	return s
}

func (j *job) finalSummary(now time.Time) tasks.Summary {
	s := j.progress(now)
	s.Status, s.Unstarted, s.Open = tasks.StatusDone, s.Open, 0
	if j.halt == nil {
		return s
	}
	s.Error = &j.halt.Cause
	switch code := s.Error.Code; {
	case code == tasks.CodeBudget:
		s.Status = tasks.StatusBudget
	case code.EndsJob() && s.Counts[tasks.StatusDone] == 0:
		s.Status = tasks.StatusInvalid
	default:
		s.Status = tasks.StatusCanceled
	}
	return s
}

// parseCanonical parses a URL that a worker or Resolve has made canonical. It
// returns nil for anything else.
func parseCanonical(raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" {
		return nil
	}
	return u
}
