package store

import (
	"context"
	"hash/maphash"
	"net/url"
	"slices"
	"strconv"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A PreviousResult is the last that an earlier job knew for sure of a page: that it
// was read, or that it was gone.
type PreviousResult struct {
	*tasks.Result // with its blobs still in the object store until Fetch
	Traits        message.Traits

	finder *Finder
}

func isSure(r *tasks.Result) bool {
	return r.Status == tasks.StatusDone || r.Change == tasks.ChangeRemoved
}

// Previous returns the latest previous result of a task's page by some earlier runs of
// a job, which are given newest first. It is nil if there is none.
func (rs *Results) Previous(ctx context.Context, job *tasks.Job, earlier []string, task string) (*PreviousResult, error) {
	return rs.store.newFinder().Previous(ctx, job, earlier, task)
}

// Previous is [Results.Previous].
func (f *Finder) Previous(ctx context.Context, job *tasks.Job, earlier []string, task string) (*PreviousResult, error) {
	corrections := 0
	if job.NeedsModel() {
		corrections = message.MaxCorrections
	}
	for _, id := range earlier {
		stored, err := f.latest(ctx, id, task, corrections)
		if err != nil {
			return nil, err
		}
		if stored == nil {
			continue
		}
		r, err := streams.Decode[tasks.Result](ctx, f.store.Conn, stored)
		if err != nil {
			return nil, err
		}
		if isSure(r) {
			return &PreviousResult{r, traitsOf(stored.Header), f}, nil
		}
	}
	return nil, nil
}

// ReadsLike reports whether the previous result can stand in for a result of job.
func (p *PreviousResult) ReadsLike(ctx context.Context, job *tasks.Job) (bool, error) {
	record, err := p.finder.store.Jobs.Record(ctx, p.Job)
	if record == nil || job.NeedsModel() && record.Reading != message.CurrentReading {
		return false, err
	}
	isAlike := lineage.ReadAlike(record.Spec, job)
	if !isAlike || p.Recipe == "" {
		return isAlike, nil
	}
	return p.finder.store.Jobs.wasAudited(ctx, record)
}

// wasAudited reports whether audits have vouched for all that recipes read in an ended job.
func (j *Jobs) wasAudited(ctx context.Context, record *message.JobRecord) (bool, error) {
	if audited, known := j.audited.Get(record.Receipt); known {
		return audited, nil
	}
	summary, err := j.Summary(ctx, record.Spec.ID)
	if summary == nil {
		return false, err
	}
	j.audited.Add(record.Receipt, summary.Unaudited == 0)
	return summary.Unaudited == 0, nil
}

// HasMovedTo reports whether target is, to job, another page than the previous result was of or led to.
func (p *PreviousResult) HasMovedTo(job *tasks.Job, target *url.URL) bool {
	return !slices.ContainsFunc([]string{p.URL, p.FinalURL}, func(raw string) bool {
		u, err := url.Parse(raw)
		return err == nil && urlscope.TaskID(job, u) == urlscope.TaskID(job, target)
	})
}

// Removed returns the error that ends the task of a page that is gone. now says what has become of it.
func (p *PreviousResult) Removed(now string) error {
	return tasks.Errorf(tasks.CodeRemoved, "the job %s read it, and now %s", p.Job, now)
}

// MarkRemoved makes r the result for a page that is gone, with what the page last held.
func (p *PreviousResult) MarkRemoved(ctx context.Context, r *tasks.Result) error {
	if err := p.Fetch(ctx); err != nil {
		return err
	}
	r.Change, r.Title, r.Previous = tasks.ChangeRemoved, p.Title, p.Data
	r.NoteRemovedChunks(p.Chunks)
	return nil
}

// Fetch completes the result from the object store.
func (p *PreviousResult) Fetch(ctx context.Context) error {
	return p.finder.store.Conn.RestoreFields(ctx, &p.Blobs, p.Result)
}

// Found returns the last step in which the page's links were reported.
func (p *PreviousResult) Found(ctx context.Context) (*message.Step, error) {
	found := &message.Step{}
	for stage := 0; ; stage++ {
		step, err := find[message.Step](ctx, p.finder, p.Job, streams.TopicStep.Subject(p.Job, p.Task, strconv.Itoa(stage)))
		if step == nil {
			return found, err
		}
		if len(step.Links)+len(step.Sitemaps) > 0 {
			found = &message.Step{Links: step.Links, Sitemaps: step.Sitemaps, Listed: step.Listed}
		}
	}
}

// EachPrevious passes each the latest previous result of every page in some finished jobs, which are
// given newest first. It passes over the pages that isWanted turns down, and remembers the others if an older job follows.
func (rs *Results) EachPrevious(
	ctx context.Context, jobs []string, isWanted func(*PreviousResult) (bool, error), each func(*PreviousResult) error,
) error {
	finder, removeIndex := rs.store.newIndexedFinder()
	defer removeIndex()
	seed, seen := maphash.MakeSeed(), map[uint64]bool{} // by URL, since a correction has an id of its own
	for i, job := range jobs {
		_, err := rs.scan(ctx, job, scan{}, func(m Mark) (bool, error) {
			p := &PreviousResult{&tasks.Result{}, traitsOf(m.msg.Header), finder}
			if streams.Unmarshal(m.msg.Data, p.Result) != nil || !isSure(p.Result) {
				return false, nil //nolint:nilerr // one unreadable result must not stop the job
			}
			if wanted, err := isWanted(p); !wanted || err != nil {
				return false, err
			}
			page := maphash.String(seed, p.Traits.RowKey+p.URL)
			if seen[page] {
				return false, nil
			}
			if i < len(jobs)-1 {
				seen[page] = true
			}
			return false, each(p)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
