package lineage

import (
	"slices"
	"time"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Expired returns those of some jobs that ended before cutoff. It spares the
// latest run of each name, and the run that a since of "last" stands for, if
// that is another.
func Expired(jobs []*tasks.Summary, cutoff time.Time) map[*tasks.Summary]bool {
	expired, runs := map[*tasks.Summary]bool{}, map[string][]*tasks.Summary{}
	for _, s := range jobs {
		if s.Status == tasks.StatusRunning {
			continue
		}
		if s.Submitted.Add(time.Duration(s.DurationMS) * time.Millisecond).Before(cutoff) {
			expired[s] = true
		}
		if s.Name != "" {
			runs[s.Name] = append(runs[s.Name], s)
		}
	}
	for name, runs := range runs {
		delete(expired, slices.MaxFunc(runs, func(a, b *tasks.Summary) int { return a.Submitted.Compare(b.Submitted) }))
		delete(expired, LastRun(runs, name))
	}
	return expired
}
