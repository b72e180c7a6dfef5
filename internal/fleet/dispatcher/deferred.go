package dispatcher

import (
	"cmp"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
)

// maxAwaitingUnknown bounds the tasks that wait for a canonical URL to which no link has led.
// On many sites none ever will, and all their results would come at the job's end.
const maxAwaitingUnknown = 100

// deferrals has the tasks that wait, with their pages, for a twin to go first. They have reported their
// links, so their sites do not count them as open. Like the rest of a job, this follows from the journal.
type deferrals struct {
	awaited map[*task]taskID   // what each waits for; 0 is the end of all other work
	waiters map[taskID][]*task // may hold tasks that have been woken since
	unknown []*task            // those whose awaited task had not been made, oldest first
	// redirected has the open tasks that have been redirected, by the id of where they are.
	redirected map[taskID]*task
}

func newDeferrals() deferrals {
	return deferrals{awaited: map[*task]taskID{}, waiters: map[taskID][]*task{}, redirected: map[taskID]*task{}}
}

func (j *job) isDeferred(t *task) bool {
	_, isDeferred := j.deferrals.awaited[t]
	return isDeferred
}

// openTask returns the open task that has the page with this id, or nil.
func (j *job) openTask(id taskID) *task {
	if t := j.deferrals.redirected[id]; t != nil {
		id = t.id
	}
	return j.task(id)
}

// deferTask sets a task aside, unless what it would wait for has ended. No task waits for one that is waiting, so there is no cycle.
func (j *job) deferTask(t *task, deferral *message.Deferral) {
	d := &j.deferrals
	id := parseTaskID(deferral.After)
	isKnown := j.hasSeen(id)
	if other := j.openTask(id); deferral.Content != "" || isKnown && (other == nil || other == t || j.isDeferred(other)) {
		return
	}
	d.awaited[t] = id
	t.origin.site.deferred++
	t.origin.site.count(t, -1)
	t.origin.site.unhold()
	if id == 0 {
		return
	}
	d.waiters[id] = append(d.waiters[id], t)
	if !isKnown {
		d.unknown = append(d.unknown, t)
	}
	if len(d.unknown) > maxAwaitingUnknown {
		oldest := d.unknown[0]
		d.unknown = d.unknown[1:]
		if awaited := d.awaited[oldest]; awaited != 0 && j.openTask(awaited) == nil {
			j.wakeWaiters(awaited)
		}
	}
}

// endDeferral has a task count as open again, and reports whether it was deferred.
func (j *job) endDeferral(t *task) bool {
	if !j.isDeferred(t) {
		return false
	}
	delete(j.deferrals.awaited, t)
	t.origin.site.deferred--
	t.origin.site.count(t, +1)
	return true
}

func (j *job) wakeWaiters(id taskID) {
	for _, t := range j.deferrals.waiters[id] {
		if j.deferrals.awaited[t] == id && j.endDeferral(t) {
			j.schedule(t)
		}
	}
	delete(j.deferrals.waiters, id)
}

// forgetRedirect follows a task that goes on from where it had been redirected to.
func (j *job) forgetRedirect(t *task) {
	if id := t.idOf(parseCanonical(t.at)); j.deferrals.redirected[id] == t {
		delete(j.deferrals.redirected, id)
	}
}

// wakeWaitersOf wakes the tasks that have waited for one that has closed.
func (j *job) wakeWaitersOf(closed *task) {
	j.wakeWaiters(closed.id)
	if closed.at != "" {
		id := closed.idOf(parseCanonical(closed.at))
		delete(j.deferrals.redirected, id)
		if j.task(id) == nil {
			j.wakeWaiters(id)
		}
	}
}

// isIdle reports whether every open task of a running job is deferred. That includes a job that has none.
func (j *job) isIdle() bool {
	return j.cursor != 0 && j.halt == nil && !j.isRechecking && j.open == len(j.deferrals.awaited)
}

// wakeIdle wakes the tasks that wait for no open task.
func (j *job) wakeIdle() {
	d := &j.deferrals
	deferred := slices.SortedFunc(maps.Keys(d.awaited), func(a, b *task) int { return cmp.Compare(a.order, b.order) })
	for _, t := range deferred {
		if id := d.awaited[t]; j.openTask(id) == nil {
			delete(d.waiters, id)
			j.endDeferral(t)
			j.schedule(t)
		}
	}
	d.unknown = nil
}
