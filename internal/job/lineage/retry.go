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

// CheckAsksTheSame refuses a resolved retry that lacks the prompt or the schema of the earlier job.
// Its pages would be done, and have no data.
func CheckAsksTheSame(j, earlier *tasks.Job) error {
	const advice = "is missing, and the job to retry has one; give it too, or take over all of that job's fields " +
		"with `trawl retry %s`, POST /v1/jobs/%[1]s/retry or the dashboard's Retry"
	switch {
	case j.Prompt == "" && earlier.Prompt != "":
		return tasks.Invalidf("prompt", advice, j.RetryOf)
	case len(j.Schema) == 0 && len(earlier.Schema) > 0:
		return tasks.Invalidf("schema", advice, j.RetryOf)
	}
	return nil
}

// CheckSameRows reports whether the rows of a resolved retry have the tasks that they had in the earlier job.
func CheckSameRows(j, earlier *tasks.Job) error {
	if j.Batch == nil && earlier.Batch == nil {
		return nil
	}
	if j.Batch == nil || earlier.Batch == nil || j.Batch.Digest != earlier.Batch.Digest {
		return tasks.Invalidf("rows", "must be those of the job to retry, as `trawl retry %s` gives them; "+
			"submit rows that you have mended as a new job", j.RetryOf)
	}
	if j.DryRun != earlier.DryRun {
		return tasks.Invalidf("dry_run", "must be as in the job to retry; submit this as a new job")
	}
	hasSameURLs := j.Batch.URL == earlier.Batch.URL && j.URLColumn == earlier.URLColumn
	if !hasSameURLs || !slices.Equal(j.Batch.Asked, earlier.Batch.Asked) || j.MayWrite() != earlier.MayWrite() {
		return tasks.Invalidf("rows", "a retry must use the URL and the columns that %s did; submit this as a new job", j.RetryOf)
	}
	return nil
}

// CheckFirstRetry refuses a second retry of one job, given all jobs. It would not know which rows the first has entered.
func CheckFirstRetry(j *tasks.Job, jobs []*tasks.Summary) error {
	for _, other := range jobs {
		if other.RetryOf == j.RetryOf && other.Job != j.ID {
			return tasks.Invalidf("retry_of", "%s has been retried as %s, whose rows would be entered again; use `trawl retry %[2]s`",
				j.RetryOf, other.Job)
		}
	}
	return nil
}
