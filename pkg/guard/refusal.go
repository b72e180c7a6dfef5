package guard

import "fmt"

// A Rule is a ground for refusing a request.
type Rule string

// The rules.
const (
	RuleScheme     Rule = "scheme"
	RuleAddress    Rule = "address"
	RuleDoor       Rule = "door"
	RuleFleetAllow Rule = "fleet_allow"
	RuleFleetBlock Rule = "fleet_block"
	RuleJobAllow   Rule = "job_allow"
	RuleJobBlock   Rule = "job_block"
)

// A Refusal is the Guard's decision against a request, as opposed to a failure of the network.
type Refusal struct {
	Host string
	Rule Rule
	// Detail is the scheme for RuleScheme, the address and its class for
	// RuleAddress, and which server it is for RuleDoor.
	Detail string
}

// Error names the host, the rule, and what would admit the request.
func (r *Refusal) Error() string {
	switch r.Rule {
	case RuleScheme:
		return fmt.Sprintf("refused a %.20s: URL: only http and https are allowed", r.Detail)
	case RuleAddress:
		return fmt.Sprintf("refused %s: %s; the operator can admit it with --allow-private %[1]s (TRAWL_ALLOW_PRIVATE)", r.Host, r.Detail)
	case RuleDoor:
		return fmt.Sprintf("refused %s: %s, which no setting admits", r.Host, r.Detail)
	case RuleFleetAllow:
		return fmt.Sprintf("refused %s: it is not on the fleet's allowlist; admit it with `trawl domains allow %[1]s`", r.Host)
	case RuleFleetBlock:
		return fmt.Sprintf("refused %s: it is on the fleet's blocklist; admit it with `trawl domains remove`", r.Host)
	case RuleJobAllow:
		return fmt.Sprintf("refused %s: it is not in the job's allow list; admit it with --allow %[1]s", r.Host)
	default:
		return fmt.Sprintf("refused %s: it is in the job's block list; admit it by taking it out of --block", r.Host)
	}
}
