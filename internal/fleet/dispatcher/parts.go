package dispatcher

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// The leader of shard 0 accepts every job, and tells the other shards of their parts in it.

// domainOf returns the name under which a URL is paced, and given to a shard.
func domainOf(u *url.URL) string { return cmp.Or(weburl.Domain(u.Hostname()), weburl.FilesSite) }

// layOut decides which shards a new job has a part in, and shares its start URLs out.
func (d *draft) layOut(cfg *Config) {
	layout := &d.record.Layout
	if stride := cfg.SpillAfter / 32; stride < message.DefaultStride { // so that segments are no larger than such a job
		layout.Stride = uint64(max(stride, 1))
	}
	// An archive is read without a request to any domain, and may be stored before its job is.
	if cfg.Shards == 1 || d.spec.ReadsArchive() {
		return
	}
	layout.Shards = cfg.Shards
	for shard := range cfg.Shards {
		layout.Parts = append(layout.Parts, shard)
	}
	switch {
	case needsOnePart(d.spec) && len(d.urls) > 0:
		layout.Parts = []int{layout.PartFor(domainOf(parseCanonical(d.urls[0])))}
	case needsOnePart(d.spec):
		layout.Parts = []int{0}
	case !d.spec.HasRows():
		d.urlsByPart = splitURLs(layout, d.urls)
		layout.Parts = slices.Sorted(maps.Keys(d.urlsByPart))
		d.splitBy = *layout
	}
}

// needsOnePart reports whether a job asks for something that only one leader could decide.
func needsOnePart(spec *tasks.Job) bool {
	return spec.MaxConcurrency != nil || rechecksAcrossSites(spec)
}

// rechecksAcrossSites reports whether any of a job's sites may lead to a page of its earlier job.
// Such a page is missing only once all of them have run out of tasks.
func rechecksAcrossSites(spec *tasks.Job) bool {
	return spec.Since != "" && spec.FollowsLinks() && len(spec.Scope) > 0 && !spec.HasRows()
}

func splitURLs(layout *message.Layout, urls []string) map[int][]string {
	if !layout.IsSplit() {
		return map[int][]string{layout.AllParts()[0]: urls}
	}
	byPart := map[int][]string{}
	for _, raw := range urls {
		part := layout.PartFor(domainOf(parseCanonical(raw)))
		byPart[part] = append(byPart[part], raw)
	}
	return byPart
}

// takeLayout gives a retry the parts of the earlier job, since each goes on from that one's journal. It returns why it cannot have them.
func takeLayout(retry, earlier *message.JobRecord) (refusal error) {
	retry.Shards, retry.Parts = earlier.Shards, earlier.Parts
	parts := len(earlier.AllParts())
	switch most := retry.Spec.MaxConcurrency; {
	case most != nil && *most < parts:
		return tasks.Invalidf("max_concurrency", "the job %s ran on %d shards, so its retry needs as many", earlier.Spec.ID, parts)
	case parts > 1 && rechecksAcrossSites(retry.Spec) && !rechecksAcrossSites(earlier.Spec):
		return tasks.Invalidf("since", "the job %s ran on %d shards, so its retry cannot have since with scope; submit a new job",
			earlier.Spec.ID, parts)
	case retry.Spec.ReadsArchive() && !earlier.IsAtHome():
		return tasks.Invalidf("from", "the job %s read no archive, so its retry cannot; submit a new job", earlier.Spec.ID)
	}
	return nil
}

// startOtherParts sends each shard but this one its start URLs, and leaves the draft with this one's. It can be repeated.
func (l *leader) startOtherParts(ctx context.Context, d *draft, record *message.JobRecord) error {
	if d.urlsByPart == nil || d.splitBy.Shards != record.Shards || !slices.Equal(d.splitBy.Parts, record.Parts) {
		d.urlsByPart = splitURLs(&record.Layout, d.urls)
	}
	for _, shard := range record.PartsBesides(l.shard) {
		start := message.Start{Receipt: record.Receipt, URLs: d.urlsByPart[shard]}
		if err := l.dispatch.Shard(shard).PutStart(ctx, record.Spec.ID, start); err != nil {
			return err
		}
	}
	d.urls, d.urlsByPart = d.urlsByPart[l.shard], nil
	return nil
}

// onStart begins this shard's part of a job. A new leader may read the order again.
func (l *leader) onStart(ctx context.Context, in store.Input, start *message.Start) error {
	if j := l.jobs[in.Job]; j == nil || j.record.Receipt != start.Receipt {
		record, err := l.runningRecord(ctx, in.Job)
		if record == nil || record.Receipt != start.Receipt {
			return err
		}
		if err := l.open(ctx, record); err != nil {
			return err
		}
	}
	j := l.jobs[in.Job]
	if j.cursor != 0 {
		return nil
	}
	d := &draft{Input: in, urls: start.URLs}
	if j.spec.HasRows() && j.spec.RetryOf == "" {
		var err error
		d.rows, err = l.Store.Jobs.Rows(ctx, j.record)
		if err != nil {
			return err
		}
	}
	return l.begin(ctx, j, d)
}

// passHaltOn gives an order to stop, which is stored in shard 0, to the job's other shards.
func (l *leader) passHaltOn(ctx context.Context, id string, halt *message.Halt) error {
	if j := l.jobs[id]; l.shard != 0 || j != nil && j.record.IsAtHome() {
		return nil
	}
	record, err := l.runningRecord(ctx, id)
	if record == nil {
		return err
	}
	for _, shard := range record.PartsBesides(l.shard) {
		if err := l.dispatch.Shard(shard).PutHalt(ctx, id, halt); err != nil {
			return err
		}
	}
	return nil
}

// catchUpOnHalt takes in an order to stop that may not have been passed on yet. Shard 0 reads each in its turn.
func (l *leader) catchUpOnHalt(ctx context.Context, j *job) error {
	if l.shard == 0 {
		return nil
	}
	halt, err := l.Store.Jobs.HaltOf(ctx, j.spec.ID)
	if halt == nil {
		return err
	}
	j.onHalt(halt, time.Now())
	l.touched[j] = true
	return l.commit(ctx)
}

// reportProgress publishes a job's summary so far. The first part of a split job adds up those of all.
func (l *leader) reportProgress(ctx context.Context, j *job) error {
	addsUp := j.record.IsSplit() && l.shard == j.record.Parts[0]
	if !j.unreported && !addsUp {
		return nil
	}
	own := j.account()
	if !j.record.IsSplit() {
		return l.Store.Jobs.SetProgress(ctx, own.progress(time.Now()))
	}
	if len(own.Counts.Sites) > store.MaxSitesInProgress {
		own.Counts.Sites, own.HasManySites = nil, true
	}
	if !addsUp {
		return l.Store.Jobs.SetPartProgress(ctx, j.spec.ID, l.shard, own)
	}
	parts := []*account{own}
	for _, shard := range j.record.Parts[1:] {
		part, err := store.PartProgress[account](ctx, l.Store, j.spec.ID, shard)
		if err != nil {
			return err
		}
		parts = append(parts, cmp.Or(part, &account{}))
	}
	summary := sumOf(j.record, parts).progress(time.Now())
	if slices.ContainsFunc(parts, func(part *account) bool { return part.HasManySites }) {
		summary.Sites = nil
	}
	return l.Store.Jobs.SetProgress(ctx, summary)
}
