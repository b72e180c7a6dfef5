package firecrawl

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A map's caller waits, and to fetch every page at a polite rate may take hours. So a first job lists what the
// sitemaps and the start page name, without fetching any of it. A second follows the links of a small site, for a while.
const (
	defaultMapLimit = 5000
	maxMapLimit     = 100_000

	maxSmallSite      = 100 // pages that the first job has found
	defaultFollowTime = 30 * time.Second
)

type mapRequest struct {
	common
	URL                   string           `json:"url"`
	Search                string           `json:"search"`
	Sitemap               tasks.SitemapUse `json:"sitemap"`
	IncludeSubdomains     *bool            `json:"includeSubdomains"`
	IgnoreQueryParameters *bool            `json:"ignoreQueryParameters"`
	Limit                 *int             `json:"limit"`
	Timeout               int              `json:"timeout"`
	Location              *location        `json:"location"`
	IgnoreCache           bool             `json:"ignoreCache"` // no map is cached
}

type mapAnswer struct {
	Success bool   `json:"success"`
	Links   []link `json:"links"`
	Warning string `json:"warning,omitempty"`
}

type link struct {
	URL   string `json:"url"`
	Title string `json:"title,omitempty"`

	score float64
}

func (req *mapRequest) job() (job tasks.Job, limit int, err error) {
	limit = *cmp.Or(req.Limit, new(defaultMapLimit))
	if limit < 1 || limit > maxMapLimit {
		return job, 0, badRequest("limit: must be from 1 to %d, not %d", maxMapLimit, limit)
	}
	job = tasks.Job{
		Kind: tasks.KindMap, URL: req.URL, Search: req.Search, Sitemap: req.Sitemap, Limit: &limit,
		Subdomains: req.IncludeSubdomains, IgnoreQuery: !isFalse(req.IgnoreQueryParameters),
	}
	if req.Search != "" {
		job.Limit = new(max(limit, defaultMapLimit)) // so that the best are among them
	}
	forbidWaiting(&job)
	job.Locale, err = req.Location.locale()
	return job, limit, cmp.Or(err, req.check(), checkTimeout(req.Timeout))
}

func (s *server) mapSite(c *call) (any, error) {
	var req mapRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	job, limit, err := req.job()
	if err != nil {
		return nil, err
	}
	defer c.waitAtMost(req.Timeout)()

	shallow := job
	shallow.Depth = new(1)
	listed, err := s.run(c, shallow, 0)
	if err != nil {
		return nil, err
	}
	answer := &mapAnswer{Success: true, Links: []link{}}
	hasAll := job.Sitemap == tasks.SitemapOnly || len(listed.Results) >= *job.Limit
	switch cause := failureOfAll(listed); {
	case cause != nil:
		return nil, cause
	case hasAll:
		answer.add(listed)
	case len(listed.Results) > maxSmallSite:
		answer.Warning = "the site is large, so only what its sitemaps and its start page name is listed; a crawl finds the rest"
		answer.add(listed)
	default:
		followed, err := s.run(c, job, followTime(c))
		if err != nil {
			return nil, err
		}
		answer.add(followed, listed)
	}
	slices.SortStableFunc(answer.Links, func(a, b link) int { return cmp.Compare(b.score, a.score) })
	answer.Links = answer.Links[:min(len(answer.Links), limit)]
	return answer, nil
}

// followTime leaves half of the call's time for the second job to stop in.
func followTime(c *call) time.Duration {
	deadline, _ := c.Context().Deadline()
	return max(min(defaultFollowTime, time.Until(deadline)/2), time.Millisecond)
}

// failureOfAll returns why a job has found no page at all, or nil if it has found any.
func failureOfAll(job *client.Answer) *tasks.Error {
	counts := job.Summary.Counts
	if counts[tasks.StatusDone]+counts[tasks.StatusSkipped] == 0 && len(job.Results) > 0 {
		return job.Results[0].Error
	}
	return job.Summary.Error
}

// add lists the pages of some jobs, each once. The first job to have a result for a URL speaks for it.
func (a *mapAnswer) add(jobs ...*client.Answer) {
	seen := map[string]bool{}
	for _, job := range jobs {
		for _, r := range job.Results {
			url := cmp.Or(r.FinalURL, r.URL)
			if r.Status == tasks.StatusCanceled || seen[r.URL] {
				continue
			}
			if r.Error == nil && !seen[url] {
				a.Links = append(a.Links, link{url, r.Title, r.Score})
				seen[url] = true
			}
			seen[r.URL] = true
		}
	}
	switch summary := jobs[0].Summary; {
	case summary.Status == tasks.StatusCanceled:
		a.Warning = fmt.Sprintf("time ran out with the links of %d pages yet to follow; a crawl finds the rest", summary.Unstarted)
	case summary.Incomplete != nil:
		a.Warning = summary.Incomplete.Message
	}
}
