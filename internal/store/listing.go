package store

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A JobFilter chooses among the accepted jobs. A field that is left empty matches all of them.
type JobFilter struct {
	// Text is found in a job's id, name or first URL, in any case.
	Text string
	// URL is found in its first URL alone.
	URL    string
	Name   string
	Kind   tasks.Kind
	Status tasks.Status

	// Offset is how many to pass over, and Limit the most to give.
	Offset, Limit int
}

// Check refuses a filter that no job could pass.
func (f *JobFilter) Check() error {
	statuses := []tasks.Status{"", tasks.StatusRunning, tasks.StatusDone, tasks.StatusCanceled, tasks.StatusBudget, tasks.StatusInvalid}
	switch {
	case !slices.Contains(statuses, f.Status):
		return fmt.Errorf("%.40q is no job's status; use running, done, canceled, budget or invalid", f.Status)
	case !slices.Contains([]tasks.Kind{"", tasks.KindMap, tasks.KindScrape, tasks.KindCrawl, tasks.KindAgent}, f.Kind):
		return fmt.Errorf("%.40q is no kind of job; use map, scrape, crawl or agent", f.Kind)
	}
	return nil
}

// Passes is the filter for a job that is known by its summary, as an embedded run is.
func (f *JobFilter) Passes(s *tasks.Summary) bool {
	text := strings.ToLower(s.Job + "\n" + s.Name + "\n" + s.URL)
	return f.admits(&listEntry{name: s.Name, url: s.URL, kind: s.Kind, status: s.Status}) && strings.Contains(text, strings.ToLower(f.Text))
}

// Search returns a page of the jobs that pass a filter, newest first and without their counts per site, and how many pass it in all.
// It reads only that page from NATS. A job that another process has removed may be counted for a minute more.
func (j *Jobs) Search(ctx context.Context, filter JobFilter) (page []*tasks.Summary, total int, err error) {
	if err := j.RefreshListing(ctx); err != nil {
		return nil, 0, err
	}
	page = []*tasks.Summary{}
	for hasDropped := true; hasDropped; {
		var entries []listEntry
		entries, total = j.listing.find(filter)
		page, hasDropped = page[:0], false
		for _, entry := range entries {
			summary, err := j.Status(ctx, entry.id)
			if errors.Is(err, ErrNoJob) {
				j.listing.drop(entry.id, entry.seq)
				hasDropped = true
				continue
			}
			if err != nil {
				return nil, 0, err
			}
			summary.Sites = nil
			page = append(page, summary)
		}
	}
	return page, total, nil
}

// Outlines returns a summary of each accepted job, oldest first, without reading any again. It has only
// the job's id, name, kind, status, retry_of, the time that it was submitted, and its count of pages done.
func (j *Jobs) Outlines(ctx context.Context) ([]*tasks.Summary, error) {
	if err := j.refreshListing(ctx, 0); err != nil {
		return nil, err
	}
	j.listing.mu.Lock()
	defer j.listing.mu.Unlock()
	outlines := make([]*tasks.Summary, 0, len(j.listing.byID))
	for _, e := range j.listing.entries {
		if !e.isGone {
			outlines = append(outlines, &tasks.Summary{
				Job: e.id, Name: e.name, Kind: e.kind, Status: e.status, RetryOf: e.retryOf, Submitted: e.submitted,
				Counts: map[tasks.Status]int{tasks.StatusDone: e.done},
			})
		}
	}
	return outlines, nil
}

// Running returns the ids of the accepted jobs that have not ended.
func (j *Jobs) Running(ctx context.Context) (ids []string, err error) {
	if err := j.RefreshListing(ctx); err != nil {
		return nil, err
	}
	entries, _ := j.listing.find(JobFilter{Status: tasks.StatusRunning, Limit: math.MaxInt})
	for _, entry := range entries {
		ids = append(ids, entry.id)
	}
	return ids, nil
}

// BuiltOn returns the ids of the jobs that some running job builds on.
func (j *Jobs) BuiltOn(ctx context.Context) (map[string]bool, error) {
	if err := j.RefreshListing(ctx); err != nil {
		return nil, err
	}
	ids := map[string]bool{}
	running, _ := j.listing.find(JobFilter{Status: tasks.StatusRunning, Limit: math.MaxInt})
	for _, entry := range running {
		for _, id := range entry.buildsOn {
			ids[id] = id != ""
		}
	}
	return ids, nil
}

// CountTransient counts the transient jobs without a name, as of the last refresh. One with a name may be kept as its latest run.
func (j *Jobs) CountTransient() (count int) {
	j.listing.mu.Lock()
	defer j.listing.mu.Unlock()
	for _, e := range j.listing.entries {
		if e.isTransient && e.name == "" && !e.isGone {
			count++
		}
	}
	return count
}

// RefreshListing reads what has become of jobs since it was last called. A service
// calls it now and then, so that a search never has much to catch up on.
func (j *Jobs) RefreshListing(ctx context.Context) error { return j.refreshListing(ctx, time.Minute) }

// refreshListing also looks for jobs that have been removed, unless it has done so within removalLag.
func (j *Jobs) refreshListing(ctx context.Context, removalLag time.Duration) error {
	l := j.listing
	select {
	case l.refreshing <- struct{}{}:
		defer func() { <-l.refreshing }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	reconnects := j.conn.Reconnects()
	info, err := j.conn.StreamInfo(ctx, streams.LogStream)
	if err != nil {
		return err
	}
	end, removed := info.State.LastSeq, info.State.LastSeq-info.State.Msgs
	if reconnects != l.reconnects { // the server may have lost its last writes, or be a new one
		l.clear()
		l.reconnects, l.recordsRead, l.summariesRead = reconnects, 0, 0
	}
	if l.recordsRead == 0 {
		l.removed = removed
	}

	if err := j.readOn(ctx, streams.TopicJob.Subject("*"), &l.recordsRead, end, j.listRecord); err != nil {
		return err
	}
	if err := j.readOn(ctx, streams.TopicOut.Subject("*", tasks.SummaryToken), &l.summariesRead, end, j.listSummary); err != nil {
		return err
	}
	if removed == l.removed || time.Since(l.pruned) < removalLag {
		return nil
	}
	ids, err := j.IDs(ctx)
	if err != nil {
		return err
	}
	l.keepOnly(ids)
	l.removed, l.pruned = removed, time.Now()
	return nil
}

// readOn passes each the messages that match filter after *cursor and up to end, and moves the cursor along.
func (j *Jobs) readOn(
	ctx context.Context, filter string, cursor *uint64, end uint64, each func(context.Context, *jetstream.RawStreamMsg) error,
) error {
	for *cursor < end {
		msg, err := j.conn.Next(ctx, filter, *cursor+1)
		if err != nil {
			return err
		}
		if msg == nil || msg.Sequence > end {
			*cursor = end
			return nil
		}
		// One unreadable message must not stop the listing.
		if err := each(ctx, msg); err != nil && ctx.Err() != nil {
			return err
		}
		*cursor = msg.Sequence
	}
	return nil
}

func (j *Jobs) listRecord(ctx context.Context, msg *jetstream.RawStreamMsg) error {
	var record message.JobRecord
	if err := j.conn.Unpack(ctx, msg.Header, msg.Data, &record); err != nil || record.Spec == nil || record.Copied {
		return err
	}
	spec := record.Spec
	j.listing.add(&listEntry{
		seq: msg.Sequence, id: spec.ID, name: spec.Name, kind: spec.Kind, url: record.FirstURL, submitted: record.Submitted,
		retryOf: spec.RetryOf, buildsOn: record.BuildsOn(), isTransient: record.Transient, status: tasks.StatusRunning,
		text: strings.ToLower(spec.ID + "\n" + spec.Name + "\n" + record.FirstURL),
	})
	return nil
}

func (j *Jobs) listSummary(ctx context.Context, msg *jetstream.RawStreamMsg) error {
	var summary tasks.Summary
	if err := j.conn.Unpack(ctx, msg.Header, msg.Data, &summary); err != nil {
		return err
	}
	j.listing.mu.Lock()
	defer j.listing.mu.Unlock()
	if entry := j.listing.byID[summary.Job]; entry != nil && entry.seq < msg.Sequence {
		entry.status, entry.done = summary.Status, summary.Counts[tasks.StatusDone]
	}
	return nil
}

// A listing is what one process remembers of every accepted job, so that it can search them.
type listing struct {
	// refreshing is held for a refresh, and guards the fields of this group.
	refreshing                 chan struct{}
	reconnects                 uint64
	recordsRead, summariesRead uint64 // places in the log
	removed                    uint64 // how many messages the log had lost when it was last pruned
	pruned                     time.Time

	mu      sync.Mutex
	entries []*listEntry // oldest first, and some may be gone
	byID    map[string]*listEntry
}

type listEntry struct {
	seq                    uint64 // of its record
	id, name, url, retryOf string
	text                   string // what a search looks in
	buildsOn               []string
	kind                   tasks.Kind
	submitted              time.Time
	status                 tasks.Status
	done                   int
	isTransient, isGone    bool
}

func newListing() *listing {
	return &listing{refreshing: make(chan struct{}, 1), byID: map[string]*listEntry{}}
}

func (l *listing) clear() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.entries, l.byID = nil, map[string]*listEntry{}
}

func (l *listing) add(entry *listEntry) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if expired := l.byID[entry.id]; expired != nil {
		expired.isGone = true
	}
	l.entries, l.byID[entry.id] = append(l.entries, entry), entry
}

// drop forgets a job, unless its record is later in the log than seq, and so is another job's.
func (l *listing) drop(id string, seq uint64) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if entry := l.byID[id]; entry != nil && entry.seq <= seq {
		entry.isGone = true
		delete(l.byID, id)
	}
}

func (l *listing) keepOnly(ids []string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	kept := make(map[string]*listEntry, len(ids))
	for _, id := range ids {
		if entry := l.byID[id]; entry != nil {
			kept[entry.id] = entry
		}
	}
	l.byID = kept
	l.entries = slices.DeleteFunc(l.entries, func(e *listEntry) bool { return kept[e.id] != e })
}

func (l *listing) find(filter JobFilter) (page []listEntry, total int) {
	text := strings.ToLower(filter.Text)
	l.mu.Lock()
	defer l.mu.Unlock()
	for _, e := range slices.Backward(l.entries) {
		if e.isGone || !filter.admits(e) || !strings.Contains(e.text, text) {
			continue
		}
		total++
		if total > filter.Offset && len(page) < filter.Limit {
			page = append(page, *e)
		}
	}
	return page, total
}

func (f *JobFilter) admits(e *listEntry) bool {
	if f.URL != "" && !strings.Contains(strings.ToLower(e.url), strings.ToLower(f.URL)) {
		return false
	}
	return (f.Name == "" || f.Name == e.name) && (f.Kind == "" || f.Kind == e.kind) && (f.Status == "" || f.Status == e.status)
}
