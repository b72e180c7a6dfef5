package dispatcher

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxFailedRows is how many rows of a site may fail one after another before a person is asked.
const maxFailedRows = 5

// A batch lets an agent's rows for one site start a few at a time. Until one has succeeded they go
// alone, so that the rest find its flow and its approval. After several failures, the next asks a person.
type batch struct {
	// These follow from the journal.
	hasSucceeded bool
	failures     int // in a row

	active  map[*task]bool
	waiting []*task // may hold tasks that have closed
}

func (j *job) runsBatches() bool { return j.spec.Kind == tasks.KindAgent && j.spec.HasRows() }

func (b *batch) isPaused() bool { return b.failures >= maxFailedRows }

func (j *job) hasRoomIn(b *batch) bool {
	if !b.hasSucceeded || b.isPaused() {
		return len(b.active) == 0
	}
	return len(b.active) < j.sched.concurrency
}

// awaitsTurn reports whether t must wait for other rows. If not, t now counts as active.
// A task that has begun under an earlier leader may be in a worker's hands, and so never waits.
func (j *job) awaitsTurn(t *task) bool {
	b := t.origin.site.batch
	if b == nil || b.active[t] {
		return false
	}
	if t.stage == 0 && !j.hasRoomIn(b) {
		b.waiting = append(b.waiting, t)
		return true
	}
	b.active[t] = true
	return false
}

// noteRowEnd follows the end of a task, and starts the rows whose turn has come.
func (j *job) noteRowEnd(t *task, d *done) {
	b := t.origin.site.batch
	if b == nil {
		return
	}
	delete(b.active, t)
	switch {
	case d.Earlier:
	case d.Status == tasks.StatusDone || d.Code == tasks.CodeDryRun:
		b.hasSucceeded, b.failures = true, 0
	case d.Status != tasks.StatusSkipped && d.Code != tasks.CodeInvalidRow: // those say nothing about the site
		b.failures++
	}
	if b.isPaused() {
		j.holdBackRows(b)
	}
	j.startNextRows(b)
}

// holdBackRows returns the active tasks that no worker has to the front of the line, so that only one asks.
func (j *job) holdBackRows(b *batch) {
	byOrder := func(a, b *task) int { return cmp.Compare(b.order, a.order) }
	for _, t := range slices.SortedFunc(maps.Keys(b.active), byOrder) {
		if t.lane != nil && !j.sched.out[t] {
			j.unschedule(t)
			delete(b.active, t)
			b.waiting = slices.Insert(b.waiting, 0, t)
		}
	}
}

func (j *job) startNextRows(b *batch) {
	for len(b.waiting) > 0 && j.hasRoomIn(b) {
		next := b.waiting[0]
		b.waiting = b.waiting[1:]
		if j.tasks[next.id] != nil {
			b.active[next] = true
			j.schedule(next)
		}
	}
}

// resumeRows follows a person's word to go on.
func (j *job) resumeRows(s *site) {
	s.batch.failures = 0
	j.startNextRows(s.batch)
}

// failedRowsBefore returns how many rows have failed, if t must ask a person before it begins.
func failedRowsBefore(t *task) int {
	if b := t.origin.site.batch; b != nil && b.isPaused() {
		return b.failures
	}
	return 0
}
