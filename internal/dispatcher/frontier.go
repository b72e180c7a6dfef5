package dispatcher

import (
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// start makes the tasks for the start URLs.
func (j *job) start(urls []string) {
	for _, raw := range urls {
		u := parseCanonical(raw)
		id := j.spec.TaskID(u)
		if _, seen := j.tasks[id]; seen {
			continue
		}
		if class := j.classOf(u); j.site(u.Host).room(class) > 0 {
			j.decide(change{Add: &added{Site: u.Host, Root: raw, Class: class, Tasks: []newTask{{id, raw}}}})
		} else {
			j.decide(change{Drop: &drop{u.Host, map[tasks.DropReason]int{tasks.DropLimit: 1}}})
		}
	}
}

func (j *job) onResult(id string, tally *queue.Tally, at time.Time) {
	t := j.tasks[id]
	if t == nil || t.isSitemap() {
		return
	}
	if tally.HTTPStatus == 0 && j.sched != nil {
		j.sched.refund(t)
	}
	j.decide(change{Done: &done{Task: id, Status: tally.Status, Change: tally.Change, Usage: tally.Usage, Reading: readingOf(tally, at)}})
	j.advance(t.origin.site)
}

// onHalt keeps the first halt, unless this one also stops what is running.
func (j *job) onHalt(halt *queue.Halt, at time.Time) {
	if j.halt == nil || halt.Interrupts() && !j.halt.Interrupts() {
		j.decide(change{Halt: &halted{*halt, at}})
	}
}

// onStep takes in what a worker found. If the task turns out to be another's
// duplicate, it returns the result to store for it.
func (j *job) onStep(id string, step *queue.Step, now time.Time) *tasks.Result {
	t := j.tasks[id]
	if t == nil || t.stage != step.Stage {
		return nil // from a second run of a ticket
	}
	m := move{Task: id, Next: step.Next, Tries: step.Tries}
	if at := parseCanonical(step.At); at != nil {
		m.At = step.At
		if j.spec.Kind.FollowsLinks() {
			m.AtID = j.spec.TaskID(at)
		}
	}
	if _, seen := j.tasks[m.AtID]; seen && step.Next == queue.NeedFetch && m.AtID != j.spec.TaskID(parseCanonical(t.target())) {
		result := tasks.NewResult(new(t.ticket().Task))
		result.FinalURL = step.At
		result.Fail(tasks.Errorf(tasks.CodeDuplicate, "it redirects to %.300s, which the job has already", step.At))
		return result
	}
	if step.Wait.For > 0 {
		m.Pause = pause{Until: now.Add(step.Wait.For), Domain: step.Wait.Domain}
		if j.sched != nil {
			j.sched.refund(t)
		}
	}
	if m.At != "" || m.Next != "" {
		j.decide(change{Move: &m})
	}
	if step.Doubt != nil {
		j.decide(change{Doubt: step.Doubt})
	}
	if j.spec.Kind.FollowsLinks() {
		j.follow(t, step)
		j.noteSitemaps(t.origin.site, step.Sitemaps)
	}
	if step.End != nil && t.isSitemap() {
		j.decide(change{Done: &done{Task: id, Sitemap: step.End}})
		j.advance(t.origin.site)
	}
	return nil
}

// advance gives a site the work that waited for other work to end.
func (j *job) advance(s *site) {
	if j.spec.Kind.FollowsLinks() && s.openStarts == 0 {
		j.readSitemaps(s)
		j.admitPostponed(s)
	}
}

// rootOfLinks returns the URL that sets the scope for the links on t's page. A
// start URL that redirects takes the scope along, but a site's root stays a
// root: a redirect from / to /en/home does not narrow the crawl to /en/.
func rootOfLinks(t *task) string {
	if t.depth > 0 || t.at == "" {
		return t.origin.root
	}
	if at := parseCanonical(t.at); parseCanonical(t.origin.root).Path == "/" {
		return (&url.URL{Scheme: at.Scheme, Host: at.Host, Path: "/"}).String()
	}
	return t.at
}
