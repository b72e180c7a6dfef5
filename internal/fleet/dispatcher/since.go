package dispatcher

import (
	"cmp"
	"context"

	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// baseline returns the jobs that spec is to be compared with, or else why it cannot be.
func (l *leader) baseline(ctx context.Context, spec *tasks.Job) (jobs []string, refusal, err error) {
	isRestOfFirstRun := spec.Since == tasks.SinceLast && spec.Name == ""
	if spec.Since == "" || isRestOfFirstRun {
		return nil, nil, nil
	}
	id := spec.Since
	if id == tasks.SinceLast {
		all, refusal, err := l.earlierJobs(ctx)
		last := lineage.LastRun(all, spec.Name)
		if last == nil {
			return nil, refusal, err
		}
		id = last.Job
	}
	if id == spec.ID {
		return nil, tasks.Invalidf("since", "the job %s cannot be compared with itself; give the new job another id", id), nil
	}
	check := func(earlier *tasks.Summary) error { return lineage.CheckBaseline(id, earlier) }
	copyBaseline := func(ctx context.Context, from *store.Store, id string) error {
		if err := l.Store.ImportBaseline(ctx, from, id, spec.ID); err != nil || !spec.Archive {
			return err
		}
		return l.Store.ArchiveOf(id).CopyFrom(ctx, from.ArchiveOf(id))
	}
	record, refusal, err := l.resolve(ctx, dependency{field: "since", id: id, check: check, copy: copyBaseline})
	if record == nil {
		return nil, refusal, err
	}
	return record.AsBaseline(spec.ID), nil, nil
}

// putDuplicate stores the result of a task that has another's page. If it
// was a page of its own in the earlier job, it is removed.
func (l *leader) putDuplicate(ctx context.Context, j *job, r *tasks.Result) error {
	earlier, err := j.finder.Previous(ctx, j.spec, j.since, r.Task)
	if err != nil {
		return err
	}
	if earlier != nil && earlier.Status == tasks.StatusDone && earlier.HasMovedTo(j.spec, parseCanonical(r.FinalURL)) {
		if err := earlier.MarkRemoved(ctx, r); err != nil {
			return err
		}
		r.Fail(earlier.Removed("it redirects to " + r.FinalURL))
	}
	traits := j.traitsOfDuplicate(r)
	traits.RowKey = j.tasks[parseTaskID(r.Task)].origin.rows.key()
	if err := j.diskErr(); err != nil {
		return err
	}
	_, err = l.Store.Results.Put(ctx, r, store.Notes{Shard: l.shard, Cursor: l.cursor, Traits: traits})
	return err
}

func (j *job) awaitsRecheck() bool {
	return j.spec.FollowsLinks() && len(j.since) > 0 && !j.rechecked
}

// recheck makes tasks of the pages that the earlier job read and to which no
// link has led now. Only the site can say that one is gone, and a site that has
// given us no page at all is not asked.
func (l *leader) recheck(ctx context.Context, j *job) error {
	byDomain := map[string][]*linkFilter{}
	byRow := map[string]*linkFilter{}
	var filters []*linkFilter
	for _, s := range j.sites {
		if s.summary.Counts[tasks.StatusDone] > 0 {
			domain := s.rows.key() + weburl.Domain(parseCanonical(s.starts[""][0].root).Hostname())
			filters = append(filters, j.newLinkFilter(s))
			byDomain[domain] = append(byDomain[domain], filters[len(filters)-1])
			byRow[s.rows.key()] = cmp.Or(byRow[s.rows.key()], filters[len(filters)-1])
		}
	}
	isMissing := func(page *store.PreviousResult) bool {
		u := parseCanonical(page.URL)
		return u != nil && !j.hasSeen(j.idFor(&rowGroup{Row: tasks.Row{Key: page.Traits.RowKey}}, u))
	}
	err := l.Store.Results.EachPrevious(ctx, j.since, isMissing, func(page *store.PreviousResult) error {
		u := parseCanonical(page.URL)
		if page.Status != tasks.StatusDone {
			return nil
		}
		candidates := byDomain[page.Traits.RowKey+weburl.Domain(u.Hostname())]
		if first := byRow[page.Traits.RowKey]; candidates == nil && first != nil {
			candidates = []*linkFilter{first} // the job's own scope may admit it
		}
		for _, s := range candidates {
			if o := s.site.originOf(u); o != nil {
				s.offer(u, message.Link{page.URL, page.Title}, o, max(page.Depth, 1), true)
				break
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	j.decide(change{Rechecked: true})
	for _, s := range filters {
		s.decide()
		j.advance(s.site)
	}
	return l.commit(ctx)
}
