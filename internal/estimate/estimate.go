// Package estimate owns the guess at what a job would take, which it makes by
// running a few small jobs in its place.
package estimate

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/library"
	"github.com/trawlfleet/trawl/internal/reach"
	"github.com/trawlfleet/trawl/internal/recipe"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// explored is how many pages of a site are fetched to see how many it has.
	explored = 20
	// sampled is how many pages are read as the job would read them.
	sampled = 20

	// The calls that a template costs until its audits have thinned, and the share of pages that cost one after that.
	callsToLearn = 10
	auditShare   = 0.005
)

// Config describes the fleet that the job would run on.
type Config struct {
	// Run runs a job to its end, passing its results to each.
	Run     func(ctx context.Context, job *tasks.Job, each func(*tasks.Result)) (*tasks.Summary, error)
	Recipes *library.Library

	// Rate is the fleet's for a domain, or 0 if it is unlimited.
	Rate func(domain string) float64
	// Concurrency is the most tasks at work on a domain.
	Concurrency int
}

// An Estimate is what a job is expected to take.
type Estimate struct {
	Type string `json:"type"` // "estimate"

	Pages int `json:"pages"`
	// AtLeast is set if the site may well have more pages than were seen or listed.
	AtLeast   bool `json:"at_least,omitempty"`
	Rows      int  `json:"rows"`
	Templates int  `json:"templates"`

	Calls      int64      `json:"calls"`
	Tokens     int64      `json:"tokens"`
	CostUSD    tasks.Cost `json:"cost_usd"`
	DurationMS int64      `json:"duration_ms"`

	// These two are for a model that reads every page, should no recipe hold.
	MostTokens  int64      `json:"tokens_without_recipes"`
	MostCostUSD tasks.Cost `json:"cost_usd_without_recipes"`

	// Sampled counts the pages that were read for this, and Usage what that took.
	Sampled int         `json:"sampled"`
	Usage   tasks.Usage `json:"usage"`
}

// Job estimates a resolved job of kind map, scrape or crawl. The ids of the
// small jobs start with its own.
func Job(ctx context.Context, cfg Config, job *tasks.Job) (*Estimate, error) {
	e, urls := &Estimate{Type: "estimate"}, job.URLs
	if job.Kind.FollowsLinks() {
		var err error
		if urls, e.AtLeast, err = explore(ctx, cfg, job); err != nil {
			return nil, err
		}
	}
	urls = slices.Compact(slices.Sorted(slices.Values(urls)))
	e.Pages = len(urls)

	s, err := takeSample(ctx, cfg, job, urls)
	if err != nil {
		return nil, err
	}
	e.Sampled, e.Usage = s.pages, s.usage
	e.Rows = int(math.Round(float64(s.rows) / float64(s.pages) * float64(e.Pages)))
	if err := e.addModel(ctx, cfg, job, s); err != nil {
		return nil, err
	}
	e.addTime(cfg, job, urls, s)
	return e, nil
}

// smallJob returns what job and its stand-ins share: where they may go, and as whom.
func smallJob(job *tasks.Job, suffix string, kind tasks.Kind, urls []string) *tasks.Job {
	small := &tasks.Job{
		ID: job.ID + suffix, Kind: kind, URLs: urls, Allow: job.Allow, Block: job.Block, Render: job.Render,
		Rate: job.Rate, Headers: job.Headers, Cookies: job.Cookies, Proxy: job.Proxy, Secrets: job.Secrets, Profile: job.Profile,
		Timeout: job.Timeout, NavTimeout: job.NavTimeout,
	}
	if kind.FollowsLinks() {
		small.Scope, small.Subdomains, small.IgnoreQuery, small.Exclude = job.Scope, job.Subdomains, job.IgnoreQuery, job.Exclude
	}
	return small
}

// explore returns the pages that the job would read, as far as the sitemaps and
// the links on a few pages tell.
func explore(ctx context.Context, cfg Config, job *tasks.Job) (urls []string, atLeast bool, err error) {
	include, exclude := reach.Globs(job)
	known := map[string]string{}
	note := func(raw string) {
		if u, err := url.Parse(raw); err == nil && (include.Empty() || include.Match(u)) && !exclude.Match(u) && !weburl.IsAsset(u) {
			known[reach.TaskID(job, u)] = raw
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
		if atLeast, err = followLinks(ctx, cfg, job, note); err != nil {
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

// followLinks notes the pages that a short crawl reads or sees links to, and reports whether it was cut short.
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
			scopes = append(scopes, reach.Scope(job, root))
		}
		if failed[r.URL] = r.Status != tasks.StatusDone; !failed[r.URL] {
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

// A sample is what a few of the job's pages took.
type sample struct {
	urls        []string
	pages, rows int
	usage       tasks.Usage

	asked            int   // pages that cost a call
	saved            int64 // tokens, on the others
	askedMS, otherMS int64
	needsJudgment    bool
}

func takeSample(ctx context.Context, cfg Config, job *tasks.Job, urls []string) (*sample, error) {
	s := &sample{}
	if len(urls) == 0 {
		urls = job.URLs // their results will say why
	}
	// Sorted URLs stand by template, so even steps meet each in proportion.
	for i := range min(sampled, len(urls)) {
		s.urls = append(s.urls, urls[i*len(urls)/min(sampled, len(urls))])
	}
	small := smallJob(job, "", tasks.KindScrape, s.urls)
	small.Prompt, small.Schema, small.Formats, small.Learn, small.Audit = job.Prompt, job.Schema, job.Formats, job.Learn, job.Audit
	small.Model, small.MaxTokens, small.BudgetTokens, small.BudgetUSD = job.Model, job.MaxTokens, job.BudgetTokens, job.BudgetUSD

	var failure error
	summary, err := cfg.Run(ctx, small, func(r *tasks.Result) {
		if r.Status != tasks.StatusDone && r.Status != tasks.StatusSkipped {
			failure = r.Error
			return
		}
		s.pages, s.rows, s.saved = s.pages+1, s.rows+rowsOf(r), s.saved+r.TokensSaved
		if r.Usage.Calls > 0 {
			s.asked, s.askedMS = s.asked+1, s.askedMS+r.DurationMS
		} else {
			s.otherMS += r.DurationMS
		}
	})
	switch {
	case err != nil:
		return nil, err
	case summary.Status == tasks.StatusBudget:
		return nil, fmt.Errorf("even a sample of %d pages does not fit: %s", len(s.urls), summary.Error.Message)
	case s.pages == 0 && summary.Error != nil:
		return nil, summary.Error
	case s.pages == 0:
		return nil, fmt.Errorf("no page of the sample could be read: %s", failure.Error())
	}
	s.usage, s.needsJudgment = summary.Usage, len(summary.ModelFields) > 0
	return s, nil
}

// rowsOf counts records as a CSV file does.
func rowsOf(r *tasks.Result) int {
	var list []json.RawMessage
	var wrapper map[string][]json.RawMessage
	switch {
	case r.Status != tasks.StatusDone:
		return 0
	case json.Unmarshal(r.Data, &list) == nil:
		return len(list)
	case json.Unmarshal(r.Data, &wrapper) == nil && len(wrapper) == 1:
		return len(slices.Collect(maps.Values(wrapper))[0])
	}
	return 1
}

func (e *Estimate) addModel(ctx context.Context, cfg Config, job *tasks.Job, s *sample) error {
	if !job.NeedsModel() {
		return nil
	}
	cold, learnable := 0, job.UsesRecipes() && !s.needsJudgment
	met := map[string]bool{}
	for _, raw := range s.urls {
		subject := library.SubjectOf(job, raw)
		if met[subject.Site] || !job.UsesRecipes() {
			continue
		}
		met[subject.Site] = true
		book, err := cfg.Recipes.Book(ctx, subject)
		if err != nil {
			return err
		}
		for _, entry := range book.List() {
			e.Templates++
			cold += max(callsToLearn-entry.Checked, 0)
			learnable = learnable && entry.State != recipe.Unlearnable && len(entry.Judgment) == 0
		}
	}

	pages := float64(e.Pages)
	asked, share := pages, auditShare
	if job.Audit != nil {
		share = *job.Audit
	}
	if learnable {
		// Each site learns for itself, and the sample may have met only some.
		sites := float64(len(countByDomain(job.URLs))) / float64(len(met))
		asked = min(pages, math.Ceil(float64(cold)*max(sites, 1)+share*pages))
	}
	if s.asked == 0 && s.saved == 0 {
		return nil // imported recipes read it all, and no call has been seen to go by
	}
	calls, tokens := 1.0, float64(s.saved)/float64(s.pages)
	if s.asked > 0 {
		calls, tokens = float64(s.usage.Calls)/float64(s.asked), float64(s.usage.TotalTokens)/float64(s.asked)
	}
	e.Calls, e.Tokens, e.MostTokens = int64(math.Round(asked*calls)), int64(asked*tokens), int64(pages*tokens)
	e.CostUSD, e.MostCostUSD = s.costOf(e.Tokens), s.costOf(e.MostTokens)
	return nil
}

func (s *sample) costOf(tokens int64) tasks.Cost {
	if tokens == 0 {
		return tasks.Cost{}
	}
	if s.usage.TotalTokens == 0 || s.usage.CostUSD.Unknown {
		return tasks.Cost{Unknown: true}
	}
	return tasks.Dollars(s.usage.CostUSD.Dollars() * float64(tokens) / float64(s.usage.TotalTokens))
}

// addTime takes the longer of the work and the slowest domain's rate.
func (e *Estimate) addTime(cfg Config, job *tasks.Job, urls []string, s *sample) {
	domains := countByDomain(urls)
	asked := float64(min(e.Calls, int64(e.Pages)))
	work := asked*float64(s.askedMS)/float64(max(s.asked, 1)) + (float64(e.Pages)-asked)*float64(s.otherMS)/float64(max(s.pages-s.asked, 1))
	ms := work / float64(cfg.Concurrency)
	for domain, pages := range domains {
		for _, rate := range []float64{cfg.Rate(domain), job.Rate} {
			if rate > 0 {
				ms = max(ms, 1000*float64(pages)/rate)
			}
		}
	}
	e.DurationMS = int64(ms)
}

func countByDomain(urls []string) map[string]int {
	counts := map[string]int{}
	for _, raw := range urls {
		if u, err := url.Parse(raw); err == nil {
			counts[weburl.Domain(u.Hostname())]++
		}
	}
	return counts
}
