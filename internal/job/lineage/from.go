package lineage

import "github.com/trawlfleet/trawl/pkg/tasks"

// ArchiveNamed returns, of some jobs, the id of the one that a job's from stands for: the job
// with that id, or else the latest complete run of that name that has kept an archive.
func ArchiveNamed(jobs []*tasks.Summary, from string) (id string, refusal error) {
	var latest, complete *tasks.Summary
	for _, s := range jobs {
		if s.Job == from {
			return from, nil
		}
		if s.Name != from || !s.Archived || s.Status == tasks.StatusRunning {
			continue
		}
		if latest == nil || s.Submitted.After(latest.Submitted) {
			latest = s
		}
		if s.Complete && s.Counts[tasks.StatusDone] > 0 && (complete == nil || s.Submitted.After(complete.Submitted)) {
			complete = s
		}
	}
	switch {
	case complete != nil:
		return complete.Job, nil
	case latest != nil:
		return "", tasks.Invalidf("from", "no archived run of %q is complete; to read the latest, give its id, %s", from, latest.Job)
	}
	return "", CheckArchive(from, nil)
}

// CheckArchive reports whether a job can read the archive of the job id, whose summary is nil if there is none.
func CheckArchive(id string, s *tasks.Summary) error {
	switch {
	case s == nil || s.Kind == "":
		return tasks.Invalidf("from", "no archived job has the id or the name %q; it may be running still, or have expired. "+
			"`trawl jobs` lists them", id)
	case !s.Archived:
		return tasks.Invalidf("from", "the job %s was not archived; run it again with --archive", id)
	case s.Status == tasks.StatusRunning:
		return tasks.Invalidf("from", "the job %s has not ended; wait for it, resume it or cancel it", id)
	}
	return nil
}
