package store

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Sighting is the last that an earlier job knew for sure of a page: that it
// was read, or that it was gone.
type Sighting struct {
	*tasks.Result // with its blobs still in the object store until Fetch

	q *Queue
}

func isSure(r *tasks.Result) bool {
	return r.Status == tasks.StatusDone || r.Change == tasks.ChangeRemoved
}

// Earlier returns the latest sighting of the task's page by the jobs that this
// one is compared with, or nil.
func (w *Work) Earlier(ctx context.Context) (*Sighting, error) {
	id := w.ID
	if w.IsReread() {
		u, err := url.Parse(w.URL)
		if err != nil {
			return nil, err
		}
		id = urlscope.TaskID(w.Spec, u)
	}
	return w.EarlierOf(ctx, id)
}

// EarlierOf is Earlier for the page of another task.
func (w *Work) EarlierOf(ctx context.Context, task string) (*Sighting, error) {
	return w.q.Sighting(ctx, w.Spec, w.since, task)
}

// Sighting returns the latest sighting of a task's page by some earlier runs of
// a job, which are given newest first. It is nil if there is none.
func (q *Queue) Sighting(ctx context.Context, job *tasks.Job, earlier []string, task string) (*Sighting, error) {
	corrections := 0
	if job.NeedsModel() {
		corrections = MaxCorrections
	}
	for _, id := range earlier {
		r, err := q.latestResult(ctx, id, task, corrections)
		if err != nil {
			return nil, err
		}
		if r != nil && isSure(r) {
			return &Sighting{r, q}, nil
		}
	}
	return nil, nil
}

// ReadsLike reports whether the sighting can stand in for a result of job.
func (s *Sighting) ReadsLike(ctx context.Context, job *tasks.Job) (bool, error) {
	record, err := s.q.Job(ctx, s.Job)
	if record == nil || job.NeedsModel() && record.Reading != CurrentReading {
		return false, err
	}
	isAlike := lineage.ReadAlike(record.Spec, job)
	if !isAlike || s.Recipe == "" {
		return isAlike, nil
	}
	return s.q.wasAudited(ctx, record)
}

// wasAudited reports whether audits have vouched for all that recipes read in an ended job.
func (q *Queue) wasAudited(ctx context.Context, record *JobRecord) (bool, error) {
	if audited, known := q.audited.Get(record.Receipt); known {
		return audited, nil
	}
	summary, err := q.Summary(ctx, record.Spec.ID)
	if summary == nil {
		return false, err
	}
	q.audited.Add(record.Receipt, summary.Unaudited == 0)
	return summary.Unaudited == 0, nil
}

// HasMovedTo reports whether target is, to job, another page than the sighting was of or led to.
func (s *Sighting) HasMovedTo(job *tasks.Job, target *url.URL) bool {
	return !slices.ContainsFunc([]string{s.URL, s.FinalURL}, func(raw string) bool {
		u, err := url.Parse(raw)
		return err == nil && urlscope.TaskID(job, u) == urlscope.TaskID(job, target)
	})
}

// Removed returns the error that ends the task of a page that is gone. now says what has become of it.
func (s *Sighting) Removed(now string) error {
	return tasks.Errorf(tasks.CodeRemoved, "the job %s read it, and now %s", s.Job, now)
}

// MarkRemoved makes r the result for a page that is gone, with what the page last held.
func (s *Sighting) MarkRemoved(ctx context.Context, r *tasks.Result) error {
	if err := s.Fetch(ctx); err != nil {
		return err
	}
	r.Change, r.Title, r.Previous = tasks.ChangeRemoved, s.Title, s.Data
	return nil
}

// Fetch completes the result from the object store.
func (s *Sighting) Fetch(ctx context.Context) error {
	return s.q.restoreFields(ctx, &s.Blobs, s.Result)
}

// Found returns the last step in which the page's links were reported.
func (s *Sighting) Found(ctx context.Context) (*Step, error) {
	found := &Step{}
	for stage := 0; ; stage++ {
		step, err := read[Step](ctx, s.q, topicStep.subject(s.Job, s.Task, strconv.Itoa(stage)))
		if step == nil {
			return found, err
		}
		if len(step.Links)+len(step.Sitemaps) > 0 {
			found = &Step{Links: step.Links, Sitemaps: step.Sitemaps, Listed: step.Listed}
		}
	}
}

// Sightings passes each the latest sighting of every page in some finished
// jobs, which are given newest first.
func (q *Queue) Sightings(ctx context.Context, jobs []string, each func(*Sighting) error) error {
	seen := map[string]bool{} // by URL, since a correction has an id of its own
	for _, job := range jobs {
		end, err := q.last(ctx, topicOut.subject(job, "*"))
		if end != nil {
			err = q.scan(ctx, []string{topicOut.subject(job, "*")}, 1, func(msg jetstream.Msg, meta *jetstream.MsgMetadata) (done bool, err error) {
				var r tasks.Result
				_, tokens := splitSubject(msg.Subject())
				if tokens[1] != tasks.SummaryToken && unmarshal(msg.Data(), &r) == nil && isSure(&r) && !seen[r.URL] {
					seen[r.URL] = true
					err = each(&Sighting{&r, q})
				}
				return meta.Sequence.Stream >= end.Sequence, err
			})
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Import copies from another store what it takes to compare a job with the
// finished job id. It can be repeated.
func (q *Queue) Import(ctx context.Context, from *Queue, id string) error {
	if record, err := q.Job(ctx, id); record != nil || err != nil {
		return err
	}
	record, err := from.Job(ctx, id)
	if record == nil {
		return err
	}
	jobs := record.AsBaseline()
	if err := from.Sightings(ctx, jobs, func(s *Sighting) error { return q.importSighting(ctx, s) }); err != nil {
		return fmt.Errorf("copy the results of %s: %w", id, err)
	}
	// The record of id comes last, and marks the end.
	for _, job := range slices.Backward(jobs) {
		if record, err = from.Job(ctx, job); record != nil {
			err = q.importEnded(ctx, from, record)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// importEnded copies a job's summary, and then its record, which alone would be taken up as work.
func (q *Queue) importEnded(ctx context.Context, from *Queue, record *JobRecord) error {
	summary, err := from.Status(ctx, record.Spec.ID)
	if err == nil {
		_, err = q.PutSummary(ctx, summary)
	}
	if err != nil {
		return err
	}
	return q.PutJob(ctx, record)
}

func (q *Queue) importSighting(ctx context.Context, s *Sighting) error {
	found, err := s.Found(ctx)
	if err == nil && !found.isEmpty() {
		_, err = q.writeOnce(ctx, topicStep.subject(s.Job, s.Task, "0"), found)
	}
	if err == nil {
		err = s.Fetch(ctx)
	}
	if err == nil {
		_, err = q.PutResult(ctx, s.Result)
	}
	return err
}
