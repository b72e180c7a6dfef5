package dispatcher

import (
	"maps"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// An account is what one part of a job, or several, have to add to its summary. It is a stored format.
type account struct {
	// Counts has the summary's plain counts. Its Error is the cause of a halt, once the part has ended.
	Counts       tasks.Summary  `json:"counts"`
	OpenSitemaps int            `json:"open_sitemaps,omitempty"`
	Readings     readings       `json:"readings"`
	Doubted      map[string]int `json:"doubted,omitempty"` // by recipe, its results that have been put in doubt
	Losses       message.Losses `json:"losses"`
	// HasManySites is set if the counts per site have been left out, as they are from a wide job's progress.
	HasManySites bool `json:"many_sites,omitempty"`
}

// account returns the job's account so far, without its losses. It shares the job's maps.
func (j *job) account() *account {
	a := &account{Counts: j.summary, OpenSitemaps: j.openSitemaps, Readings: j.readings, Doubted: j.corrections.doubted}
	a.Counts.Open = j.open - j.openSitemaps - j.openAudits
	a.Counts.Waiting = j.waiting()
	return a
}

// finalAccount is account for a part that has ended.
func (j *job) finalAccount() *account {
	a := j.account()
	a.Counts.Waiting = nil
	if j.halt != nil {
		a.Counts.Error = &j.halt.Cause
	}
	a.Losses.Merge(&j.losses)
	j.addUnfinishedSites(&a.Counts)
	j.concludeAudits(a)
	j.concludeRepeats(&a.Losses)
	return a
}

// sumOf adds up the accounts of a job's parts.
func sumOf(record *message.JobRecord, parts []*account) *account {
	sum := &account{Counts: record.Summary(), Doubted: map[string]int{}}
	fillInMaps(&sum.Counts)
	for _, part := range parts {
		addCounts(&sum.Counts, &part.Counts)
		sum.OpenSitemaps += part.OpenSitemaps
		sum.Readings.merge(&part.Readings)
		addAll(sum.Doubted, part.Doubted)
		sum.Losses.Merge(&part.Losses)
	}
	return sum
}

func addCounts(sum, part *tasks.Summary) {
	sum.Tasks += part.Tasks
	sum.Open += part.Open
	sum.Partial += part.Partial
	sum.PagesVisited += part.PagesVisited
	sum.Unaudited += part.Unaudited
	sum.Usage.Add(part.Usage)
	addAll(sum.Counts, part.Counts)
	addAll(sum.Changes, part.Changes)
	addAll(sum.Dropped, part.Dropped)
	maps.Copy(sum.Sites, part.Sites) // a site is in one part
	sum.Waiting = slices.Concat(sum.Waiting, part.Waiting)
	sum.Waiting = sum.Waiting[:min(len(sum.Waiting), maxWaitsShown)]
	if part.Error != nil && (sum.Error == nil || part.Error.Code == tasks.CodeCanceled) {
		sum.Error = part.Error
	}
}

func addAll[K comparable](sum, part map[K]int) {
	for key, count := range part {
		sum[key] += count
	}
}

// progress returns the summary of a running job.
func (a *account) progress(now time.Time) tasks.Summary {
	s := a.Counts
	a.Readings.summarize(&s)
	for i := range s.Doubts {
		s.Doubts[i].Results = a.Doubted[s.Doubts[i].Recipe]
	}
	s.DurationMS = max(now.Sub(s.Submitted).Milliseconds(), 0)
	return s
}

// conclude returns the summary of a job that has ended.
func (a *account) conclude(now time.Time) tasks.Summary {
	s := a.progress(now)
	s.Unstarted, s.Open = s.Open, 0
	if s.RetryOf != "" {
		maps.DeleteFunc(s.Sites, func(_ string, site *tasks.SiteSummary) bool { return len(site.Counts) == 0 })
	}
	a.Losses.Conclude(&s, a.OpenSitemaps)
	switch {
	case s.Error == nil:
		s.Status = tasks.StatusDone
	case s.Error.Code == tasks.CodeBudget:
		s.Status = tasks.StatusBudget
	case s.Error.Code.EndsJob() && s.Counts[tasks.StatusDone] == 0:
		s.Status = tasks.StatusInvalid
	default:
		s.Status = tasks.StatusCanceled
	}
	return s
}
