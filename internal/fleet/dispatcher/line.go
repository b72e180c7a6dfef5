package dispatcher

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

const (
	// minChunk and maxChunk bound how many tasks go to disk together, and so how many of one line the scheduler has.
	minChunk, maxChunk = 4, 256
	// maxRefills is how many lines are refilled before other jobs get a turn.
	maxRefills = 2000
)

// A line has the new tasks of a large job for one host of one site, in the order in which they were made.
// The scheduler has only the first few. The others are in chunks on disk, but for the latest, which are in its tail.
type line struct {
	lineKey
	number uint32

	scheduled int    // its tasks that have been handed on, and not yet released
	chunks    int    // on disk
	from      uint32 // none of those has a lower position
	tail      []*task
	isHungry  bool
}

type lineKey struct {
	site   *site
	origin string // so that a host that is slow or down holds up no other
	depth  int32  // 0 unless a level waits for the one above
}

// lines has all the lines of a job.
type lines struct {
	byKey    map[lineKey]*line
	byNumber map[uint32]*line
	hungry   []*line // those that the scheduler has nothing of
}

func (ls *lines) add(l *line) {
	if ls.byKey == nil {
		ls.byKey, ls.byNumber = map[lineKey]*line{}, map[uint32]*line{}
	}
	ls.byKey[l.lineKey], ls.byNumber[l.number] = l, l
	ls.noteHunger(l)
}

func (ls *lines) noteHunger(l *line) {
	if l.scheduled == 0 && !l.isHungry {
		l.isHungry = true
		ls.hungry = append(ls.hungry, l)
	}
}

// place sends a new task on its way to the scheduler.
func (j *job) place(t *task) {
	isPlain := t.progress == &j.fresh.fetch || t.progress == &j.fresh.listing
	if !j.spill.isLarge() || !isPlain || t.awaitsGrant {
		j.schedule(t)
		return
	}
	key := lineKey{site: t.origin.site, origin: originOf(t.url)}
	if key.site.openAt != nil {
		key.depth = t.depth
	}
	l := j.lines.byKey[key]
	if l == nil {
		j.spill.lastNumber++
		key.origin = strings.Clone(key.origin)
		l = &line{lineKey: key, number: j.spill.lastNumber, from: math.MaxUint32}
		j.lines.add(l)
	}
	l.push(t)
}

func (l *line) push(t *task) {
	t.line, t.isInTail = l, true
	l.tail = append(l.tail, t)
}

// leaveLine takes a task out of its line, if it is in one.
func (t *task) leaveLine() {
	if t.line != nil && !t.isInTail {
		t.line.scheduled--
		t.job().lines.noteHunger(t.line)
	}
	t.line, t.isInTail = nil, false
}

// jumpLine schedules a task whose turn has not come here, since an earlier leader has released it.
func (j *job) jumpLine(t *task) {
	if t.isInTail {
		t.leaveLine()
		j.schedule(t)
	}
}

// tidyTail drops the tasks that have left a line's tail, and puts those that have come back from disk in their places.
func (l *line) tidyTail() {
	l.tail = slices.DeleteFunc(l.tail, func(t *task) bool { return !t.isInTail })
	slices.SortFunc(l.tail, func(a, b *task) int { return cmp.Compare(a.order, b.order) })
}

// chunkSize shares a fixed number of tasks among the lines. Each site will have at least one.
func (j *job) chunkSize() int {
	return min(max(4*j.spill.after/max(len(j.lines.byKey), len(j.sites), 1), minChunk), maxChunk)
}

// isHungry reports whether refill has work to do.
func (j *job) isHungry() bool { return len(j.lines.hungry) > 0 && j.sched != nil && j.halt == nil }

// refill hands the scheduler the next tasks of the lines that it has nothing of.
func (j *job) refill() {
	ls := &j.lines
	some := ls.hungry[:min(len(ls.hungry), maxRefills)]
	ls.hungry = ls.hungry[len(some):]
	for _, l := range some {
		l.isHungry = false
		next := j.takeNext(l)
		if len(next) == 0 {
			delete(ls.byKey, l.lineKey)
			delete(ls.byNumber, l.number)
		}
		for _, t := range next {
			t.line, t.isInTail = l, false
			l.scheduled++
			j.schedule(t)
		}
	}
}

// takeNext returns the first few tasks of a line. There are none only if it is empty.
func (j *job) takeNext(l *line) (next []*task) {
	for l.chunks > 0 && j.spill.err == nil {
		key, value, err := j.spill.disk.First(chunkKey(l.number, l.from), chunkKey(l.number+1, 0))
		if key == nil {
			j.spill.err = cmp.Or(err, fmt.Errorf("the disk lacks %d chunks of %s", l.chunks, l.origin))
			break
		}
		_, position := splitChunkKey(key)
		l.from = position + 1
		if !j.spill.taken[string(key)] {
			return j.loadChunk(l, key, value)
		}
	}
	for size := j.chunkSize(); len(next) < size && len(l.tail) > 0; l.tail = l.tail[1:] {
		if l.tail[0].isInTail {
			next = append(next, l.tail[0])
		}
		l.tail[0] = nil // the array may be kept for long
	}
	return next
}

func (j *job) loadChunk(l *line, key, value []byte) (loaded []*task) {
	l.chunks--
	for _, saved := range j.spill.take(key, value) {
		t := j.loadTask(l.site, saved)
		j.tasks[t.id] = t
		loaded = append(loaded, t)
	}
	return loaded
}
