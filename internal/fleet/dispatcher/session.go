package dispatcher

import (
	"cmp"
	"slices"

	"github.com/trawlfleet/trawl/internal/credentials/cookiejar"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Limits on cookies, whose sizes are counted as they are sealed.
const (
	maxSiteCookies     = 64
	maxSiteCookieBytes = 32 << 10
	// Above idleCookieBytes, a list of URLs forgets the cookies of a site that is done.
	// Above maxJobCookieBytes, a job takes none of a new site.
	idleCookieBytes   = 16 << 20
	maxJobCookieBytes = 256 << 20
	// maxSignOuts is how often a site's session is begun again after the site has ended it.
	maxSignOuts = 3
)

// A session has the cookies that a site has set in a job. Steps bring them and tickets
// carry them, so they cost a page no message of its own.
type session struct {
	cookies []message.Cookie // oldest first
	bytes   int

	firstURL   string // the site's first page
	needsVisit bool   // the job had cookies of the site, and has lost them
	signOuts   int

	// Until the site has answered one task, which is the opener, the others wait for its cookies.
	isOpen  bool
	opener  *task
	waiting []*task
}

func (j *job) applySession(c *sessionChange) {
	s := j.site(c.Site)
	switch {
	case c.Opened:
		s.session.isOpen = true
		j.replaceOpener(s)
	case c.Lost:
		s.session.needsVisit = true
	case c.SignedOut:
		j.restartSession(s)
	default:
		j.cookieBytes -= s.session.bytes
		s.session.merge(c.Cookies)
		j.cookieBytes += s.session.bytes
	}
}

// merge takes in changed cookies. Over the limit it drops from the middle: the
// oldest are the likeliest to hold the session, and the newest to be asked for next.
func (s *session) merge(changed []message.Cookie) {
	for _, c := range changed {
		s.bytes += len(c.Sealed)
		i := slices.IndexFunc(s.cookies, func(old message.Cookie) bool { return old.ID == c.ID })
		if i < 0 {
			s.cookies = append(s.cookies, c)
			continue
		}
		s.bytes -= len(s.cookies[i].Sealed)
		s.cookies[i] = c
	}
	s.cookies = slices.DeleteFunc(s.cookies, func(c message.Cookie) bool { return len(c.Sealed) == 0 })
	for len(s.cookies) > maxSiteCookies || s.bytes > maxSiteCookieBytes {
		middle := len(s.cookies) / 2
		s.bytes -= len(s.cookies[middle].Sealed)
		s.cookies = slices.Delete(s.cookies, middle, middle+1)
	}
}

func (j *job) forgetCookies(s *site) {
	j.cookieBytes -= s.session.bytes
	s.session.cookies, s.session.bytes = nil, 0
}

// restartSession has a site's tasks wait until one of them has begun a new session.
func (j *job) restartSession(s *site) {
	j.forgetCookies(s)
	s.session.signOuts++
	s.session.needsVisit, s.session.isOpen = true, false
	var queued []*task
	for _, t := range j.tasks {
		if t != nil && t.origin.site == s && t.lane != nil && !j.sched.out[t] {
			queued = append(queued, t)
		}
	}
	slices.SortFunc(queued, func(a, b *task) int { return cmp.Compare(a.order, b.order) })
	for _, t := range queued {
		j.unschedule(t)
		j.schedule(t)
	}
}

// awaitsSession reports whether t must wait for its site's opener. If the site needs one and has none, t becomes that.
func (j *job) awaitsSession(t *task) bool {
	s := &t.origin.site.session
	if s.isOpen || !cookiejar.IsSharedIn(j.spec) || !t.touchesSite() {
		return false
	}
	s.opener = cmp.Or(s.opener, t)
	return s.opener != t
}

// replaceOpener schedules the tasks that have waited for a site's opener, or only the next one if the site is not open yet.
func (j *job) replaceOpener(s *site) {
	s.session.opener = nil
	for len(s.session.waiting) > 0 && s.session.opener == nil {
		next := s.session.waiting[0]
		s.session.waiting = s.session.waiting[1:]
		j.schedule(next)
	}
	if len(s.session.waiting) == 0 {
		s.session.waiting = nil
	}
}

// leaveSession follows the end of a task.
func (j *job) leaveSession(t *task) {
	s := t.origin.site
	if s.session.opener == t {
		j.replaceOpener(s)
	}
	if s.open+s.deferred == 0 && s.session.bytes > 0 && j.cookieBytes > idleCookieBytes && !j.spec.FollowsLinks() {
		j.forgetCookies(s)
	}
}

// takeCookies takes in what a step says of its site's session.
func (j *job) takeCookies(t *task, step *message.Step) {
	s := t.origin.site
	switch {
	case step.SignedOut:
		j.decide(change{Session: &sessionChange{Site: s.name, SignedOut: true}})
	case len(step.Cookies) > 0 && (s.session.bytes > 0 || j.cookieBytes < maxJobCookieBytes):
		j.decide(change{Session: &sessionChange{Site: s.name, Cookies: step.Cookies}})
	}
	// A redirect or a page's scripts may set more. A page that fails must not hold up the others.
	hasFailed := step.Tries.Failures+step.Tries.Refusals+step.Tries.Reloads+step.Tries.Lost > 0 || step.Wait.Outage != nil
	if hasFailed || step.Next == message.NeedModel || step.Deferral != nil || step.End != nil {
		j.openSession(t)
	}
}

// openAfterResult opens the site of a task that has ended, unless the task never asked it for anything.
func (j *job) openAfterResult(t *task, tally *store.Tally) {
	hasAsked := tally.HTTPStatus != 0 || tally.Status != tasks.StatusBlocked
	hasOthers := t.origin.site.open > 1 || j.spec.FollowsLinks()
	if hasAsked && hasOthers {
		j.openSession(t)
	}
}

func (j *job) openSession(t *task) {
	if s := t.origin.site; s.session.opener == t {
		j.decide(change{Session: &sessionChange{Site: s.name, Opened: true}})
	}
}

// sessionOf returns what a worker is told of the session at the site of t.
func sessionOf(t *task) message.Session {
	s := &t.origin.site.session
	told := message.Session{Cookies: s.cookies, Unguarded: s.signOuts >= maxSignOuts}
	if s.opener == t && s.needsVisit && len(s.cookies) == 0 && s.firstURL != t.url {
		told.Visit = s.firstURL
	}
	return told
}
