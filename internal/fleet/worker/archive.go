package worker

import "github.com/trawlfleet/trawl/internal/store"

// Archive returns the archive that the task adds to. It is nil if the job keeps none, and for an audit, which has no result.
func (w *Work) Archive() *store.Archive {
	if !w.Spec.Archive || w.Audits != "" {
		return nil
	}
	return w.finder.ArchiveOf(w.Job)
}

// EarlierArchive returns the archive of the job that this one is compared with, which is empty if that
// job kept none. It is nil if there is no such job.
func (w *Work) EarlierArchive() *store.Archive {
	if !w.HasBaseline() {
		return nil
	}
	return w.finder.ArchiveOf(w.job.record.Since[0])
}

// Source returns the archive that a job with from reads.
func (w *Work) Source() *store.Archive { return w.finder.SourceOf(w.job.record) }
