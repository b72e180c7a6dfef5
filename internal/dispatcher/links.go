package dispatcher

import (
	"cmp"
	"net/url"

	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A sorting decides what becomes of some links of one site.
type sorting struct {
	job   *job
	site  *site
	fence guard.Lists

	groups   []*added // in the order of their first link
	taken    map[class]int
	families map[string]int
	dropped  map[tasks.DropReason]int
	met      map[string]bool
}

func (j *job) sort(s *site) *sorting {
	return &sorting{
		job: j, site: s, fence: guard.Lists{Allow: j.spec.Allow, Block: j.spec.Block},
		taken: map[class]int{}, families: map[string]int{}, dropped: map[tasks.DropReason]int{}, met: map[string]bool{},
	}
}

// follow makes tasks of the new links on the page or in the sitemap of from.
func (j *job) follow(from *task, step *queue.Step) {
	if len(step.Links) == 0 {
		return
	}
	s := from.origin.site
	own := s.origin(rootOfLinks(from))
	sorting := j.sort(s)
	for _, link := range step.Links {
		u := parseCanonical(link.URL())
		switch {
		case u == nil:
		case from.isSitemap():
			sorting.offer(u, link, s.originOf(u), 1, true)
		case own.contains(u):
			sorting.offer(u, link, own, from.depth+1, step.Listed)
		default:
			sorting.offer(u, link, nil, from.depth+1, false)
		}
	}
	// A page of a calendar that leads to something else is an archive, and no trap.
	if family, kind := weburl.Family(parseCanonical(from.url)); kind != weburl.None && s.families[family] > 0 && sorting.taken[classPage] > 0 {
		j.decide(change{Pardon: &pardon{s.name, family}})
	}
	sorting.decide()
}

// offer sorts one link. o is nil if it is out of scope. A link that is vouched
// for is not suspected of being a trap.
func (s *sorting) offer(u *url.URL, link queue.Link, o *origin, depth int, vouched bool) {
	j := s.job
	if j.spec.Render == tasks.RenderNever && u.Fragment != "" {
		u.Fragment, u.RawFragment = "", "" // a route is only there in a browser
		link[0] = u.String()
	}
	id := j.spec.TaskID(u)
	if _, seen := j.tasks[id]; seen || s.met[id] {
		return
	}
	s.met[id] = true

	class, reason := s.judge(u, link, o, depth, vouched)
	if class == classPostponed && s.site.isPostponed[id] {
		return
	}
	if family, kind := weburl.Family(u); class == classPostponed && kind != weburl.None && !vouched {
		if s.families[family]++; s.site.families[family]+s.families[family] > j.familyCap() {
			reason = tasks.DropTrap
		}
	}
	if reason == "" && (s.isFull(class) || s.isFull(classPage)) {
		reason = tasks.DropLimit
	}
	if reason != "" {
		s.dropped[reason]++
		return
	}
	s.take(o, depth, class, newTask{id, link.URL(), link.Text()})
}

func (s *sorting) isFull(c class) bool { return s.taken[c] >= s.site.room(c) }

func (s *sorting) judge(u *url.URL, link queue.Link, o *origin, depth int, vouched bool) (class, tasks.DropReason) {
	j := s.job
	switch {
	case o == nil:
		return "", tasks.DropOutOfScope
	case !s.fence.Admits(u.Hostname()):
		return "", tasks.DropNotAllowed
	case j.exclude.Match(u):
		return "", tasks.DropExcluded
	case j.spec.Depth != nil && depth > *j.spec.Depth:
		return "", tasks.DropDepth
	case !vouched && weburl.Repeats(u):
		return "", tasks.DropTrap
	}
	if _, kind := weburl.Family(u); kind != weburl.None && !vouched {
		return classPostponed, ""
	}
	unpromising := weburl.IsAsset(u) || j.spec.Search != "" && j.search.Score(link.URL(), "", link.Text()) == 0
	if unpromising && *j.spec.Limit > 0 {
		return classPostponed, ""
	}
	return j.classOf(u), ""
}

func (s *sorting) take(o *origin, depth int, class class, t newTask) {
	s.taken[class]++
	for i := len(s.groups) - 1; i >= max(len(s.groups)-4, 0); i-- {
		if g := s.groups[i]; g.Root == o.root && g.Depth == depth && g.Class == class {
			g.Tasks = append(g.Tasks, t)
			return
		}
	}
	s.groups = append(s.groups, &added{Site: s.site.name, Root: o.root, Depth: depth, Class: class, Tasks: []newTask{t}})
}

func (s *sorting) decide() {
	for _, group := range s.groups {
		s.job.decide(change{Add: group})
	}
	if len(s.dropped) > 0 {
		s.job.decide(change{Drop: &drop{s.site.name, s.dropped}})
	}
}

func (j *job) classOf(u *url.URL) class {
	if j.include.Empty() || j.include.Match(u) {
		return classPage
	}
	return classPassing
}

// familyCap is how many pages of one calendar or filter may lead to nothing else.
func (j *job) familyCap() int {
	const least, most = 3, 100
	return min(max(cmp.Or(*j.spec.Limit, 10*most)/10, least), most)
}

// admitPostponed lets a few postponed links in once a site has nothing better
// to do. More might use up the limit before the pages that they lead to are found.
func (j *job) admitPostponed(s *site) {
	const most = 16
	for s.open == 0 && len(s.postponed) > 0 {
		batch := s.postponed[:min(max(s.room(classPage)/4, 1), most, len(s.postponed))]
		if s.room(classPage) == 0 {
			batch = s.postponed
		}
		sorting := j.sort(s)
		for _, p := range batch {
			class := j.classOf(parseCanonical(p.task.url()))
			switch _, seen := j.tasks[p.task.id()]; {
			case seen:
			case sorting.isFull(class) || sorting.isFull(classPage):
				sorting.dropped[tasks.DropLimit]++
			default:
				sorting.take(p.origin, p.depth, class, p.task)
			}
		}
		j.decide(change{Shift: &shift{Site: s.name, Postponed: len(batch)}})
		sorting.decide()
	}
}
