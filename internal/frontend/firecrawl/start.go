package firecrawl

import (
	"cmp"
	"net/url"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/frontend/apicall"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const defaultCrawlLimit = 10_000

// started is the answer to a request whose job goes on by itself.
type started struct {
	Success     bool     `json:"success"`
	ID          string   `json:"id"`
	URL         string   `json:"url"`
	InvalidURLs []string `json:"invalidURLs,omitempty"`
}

// start submits a job whose status is to be had under the call's own path.
func (c *call) start(job *tasks.Job) (*started, error) {
	job.ID = client.NewID(job.Kind)
	if key := c.Header.Get("X-Idempotency-Key"); key != "" {
		job.ID = string(job.Kind) + "-" + c.digest(key) // the same job under the same id starts no new work
	}
	if _, err := job.Resolve(); err != nil { // as the dispatcher will, so that a mistake leaves nothing in the store
		return nil, err
	}
	admission, err := apicall.Submit(c.Context(), c.Store, job)
	if err != nil {
		return nil, err
	}
	return &started{Success: true, ID: admission.ID, URL: c.absolute(c.URL.Path + "/" + admission.ID)}, nil
}

type crawlRequest struct {
	common
	URL   string `json:"url"`
	Limit *int   `json:"limit"`

	IncludePaths      []string         `json:"includePaths"`
	ExcludePaths      []string         `json:"excludePaths"`
	RegexOnFullURL    bool             `json:"regexOnFullURL"`
	MaxDiscoveryDepth *int             `json:"maxDiscoveryDepth"`
	Sitemap           tasks.SitemapUse `json:"sitemap"`

	IgnoreQueryParameters  bool  `json:"ignoreQueryParameters"`
	DeduplicateSimilarURLs *bool `json:"deduplicateSimilarURLs"`
	CrawlEntireDomain      bool  `json:"crawlEntireDomain"`
	AllowExternalLinks     bool  `json:"allowExternalLinks"`
	AllowSubdomains        bool  `json:"allowSubdomains"`
	IgnoreRobotsTxt        bool  `json:"ignoreRobotsTxt"`

	Delay          float64       `json:"delay"` // in seconds
	MaxConcurrency *int          `json:"maxConcurrency"`
	Webhook        *webhook      `json:"webhook"`
	ScrapeOptions  scrapeOptions `json:"scrapeOptions"`

	Prompt          given `json:"prompt"`
	RobotsUserAgent given `json:"robotsUserAgent"`
}

func (s *server) startCrawl(c *call) (any, error) {
	var req crawlRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	job := req.job()
	job.Deliver = req.Webhook.destinations(s.WebhookSecret)
	err := cmp.Or(
		req.check(),
		refuseIf(req.IgnoreRobotsTxt && !s.IgnoresRobots, "ignoreRobotsTxt", "only the operator can do that, with TRAWL_ROBOTS"),
		refuseIf(isFalse(req.DeduplicateSimilarURLs), "deduplicateSimilarURLs", "a crawl gives each page once"),
		refuseIf(bool(req.RobotsUserAgent), "robotsUserAgent", "it reads robots.txt under its own name"),
		refuseIf(bool(req.Prompt), "prompt", "choose the pages with includePaths, excludePaths and limit"),
		req.ScrapeOptions.applyTo(job),
	)
	if err != nil {
		return nil, err
	}
	if *job.Limit < 1 {
		return nil, badRequest("limit: must be 1 or more, not %d", *job.Limit)
	}
	req.ScrapeOptions.nameForChanges(c, job)
	return c.start(job)
}

func (req *crawlRequest) job() *tasks.Job {
	job := &tasks.Job{
		Kind: tasks.KindCrawl, URL: req.URL, Limit: cmp.Or(req.Limit, new(defaultCrawlLimit)), Depth: req.MaxDiscoveryDepth,
		Sitemap: req.Sitemap, IgnoreQuery: req.IgnoreQueryParameters, Subdomains: &req.AllowSubdomains, MaxConcurrency: req.MaxConcurrency,
		Include: req.patterns(req.IncludePaths), Exclude: req.patterns(req.ExcludePaths), Scope: req.scope(),
	}
	// To Firecrawl a sitemap's pages are at depth 0, and to Trawl at depth 1.
	if job.Depth != nil && *job.Depth == 0 && job.Sitemap != tasks.SitemapSkip {
		job.Depth, job.Sitemap = nil, tasks.SitemapOnly
	}
	if req.Delay != 0 {
		job.Rate = 1 / req.Delay
	}
	return job
}

func (req *crawlRequest) patterns(expressions []string) (patterns []string) {
	prefix := weburl.PathRegex
	if req.RegexOnFullURL {
		prefix = weburl.URLRegex
	}
	for _, expression := range expressions {
		patterns = append(patterns, prefix+expression)
	}
	return patterns
}

// scope returns what the crawl may follow besides the directory of its start URL.
func (req *crawlRequest) scope() []string {
	start, err := weburl.ParseStart(req.URL)
	switch {
	case err != nil: // which Resolve reports
		return nil
	case req.AllowExternalLinks:
		return []string{"*"}
	case req.CrawlEntireDomain && req.AllowSubdomains:
		return []string{strings.TrimPrefix(start.Hostname(), "www.")}
	case req.CrawlEntireDomain:
		return []string{(&url.URL{Scheme: start.Scheme, Host: start.Host, Path: "/"}).String()}
	}
	return nil
}

type batchRequest struct {
	URLs []string `json:"urls"`
	scrapeOptions

	IgnoreInvalidURLs *bool    `json:"ignoreInvalidURLs"`
	MaxConcurrency    *int     `json:"maxConcurrency"`
	Webhook           *webhook `json:"webhook"`

	AppendToID given `json:"appendToId"`
}

func (s *server) startBatch(c *call) (any, error) {
	var req batchRequest
	if err := c.decode(&req, maxBatchBody); err != nil {
		return nil, err
	}
	job := &tasks.Job{Kind: tasks.KindScrape, MaxConcurrency: req.MaxConcurrency, Deliver: req.Webhook.destinations(s.WebhookSecret)}
	var invalid []string
	job.URLs, invalid = validURLs(req.URLs, req.IgnoreInvalidURLs)
	err := cmp.Or(
		refuseIf(bool(req.AppendToID), "appendToId", "a job's URLs are fixed once it has started, so start another batch"),
		req.applyTo(job),
	)
	if err != nil {
		return nil, err
	}
	req.nameForChanges(c, job)
	answer, err := c.start(job)
	if err != nil {
		return nil, err
	}
	answer.InvalidURLs = invalid
	return answer, nil
}

// validURLs sets aside the URLs that cannot be read, unless ignoreInvalid is set to false or there would be none left.
func validURLs(urls []string, ignoreInvalid *bool) (valid, invalid []string) {
	for _, raw := range urls {
		if _, err := new(tasks.Job).ResolveURL(raw); err != nil {
			invalid = append(invalid, raw)
		} else {
			valid = append(valid, raw)
		}
	}
	if isFalse(ignoreInvalid) || valid == nil {
		return urls, nil
	}
	return valid, invalid
}
