package mcpserver

import (
	"encoding/json"
	"fmt"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// checkJobTrust refuses a job that loosens a default, unless the operator trusts the client.
func (c *Config) checkJobTrust(job *tasks.Job) error {
	switch {
	case c.TrustClient:
		return nil
	case job.Approve == tasks.ApproveNone:
		return untrusted("approve", "waive approvals")
	case len(job.Preapprove) > 0:
		return untrusted("preapprove", "waive approvals")
	case job.Kind == tasks.KindAgent && len(job.Scope) > 0:
		return untrusted("scope", "let an agent take what it has read to another site")
	case len(job.Deliver) > 0:
		return untrusted("deliver", "have results written to another place")
	case job.Schedule != "":
		return untrusted("schedule", "start work that goes on without end")
	case job.Proxy != "":
		return untrusted("proxy", "choose a proxy, which can read and change a site's plain HTTP")
	}
	return nil
}

// checkBrowserTrust refuses a browser command that names a profile, unless the operator
// trusts the client. With a saved login, it could do by hand what its agent must ask for.
func (c *Config) checkBrowserTrust(action any) error {
	if c.TrustClient {
		return nil
	}
	arguments, err := json.Marshal(action)
	if err != nil {
		return err
	}
	var named struct {
		Profile string `json:"profile"`
	}
	if err := json.Unmarshal(arguments, &named); err != nil {
		return err
	}
	if named.Profile != "" {
		return untrusted("profile", "give a saved login to the browser tools, which ask for no approval")
	}
	return nil
}

func untrusted(field, deed string) error {
	return fmt.Errorf("%s: only a person can %s; leave %[1]s out, or have the operator start `trawl mcp --trust-client`", field, deed)
}

// jobSettings gives an untrusted client's embedded runs a floor. An id that the client
// names may be that of an unfinished run without approvals, which opening would resume.
func (c *Config) jobSettings() *config.Settings {
	settings := *c.Settings
	if !c.TrustClient && tasks.Approve(settings.MinApprove) == tasks.ApproveNone {
		settings.MinApprove = string(tasks.ApproveSensitive)
	}
	return &settings
}
