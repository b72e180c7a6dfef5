package web

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/attachment"
	"github.com/trawlfleet/trawl/internal/textfile"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// verdictPatience outlasts a change of dispatcher.
const verdictPatience = 15 * time.Second

type accepted struct {
	ID string `json:"id"`
}

func submit(c *call) (any, error) {
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	job, err := tasks.ParseJob(textfile.TidyJSON(textfile.FromUTF16(data)))
	if err == nil {
		_, err = job.Resolve() // as the dispatcher will, so that a mistake leaves nothing in the store
	}
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(c.Context(), answerTimeout)
	defer cancel()
	receipt, err := c.Submit(ctx, &job)
	if err != nil {
		return nil, err
	}
	soon, cancel := context.WithTimeout(ctx, verdictPatience)
	defer cancel()
	id, err := c.Accepted(soon, receipt)
	if errors.Is(err, context.DeadlineExceeded) { // it is stored, and will be taken up
		id, err = cmp.Or(job.ID, tasks.ReceiptID(receipt)), nil
	}
	if err == nil {
		c.w.Header().Set("Location", "/v1/jobs/"+id)
	}
	return accepted{id}, err
}

func sendInput(c *call) (any, error) {
	name := c.URL.Query().Get("name")
	if name == "" {
		return nil, badRequest("give the file's name, as in /v1/inputs?name=contract.pdf")
	}
	data, err := c.body()
	if err != nil {
		return nil, err
	}
	file := attachment.Describe(name, data)
	return file, c.SendInput(c.Context(), file, data)
}

func listJobs(c *call) (any, error) {
	limit, err := c.number("limit", 100, 10_000)
	if err != nil {
		return nil, err
	}
	jobs, err := c.Jobs(c.Context())
	slices.SortFunc(jobs, func(a, b *tasks.Summary) int { return b.Submitted.Compare(a.Submitted) })
	for _, job := range jobs {
		job.Sites = nil
	}
	return jobs[:min(len(jobs), limit)], err
}

func cancel(c *call) (any, error) {
	if err := c.Queue.Cancel(c.Context(), c.PathValue("id")); err != nil {
		return nil, err
	}
	return c.job()
}

type domain struct {
	Domain  string `json:"domain"`
	Results int    `json:"results"`
	// Rates are requests a second, and 0 is unlimited.
	Rate    float64 `json:"rate"`
	RateNow float64 `json:"rate_now"`
	PauseMS int64   `json:"pause_ms"`
	// Measured is false if this process cannot see the workers' limiter, and so any back-off.
	Measured bool `json:"measured"`
}

func (s *server) listDomains(c *call) (any, error) {
	const most = 100
	summary, err := c.job()
	if err != nil {
		return nil, err
	}
	rules, err := c.Rules(c.Context())
	if err != nil {
		return nil, err
	}
	record, err := c.Job(c.Context(), summary.Job)
	if record == nil {
		return []domain{}, err
	}
	results := map[string]int{}
	for site, counts := range summary.Sites {
		name := weburl.Domain((&url.URL{Host: site}).Hostname())
		results[name] += 0
		for _, n := range counts.Counts {
			results[name] += n
		}
	}
	var limits []ratelimit.Limit
	for _, name := range slices.Sorted(maps.Keys(results))[:min(len(results), most)] {
		limits = append(limits, rules.Limit(name, s.cfg.Rate))
	}
	var states []ratelimit.State
	if s.cfg.Limiter != nil {
		states, _ = s.cfg.Limiter.Inspect(c.Context(), limits...) // while Redis is down, there are still the rates
	}
	domains := []domain{}
	for i, limit := range limits {
		d := domain{Domain: limit.Key, Results: results[limit.Key], Rate: limit.Rate, RateNow: limit.Rate, Measured: states != nil}
		if d.Measured {
			d.RateNow, d.PauseMS = states[i].Rate, states[i].Pause.Milliseconds()
		}
		d.Rate, d.RateNow = lower(d.Rate, record.Spec.Rate), lower(d.RateNow, record.Spec.Rate)
		domains = append(domains, d)
	}
	return domains, nil
}

// lower returns the lower of two rates, of which 0 is the highest.
func lower(a, b float64) float64 { return cmp.Or(min(a, b), max(a, b)) }
