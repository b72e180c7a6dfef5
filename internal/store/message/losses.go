package message

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Losses counts the work that a job has lost to something other than its pages.
// The zero value has none.
type Losses struct {
	Tasks      int                 `json:"tasks,omitempty"`
	Sitemaps   int                 `json:"sitemaps,omitempty"`
	ByCode     map[tasks.Code]Loss `json:"by_code,omitempty"`
	BadAnswers int                 `json:"bad_answers,omitempty"`
	DeadSites  *Losses             `json:"dead_sites,omitempty"`
}

// Merge adds the losses of another part of the job.
func (l *Losses) Merge(other *Losses) {
	l.Tasks += other.Tasks
	l.Sitemaps += other.Sitemaps
	l.BadAnswers += other.BadAnswers
	for code, lost := range other.ByCode {
		l.add(code, lost.Reason, lost.Count)
	}
	if other.DeadSites != nil {
		l.DeadSites = cmp.Or(l.DeadSites, &Losses{})
		l.DeadSites.Merge(other.DeadSites)
	}
}

// AddTask counts a task that was lost. The reason may be empty.
func (l *Losses) AddTask(code tasks.Code, reason string) {
	l.Tasks++
	l.add(code, reason, 1)
}

// AddBadAnswer counts a task for which a model that passes its probes gave no
// usable answer. A few of those are their pages' fault, and many are the model's.
func (l *Losses) AddBadAnswer() { l.BadAnswers++ }

// AddDeadSite counts a site of a job per site that has never served its start page. Any list has a few, and their
// errors are their answers. If they are as many as the sites that were read, the fault may be the fleet's network.
func (l *Losses) AddDeadSite(code tasks.Code, reason string) {
	l.DeadSites = cmp.Or(l.DeadSites, &Losses{})
	l.DeadSites.AddTask(code, reason)
}

// AddSitemap counts a sitemap that was lost.
func (l *Losses) AddSitemap(code tasks.Code, reason string) {
	l.Sitemaps++
	l.add(code, reason, 1)
}

// AddUnknown notes a loss of pages that nobody can count.
func (l *Losses) AddUnknown(code tasks.Code, reason string) { l.add(code, reason, 1) }

func (l *Losses) add(code tasks.Code, reason string, count int) {
	if l.ByCode == nil {
		l.ByCode = map[tasks.Code]Loss{}
	}
	known := l.ByCode[code]
	l.ByCode[code] = Loss{known.Count + count, cmp.Or(known.Reason, reason)}
}

// HasReason reports whether a loss with this code has come with a reason.
func (l *Losses) HasReason(code tasks.Code) bool { return l.ByCode[code].Reason != "" }

// Conclude sets Complete and Incomplete in the summary of a job that has ended.
// The summary must have its Error and Unstarted already.
func (l *Losses) Conclude(s *tasks.Summary, unstartedSitemaps int) {
	const fewBadAnswers, onePageIn = 2, 10
	if l.BadAnswers > fewBadAnswers && l.BadAnswers*onePageIn > s.Tasks {
		reason := fmt.Sprintf("the model gave no usable answer for %d of %d pages", l.BadAnswers, s.Tasks)
		for ; l.BadAnswers > 0; l.BadAnswers-- {
			l.AddTask(tasks.CodeModel, reason)
		}
	}
	if dead := l.DeadSites; dead != nil && dead.Tasks >= s.Counts[tasks.StatusDone] {
		l.DeadSites = nil
		l.Merge(dead)
	}
	s.Complete = s.Error == nil && len(l.ByCode) == 0
	if s.Complete {
		return
	}
	cause := s.Error
	if cause == nil {
		cause = l.mainCause()
	}
	s.Incomplete = &tasks.Incomplete{
		Code: cause.Code, Message: cause.Message,
		Tasks: l.Tasks + s.Unstarted, Sitemaps: l.Sitemaps + unstartedSitemaps,
	}
}

// mainCause returns what has lost the most work.
func (l *Losses) mainCause() *tasks.Error {
	codes := slices.Sorted(maps.Keys(l.ByCode))
	code := slices.MaxFunc(codes, func(a, b tasks.Code) int { return cmp.Compare(l.ByCode[a].Count, l.ByCode[b].Count) })
	return &tasks.Error{Code: code, Message: cmp.Or(l.ByCode[code].Reason, fmt.Sprintf("tasks ended with %s", code))}
}

// A Loss is how much was lost with one code.
type Loss struct {
	Count  int    `json:"count"`
	Reason string `json:"reason,omitempty"` // the first that was given
}

// LacksCompleteness reports whether the summary of an ended job was stored without `complete`.
func LacksCompleteness(s *tasks.Summary) bool {
	return s.Status != tasks.StatusRunning && !s.Complete && s.Incomplete == nil
}
