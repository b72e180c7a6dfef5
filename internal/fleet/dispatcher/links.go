package dispatcher

import (
	"cmp"
	"net/url"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A linkFilter decides what becomes of some links of one site.
type linkFilter struct {
	job        *job
	site       *site
	fence      guard.Lists
	fromFamily bool // the links are on a page of a calendar or a filter

	groups   []*added // in the order of their first link
	taken    map[class]int
	families map[string]int
	dropped  map[tasks.DropReason]int
	met      map[taskID]bool
}

func (j *job) newLinkFilter(s *site) *linkFilter {
	return &linkFilter{
		job: j, site: s, fence: guard.Lists{Allow: j.spec.Allow, Block: j.spec.Block},
		taken: map[class]int{}, families: map[string]int{}, dropped: map[tasks.DropReason]int{}, met: map[taskID]bool{},
	}
}

// follow makes tasks of the new links on the page or in the sitemap of from.
func (j *job) follow(from *task, step *message.Step) {
	if len(step.Links) == 0 {
		return
	}
	s := from.origin.site
	own := s.origin(rootOfLinks(from))
	sorting := j.newLinkFilter(s)
	family, kind := weburl.Family(parseCanonical(from.url))
	sorting.fromFamily = kind != weburl.None
	for _, link := range step.Links {
		if j.familiar[link.URL()] {
			continue
		}
		u := parseCanonical(link.URL())
		switch {
		case u == nil:
		case from.isSitemap():
			sorting.offer(u, link, s.originOf(u), 1, true)
		case own.contains(u):
			sorting.offer(u, link, own, int(from.depth)+1, step.Listed)
		default:
			sorting.offer(u, link, nil, int(from.depth)+1, false)
		}
	}
	// A page of a calendar that leads to something else is an archive, and no trap.
	if s.families[family] > 0 && sorting.taken[classPage] > 0 {
		j.decide(change{RaiseTrapCap: &trapCapRaise{s.name, family}})
	}
	sorting.decide()
}

// offer sorts one link. o is nil if it is out of scope. A link that is vouched
// for is not suspected of being a trap.
func (s *linkFilter) offer(u *url.URL, link message.Link, o *origin, depth int, vouched bool) {
	j := s.job
	if j.spec.Render == tasks.RenderNever && u.Fragment != "" {
		u.Fragment, u.RawFragment = "", "" // a route is only there in a browser
		link[0] = u.String()
	}
	id := j.idOf(u)
	if _, seen := j.tasks[id]; seen {
		j.rememberCommonLink(link.URL())
		return
	}
	if s.met[id] {
		return
	}
	s.met[id] = true

	class, reason := s.judge(u, link, o, depth, vouched)
	if reason == "" && class != classPostponed && s.isFull(classPage) {
		class = classReserve
	}
	if (class == classPostponed || class == classReserve) && s.site.isPostponed[id] {
		return
	}
	if class == classPostponed && !vouched && s.isLikelyTrap(u) {
		reason = tasks.DropTrap
	}
	if reason == "" && s.isFull(class) {
		reason = tasks.DropLimit
	}
	if reason != "" {
		s.dropped[reason]++
		return
	}
	s.take(o, depth, class, newTask{id.String(), link.URL(), link.Text()})
}

// rememberCommonLink notes a link that has a task. Most of a page's links are those of
// its site's menus, and telling that by their text spares parsing them again.
func (j *job) rememberCommonLink(link string) {
	const most = 2048
	if j.familiar == nil || len(j.familiar) == most {
		j.familiar = map[string]bool{}
	}
	j.familiar[link] = true
}

// isLikelyTrap reports whether u is one page too many of a calendar or a filter.
// What an ordinary page lists has an end, but its filters can still fill a limit.
func (s *linkFilter) isLikelyTrap(u *url.URL) bool {
	family, kind := weburl.Family(u)
	if kind == weburl.None || !s.fromFamily && (kind == weburl.Calendar || *s.job.spec.Limit == 0) {
		return false
	}
	s.families[family]++
	return s.site.families[family]+s.families[family] > s.job.familyCap()
}

func (s *linkFilter) isFull(c class) bool { return s.taken[c] >= s.site.room(c) }

func (s *linkFilter) judge(u *url.URL, link message.Link, o *origin, depth int, vouched bool) (class, tasks.DropReason) {
	j := s.job
	switch {
	case o == nil:
		return "", tasks.DropOutOfScope
	case !s.fence.Admits(u.Hostname()):
		return "", tasks.DropNotAllowed
	case j.exclude.Match(u):
		return "", tasks.DropExcluded
	case j.spec.Profile != "" && weburl.LogsOut(u, link.Text()):
		return "", tasks.DropLogout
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

func (s *linkFilter) take(o *origin, depth int, class class, t newTask) {
	s.taken[class]++
	for i := len(s.groups) - 1; i >= max(len(s.groups)-4, 0); i-- {
		if g := s.groups[i]; g.Root == o.root && g.Depth == depth && g.Class == class {
			g.Tasks = append(g.Tasks, t)
			return
		}
	}
	s.groups = append(s.groups, &added{Site: s.site.name, Root: o.root, Depth: depth, Class: class, Tasks: []newTask{t}})
}

func (s *linkFilter) decide() {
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
