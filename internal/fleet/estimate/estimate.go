// Package estimate owns the guess at what a job would take, which it makes by
// running a few small jobs in its place.
package estimate

import (
	"cmp"
	"context"
	"math"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/extract/recipe"
	"github.com/trawlfleet/trawl/internal/extract/recipestore"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// The calls that a template costs until its audits have thinned, and the share of pages that cost one after that.
	callsToLearn = 10
	auditShare   = 0.005
)

// Config describes the fleet that the job would run on.
type Config struct {
	// Run runs a job to its end, passing its results to each.
	Run     func(ctx context.Context, job *tasks.Job, each func(*tasks.Result)) (*tasks.Summary, error)
	Recipes *recipestore.Store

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

	// ModelReason says why the prompt makes every page cost a call, if it does.
	ModelReason string `json:"model_reason,omitempty"`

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
	if err := check(job); err != nil {
		return nil, err
	}
	e, urls := &Estimate{Type: "estimate"}, job.URLs
	if job.Kind.FollowsLinks() {
		var err error
		urls, e.AtLeast, err = explore(ctx, cfg, job)
		if err != nil {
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

func check(job *tasks.Job) error {
	switch {
	case job.Kind == tasks.KindAgent || len(job.Actions) > 0:
		return tasks.Invalidf("", "an estimate cannot sample an agent or a job with actions, since what they do would be real")
	case job.Per == tasks.PerSite:
		return tasks.Invalidf("", "an estimate cannot sample a job per site; run it on a few of the sites, and scale its summary")
	case job.ReadsArchive():
		return tasks.Invalidf("", "an estimate samples a live site; run the job on a part of the archive with limit, and scale its summary")
	case job.HasRows():
		return tasks.Invalidf("", "an estimate does not sample rows; run the job on the first few rows to see what each takes")
	}
	return nil
}

// smallJob returns what job and its stand-ins share: where they may go, and as whom.
func smallJob(job *tasks.Job, suffix string, kind tasks.Kind, urls []string) *tasks.Job {
	small := &tasks.Job{
		ID: job.ID + suffix, Kind: kind, URLs: urls, Allow: job.Allow, Block: job.Block, Render: job.Render,
		Rate: job.Rate, Headers: job.Headers, Cookies: job.Cookies, Proxy: job.Proxy, Secrets: job.Secrets, Profile: job.Profile,
		Timeout: job.Timeout, NavTimeout: job.NavTimeout,
		Expand: job.Expand, MaxScrolls: job.MaxScrolls, Session: job.Session, OCR: job.OCR,
		Locale: job.Locale, Timezone: job.Timezone, Device: job.Device, Viewport: job.Viewport, MaxConcurrency: job.MaxConcurrency,
	}
	if kind.FollowsLinks() {
		small.Scope, small.Subdomains, small.IgnoreQuery, small.Exclude = job.Scope, job.Subdomains, job.IgnoreQuery, job.Exclude
	}
	return small
}

func (e *Estimate) addModel(ctx context.Context, cfg Config, job *tasks.Job, s *sample) error {
	if !job.CallsModel() {
		return nil
	}
	cold, learnable := 0, job.UsesRecipes() && !s.needsJudgment && !job.Wants(tasks.FormatSummary)
	met := map[string]bool{}
	for _, raw := range s.urls {
		subject := recipestore.SubjectOf(job, raw)
		if met[subject.Site] || !job.UsesRecipes() {
			continue
		}
		met[subject.Site] = true
		book, err := cfg.Recipes.Book(ctx, subject)
		if err != nil {
			return err
		}
		e.ModelReason = cmp.Or(e.ModelReason, book.SelectionReason())
		for _, entry := range book.List() {
			e.Templates++
			cold += callsToCome(entry.State, entry.Checked, e.Pages)
			learnable = learnable && entry.State != recipe.Unlearnable && len(entry.Judgment) == 0
		}
	}

	pages := float64(e.Pages)
	asked, share := pages, auditShare
	if job.Audit != nil {
		share = *job.Audit
	}
	if learnable && e.ModelReason == "" {
		// Each site learns for itself, and the sample may have met only some.
		sites := float64(len(countByDomain(job.URLs))) / float64(len(met))
		asked = min(pages, math.Ceil(float64(cold)*max(sites, 1)+share*pages))
	}
	if s.asked == 0 && s.saved == 0 {
		return nil // imported recipes read it all, and no call has been seen to go by
	}
	calls, tokens := 1.0, float64(s.saved)/float64(s.pages)
	if s.asked > 0 {
		calls, tokens = float64(s.askedUsage.Calls)/float64(s.asked), float64(s.askedUsage.TotalTokens)/float64(s.asked)
	}
	e.Calls, e.Tokens, e.MostTokens = int64(math.Round(asked*calls)), int64(asked*tokens), int64(pages*tokens)
	e.CostUSD, e.MostCostUSD = s.costOf(e.Tokens), s.costOf(e.MostTokens)
	return nil
}

// callsToCome returns what a template will cost in a job of some pages until its audits have thinned.
func callsToCome(state recipe.State, checked, pages int) int {
	calls := max(callsToLearn-checked, 0)
	if state == recipe.Active { // only audits are left, of one page in ten at most, and the job's last
		return min(calls, pages/10+1)
	}
	return calls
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
