package dispatcher

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/relevance"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job is the state of one shard's part of an unfinished job. It changes only through apply, so
// replaying the journal gives the same state as living through it. What apply changes must be in a [savedJob].
type job struct {
	record           *message.JobRecord
	shard            int
	spec             *tasks.Job
	include, exclude weburl.Globs
	search           relevance.Query

	log     *store.JobLog
	finder  *store.Finder
	journal *store.Journal
	cursor  uint64   // the last input handled; 0 until the start URLs are in
	pending []change // applied, and not yet in the journal

	// makeWay, which is for a job that is starting, returns once the other jobs have had a turn.
	makeWay    func() error
	earlyHalts []store.Input // those that came before it had all its first tasks

	tasks              map[taskID]*task // the ids seen, but for those on disk; nil unless the task is open
	seen               int              // how many there are in all
	familiar           map[string]bool  // some links that have a task, as they were written
	open, openSitemaps int
	openAudits         int
	fresh              struct{ sitemap, listing, fetch progress }
	sites              map[string]*site
	halt               *halted
	goodPages          map[string]string // by origin, the last page that it has served
	windingSince       time.Time
	isRechecking       bool
	rechecked          bool
	inherited          int
	lastRow            int // the last row that has been admitted
	cookieBytes        int // of all its sites
	deferrals          deferrals

	spill  spill
	lines  lines
	keeper keeper

	peers       peers
	spans       *store.Spans // nil if the whole job is in shard 0
	lastResult  uint64       // the place of the last one that has been read
	hasReported bool         // the part has ended

	summary     tasks.Summary
	readings    readings
	corrections corrections
	losses      message.Losses
	unreported  bool // the summary has changed since progress was published

	sched    *scheduler // nil while the journal is replayed, or the first tasks are made
	atWork   semaphore  // tasks that have a ticket out
	backlog  semaphore  // tasks that mappers have handed to agent workers
	indexing semaphore  // in use until the jobs that it builds on are in its index
	shares   map[message.Role]*share
	outages  map[string]*outage // by origin
}

func newJob(record *message.JobRecord, shard int, spill spill) *job {
	j := &job{
		record: record, shard: shard, spill: spill, spec: record.Spec, search: relevance.New(record.Spec.Search), summary: record.Summary(),
		tasks: map[taskID]*task{}, sites: map[string]*site{}, shares: map[message.Role]*share{},
		goodPages: map[string]string{}, outages: map[string]*outage{}, corrections: newCorrections(), deferrals: newDeferrals(),
		peers: peers{wanted: map[taskID]*want{}, replies: map[int]*message.PeerNote{}},
	}
	j.fresh.sitemap.need, j.fresh.listing.need, j.fresh.fetch.need = message.NeedSitemap, message.NeedListing, message.NeedFetch
	j.include, j.exclude = urlscope.Globs(j.spec)
	fillInMaps(&j.summary)
	j.noteSourceGap()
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
	j.spill.work++
	switch {
	case j.spill.err != nil: // a task may be missing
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
	case c.Sitemaps != nil:
		j.site(c.Sitemaps.Site).addSitemaps(c.Sitemaps)
	case c.Shift != nil:
		s := j.site(c.Shift.Site)
		s.sitemaps = s.sitemaps[c.Shift.Sitemaps:]
		s.drop(&s.postponed, c.Shift.Postponed)
		s.drop(&s.reserve, c.Shift.Reserve)
		s.unhold()
	case c.RaiseTrapCap != nil:
		j.site(c.RaiseTrapCap.Site).addToFamily(c.RaiseTrapCap.Family, -1)
	case c.Doubt != nil:
		j.readings.addDoubt(*c.Doubt)
	case c.Inherited > 0:
		j.inherited = c.Inherited
	case c.Rechecked:
		j.rechecked = true
	case c.Session != nil:
		j.applySession(c.Session)
	case c.Twin != nil:
		j.addTwin(c.Twin)
	case c.NoURL > 0:
		j.countNoURL(c.NoURL)
	case c.ResumeRows != "":
		j.resumeRows(j.site(c.ResumeRows))
	case c.Wake:
		j.wakeIdle()
	case c.Loan != nil:
		j.applyLoan(c.Loan)
	case c.Granted != nil:
		j.applyGrants(c.Granted)
	}
}

func (j *job) add(a *added) {
	s := j.site(a.Site)
	j.spill.links += len(a.Tasks)
	j.spill.work += len(a.Tasks)
	if s.admitted != nil {
		s.admitted[a.Class] += len(a.Tasks)
	}
	if a.Class == classPostponed || a.Class == classReserve {
		s.postpone(a)
		return
	}
	origin := j.originFor(s, a)
	for _, n := range a.Tasks {
		t := &task{
			id: n.id(), url: n.url(), anchor: n.anchor(), origin: origin,
			depth: int32(a.Depth), order: int32(j.seen), progress: j.firstStage(a),
		}
		j.see(t.id, t)
		s.session.firstURL = cmp.Or(s.session.firstURL, t.url)
		j.count(t, +1)
		j.corrections.noteTask(t.id)
		if a.Depth > 0 && (a.Class == classPage || a.Class == classPassing) {
			j.wantIfForeign(t, t.id, t.url)
		}
		j.place(t)
	}
}

func (j *job) firstStage(a *added) *progress {
	// A map has no use for a page whose links it would not follow, unless it is to see if the page has changed.
	isLeaf := a.Depth > 0 && (j.spec.Sitemap == tasks.SitemapOnly || j.spec.Depth != nil && a.Depth == *j.spec.Depth)
	switch {
	case a.PageOf != 0:
		return &progress{need: message.NeedModel, reread: j.rereadOf(a)}
	case a.Class == classAudit || a.Class == classCorrection:
		return &progress{need: message.NeedFetch, reread: j.rereadOf(a)}
	case a.Class == classSitemap:
		return &j.fresh.sitemap
	case isLeaf && (j.spec.Kind == tasks.KindMap && j.spec.Since == "" || a.Class == classPassing):
		return &j.fresh.listing
	}
	return &j.fresh.fetch
}

// freshProgress returns the progress that the tasks share which begin with a need. It is nil for any other need.
func (j *job) freshProgress(need message.Need) *progress {
	for _, fresh := range []*progress{&j.fresh.fetch, &j.fresh.listing, &j.fresh.sitemap} {
		if fresh.need == need {
			return fresh
		}
	}
	return nil
}

// taskOfChange returns the task that a change in the journal is about. Only a disk that has failed can lack it.
func (j *job) taskOfChange(id taskID) *task {
	t := j.task(id)
	if t == nil {
		j.spill.err = cmp.Or(j.spill.err, fmt.Errorf("the task %s is missing", id))
	}
	return t
}

func (j *job) count(t *task, delta int) {
	j.open += delta
	if t.isSitemap() {
		j.openSitemaps += delta
	}
	if t.audits() != "" {
		j.openAudits += delta
	}
	t.origin.site.count(t, delta)
}

func (j *job) move(m *move) {
	t := j.taskOfChange(m.Task)
	if t == nil {
		return
	}
	j.jumpLine(t)
	t.leaveLine()
	if m.AtID != 0 && !j.hasSeen(m.AtID) {
		j.see(m.AtID, nil)
		j.deferrals.redirected[m.AtID] = t
		if m.Next == message.NeedFetch || m.Next == message.NeedReading {
			j.wantIfForeign(t, m.AtID, m.At)
		}
	}
	s := t.origin.site
	if m.At != "" && s.admitted != nil && !t.isSitemap() && t.reread == nil {
		s.admitted[j.classOf(parseCanonical(t.target()))]--
		s.admitted[j.classOf(parseCanonical(m.At))]++
	}
	if m.At != "" && m.At != t.at && t.at != "" {
		j.forgetRedirect(t)
	}
	t.progress = new(*t.progress) // it may be shared
	t.at, t.scopeAt = cmp.Or(m.At, t.at), cmp.Or(m.ScopeAt, t.scopeAt)
	if m.Widen {
		t.origin = s.origin(siteRoot(t.target()))
	}
	if m.Next == "" {
		return
	}
	if j.handsOnPage(m.Next) {
		j.noteGoodPage(t)
	}
	j.unschedule(t)
	t.stage, t.need, t.tries, t.pause = t.stage+1, m.Next, m.Tries, m.Pause
	if m.Deferral != nil {
		j.deferTask(t, m.Deferral)
	}
	j.schedule(t)
}

func (j *job) close(d *done) {
	t := j.taskOfChange(d.Task)
	if t == nil {
		return
	}
	s := t.origin.site
	t.leaveLine()
	j.unschedule(t)
	j.endDeferral(t)
	j.tasks[t.id] = nil
	j.count(t, -1)
	j.leaveSession(t)
	j.wakeWaitersOf(t)
	j.noteRowEnd(t, d)
	switch {
	case t.isSitemap():
		j.countSitemap(s, cmp.Or(d.Sitemap, &message.SitemapEnd{}))
	case d.Audit != nil:
		j.summary.Usage.Add(d.Audit.Usage)
		j.corrections.noteAudit(t.audits(), d)
	case d.Yielded:
		j.endWant(t)
		s.admitted[j.classOf(parseCanonical(t.url))]--
	default:
		j.closeWithResult(t, d)
	}
	s.unhold()
}

func (j *job) closeWithResult(t *task, d *done) {
	s := t.origin.site
	class := classPage
	if d.NoPage && s.admitted != nil {
		class = j.classOf(parseCanonical(t.target()))
	}
	if t.awaitsGrant {
		j.endWant(t)
	}
	if wasServed(t, d.Code) {
		j.noteGoodPage(t)
	}
	if t.depth == 0 && j.spec.FollowsLinks() {
		s.noteStart(rootOfLinks(t))
	}
	if d.NoPage && s.admitted != nil && t.reread == nil && class == classPage {
		s.admitted[classPage]--
		s.admitted[classRefused]++
	}
	replaced := j.corrections.noteResult(t, d)
	if d.Earlier {
		if d.Content != "" && j.spill.markOf(inheritedMark(d.Content)) == "" {
			j.spill.mark(inheritedMark(d.Content), t.url)
		}
		return
	}
	if t.reread == nil {
		s.repeats.note(t, d)
	}
	j.summary.Usage.Add(d.Usage)
	switch cause := (&tasks.Error{Code: d.Code, Outage: d.Outage}); {
	case j.isDeadSite(t, d):
		j.losses.AddDeadSite(d.Code, d.Reason)
	case cause.LosesWork(), d.Unarchived:
		j.losses.AddTask(d.Code, d.Reason)
	case d.Code == tasks.CodeModel || d.Code == tasks.CodeSchemaMismatch:
		j.losses.AddBadAnswer()
	}
	j.countResult(s, d, +1)
	j.countCopies(t, d, +1)
	if replaced != nil && !replaced.Earlier {
		j.countResult(s, replaced, -1)
		j.countCopies(t, replaced, -1)
	}
}

// countResult adds a result of a site to the summary, or with a sign of -1 takes it out again.
func (j *job) countResult(s *site, d *done, sign int) {
	j.summary.Tasks += sign
	j.summary.PagesVisited += sign * d.Pages
	if d.Partial {
		j.summary.Partial += sign
	}
	addCount(s.summary.Counts, d.Status, sign)
	addCount(j.summary.Counts, d.Status, sign)
	addCount(j.summary.Changes, d.Change, sign)
	if d.Reading != nil {
		j.readings.add(d.Reading, sign)
	}
}

func (j *job) schedule(t *task) {
	switch s := t.origin.site; {
	case j.sched == nil || j.tasks[t.id] == nil || t.lane != nil || t.isInTail || t.awaitsGrant || j.isDeferred(t):
	case s.holds(t.depth) && s.session.opener != t:
		s.held[t.depth] = append(s.held[t.depth], t)
	case j.awaitsTurn(t):
	case j.awaitsSession(t):
		s.session.waiting = append(s.session.waiting, t)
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
	for _, t := range j.openTasks() {
		j.schedule(t)
	}
}

// openTasks returns those that are in no line's tail or chunks, in the order in which they were made.
func (j *job) openTasks() []*task {
	open := slices.DeleteFunc(slices.Collect(maps.Values(j.tasks)), func(t *task) bool { return t == nil || t.isInTail })
	slices.SortFunc(open, func(a, b *task) int { return cmp.Compare(a.order, b.order) })
	return open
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
	return j.cursor != 0 && !j.isRechecking && (j.open == 0 || j.halt != nil && j.atWork.used == 0)
}

// parseCanonical parses a URL that a worker or Resolve has made canonical. It
// returns nil for anything else.
func parseCanonical(raw string) *url.URL {
	u, err := url.Parse(raw)
	if err != nil || u.Host == "" && !weburl.IsFile(raw) {
		return nil
	}
	return u
}
