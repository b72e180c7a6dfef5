package dispatcher

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"

	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
)

// workPerSave times the size from which a job is large is the least work between two saves.
const workPerSave = 4

// A saving is one save of a job. It changes nothing in memory until the disk has taken it all.
type saving struct {
	job        *job
	batch      diskmap.Batch
	afterwards []func()
	err        error
}

func (j *job) isDueToSave() bool { return j.spill.isLarge() && j.spill.work >= j.spill.saveAt }

// save moves a job's closed ids and waiting tasks to disk, together with the rest of its state and
// the place in its journal that all this is at. If it fails, the job goes on in memory.
func (j *job) save(ctx context.Context, place store.Place) error {
	defer j.planNextSave()
	s := &saving{job: j}
	const aboutBytesForATask = 100
	s.batch.Grow(2*len(j.tasks), aboutBytesForATask*len(j.tasks))
	for key := range j.spill.taken {
		s.batch.Delete([]byte(key))
	}
	for _, id := range j.spill.newIDs {
		if t := j.tasks[id]; t == nil || !t.isInTail { // or it is written with its chunk
			s.batch.Set(seenKey(id), nil)
		}
	}
	for name, value := range j.spill.newMarks {
		s.batch.Set(append([]byte{diskKeyMark}, name...), []byte(value))
	}
	s.set([]byte{diskKeyState}, s.state(place))
	if err := cmp.Or(j.spill.err, s.err); err != nil {
		return err
	}
	if err := j.spill.disk.Apply(ctx, &s.batch); err != nil {
		return err
	}

	for _, update := range s.afterwards {
		update()
	}
	maps.DeleteFunc(j.tasks, func(_ taskID, t *task) bool { return t == nil || t.isInTail })
	j.spill.newIDs = j.spill.newIDs[:0]
	clear(j.spill.newMarks)
	clear(j.spill.taken)
	return nil
}

// planNextSave leaves more time where there is more to write or to merge each time, so that the cost for a task stays the same.
func (j *job) planNextSave() {
	least := workPerSave * j.spill.after
	j.spill.saveAt = j.spill.work + max(least, 2*(len(j.sites)+len(j.tasks)), min(j.spill.links/16, 4*least))
}

func (s *saving) set(key []byte, v any) {
	value, err := encodeSaved(v)
	s.err = cmp.Or(s.err, err)
	s.batch.Set(key, value)
}

func (s *saving) state(place store.Place) *savedJob {
	j := s.job
	saved := &savedJob{
		Version: savedVersion, Journal: place, Cursor: j.cursor, Links: j.spill.links, Work: j.spill.work, Seen: j.seen,
		Open: j.open, OpenSitemaps: j.openSitemaps, OpenAudits: j.openAudits, Halt: j.halt, GoodPages: j.goodPages,
		Rechecked: j.rechecked, Inherited: j.inherited, LastRow: j.lastRow, CookieBytes: j.cookieBytes,
		Summary: j.summary, Readings: j.readings, Losses: j.losses,
		Wanted: map[taskID]savedWant{}, Deferrals: saveDeferrals(&j.deferrals), Corrections: saveCorrections(&j.corrections),
	}
	saved.Sites = make([]savedSite, 0, len(j.sites))
	for _, site := range j.sites {
		saved.Sites = append(saved.Sites, s.site(site))
	}
	for _, t := range j.tasks {
		if t != nil && !t.isInTail {
			saved.Tasks = append(saved.Tasks, saveTask(t))
		}
	}
	for _, number := range slices.Sorted(maps.Keys(j.lines.byNumber)) {
		saved.Lines = append(saved.Lines, s.line(j.lines.byNumber[number]))
	}
	for id, w := range j.peers.wanted {
		saved.Wanted[id] = savedWant{w.task.id, w.owner}
	}
	saved.LastNumber = j.spill.lastNumber
	return saved
}

// line writes a line's tail as chunks.
func (s *saving) line(l *line) savedLine {
	saved := savedLine{Site: l.site.name, Origin: l.origin, Depth: l.depth, Number: l.number, From: l.from, Chunks: l.chunks}
	if l.chunks == 0 {
		saved.From = math.MaxUint32
	}
	l.tidyTail()
	var chunk []savedTask
	for some := range slices.Chunk(l.tail, s.job.chunkSize()) {
		position := uint32(some[0].order)
		key := chunkKey(l.number, position)
		chunk = chunk[:0]
		for _, t := range some {
			chunk = append(chunk, saveTask(t))
			chunk[len(chunk)-1].Site = ""
			s.batch.Set(seenKey(t.id), key)
		}
		s.set(key, chunk)
		saved.From, saved.Chunks = min(saved.From, position), saved.Chunks+1
	}
	s.afterwards = append(s.afterwards, func() { l.from, l.chunks, l.tail = saved.From, saved.Chunks, nil })
	return saved
}

// list writes a list's tail as chunks.
func (s *saving) list(l *linkList) savedList {
	if len(l.tail) == 0 {
		return savedList{saveLinks(l.head), l.onDisk}
	}
	d := l.onDisk
	if d.Number == 0 {
		s.job.spill.lastNumber++
		d.Number = s.job.spill.lastNumber
	}
	for some := range slices.Chunk(l.tail, maxChunk) {
		s.set(chunkKey(d.Number, d.End), saveLinks(some))
		d.End, d.Links = d.End+1, d.Links+len(some)
	}
	s.afterwards = append(s.afterwards, func() { l.onDisk, l.tail = d, nil })
	return savedList{saveLinks(l.head), d}
}

func (s *saving) site(site *site) savedSite {
	session := &site.session
	saved := savedSite{
		Name: site.name, Rows: site.rows, Starts: map[string][]string{}, Admitted: site.admitted,
		Open: site.open, OpenStarts: site.openStarts, OpenSitemaps: site.openSitemaps, Deferred: site.deferred, OpenAt: site.openAt,
		Cookies: session.cookies, FirstURL: session.firstURL, NeedsVisit: session.needsVisit,
		IsOpen: session.isOpen, SignOuts: session.signOuts,
		Repeats: site.repeats, Postponed: s.list(&site.postponed), Reserve: s.list(&site.reserve),
		Sitemaps: site.sitemaps, KnownSitemaps: site.knownSitemaps, Searched: site.searched,
	}
	for dir, origins := range site.starts {
		for _, o := range origins {
			saved.Starts[dir] = append(saved.Starts[dir], o.root)
		}
	}
	if b := site.batch; b != nil {
		saved.HasSucceeded, saved.Failures = b.hasSucceeded, b.failures
	}
	return saved
}

func saveTask(t *task) savedTask {
	saved := savedTask{
		ID: t.id, URL: t.url, Anchor: t.anchor, Site: t.origin.site.name, Root: t.origin.root, Depth: t.depth, Order: t.order,
		AwaitsGrant: t.awaitsGrant,
	}
	if t.origin.rows != t.origin.site.rows {
		saved.Rows = t.origin.rows
	}
	if t.need != message.NeedFetch {
		saved.Need = t.need
	}
	if t.progress != t.job().freshProgress(t.need) {
		saved.Progress = &savedProgress{t.at, t.scopeAt, t.stage, t.tries, t.pause, t.reread}
	}
	return saved
}

func saveDeferrals(d *deferrals) savedDeferrals {
	saved := savedDeferrals{
		Awaited: map[taskID]taskID{}, Waiters: map[taskID][]taskID{}, Redirected: map[taskID]taskID{}, Unknown: idsOf(d.unknown),
	}
	for t, awaited := range d.awaited {
		saved.Awaited[t.id] = awaited
	}
	for id, waiters := range d.waiters {
		saved.Waiters[id] = idsOf(waiters)
	}
	for id, t := range d.redirected {
		saved.Redirected[id] = t.id
	}
	return saved
}

func idsOf(some []*task) (ids []taskID) {
	for _, t := range some {
		ids = append(ids, t.id)
	}
	return ids
}

func saveCorrections(c *corrections) savedCorrections {
	saveResult := func(r recipeResult) savedResult { return savedResult{saveTask(r.task), r.done} }
	saved := savedCorrections{
		Unaudited: message.SaveUnaudited(&c.unaudited, saveResult), Failures: c.failures, AuditTries: c.auditTries, Doubted: c.doubted,
		Replaces: c.replaces, Replaced: c.replaced,
	}
	for _, r := range c.due {
		saved.Due = append(saved.Due, saveResult(r))
	}
	return saved
}
