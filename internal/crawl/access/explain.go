package access

import (
	"errors"
	"maps"
	"slices"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxHosts bounds what one task remembers of the hosts that it could not reach.
const maxHosts = 100

// Explain turns the failure of a request into a [*tasks.Error], and notes a
// refusal for Denied.
func (c *Client) Explain(err error) error {
	if known, ok := errors.AsType[*tasks.Error](err); ok {
		return known
	}
	if failure, ok := errors.AsType[*fetch.Error](err); ok && (failure.Fault == fetch.Broken || failure.Fault == fetch.Malformed) {
		return tasks.Errorf(tasks.CodeNetwork, "the site's answer was cut short or garbled: %v", err)
	}
	refusal, ok := errors.AsType[*guard.Refusal](err)
	if !ok {
		return tasks.Errorf(tasks.CodeNetwork, "the site could not be reached: %v", err)
	}
	c.mu.Lock()
	if refusal.Host != "" && len(c.denied) < maxHosts {
		c.denied[refusal.Host] = true
	}
	c.mu.Unlock()

	return tasks.Errorf(CodeOf(refusal), "%v", refusal)
}

// CodeOf returns the code under which a refusal is reported.
func CodeOf(refusal *guard.Refusal) tasks.Code {
	switch refusal.Rule {
	case guard.RuleScheme:
		return tasks.CodeBadScheme
	case guard.RuleAddress, guard.RuleDoor:
		return tasks.CodePrivateAddress
	case guard.RuleFleetBlock, guard.RuleJobBlock:
		return tasks.CodeBlocklisted
	default:
		return tasks.CodeNotAllowed
	}
}

// Denied returns the hosts that were refused, sorted.
func (c *Client) Denied() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.Sorted(maps.Keys(c.denied))
}
