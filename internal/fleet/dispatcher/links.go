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
	filter := j.newLinkFilter(s)
	family, kind := weburl.Family(parseCanonical(from.url))
	filter.fromFamily = kind != weburl.None
	for _, link := range step.Links {
		if j.familiar[link.URL()] {
			continue
		}
		u := parseCanonical(link.URL())
		switch {
		case u == nil:
		case from.isSitemap():
			filter.offer(u, link, s.originOf(u), 1, true)
		case own.contains(u):
			filter.offer(u, link, own, int(from.depth)+1, step.Listed)
		default:
			filter.offer(u, link, nil, int(from.depth)+1, false)
		}
	}
	// A page of a calendar that leads to something else is an archive, and no trap.
	if filter.fromFamily && filter.taken[classPage] > 0 && s.familySize(family) > 0 {
		j.decide(change{RaiseTrapCap: &trapCapRaise{s.name, family}})
	}
	filter.decide()
}

// offer sorts one link. o is nil if it is out of scope. A link that is vouched
// for is not suspected of being a trap.
func (f *linkFilter) offer(u *url.URL, link message.Link, o *origin, depth int, vouched bool) {
	j := f.job
	if j.spec.Render == tasks.RenderNever && u.Fragment != "" {
		u.Fragment, u.RawFragment = "", "" // a route is only there in a browser
		link[0] = u.String()
	}
	id := j.idFor(f.site.rows, u)
	if j.hasSeen(id) {
		if f.site.rows == nil { // another row may have yet to follow it
			j.rememberCommonLink(link.URL())
		}
		return
	}
	if f.met[id] {
		return
	}
	f.met[id] = true

	class, reason := f.judge(u, link, o, depth, vouched)
	if reason == "" && class != classPostponed && f.isFull(classPage) {
		class = classReserve
	}
	if (class == classPostponed || class == classReserve) && j.spill.markOf(f.site.postponedMark(id)) != "" {
		return
	}
	if class == classPostponed && !vouched && f.isLikelyTrap(u) {
		reason = tasks.DropTrap
	}
	if reason == "" && f.isFull(class) {
		reason = tasks.DropLimit
	}
	if reason != "" {
		f.dropped[reason]++
		return
	}
	f.take(o, depth, class, newTask{id.String(), link.URL(), link.Text()})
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
func (f *linkFilter) isLikelyTrap(u *url.URL) bool {
	family, kind := weburl.Family(u)
	if kind == weburl.None || !f.fromFamily && (kind == weburl.Calendar || *f.job.spec.Limit == 0) {
		return false
	}
	f.families[family]++
	return f.site.familySize(family)+f.families[family] > f.job.familyCap()
}

func (f *linkFilter) isFull(c class) bool { return f.taken[c] >= f.site.room(c) }

func (f *linkFilter) judge(u *url.URL, link message.Link, o *origin, depth int, vouched bool) (class, tasks.DropReason) {
	j := f.job
	switch {
	case o == nil:
		return "", tasks.DropOutOfScope
	case !f.fence.Admits(u.Hostname()):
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

func (f *linkFilter) take(o *origin, depth int, class class, t newTask) {
	f.taken[class]++
	for i := len(f.groups) - 1; i >= max(len(f.groups)-4, 0); i-- {
		if g := f.groups[i]; g.Root == o.root && g.Depth == depth && g.Class == class {
			g.Tasks = append(g.Tasks, t)
			return
		}
	}
	f.groups = append(f.groups, &added{Site: f.site.name, Root: o.root, Depth: depth, Class: class, Tasks: []newTask{t}})
}

func (f *linkFilter) decide() {
	for _, group := range f.groups {
		f.job.decide(change{Add: group})
	}
	if len(f.dropped) > 0 {
		f.job.decide(change{Drop: &drop{f.site.name, f.dropped}})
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
