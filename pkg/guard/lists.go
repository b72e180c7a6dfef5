package guard

import (
	"slices"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Lists restrict requests by host. An entry is an IP address, or a lower-case
// ASCII domain, which includes its subdomains.
type Lists struct {
	Allow []string // if not empty, the only hosts admitted
	Block []string // never admitted, even when in Allow
}

// Admits reports whether the lists let a request go to host.
func (l Lists) Admits(host string) bool {
	return l.violation(host, RuleJobAllow, RuleJobBlock) == ""
}

func (l Lists) violation(host string, notAllowed, blocked Rule) Rule {
	covers := func(domain string) bool { return weburl.Within(host, domain) }
	switch {
	case slices.ContainsFunc(l.Block, covers):
		return blocked
	case len(l.Allow) > 0 && !slices.ContainsFunc(l.Allow, covers):
		return notAllowed
	}
	return ""
}
