package dispatcher

import (
	"cmp"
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

// A job is the state of one unfinished job. It changes only through apply, so
// replaying the journal gives the same state as living through it.
type job struct {
	spec             *tasks.Job
	receipt          uint64
	include, exclude weburl.Globs
	search           relevance.Query
	since            []string // the jobs that it is compared with
	sourceGap        string   // as in its record

	journal *store.Journal
	cursor  uint64   // the last input handled; 0 until the start URLs are in
	pending []change // applied, and not yet in the journal

	// makeWay, which is set while the job is starting, returns once the other jobs have had a turn.
	makeWay    func() error
	earlyHalts []store.Input // those that came before it had all its first tasks

	tasks              map[taskID]*task // every id seen; nil unless the task is open
	familiar           map[string]bool  // some links that have a task, as they were written
	open, openSitemaps int
	openAudits         int
	fresh              struct{ sitemap, listing, fetch progress }
	sites              map[string]*site
	halt               *halted
	goodPages          map[string]string // by origin, the last page that it has served
	windingSince       time.Time
	rechecked          bool
	inherited          int
	lastRow            int               // the last row that has been admitted
	inheritedPages     map[string]string // the URLs that the retried job has read, by the digest of their content
	cookieBytes        int               // of all its sites
	deferrals          deferrals

	summary     tasks.Summary
	readings    readings
	corrections corrections
	losses      message.Losses
	unreported  bool // the summary has changed since progress was published

	sched   *scheduler // nil while the journal is replayed, or the first tasks are made
	atWork  semaphore  // tasks that have a ticket out
	backlog semaphore  // tasks that mappers have handed to agent workers
	shares  map[message.Role]*share
	outages map[string]*outage // by origin
}

func newJob(record *message.JobRecord) *job {
	j := &job{
		spec: record.Spec, receipt: record.Receipt,
		search: relevance.New(record.Spec.Search), since: record.Since, sourceGap: record.SourceGap, summary: record.Summary(),
		tasks: map[taskID]*task{}, sites: map[string]*site{}, shares: map[message.Role]*share{},
		goodPages: map[string]string{}, outages: map[string]*outage{}, corrections: newCorrections(),
		inheritedPages: map[string]string{}, deferrals: newDeferrals(),
	}
	j.fresh.sitemap.need, j.fresh.listing.need, j.fresh.fetch.need = message.NeedSitemap, message.NeedListing, message.NeedFetch
	j.include, j.exclude = urlscope.Globs(j.spec)
	j.summary.Sites = map[string]*tasks.SiteSummary{}
	j.summary.Dropped, j.summary.Changes = map[tasks.DropReason]int{}, map[tasks.Change]int{}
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
	case c.Sitemaps != nil:
		j.site(c.Sitemaps.Site).addSitemaps(c.Sitemaps)
	case c.Shift != nil:
		s := j.site(c.Shift.Site)
		s.sitemaps, s.postponed = s.sitemaps[c.Shift.Sitemaps:], s.postponed[c.Shift.Postponed:]
		s.reserve = s.reserve[c.Shift.Reserve:]
		s.unhold()
	case c.RaiseTrapCap != nil:
		j.site(c.RaiseTrapCap.Site).families[c.RaiseTrapCap.Family]--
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
	}
}

func (j *job) add(a *added) {
	s := j.site(a.Site)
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
			depth: int32(a.Depth), order: int32(len(j.tasks)), progress: j.firstStage(a),
		}
		j.tasks[t.id] = t
		s.session.firstURL = cmp.Or(s.session.firstURL, t.url)
		j.count(t, +1)
		j.schedule(t)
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
	t := j.tasks[m.Task]
	if _, seen := j.tasks[m.AtID]; m.AtID != 0 && !seen {
		j.tasks[m.AtID], j.deferrals.redirected[m.AtID] = nil, t
	}
	s := t.origin.site
	if m.At != "" && s.admitted != nil && !t.isSitemap() && t.reread == nil {
		s.admitted[j.classOf(parseCanonical(t.target()))]--
		s.admitted[j.classOf(parseCanonical(m.At))]++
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
	t := j.tasks[d.Task]
	s := t.origin.site
	j.unschedule(t)
	j.endDeferral(t)
	j.tasks[t.id] = nil
	j.count(t, -1)
	j.leaveSession(t)
	j.wakeWaitersOf(t)
	j.noteRowEnd(t, d)
	defer s.unhold()

	if t.isSitemap() {
		j.countSitemap(s, cmp.Or(d.Sitemap, &message.SitemapEnd{}))
		return
	}
	if d.Audit != nil {
		j.summary.Usage.Add(d.Audit.Usage)
		j.corrections.noteAudit(t.audits(), d)
		return
	}
	if wasServed(t, d.Code) {
		j.noteGoodPage(t)
	}
	if t.depth == 0 && j.spec.FollowsLinks() {
		s.noteStart(rootOfLinks(t))
	}
	if d.NoPage && s.admitted != nil && t.reread == nil && j.classOf(parseCanonical(t.target())) == classPage {
		s.admitted[classPage]--
		s.admitted[classRefused]++
	}
	replaced := j.corrections.noteResult(t, d)
	if d.Earlier {
		if d.Content != "" && j.inheritedPages[d.Content] == "" {
			j.inheritedPages[d.Content] = t.url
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
	case j.sched == nil || j.tasks[t.id] == nil || t.lane != nil || j.isDeferred(t):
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

// openTasks returns them in the order in which they were made.
func (j *job) openTasks() []*task {
	open := slices.DeleteFunc(slices.Collect(maps.Values(j.tasks)), func(t *task) bool { return t == nil })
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
	return j.cursor != 0 && (j.open == 0 || j.halt != nil && j.atWork.used == 0)
}

func (j *job) progress(now time.Time) tasks.Summary {
	s := j.summary
	j.readings.summarize(&s)
	j.corrections.summarize(&s)
	s.Open = j.open - j.openSitemaps - j.openAudits
	s.Waiting = j.waiting()
	s.DurationMS = max(now.Sub(s.Submitted).Milliseconds(), 0)
	return s
}

func (j *job) finalSummary(now time.Time) tasks.Summary {
	s := j.progress(now)
	s.Status, s.Unstarted, s.Open = tasks.StatusDone, s.Open, 0
	if s.RetryOf != "" {
		maps.DeleteFunc(s.Sites, func(_ string, site *tasks.SiteSummary) bool { return len(site.Counts) == 0 })
	}
	if j.halt != nil {
		s.Error = &j.halt.Cause
	}
	s.Waiting = nil
	j.addUnfinishedSites(&s)
	j.concludeAudits(&s)
	j.concludeRepeats()
	j.losses.Conclude(&s, j.openSitemaps)
	if j.halt == nil {
		return s
	}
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
	if err != nil || u.Host == "" && !weburl.IsFile(raw) {
		return nil
	}
	return u
}
