package dispatcher

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A login wall and a notice that a page is gone look alike: many URLs give one page. A few dead
// links leave a job complete, as they do with a 404. So the job is taken to have been turned
// away only if that page is most of what a site gave, or all that it gave at the end.

// longRun is how many results in a row must be one page for the site to have turned the job away.
const longRun = 10

// maxGroups bounds a site's groups. The smallest makes room for a new one, since only a large one or the latest can matter.
const maxGroups = 16

// repeats is a site's account of the unlike URLs that gave the same page.
type repeats struct {
	Groups map[taskID]*repeatGroup // by the task that first had the page
	Last   taskID                  // the group of the latest result, or 0
	Run    int                     // how many results in a row have been of that group
}

type repeatGroup struct {
	URLs    int // the first included
	Example string
}

// repeatedTask returns the task whose page a result repeats, or 0. A URL with a query is no
// surprise where the job also has the URL without it.
func (j *job) repeatedTask(t *task, traits message.Traits) taskID {
	if traits.Repeats == "" {
		return 0
	}
	bare := t.idOf(weburl.WithoutQuery(parseCanonical(t.url)))
	if bare != t.id && !traits.IsCommon && j.hasSeen(bare) {
		return 0
	}
	return parseTaskID(traits.Repeats)
}

// traitsOfDuplicate returns the traits of a result that the dispatcher has made. Old
// URLs often lead to a site's start, so that is no surprise.
func (j *job) traitsOfDuplicate(r *tasks.Result) message.Traits {
	t, other := j.tasks[parseTaskID(r.Task)], parseCanonical(r.DuplicateOf)
	if other.Path == "/" || weburl.LookAlike(other, parseCanonical(t.origin.root)) || weburl.LookAlike(other, parseCanonical(t.url)) {
		return message.Traits{}
	}
	return message.Traits{Likeness: message.Likeness{Repeats: t.idOf(other).String()}}
}

// note takes in the result of t.
func (r *repeats) note(t *task, d *done) {
	if d.Repeats == 0 {
		if d.Status == tasks.StatusDone {
			r.Last, r.Run = 0, 0
		}
		return
	}
	if r.Groups == nil {
		r.Groups = map[taskID]*repeatGroup{}
	}
	if r.Groups[d.Repeats] == nil {
		if len(r.Groups) == maxGroups {
			r.dropSmallestGroup()
		}
		r.Groups[d.Repeats] = &repeatGroup{URLs: 1, Example: t.url}
	}
	r.Groups[d.Repeats].URLs++
	if r.Last != d.Repeats {
		r.Last, r.Run = d.Repeats, 0
	}
	r.Run++
}

// dropSmallestGroup spares the latest, so a group that is most of the results outgrows all others.
func (r *repeats) dropSmallestGroup() {
	others := slices.DeleteFunc(slices.Collect(maps.Keys(r.Groups)), func(id taskID) bool { return id == r.Last })
	delete(r.Groups, slices.MinFunc(others, func(a, b taskID) int {
		return cmp.Or(cmp.Compare(r.Groups[a].URLs, r.Groups[b].URLs), cmp.Compare(a, b))
	}))
}

// concludeRepeats counts as lost the URLs of each site that has turned the job away.
func (j *job) concludeRepeats(losses *message.Losses) {
	for _, name := range slices.Sorted(maps.Keys(j.sites)) {
		s := j.sites[name]
		results := 0
		for _, count := range s.summary.Counts {
			results += count
		}
		for first, group := range s.repeats.Groups {
			isMost := group.URLs >= message.ManyURLs && 2*group.URLs > results
			isAllAtEnd := first == s.repeats.Last && s.repeats.Run >= longRun
			if !isMost && !isAllAtEnd {
				continue
			}
			reason := fmt.Sprintf("%d unlike URLs of %s gave one and the same page, as after a session has expired; "+
				"look at %.300s, and if it asks for a login, give the job cookies or a profile", group.URLs, s.host, group.Example)
			for range group.URLs {
				losses.AddTask(tasks.CodeSamePage, reason)
			}
		}
	}
}

// repeatedTasks finds, in an ended job's journal, the tasks that had a page which many URLs gave.
type repeatedTasks struct {
	others    map[taskID][]taskID // by the id under which the job first had the page
	ledTo     map[taskID]taskID   // by such an id, the task that was redirected there
	committed map[taskID]bool
}

func newRepeatedTasks() repeatedTasks {
	return repeatedTasks{map[taskID][]taskID{}, map[taskID]taskID{}, map[taskID]bool{}}
}

func (r repeatedTasks) note(c change) {
	if m := c.Move; m != nil && m.AtID != 0 && r.ledTo[m.AtID] == 0 {
		r.ledTo[m.AtID] = m.Task
	}
	if d := c.Done; d != nil && d.Committed {
		r.committed[d.Task] = true
	}
	if d := c.Done; d != nil && d.Repeats != 0 {
		r.others[d.Repeats] = append(r.others[d.Repeats], d.Task)
	}
}

// addTo has a retry take those tasks up, the first of each page too.
func (r repeatedTasks) addTo(rerun map[taskID]bool) {
	for first, others := range r.others {
		if 1+len(others) < message.ManyURLs {
			continue
		}
		for _, id := range append(others, first, r.ledTo[first]) {
			rerun[id] = !r.committed[id]
		}
	}
}
