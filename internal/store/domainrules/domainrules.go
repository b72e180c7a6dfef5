// Package domainrules owns the operator's rules for domains, which `trawl domains`
// edits, and the copy of them that workers read.
package domainrules

import "github.com/trawlfleet/trawl/pkg/ratelimit"

// Rules are the operator's decisions about domains. They bind every job.
type Rules struct {
	// Allow, if not empty, lists the only domains that requests may go to.
	Allow []string `json:"allow,omitempty"`
	// Block lists the domains that no request may go to.
	Block []string `json:"block,omitempty"`
	// Rates overrides the default rate for registrable domains; 0 is unlimited.
	Rates map[string]float64 `json:"rates,omitempty"`
}

// Limit returns the limit on domain, whose rate is fallback unless the rules
// set one.
func (r Rules) Limit(domain string, fallback float64) ratelimit.Limit {
	if rate, ok := r.Rates[domain]; ok {
		return ratelimit.Limit{Key: domain, Rate: rate}
	}
	return ratelimit.Limit{Key: domain, Rate: fallback}
}
