package httpapi

import "github.com/trawlfleet/trawl/internal/agent/approval"

func listApprovals(c *call) (any, error) {
	all, _, err := c.Allowances.All(c.Context())
	listed := []approval.ListedAllowance{}
	for _, a := range all {
		listed = append(listed, a.Listed())
	}
	return listed, err
}

func forgetApproval(c *call) (any, error) {
	all, _, err := c.Allowances.All(c.Context())
	if err != nil {
		return nil, err
	}
	for _, a := range all {
		if a.ID() == c.PathValue("approval") {
			return receipt{true}, c.Allowances.Forget(c.Context(), a.RequestKind)
		}
	}
	return nil, notFound("there is no approval %.80q; /v1/approvals lists them", c.PathValue("approval"))
}
