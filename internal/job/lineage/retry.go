package lineage

import (
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// Reruns reports whether the job j, as a retry of earlier, takes up a task that
// ended with code. A page that was refused is tried again only if the fence has
// changed. Both jobs must be resolved.
func Reruns(j, earlier *tasks.Job, code tasks.Code) bool {
	switch status := code.Status(); {
	case code == "" || status == tasks.StatusSkipped || code.MayHaveActed():
		return false
	case status == tasks.StatusBlocked && code != tasks.CodeRobotsUnavailable:
		return code != tasks.CodeRobots && (!slices.Equal(j.Allow, earlier.Allow) || !slices.Equal(j.Block, earlier.Block))
	}
	return true
}

// CheckRetry reports whether a resolved job can be a retry of the one that it
// names, whose summary is nil if there is none.
func CheckRetry(j *tasks.Job, s *tasks.Summary) error {
	switch {
	case s == nil || s.Kind == "":
		return tasks.Invalidf("retry_of", "there is no job %q that was accepted; it may have expired. `trawl jobs` lists them", j.RetryOf)
	case s.Status == tasks.StatusRunning:
		return tasks.Invalidf("retry_of", "the job %s has not ended; wait for it, resume it or cancel it", j.RetryOf)
	case s.Kind != j.Kind:
		return tasks.Invalidf("kind", "is %s, and the job to retry is of kind %s; make them the same", j.Kind, s.Kind)
	case s.Per != j.Per:
		return tasks.Invalidf("per", "differs from that of the job to retry; make them the same")
	}
	return nil
}
