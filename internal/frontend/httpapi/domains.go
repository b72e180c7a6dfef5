package httpapi

import (
	"cmp"
	"maps"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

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
	record, err := c.Jobs.Record(c.Context(), summary.Job)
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
