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
	Tasks, sitemaps int
	byCode          map[tasks.Code]loss
	badAnswers      int
	deadSites       *Losses
}

// AddTask counts a task that was lost. The reason may be empty.
func (l *Losses) AddTask(code tasks.Code, reason string) {
	l.Tasks++
	l.add(code, reason)
}

// AddBadAnswer counts a task for which a model that passes its probes gave no
// usable answer. A few of those are their pages' fault, and many are the model's.
func (l *Losses) AddBadAnswer() { l.badAnswers++ }

// AddDeadSite counts a site of a job per site that has never served its start page. Any list has a few, and their
// errors are their answers. If they are as many as the sites that were read, the fault may be the fleet's network.
func (l *Losses) AddDeadSite(code tasks.Code, reason string) {
	l.deadSites = cmp.Or(l.deadSites, &Losses{})
	l.deadSites.AddTask(code, reason)
}

// AddSitemap counts a sitemap that was lost.
func (l *Losses) AddSitemap(code tasks.Code, reason string) {
	l.sitemaps++
	l.add(code, reason)
}

// AddUnknown notes a loss of pages that nobody can count.
func (l *Losses) AddUnknown(code tasks.Code, reason string) { l.add(code, reason) }

func (l *Losses) add(code tasks.Code, reason string) {
	if l.byCode == nil {
		l.byCode = map[tasks.Code]loss{}
	}
	known := l.byCode[code]
	l.byCode[code] = loss{known.count + 1, cmp.Or(known.reason, reason)}
}

// HasReason reports whether a loss with this code has come with a reason.
func (l *Losses) HasReason(code tasks.Code) bool { return l.byCode[code].reason != "" }

// Conclude sets Complete and Incomplete in the summary of a job that has ended.
// The summary must have its Error and Unstarted already.
func (l *Losses) Conclude(s *tasks.Summary, unstartedSitemaps int) {
	const fewBadAnswers, onePageIn = 2, 10
	if l.badAnswers > fewBadAnswers && l.badAnswers*onePageIn > s.Tasks {
		reason := fmt.Sprintf("the model gave no usable answer for %d of %d pages", l.badAnswers, s.Tasks)
		for ; l.badAnswers > 0; l.badAnswers-- {
			l.AddTask(tasks.CodeModel, reason)
		}
	}
	if dead := l.deadSites; dead != nil && dead.Tasks >= s.Counts[tasks.StatusDone] {
		for code, lost := range dead.byCode {
			for range lost.count {
				l.AddTask(code, lost.reason)
			}
		}
		l.deadSites = nil
	}
	s.Complete = s.Error == nil && len(l.byCode) == 0
	if s.Complete {
		return
	}
	cause := s.Error
	if cause == nil {
		cause = l.mainCause()
	}
	s.Incomplete = &tasks.Incomplete{
		Code: cause.Code, Message: cause.Message,
		Tasks: l.Tasks + s.Unstarted, Sitemaps: l.sitemaps + unstartedSitemaps,
	}
}

// mainCause returns what has lost the most work.
func (l *Losses) mainCause() *tasks.Error {
	codes := slices.Sorted(maps.Keys(l.byCode))
	code := slices.MaxFunc(codes, func(a, b tasks.Code) int { return cmp.Compare(l.byCode[a].count, l.byCode[b].count) })
	return &tasks.Error{Code: code, Message: cmp.Or(l.byCode[code].reason, fmt.Sprintf("tasks ended with %s", code))}
}

type loss struct {
	count  int
	reason string // the first that was given
}

// LacksCompleteness reports whether the summary of an ended job was stored without `complete`.
func LacksCompleteness(s *tasks.Summary) bool {
	return s.Status != tasks.StatusRunning && !s.Complete && s.Incomplete == nil
}
