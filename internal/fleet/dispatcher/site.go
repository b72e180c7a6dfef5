package dispatcher

import (
	"cmp"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A site is the host of a start URL, with everything reached from there.
type site struct {
	name    string // the host, and in a crawl with rows also their key
	host    string
	rows    *rowGroup // nil unless it is one row's crawl
	job     *job
	summary *tasks.SiteSummary

	origins map[string]*origin   // by root
	starts  map[string][]*origin // where its start URLs ended up, by directory

	admitted                       map[class]int
	open, openStarts, openSitemaps int
	deferred                       int // tasks that wait for a twin, and are not counted as open
	session                        session
	repeats                        repeats
	batch                          *batch // nil unless the job is an agent's, with rows

	// With a depth limit, a level waits until the one above is done. Otherwise
	// a page could be found first by a longer way, and its links be lost.
	openAt map[int32]int
	held   map[int32][]*task

	postponed, reserve linkList

	sitemaps      []string // yet to be read
	knownSitemaps map[string]bool
	searched      bool
}

// An origin is the start URL that a task descends from.
type origin struct {
	site    *site
	root    string              // empty for tasks that are each their own, in a job that follows no links
	inScope func(*url.URL) bool // made when first needed
	rows    *rowGroup           // nil in a job without rows
}

// A postponed link is one that may become a task later.
type postponed struct {
	origin *origin
	depth  int
	task   newTask
}

func (j *job) site(name string) *site {
	if s := j.sites[name]; s != nil {
		return s
	}
	host, _, _ := strings.Cut(name, rowKeySeparator)
	summary := cmp.Or(j.summary.Sites[host], &tasks.SiteSummary{Counts: map[tasks.Status]int{}})
	s := &site{name: name, host: host, job: j, summary: summary, origins: map[string]*origin{}}
	if j.spec.FollowsLinks() {
		s.starts, s.admitted = map[string][]*origin{}, map[class]int{}
		if j.spec.Depth != nil {
			s.openAt, s.held = map[int32]int{}, map[int32][]*task{}
		}
	}
	if j.runsBatches() {
		s.batch = &batch{active: map[*task]bool{}}
	}
	j.sites[name], j.summary.Sites[host] = s, s.summary
	return s
}

func (s *site) origin(root string) *origin {
	if s.origins[root] == nil {
		s.origins[root] = &origin{site: s, root: root, rows: s.rows}
	}
	return s.origins[root]
}

func (o *origin) contains(u *url.URL) bool {
	if o.inScope == nil {
		o.inScope = urlscope.Scope(o.site.job.spec, parseCanonical(o.root))
	}
	return o.inScope(u)
}

// noteStart records where a start URL ended up.
func (s *site) noteStart(root string) {
	u := parseCanonical(root)
	dir := directory(u.EscapedPath())
	sameHost := func(o *origin) bool { return parseCanonical(o.root).Host == u.Host }
	if !slices.ContainsFunc(s.starts[dir], sameHost) {
		s.starts[dir] = append(s.starts[dir], s.origin(root))
	}
	if s.starts[""] == nil { // for what only the job's own scope admits
		s.starts[""] = []*origin{s.origin(root)}
	}
}

func directory(path string) string { return path[:strings.LastIndex(path, "/")+1] }

// originOf returns a start URL in whose scope u is, or nil.
func (s *site) originOf(u *url.URL) *origin {
	for dir := directory(u.EscapedPath()); ; dir = directory(dir[:len(dir)-1]) {
		if i := slices.IndexFunc(s.starts[dir], func(o *origin) bool { return o.contains(u) }); i >= 0 {
			return s.starts[dir][i]
		}
		if dir == "" {
			return nil
		}
	}
}

// leastBound is the least room for each class of link that limit does not count.
const leastBound = 1000

// room returns how many more links of a class the site may have.
func (s *site) room(c class) int {
	spec := s.job.spec
	if !spec.FollowsLinks() || *spec.Limit == 0 {
		return math.MaxInt
	}
	bound := *spec.Limit
	switch c {
	case classPage:
		if s.admitted[classRefused] >= max(10*bound, leastBound) {
			return 0 // links that are all refused must come to an end too
		}
	case classReserve:
		bound = max(bound, leastBound)
	default:
		bound = max(10*bound, leastBound)
	}
	return max(bound-s.admitted[c], 0)
}

// count adjusts the numbers of open tasks for t.
func (s *site) count(t *task, delta int) {
	s.open += delta
	switch {
	case t.isSitemap():
		s.openSitemaps += delta
	case t.depth == 0:
		s.openStarts += delta
	}
	if s.openAt != nil {
		s.openAt[t.depth] += delta
	}
}

// holds reports whether tasks at a depth must wait for those above. What
// sitemaps list is at depth 1, so they are above it.
func (s *site) holds(depth int32) bool {
	return s.openAt != nil && (s.openAt[depth-1] > 0 || depth == 1 && (s.awaitsSitemaps() || len(s.sitemaps) > 0))
}

// unhold schedules the held tasks whose turn has come.
func (s *site) unhold() {
	for depth, held := range s.held {
		if !s.holds(depth) {
			delete(s.held, depth)
			for _, t := range held {
				s.job.schedule(t)
			}
		}
	}
}

// postponedMark names the mark of a link that has been postponed.
func (s *site) postponedMark(id taskID) string { return "postponed " + id.String() + s.name }

func (s *site) postpone(a *added) {
	for _, t := range a.Tasks {
		s.job.spill.mark(s.postponedMark(t.id()), "1")
		if a.Class == classReserve {
			s.reserve.tail = append(s.reserve.tail, postponed{s.origin(a.Root), a.Depth, t})
			continue
		}
		s.postponed.tail = append(s.postponed.tail, postponed{s.origin(a.Root), a.Depth, t})
		if family, kind := weburl.Family(parseCanonical(t.url())); kind != weburl.None {
			s.addToFamily(family, +1)
		}
	}
}

func (s *site) familyMark(family string) string { return "family " + s.name + " " + family }

// familySize returns how many links of a calendar or a filter have been postponed.
func (s *site) familySize(family string) int {
	size, _ := strconv.Atoi(s.job.spill.markOf(s.familyMark(family))) // 0 if there is no mark
	return size
}

func (s *site) addToFamily(family string, links int) {
	s.job.spill.mark(s.familyMark(family), strconv.Itoa(s.familySize(family)+links))
}

func (s *site) addSitemaps(more *sitemaps) {
	if s.knownSitemaps == nil {
		s.knownSitemaps = map[string]bool{}
	}
	for _, raw := range more.URLs {
		s.knownSitemaps[raw] = true
	}
	s.sitemaps = append(s.sitemaps, more.URLs...)
	s.searched = s.searched || more.Search
}
