package dispatcher

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/internal/job/lineage"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/output/warc"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job with from reads the archive of a job of this store where it is. That of an embedded
// run, or a WARC file, is first stored with the new job. So workers know only one kind.

// openSource readies the archive that a new job reads, if it reads one, or else returns why the job is refused.
func (l *leader) openSource(ctx context.Context, record *message.JobRecord) (refusal, err error) {
	spec := record.Spec
	if !spec.ReadsArchive() {
		return nil, nil
	}
	pages, failure := l.loadSource(ctx, record)
	if failure == nil && spec.WholeArchive {
		failure = l.storeStarts(ctx, spec, pages)
	}
	if failure == nil || ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	// Whatever has gone wrong is a refusal, since trying again would hold up every other job.
	if !errors.As(failure, new(*tasks.Error)) {
		failure = tasks.Invalidf("from", "the archive cannot be read: %v", failure)
	}
	if !record.HoldsSource {
		return failure, nil
	}
	purge, err := l.Store.Expiry.BeginPurge(ctx)
	if err != nil {
		return nil, err
	}
	return failure, purge.Clear(ctx, spec.ID)
}

// loadSource notes in the record where the job's archive is, and returns its pages if the job is to read them all.
func (l *leader) loadSource(ctx context.Context, record *message.JobRecord) (pages []store.ArchivedPage, err error) {
	ctx, cancel := streams.FailWhenFull(ctx)
	defer cancel()
	if len(record.Spec.FromParts) > 0 {
		record.HoldsSource = true
		return l.unpackWARC(ctx, record)
	}
	record.From, err = l.archiveNamed(ctx, record.Spec.From)
	if err != nil {
		return nil, err
	}
	isOwn, err := l.hasOwnJob(ctx, record.From)
	switch {
	case err != nil:
		return nil, err
	case isOwn:
		return pagesOfJob(ctx, l.Store, record)
	}
	record.HoldsSource = true
	err = l.Runs.Read(ctx, record.From, func(ctx context.Context, run *embedded.Store) error {
		pages, err = pagesOfJob(ctx, run.Store, record)
		if err != nil {
			return err
		}
		return l.Store.SourceOf(record).CopyFrom(ctx, run.ArchiveOf(record.From))
	})
	return pages, err
}

// archiveNamed returns the id of the job that from stands for, which is this store's or an embedded run.
func (l *leader) archiveNamed(ctx context.Context, from string) (string, error) {
	if tasks.ValidID(from) {
		if isOwn, err := l.hasOwnJob(ctx, from); isOwn || err != nil {
			return from, err
		}
	}
	jobs, refusal, err := l.earlierJobs(ctx)
	if err := cmp.Or(err, refusal); err != nil {
		return "", err
	}
	for i, outline := range jobs { // which does not say whether its job is archived and complete
		if outline.Name != from {
			continue
		}
		if summary, err := l.Store.Jobs.Status(ctx, outline.Job); err == nil {
			jobs[i] = summary
		} else if !errors.Is(err, store.ErrNoJob) { // as for an embedded run, whose summary is whole
			return "", err
		}
	}
	return lineage.ArchiveNamed(jobs, from)
}

// pagesOfJob checks the job of s that a new one reads, and returns its pages if that one is to read them all.
func pagesOfJob(ctx context.Context, s *store.Store, reader *message.JobRecord) (pages []store.ArchivedPage, _ error) {
	id := reader.From
	summary, err := s.Jobs.Status(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNoJob) {
		return nil, err
	}
	if err := lineage.CheckArchive(id, summary); err != nil {
		return nil, err
	}
	record, err := s.Jobs.Record(ctx, id)
	switch {
	case record == nil:
		return nil, cmp.Or(err, lineage.CheckArchive(id, nil))
	case record.Spec.HasRows() && len(record.Spec.Actions) > 0:
		return nil, tasks.Invalidf("from", "the job %s took actions for each of its rows, so one URL has many pages in its archive", id)
	}
	reader.SourceGap, err = s.ArchiveOf(id).Gap(ctx, summary)
	if err != nil || !reader.Spec.WholeArchive {
		return nil, err
	}
	err = s.ArchiveOf(id).EachPage(ctx, func(p store.ArchivedPage) { pages = append(pages, p) })
	return pages, err
}

// unpackWARC stores the captures of the file that came with a job, and returns its pages.
func (l *leader) unpackWARC(ctx context.Context, record *message.JobRecord) (pages []store.ArchivedPage, _ error) {
	parts, source := record.Spec.FromParts, l.Store.SourceOf(record)
	open := func() io.Reader { return l.Store.Files.Join(ctx, parts) }
	gap, err := warc.Read(open, func(c *capture.Capture, isPage bool) error {
		if isPage {
			pages = append(pages, store.ArchivedPage{URL: c.URL, FinalURL: cmp.Or(c.EndsAt, c.Location())})
		}
		return source.Put(ctx, c)
	})
	if err != nil && !errors.As(err, new(*tasks.Error)) {
		return nil, tasks.Invalidf("from", "%.100s cannot be read: %v", parts[0].Name, err)
	}
	record.SourceGap = gap
	return pages, err
}

// storeStarts keeps the pages that a job with no URL chooses from, so that a new leader makes the same tasks.
func (l *leader) storeStarts(ctx context.Context, spec *tasks.Job, pages []store.ArchivedPage) error {
	switch starts := startsAmong(spec, pages, map[string]int{}); {
	case len(pages) == 0:
		return tasks.Invalidf("from", "the archive has no page to read")
	case len(starts) == 0:
		return tasks.Invalidf("include", "with exclude, it leaves none of the archive's %d pages, such as %.200s", len(pages), pages[0].URL)
	case len(starts) > tasks.MaxURLs:
		return tasks.Invalidf("from", "the archive has %d pages and the limit is %d; choose some with include", len(starts), tasks.MaxURLs)
	}
	return l.Store.Dispatch.PutStarts(ctx, spec.ID, pages)
}

// startsAmong returns the URLs of the pages that pass a job's include, exclude and limit. It counts in over, by site, those past the limit.
func startsAmong(spec *tasks.Job, pages []store.ArchivedPage, over map[string]int) (urls []string) {
	include, exclude := urlscope.Globs(spec)
	taken, seen := map[string]int{}, map[string]bool{}
	for _, p := range pages {
		start, end := parseCanonical(p.URL), parseCanonical(cmp.Or(p.FinalURL, p.URL))
		if start == nil || end == nil || seen[p.URL] || exclude.Match(end) || !include.Empty() && !include.Match(end) {
			continue
		}
		seen[p.URL] = true
		if *spec.Limit > 0 && taken[start.Host] == *spec.Limit {
			over[start.Host]++
			continue
		}
		taken[start.Host]++
		urls = append(urls, p.URL)
	}
	return urls
}

// noteSourceGap makes a job incomplete that finds its pages in an archive which may lack some.
func (j *job) noteSourceGap() {
	if j.record.SourceGap != "" && (j.spec.WholeArchive || j.spec.FollowsLinks()) {
		j.losses.AddUnknown(tasks.CodeNotArchived, "the archive may lack pages, since "+j.record.SourceGap)
	}
}

// isLostToSource reports whether a task has failed because its job's archive has a gap, or is a file with only a part of the page.
// A page that a sound archive never had is like one that the site does not have.
func (j *job) isLostToSource(failure *store.Tally) bool {
	isInPart := len(j.spec.FromParts) > 0 && failure.HTTPStatus != 0
	return failure.Error.Code == tasks.CodeNotArchived && (j.record.SourceGap != "" || isInPart)
}
