package dispatcher

import (
	"cmp"
	"errors"
	"maps"

	"github.com/trawlfleet/trawl/internal/store/diskmap"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

var errOtherVersion = errors.New("it was saved by another version of Trawl")

// readSaved returns the state on a disk. One that has only an index is at the start of the journal.
func readSaved(disk *diskmap.Map) (*savedJob, error) {
	saved := &savedJob{}
	value, found, err := disk.Get([]byte{diskKeyState})
	if !found {
		return saved, err
	}
	if decodeSaved(value, saved) != nil || saved.Version != savedVersion {
		return nil, errOtherVersion
	}
	return saved, nil
}

// load gives a new job the state that was saved.
func (j *job) load(saved *savedJob) {
	if saved.Work == 0 {
		return
	}
	j.cursor, j.seen, j.halt = saved.Cursor, saved.Seen, saved.Halt
	j.spill.links, j.spill.work, j.spill.lastNumber = saved.Links, saved.Work, saved.LastNumber
	j.open, j.openSitemaps, j.openAudits = saved.Open, saved.OpenSitemaps, saved.OpenAudits
	j.rechecked, j.inherited, j.lastRow, j.cookieBytes = saved.Rechecked, saved.Inherited, saved.LastRow, saved.CookieBytes
	j.summary, j.readings, j.losses = saved.Summary, saved.Readings, saved.Losses
	fillInMaps(&j.summary)
	maps.Copy(j.goodPages, saved.GoodPages)

	for _, site := range saved.Sites {
		j.site(site.Name).load(site)
	}
	for _, t := range saved.Tasks {
		j.tasks[t.ID] = j.loadTask(j.site(t.Site), t)
	}
	for _, l := range saved.Lines {
		j.lines.add(&line{lineKey: lineKey{j.site(l.Site), l.Origin, l.Depth}, number: l.Number, from: l.From, chunks: l.Chunks})
	}
	for id, w := range saved.Wanted {
		j.peers.wanted[id] = &want{task: j.tasks[w.Task], owner: w.Owner}
	}
	j.loadDeferrals(saved.Deferrals)
	j.loadCorrections(saved.Corrections)
	j.planNextSave()
}

// fillInMaps gives a summary the maps that are counted in, since JSON leaves out those that are empty.
func fillInMaps(s *tasks.Summary) {
	s.Counts, s.Changes, s.Dropped, s.Sites = orEmpty(s.Counts), orEmpty(s.Changes), orEmpty(s.Dropped), orEmpty(s.Sites)
	for _, site := range s.Sites {
		site.Counts = orEmpty(site.Counts)
	}
}

func orEmpty[K comparable, V any](m map[K]V) map[K]V {
	if m == nil {
		return map[K]V{}
	}
	return m
}

func (s *site) load(saved savedSite) {
	s.rows = saved.Rows
	s.open, s.openStarts, s.openSitemaps, s.deferred = saved.Open, saved.OpenStarts, saved.OpenSitemaps, saved.Deferred
	s.repeats, s.sitemaps, s.knownSitemaps, s.searched = saved.Repeats, saved.Sitemaps, saved.KnownSitemaps, saved.Searched
	s.session = session{firstURL: saved.FirstURL, needsVisit: saved.NeedsVisit, isOpen: saved.IsOpen, signOuts: saved.SignOuts}
	s.session.merge(saved.Cookies)
	s.postponed = linkList{head: s.loadLinks(saved.Postponed.Head), onDisk: saved.Postponed.OnDisk}
	s.reserve = linkList{head: s.loadLinks(saved.Reserve.Head), onDisk: saved.Reserve.OnDisk}
	maps.Copy(s.admitted, saved.Admitted)
	maps.Copy(s.openAt, saved.OpenAt)
	for dir, roots := range saved.Starts {
		for _, root := range roots {
			s.starts[dir] = append(s.starts[dir], s.origin(root))
		}
	}
	if s.batch != nil {
		s.batch.hasSucceeded, s.batch.failures = saved.HasSucceeded, saved.Failures
	}
}

func (j *job) loadTask(s *site, saved savedTask) *task {
	need := cmp.Or(saved.Need, message.NeedFetch)
	t := &task{
		id: saved.ID, url: saved.URL, anchor: saved.Anchor, origin: &origin{site: s, rows: saved.Rows},
		depth: saved.Depth, order: saved.Order, progress: j.freshProgress(need), awaitsGrant: saved.AwaitsGrant,
	}
	if saved.Rows == nil {
		t.origin = s.origin(saved.Root)
	}
	if p := saved.Progress; p != nil {
		t.progress = &progress{at: p.At, scopeAt: p.ScopeAt, stage: p.Stage, need: need, tries: p.Tries, pause: p.Pause, reread: p.Reread}
	}
	return t
}

func (j *job) loadDeferrals(saved savedDeferrals) {
	// The lists may have tasks that have closed. Each keeps its place, and is deferred no longer.
	taskOf := func(id taskID) *task { return cmp.Or(j.tasks[id], &task{id: id}) }
	d := &j.deferrals
	for id, awaited := range saved.Awaited {
		d.awaited[taskOf(id)] = awaited
	}
	for awaited, ids := range saved.Waiters {
		for _, id := range ids {
			d.waiters[awaited] = append(d.waiters[awaited], taskOf(id))
		}
	}
	for _, id := range saved.Unknown {
		d.unknown = append(d.unknown, taskOf(id))
	}
	for at, id := range saved.Redirected {
		d.redirected[at] = taskOf(id)
	}
}

func (j *job) loadCorrections(saved savedCorrections) {
	loadResult := func(r savedResult) recipeResult { return recipeResult{j.loadTask(j.site(r.Task.Site), r.Task), r.Done} }
	j.corrections = corrections{
		unaudited: message.LoadUnaudited(saved.Unaudited, loadResult), failures: orEmpty(saved.Failures),
		auditTries: orEmpty(saved.AuditTries), doubted: orEmpty(saved.Doubted), replaces: orEmpty(saved.Replaces), replaced: saved.Replaced,
	}
	for _, r := range saved.Due {
		j.corrections.due = append(j.corrections.due, loadResult(r))
	}
}
