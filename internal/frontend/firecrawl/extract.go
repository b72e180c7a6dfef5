package firecrawl

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/output/firecrawldoc"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxExtractURLs bounds the pages whose data is merged in memory.
const maxExtractURLs = 1000

type extractRequest struct {
	common
	question
	URLs         []string `json:"urls"`
	SystemPrompt string   `json:"systemPrompt"`

	IgnoreInvalidURLs  *bool         `json:"ignoreInvalidURLs"`
	IncludeSubdomains  *bool         `json:"includeSubdomains"`
	AllowExternalLinks bool          `json:"allowExternalLinks"`
	ScrapeOptions      scrapeOptions `json:"scrapeOptions"`
	Webhook            *webhook      `json:"webhook"`
	ShowSources        bool          `json:"showSources"` // they are always shown

	EnableWebSearch given `json:"enableWebSearch"`
	Agent           given `json:"agent"`
}

func (s *server) startExtract(c *call) (any, error) {
	var req extractRequest
	if err := c.decode(&req, maxBody); err != nil {
		return nil, err
	}
	if len(req.URLs) == 0 || len(req.URLs) > maxExtractURLs {
		return nil, badRequest("urls: must have from 1 to %d entries; /v2/agent can start from a search", maxExtractURLs)
	}
	job, invalid := req.job()
	req.Prompt = strings.TrimSpace(req.SystemPrompt + "\n\n" + req.Prompt)
	wantsFormats := slices.ContainsFunc(req.ScrapeOptions.Formats, func(f format) bool { return f.Type != "markdown" })
	err := cmp.Or(
		req.check(),
		refuseIf(bool(req.EnableWebSearch), "enableWebSearch", "find the pages with /v2/search, and give their URLs"),
		refuseIf(bool(req.Agent), "agent", "use /v2/agent"),
		refuseIf(wantsFormats, "scrapeOptions.formats", "an extraction gives only data, so use /v2/batch/scrape"),
		refuseIf(req.Webhook != nil, "webhook", "use /v2/batch/scrape with the format json"),
		req.ScrapeOptions.applyAccess(job),
		req.applyTo(job, "prompt"),
	)
	if err != nil {
		return nil, err
	}
	answer, err := c.start(job)
	if err != nil {
		return nil, err
	}
	answer.InvalidURLs = invalid
	return answer, nil
}

// job reads the given pages. If any URL ends in /*, or links may be followed, it looks through each URL's site for the data.
func (req *extractRequest) job() (_ *tasks.Job, invalid []string) {
	job := &tasks.Job{Kind: tasks.KindScrape}
	followsLinks := req.AllowExternalLinks
	for i, raw := range req.URLs {
		if strings.HasSuffix(raw, "/*") {
			req.URLs[i], followsLinks = strings.TrimSuffix(raw, "*"), true
		}
	}
	job.URLs, invalid = validURLs(req.URLs, req.IgnoreInvalidURLs)
	if followsLinks {
		job.Kind, job.Per, job.Subdomains = tasks.KindCrawl, tasks.PerSite, req.IncludeSubdomains
	}
	if req.AllowExternalLinks {
		job.Scope = []string{"*"}
	}
	return job, invalid
}

// An outcome is the status of an extraction or of an agent, with its one object once it has ended.
type outcome struct {
	Success     bool                `json:"success"`
	ID          string              `json:"id"`
	Status      firecrawldoc.Status `json:"status"`
	Data        json.RawMessage     `json:"data,omitempty"`
	Sources     map[string][]string `json:"sources,omitempty"`
	Error       string              `json:"error,omitempty"`
	Warning     string              `json:"warning,omitempty"`
	ExpiresAt   time.Time           `json:"expiresAt,omitzero"`
	CreditsUsed int                 `json:"creditsUsed"`
	TokensUsed  int64               `json:"tokensUsed"`
}

const processing firecrawldoc.Status = "processing"

func (s *server) extractStatus(c *call) (any, error) {
	summary, err := c.Jobs.Status(c.Context(), c.PathValue("id"))
	if err != nil {
		return nil, err
	}
	if summary.Kind != tasks.KindScrape && summary.Per != tasks.PerSite || summary.Tasks > maxExtractURLs {
		return nil, failf(http.StatusNotFound, "not_found", "the job %s is no extraction", summary.Job)
	}
	return s.outcomeOf(c, summary)
}

func (s *server) outcomeOf(c *call, summary *tasks.Summary) (*outcome, error) {
	o := &outcome{
		Success: true, ID: summary.Job, ExpiresAt: s.expiryOf(summary),
		CreditsUsed: summary.Counts[tasks.StatusDone], TokensUsed: summary.Usage.TotalTokens,
	}
	switch status, _ := firecrawldoc.StatusOf(summary); {
	case status == firecrawldoc.Scraping:
		o.Status = processing
		return o, nil
	case summary.Status != tasks.StatusDone: // it was stopped
		o.Status, o.Error = status, summary.Error.Message
		return o, nil
	}
	results, err := resultsInOrder(c, summary.Job)
	if err != nil {
		return nil, err
	}
	o.fill(results)
	return o, nil
}

// fill merges the data of a job's results.
func (o *outcome) fill(results []*tasks.Result) {
	const maxWarnings = 20
	merged := newMerger()
	var warnings []string
	for _, r := range results {
		if warning := firecrawldoc.WarningOf(r); warning != "" {
			warnings = append(warnings, r.URL+": "+warning)
		}
		if r.Error == nil {
			merged.add(r)
		}
	}
	warnings = append(warnings, merged.conflicts...)
	if len(warnings) > maxWarnings {
		warnings = append(warnings[:maxWarnings], fmt.Sprintf("and %d more", len(warnings)-maxWarnings))
	}
	o.Data, o.Sources = merged.encode(), merged.sources
	if o.Data == nil {
		o.Status, o.Error = firecrawldoc.Failed, cmp.Or(strings.Join(warnings, "\n"), "the job has no data")
		return
	}
	o.Status, o.Warning = firecrawldoc.Completed, strings.Join(warnings, "\n")
}

// resultsInOrder returns the results of a job in the order of its URLs, so that the merged data does not depend on which came first.
func resultsInOrder(c *call, job string) (results []*tasks.Result, err error) {
	record, err := c.Jobs.Record(c.Context(), job)
	if record == nil {
		return nil, cmp.Or(err, store.ErrNoJob)
	}
	written, err := c.Jobs.AsWritten(c.Context(), record)
	if err != nil {
		return nil, err
	}
	places := map[string]int{}
	for i, raw := range slices.Backward(written.URLs) {
		if u, err := weburl.ParseStart(raw); err == nil {
			places[u.String()] = i
		}
	}
	err = c.Results.After(c.Context(), job, record.Receipt, func(r store.Stored) (bool, error) {
		results = append(results, r.Result)
		return false, nil
	})
	slices.SortStableFunc(results, func(a, b *tasks.Result) int { return cmp.Compare(places[a.URL], places[b.URL]) })
	return results, err
}
