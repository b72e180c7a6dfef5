package tasks

import "slices"

// MayHaveActed reports whether a task that ended with this code may have done
// harm that running it again would repeat: an order placed twice, or an account locked.
func (c Code) MayHaveActed() bool { return c == CodeOutcomeUnknown || c == CodeLoginRejected }

// Reruns reports whether this job, as a retry of earlier, takes up a task that
// ended with code. A page that was refused is tried again only if the fence has
// changed. Both jobs must be resolved.
func (j *Job) Reruns(earlier *Job, code Code) bool {
	switch status := code.Status(); {
	case code == "" || status == StatusSkipped || code.MayHaveActed():
		return false
	case status == StatusBlocked && code != CodeRobotsUnavailable:
		return code != CodeRobots && (!slices.Equal(j.Allow, earlier.Allow) || !slices.Equal(j.Block, earlier.Block))
	}
	return true
}

// CheckRetry reports whether a resolved job can be a retry of the one that it
// names, whose summary is nil if there is none.
func (j *Job) CheckRetry(s *Summary) error {
	switch {
	case s == nil || s.Kind == "":
		return invalid("retry_of", "there is no job %q that was accepted; it may have expired. `trawl jobs` lists them", j.RetryOf)
	case s.Status == StatusRunning:
		return invalid("retry_of", "the job %s has not ended; wait for it, resume it or cancel it", j.RetryOf)
	case s.Kind != j.Kind:
		return invalid("kind", "is %s, and the job to retry is of kind %s; make them the same", j.Kind, s.Kind)
	}
	return nil
}
