package dispatcher

import (
	"net/url"
	"time"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/pkg/guard"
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
		if j.isFull(j.site(u.Host), 0) {
			j.decide(change{Drop: &drop{u.Host, map[tasks.DropReason]int{tasks.DropLimit: 1}}})
			continue
		}
		j.decide(change{Add: &added{Site: u.Host, Root: raw, Tasks: [][2]string{{id, raw}}}})
	}
}

// isFull reports whether a site has reached the limit, with extra tasks to come.
func (j *job) isFull(s *site, extra int) bool {
	return j.spec.Kind.FollowsLinks() && *j.spec.Limit > 0 && s.admitted+extra >= *j.spec.Limit
}

func (j *job) onResult(id string, tally *queue.Tally) {
	if j.tasks[id] != nil {
		j.decide(change{Done: &done{id, tally.Status, tally.Usage}})
	}
}

// onHalt keeps the first halt, unless this one also stops what is running.
func (j *job) onHalt(halt *queue.Halt, at time.Time) {
	if j.halt == nil || halt.Interrupts() && !j.halt.Interrupts() {
		j.decide(change{Halt: &halted{*halt, at}})
	}
}

// onStep takes in what a worker found. If the task turns out to be another's
// duplicate, it returns the result to store for it.
func (j *job) onStep(id string, step *queue.Step) *tasks.Result {
	t := j.tasks[id]
	if t == nil || t.stage != step.Stage {
		return nil // from a second run of a ticket
	}
	m := move{Task: id, Next: step.Next}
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
	if m.At != "" || m.Next != "" {
		j.decide(change{Move: &m})
	}
	if len(step.Links) > 0 && j.spec.Kind.FollowsLinks() {
		j.follow(t, step.Links)
	}
	return nil
}

// follow makes tasks of the new links on the page of from.
func (j *job) follow(from *task, links []string) {
	s, root := from.origin.site, rootOfLinks(from)
	inScope := j.spec.InScope(root)
	fence := guard.Lists{Allow: j.spec.Allow, Block: j.spec.Block}

	add := added{Site: s.name, Root: root.String(), Depth: from.depth + 1}
	dropped := map[tasks.DropReason]int{}
	onPage := map[string]bool{}
	for _, link := range links {
		u := parseCanonical(link)
		if u == nil {
			continue
		}
		id := j.spec.TaskID(u)
		if _, seen := j.tasks[id]; seen || onPage[id] {
			continue
		}
		onPage[id] = true
		switch {
		case !inScope(u):
			dropped[tasks.DropOutOfScope]++
		case !fence.Admits(u.Hostname()):
			dropped[tasks.DropNotAllowed]++
		case j.spec.Depth != nil && add.Depth > *j.spec.Depth:
			dropped[tasks.DropDepth]++
		case j.isFull(s, len(add.Tasks)):
			dropped[tasks.DropLimit]++
		default:
			add.Tasks = append(add.Tasks, [2]string{id, link})
		}
	}
	if len(add.Tasks) > 0 {
		j.decide(change{Add: &add})
	}
	if len(dropped) > 0 {
		j.decide(change{Drop: &drop{s.name, dropped}})
	}
}

// rootOfLinks returns the URL that sets the scope for the links on t's page. A
// start URL that redirects takes the scope along, but a site's root stays a
// root: a redirect from / to /en/home does not narrow the crawl to /en/.
func rootOfLinks(t *task) *url.URL {
	root := parseCanonical(t.origin.root)
	if t.depth > 0 || t.at == "" {
		return root
	}
	at := parseCanonical(t.at)
	if root.Path == "/" {
		return &url.URL{Scheme: at.Scheme, Host: at.Host, Path: "/"}
	}
	return at
}
