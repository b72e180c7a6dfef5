package estimate

import (
	"cmp"
	"context"
	"maps"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// explored is how many pages of a site are fetched to see how many it has.
const explored = 20

// explore returns the pages that the job would read, as far as the sitemaps and
// the links on a few pages tell.
func explore(ctx context.Context, cfg Config, job *tasks.Job) (urls []string, atLeast bool, err error) {
	include, exclude := urlscope.Globs(job)
	known := map[string]string{}
	note := func(raw string) {
		if u, err := url.Parse(raw); err == nil && (include.Empty() || include.Match(u)) && !exclude.Match(u) && !weburl.IsAsset(u) {
			known[urlscope.TaskID(job, u)] = raw
		}
	}

	if job.Sitemap != tasks.SitemapSkip && (job.Depth == nil || *job.Depth > 0) {
		listing := smallJob(job, "-sitemaps", tasks.KindMap, job.URLs)
		listing.Sitemap, listing.Limit, listing.Include = tasks.SitemapOnly, job.Limit, job.Include
		if _, err := cfg.Run(ctx, listing, func(r *tasks.Result) {
			if r.Status == tasks.StatusDone {
				note(r.URL)
			}
		}); err != nil {
			return nil, false, err
		}
	}
	listed := len(known)
	if job.Sitemap != tasks.SitemapOnly {
		atLeast, err = followLinks(ctx, cfg, job, note)
		if err != nil {
			return nil, false, err
		}
	}

	// In the order of their ids, which is as good as random.
	for _, id := range slices.Sorted(maps.Keys(known)) {
		urls = append(urls, known[id])
	}
	if most := *job.Limit * len(job.URLs); most > 0 && len(urls) >= most {
		return urls[:most], false, nil
	}
	return urls, atLeast && 2*listed < len(urls), nil
}

// followLinks runs a short crawl, notes the pages that it reads, and reports whether it was cut short.
// If it was, it also notes the unread pages in the job's scope that those link to.
func followLinks(ctx context.Context, cfg Config, job *tasks.Job, note func(url string)) (cut bool, err error) {
	short := smallJob(job, "-links", tasks.KindCrawl, job.URLs)
	short.Sitemap, short.Limit, short.Depth, short.Formats = tasks.SitemapSkip, new(explored), job.Depth, []tasks.Format{tasks.FormatLinks}
	var pages []*tasks.Result
	summary, err := cfg.Run(ctx, short, func(r *tasks.Result) { pages = append(pages, r) })
	if err != nil {
		return false, err
	}

	var scopes []func(*url.URL) bool
	failed := map[string]bool{}
	for _, r := range pages {
		if root, err := url.Parse(cmp.Or(r.FinalURL, r.URL)); err == nil && r.Depth == 0 {
			scopes = append(scopes, urlscope.Scope(job, root))
		}
		failed[r.URL] = r.Status != tasks.StatusDone
		if !failed[r.URL] {
			note(r.URL)
		}
	}
	cut = summary.Dropped[tasks.DropLimit] > 0
	for _, r := range pages {
		if !cut || job.Depth != nil && r.Depth >= *job.Depth {
			continue
		}
		for _, link := range r.Links {
			u, err := url.Parse(link)
			if err == nil && !failed[link] && slices.ContainsFunc(scopes, func(contains func(*url.URL) bool) bool { return contains(u) }) {
				note(link)
			}
		}
	}
	return cut, nil
}
