package estimate

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// sampled is how many pages are read as the job would read them.
const sampled = 20

// A sample is what a few of the job's pages took.
type sample struct {
	urls        []string
	pages, rows int
	usage       tasks.Usage

	asked            int         // pages that cost a call
	askedUsage       tasks.Usage // theirs alone, without the audits that end a job
	saved            int64       // tokens, on the others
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
	small.Where, small.IncludeTags, small.ExcludeTags = job.Where, job.IncludeTags, job.ExcludeTags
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
			s.askedUsage.Add(r.Usage)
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

func (s *sample) costOf(tokens int64) tasks.Cost {
	if tokens == 0 {
		return tasks.Cost{}
	}
	if s.usage.TotalTokens == 0 || s.usage.CostUSD.Unknown {
		return tasks.Cost{Unknown: true}
	}
	return tasks.Dollars(s.usage.CostUSD.Dollars() * float64(tokens) / float64(s.usage.TotalTokens))
}
