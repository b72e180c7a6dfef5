package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"net/url"
	"slices"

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
	earlier, err := j.finder.Previous(ctx, j.spec, j.record.Since, r.Task)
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
	return j.spec.FollowsLinks() && len(j.record.Since) > 0 && !j.rechecked
}

// A missingPage is one that the earlier job read, and to which no link has led now.
type missingPage struct {
	url, title string
	depth      int
	sites      []*site // those in whose scope it may be
}

// beginRecheck makes tasks of the missing pages, since only the site can say that one is gone.
// The earlier job may be large, so it is read in slices, and this one waits meanwhile.
func (l *leader) beginRecheck(ctx context.Context, j *job) error {
	j.isRechecking = true
	return l.inSlices(math.MaxUint64, func(makeWay func() error) error {
		missing, err := l.findMissing(ctx, j, makeWay)
		j.isRechecking, l.touched[j] = false, true
		if errors.Is(err, errHalted) {
			return nil
		}
		if err != nil {
			return err
		}
		j.recheck(missing)
		return l.commit(ctx)
	})
}

var errHalted = errors.New("the job has been halted")

func (l *leader) findMissing(ctx context.Context, j *job, makeWay func() error) (missing []missingPage, _ error) {
	sitesFor, read := j.sitesForRecheck(), 0
	isMissing := func(page *store.PreviousResult) (bool, error) {
		read++
		if read%startSlice == 0 {
			if err := makeWay(); err != nil || j.halt != nil {
				return false, cmp.Or(err, errHalted)
			}
		}
		u, rows := parseCanonical(page.URL), &rowGroup{Row: tasks.Row{Key: page.Traits.RowKey}}
		return u != nil && len(sitesFor(rows.Key, u)) > 0 && !j.hasSeen(j.idFor(rows, u)), nil
	}
	err := l.Store.Results.EachPrevious(ctx, j.record.Since, isMissing, func(page *store.PreviousResult) error {
		if page.Status == tasks.StatusDone {
			missing = append(missing, missingPage{page.URL, page.Title, page.Depth, sitesFor(page.Traits.RowKey, parseCanonical(page.URL))})
		}
		return nil
	})
	return missing, err
}

// sitesForRecheck returns what finds the sites that may have a page of a row. A site that has given us no page at all is not asked.
func (j *job) sitesForRecheck() func(rowKey string, u *url.URL) []*site {
	byDomain, byRow := map[string][]*site{}, map[string][]*site{}
	for _, name := range slices.Sorted(maps.Keys(j.sites)) {
		s := j.sites[name]
		if s.summary.Counts[tasks.StatusDone] == 0 {
			continue
		}
		for domain := range s.startDomains() {
			byDomain[s.rows.key()+domain] = append(byDomain[s.rows.key()+domain], s)
		}
		if byRow[s.rows.key()] == nil {
			byRow[s.rows.key()] = []*site{s}
		}
	}
	return func(rowKey string, u *url.URL) []*site {
		if own := byDomain[rowKey+weburl.Domain(u.Hostname())]; own != nil {
			return own
		}
		if rowKey == "" && j.record.PartFor(domainOf(u)) != j.shard { // that part may still be on its way there
			return nil
		}
		return byRow[rowKey] // the job's own scope may admit it
	}
}

// startDomains returns the domains at which a site's start URLs have ended up.
func (s *site) startDomains() map[string]bool {
	domains := map[string]bool{}
	for _, origins := range s.starts {
		for _, o := range origins {
			domains[weburl.Domain(parseCanonical(o.root).Hostname())] = true
		}
	}
	return domains
}

func (j *job) recheck(missing []missingPage) {
	filters := map[*site]*linkFilter{}
	for _, s := range j.sites {
		filters[s] = j.newLinkFilter(s)
	}
	for _, page := range missing {
		u := parseCanonical(page.url)
		for _, s := range page.sites {
			if o := s.originOf(u); o != nil {
				filters[s].offer(u, message.Link{page.url, page.title}, o, max(page.depth, 1), true)
				break
			}
		}
	}
	j.decide(change{Rechecked: true})
	for s, filter := range filters {
		if s.summary.Counts[tasks.StatusDone] > 0 {
			filter.decide()
			j.advance(s)
		}
	}
}
