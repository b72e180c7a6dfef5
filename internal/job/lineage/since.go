package lineage

import (
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// LastRun returns, of some jobs, the one that a since of "last" stands for: the
// latest of this name that has ended and has read a page. It is nil if none has.
func LastRun(jobs []*tasks.Summary, name string) (last *tasks.Summary) {
	for _, s := range jobs {
		hasResults := s.Status != tasks.StatusRunning && s.Counts[tasks.StatusDone] > 0
		if s.Name == name && hasResults && (last == nil || s.Submitted.After(last.Submitted)) {
			last = s
		}
	}
	return last
}

// CheckBaseline reports whether a job can be compared with the job id, whose
// summary is nil if there is none.
func CheckBaseline(id string, s *tasks.Summary) error {
	if s == nil || s.Status == tasks.StatusRunning || s.Status == tasks.StatusInvalid {
		return tasks.Invalidf("since", "there is no finished job %q; it may be running still, or have expired. `trawl jobs` lists them", id)
	}
	return nil
}
