package dispatcher

import (
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/store/message"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxSitemaps bounds the sitemaps of one site. An index may name 50,000.
	maxSitemaps = 100_000
	// sitemapsAtOnce is few, since the first ones often fill the limit.
	sitemapsAtOnce = 2
	// maxSitemapErrors is how many a site's summary quotes.
	maxSitemapErrors = 5
)

// awaitsSitemaps reports whether the search for a site's sitemaps is yet to begin.
func (s *site) awaitsSitemaps() bool {
	spec := s.job.spec
	return spec.FollowsLinks() && spec.Sitemap != tasks.SitemapSkip && (spec.Depth == nil || *spec.Depth > 0) && !s.searched
}

// noteSitemaps puts the sitemaps that are new at the end of a site's list.
func (j *job) noteSitemaps(s *site, urls []string) {
	var fresh []string
	met := map[string]bool{}
	for _, raw := range urls {
		if !s.knownSitemaps[raw] && !met[raw] && parseCanonical(raw) != nil && len(s.knownSitemaps)+len(fresh) < maxSitemaps {
			met[raw], fresh = true, append(fresh, raw)
		}
	}
	if len(fresh) > 0 {
		j.decide(change{Sitemaps: &sitemaps{Site: s.name, URLs: fresh}})
	}
}

// readSitemaps makes tasks for the next sitemaps of a site whose start URLs have
// shown where it is. A worker takes robots.txt for an index of sitemaps.
func (j *job) readSitemaps(s *site) {
	if s.awaitsSitemaps() {
		indexes := map[string]bool{}
		for _, origins := range s.starts {
			for _, o := range origins {
				root := parseCanonical(o.root)
				indexes[root.Scheme+"://"+root.Host+"/robots.txt"] = true
			}
		}
		j.decide(change{Sitemaps: &sitemaps{Site: s.name, URLs: slices.Sorted(maps.Keys(indexes)), Search: true}})
	}
	if s.room(classPage) == 0 && len(s.sitemaps) > 0 {
		j.decide(change{Shift: &shift{Site: s.name, Sitemaps: len(s.sitemaps)}})
	}
	for s.openSitemaps < sitemapsAtOnce && len(s.sitemaps) > 0 && j.spill.err == nil {
		next := s.sitemaps[0]
		id := taskID(j.seen).String()
		j.decide(change{Add: &added{Site: s.name, Root: next, Class: classSitemap, Tasks: []newTask{{id, next}}}})
		j.decide(change{Shift: &shift{Site: s.name, Sitemaps: 1}})
	}
}

// countSitemap adds the end of one of a site's sitemaps to the summary.
func (j *job) countSitemap(s *site, end *message.SitemapEnd) {
	if end.Read {
		s.summary.Sitemaps++
	}
	if end.Error != "" && len(s.summary.SitemapErrors) < maxSitemapErrors {
		s.summary.SitemapErrors = append(s.summary.SitemapErrors, end.Error)
	}
	if end.Lost != "" {
		j.losses.AddSitemap(end.Lost, end.Error)
	}
}
