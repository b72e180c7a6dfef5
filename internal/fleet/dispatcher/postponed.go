package dispatcher

import "github.com/trawlfleet/trawl/pkg/tasks"

// admitReserve fills the room that a refused or repeated page has left under
// the limit. What remains when the site has no more to do is dropped.
func (j *job) admitReserve(s *site) {
	for j.spill.err == nil && s.reserve.len() > 0 && (s.room(classPage) > 0 || s.open+s.deferred == 0) {
		j.admit(s, &s.reserve, s.room(classPage), func(n int) shift { return shift{Reserve: n} })
	}
}

// admitPostponed lets a few postponed links in once a site has nothing better
// to do. More might use up the limit before the pages that they lead to are found.
func (j *job) admitPostponed(s *site) {
	const most = 16
	// A deferred task may yet be a duplicate, and leave room.
	for s.open == 0 && s.postponed.len() > 0 && j.spill.err == nil && (s.deferred == 0 || s.room(classPage) > 0) {
		j.admit(s, &s.postponed, min(max(s.room(classPage)/4, 1), most), func(n int) shift { return shift{Postponed: n} })
	}
}

// admit decides on the first n links of one of a site's lists, or on them all if
// there is no room. shiftOf names the list.
func (j *job) admit(s *site, all *linkList, n int, shiftOf func(n int) shift) {
	if s.room(classPage) == 0 {
		n = all.len()
	}
	list := s.first(all, min(n, all.len()))
	filter := j.newLinkFilter(s)
	for _, p := range list {
		class := j.classOf(parseCanonical(p.task.url()))
		switch {
		case j.hasSeen(p.task.id()):
		case filter.isFull(classPage) || filter.isFull(class):
			filter.dropped[tasks.DropLimit]++
		default:
			filter.take(p.origin, p.depth, class, p.task)
		}
	}
	done := shiftOf(len(list))
	done.Site = s.name
	j.decide(change{Shift: &done})
	filter.decide()
}
