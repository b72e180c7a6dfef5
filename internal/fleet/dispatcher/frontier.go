package dispatcher

import (
	"cmp"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// start makes the tasks for some start URLs, and counts in over those that are
// beyond their site's limit.
func (j *job) start(urls []string, over map[string]int) {
	for _, raw := range urls {
		u := parseCanonical(raw)
		id := j.idOf(u)
		if j.hasSeen(id) {
			continue
		}
		name := cmp.Or(u.Host, weburl.FilesSite)
		if class := j.classOf(u); j.site(name).room(class) > 0 {
			a := &added{Site: name, Class: class, Tasks: []newTask{{id.String(), raw}}}
			if j.spec.FollowsLinks() {
				a.Root = raw
			}
			j.decide(change{Add: a})
		} else {
			over[name]++
		}
	}
}

func (j *job) onResult(id taskID, tally *store.Tally) {
	t := j.task(id)
	if t == nil || t.isSitemap() || t.audits() != "" {
		return
	}
	if tally.HTTPStatus == 0 && j.sched != nil {
		j.sched.refund(t)
	}
	d := &done{
		Task: id, Status: tally.Status, Change: tally.Change, Usage: tally.Usage, NoPage: isNoPage(tally),
		Reading: readingOf(tally), Trust: tally.Trust, Committed: tally.Committed,
		Partial: tally.Partial != nil, Pages: len(tally.Pages), Repeats: j.repeatedTask(t, tally.Traits),
	}
	if j.spec.Kind == tasks.KindCrawl && (d.Status == tasks.StatusDone || d.Status == tasks.StatusSkipped) {
		d.Content = tally.Traits.Content
	}
	if tally.Error != nil {
		d.Code, d.Outage = tally.Error.Code, tally.Error.Outage
		d.Unarchived = j.isLostToSource(tally)
	}
	if (tally.Error.LosesWork() || d.Unarchived) && !j.losses.HasReason(d.Code) {
		d.Reason = tally.Error.Message
	}
	switch {
	case d.Outage && d.Code != tasks.CodeModel:
		j.giveUpHost(t)
	case tally.HTTPStatus != 0:
		j.endOutage(t)
	}
	j.openAfterResult(t, tally)
	j.decide(change{Done: d})
	j.correct()
	j.advance(t.origin.site)
}

// isNoPage reports whether a task ended without a page of the site to show for it.
func isNoPage(tally *store.Tally) bool {
	code := cmp.Or(tally.Error, &tasks.Error{}).Code
	return tally.Status == tasks.StatusBlocked ||
		code == tasks.CodeDuplicate || code == tasks.CodeOutOfScope || code == tasks.CodeOutsideArchive
}

// onHalt keeps the first halt, unless this one also stops what is running.
func (j *job) onHalt(halt *message.Halt, at time.Time) {
	if j.halt == nil || halt.Interrupts() && !j.halt.Interrupts() {
		j.decide(change{Halt: &halted{*halt, at}})
	}
}

// onStep takes in what a worker found. If the task turns out to be another's
// duplicate, it returns the result to store for it.
func (j *job) onStep(id taskID, step *message.Step, now time.Time) *tasks.Result {
	t := j.task(id)
	// A ticket may run twice. Only one run can hand the task on, but the result may be either's, with its links.
	if t == nil || t.stage != step.Stage && step.Next != "" {
		return nil
	}
	if step.WaitingForHuman || step.ResumesRows {
		j.onQuestion(t, step)
		return nil
	}
	j.takeCookies(t, step)
	if step.Audit != nil {
		j.onAudit(t, step)
		return nil
	}
	m := j.moveOf(t, step)
	if (step.Next == message.NeedFetch || step.Next == message.NeedReading) && j.isAnothers(m.AtID, t) {
		return redirectedDuplicate(t, step.At)
	}
	if step.Wait.For > 0 {
		m.Pause = pause{Until: now.Add(step.Wait.For), Domain: step.Wait.Domain}
		if j.sched != nil {
			j.sched.refund(t)
		}
	}
	j.trackHost(t, step, now)
	duplicate := j.inheritedDuplicate(t, step)
	if duplicate != nil {
		m.Next, m.Deferral = "", nil
	}
	m.Widen = step.Listed && t.depth == 0 && !t.isSitemap() && !listsOwnDirectory(t, step.Links)
	if m.At != "" || m.Next != "" || m.Widen {
		j.decide(change{Move: &m})
	}
	if step.Doubt != nil {
		j.decide(change{Doubt: step.Doubt})
	}
	if j.spec.FollowsLinks() && t.reread == nil {
		j.follow(t, step)
		j.noteSitemaps(t.origin.site, step.Sitemaps)
	}
	if step.End != nil && t.isSitemap() {
		j.decide(change{Done: &done{Task: id, Sitemap: step.End}})
	}
	if step.End != nil || step.Deferral != nil {
		j.advance(t.origin.site)
	}
	return duplicate
}

// redirectedDuplicate returns the result of a task that leads to another's page.
func redirectedDuplicate(t *task, at string) *tasks.Result {
	result := message.NewResult(new(t.ticket()))
	result.FinalURL, result.DuplicateOf = at, at
	result.Fail(tasks.Errorf(tasks.CodeDuplicate, "it redirects to %.300s, which the job has already", at))
	return result
}

// onQuestion takes in that a task waits for a person, or that they have let its site's rows go on.
func (j *job) onQuestion(t *task, step *message.Step) {
	switch {
	case step.WaitingForHuman && j.sched != nil && t.stage == step.Stage:
		j.sched.leaveWindow(t)
	case step.ResumesRows && t.origin.site.batch != nil:
		j.decide(change{ResumeRows: t.origin.site.name})
	}
}

// moveOf returns where a step takes its task.
func (j *job) moveOf(t *task, step *message.Step) move {
	m := move{Task: t.id, Next: step.Next, Tries: step.Tries, ScopeAt: step.ScopeAt, Deferral: step.Deferral}
	at := parseCanonical(step.At)
	if at == nil {
		return m
	}
	m.At = step.At
	if j.spec.FollowsLinks() && t.reread == nil {
		m.AtID = t.idOf(at)
	}
	return m
}

// isAnothers reports whether the page with this id belongs to a task other than t.
func (j *job) isAnothers(id taskID, t *task) bool {
	return j.hasSeen(id) && id != t.id && id != t.idOf(parseCanonical(t.target()))
}

// advance gives a site the work that waited for other work to end.
func (j *job) advance(s *site) {
	if !j.spec.FollowsLinks() {
		return
	}
	j.admitReserve(s)
	if s.openStarts == 0 {
		j.readSitemaps(s)
		j.admitPostponed(s)
	}
}

// listsOwnDirectory reports whether a start URL that is a sitemap lists any page
// in its scope. One in /sitemaps/ or /feeds/ is about its whole site.
func listsOwnDirectory(t *task, links []message.Link) bool {
	return slices.ContainsFunc(links, func(link message.Link) bool {
		u := parseCanonical(link.URL())
		return u != nil && t.origin.contains(u)
	})
}

// rootOfLinks returns the URL that sets the scope for the links on t's page. A
// start URL that redirects takes the scope along, but a site's root stays a
// root: a redirect from / to /en/home does not narrow the crawl to /en/.
func rootOfLinks(t *task) string {
	if t.depth > 0 || t.at == "" {
		return t.origin.root
	}
	if parseCanonical(t.origin.root).Path == "/" {
		return siteRoot(t.at)
	}
	return cmp.Or(t.scopeAt, t.at)
}

func siteRoot(raw string) string {
	u := parseCanonical(raw)
	return (&url.URL{Scheme: u.Scheme, Host: u.Host, Path: "/"}).String()
}
