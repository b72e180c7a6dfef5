package domainrules

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/pkg/guard"
)

const (
	copyTTL  = 800 * time.Millisecond // how long the copy in Redis lasts
	cacheTTL = 200 * time.Millisecond // how long the copy in this process lasts

	// SpreadTime is how long a change to the rules takes to bind every worker.
	SpreadTime = copyTTL + cacheTTL + 100*time.Millisecond
)

// A Cache gives the fleet's current rules. It reads the copy in Redis, and
// the rules' home when there is no copy, since an empty Redis cannot tell "no
// list" from "list lost".
type Cache struct {
	// Home reads the rules from where the operator changes them.
	Home func(context.Context) (Rules, error)
	// Copy is nil in a fleet of one process.
	Copy *Copy
	// RedisMonitor hears of Redis's failures.
	RedisMonitor *outage.Monitor

	cached atomic.Pointer[cachedRules]
}

type cachedRules struct {
	Rules
	expires time.Time
}

// Rules returns the rules, or an error if they cannot be read from anywhere.
func (c *Cache) Rules(ctx context.Context) (Rules, error) {
	if cached := c.cached.Load(); cached != nil && time.Now().Before(cached.expires) {
		return cached.Rules, nil
	}
	rules, err := c.read(ctx)
	if err == nil {
		c.cached.Store(&cachedRules{rules, time.Now().Add(cacheTTL)})
	}
	return rules, err
}

func (c *Cache) read(ctx context.Context) (Rules, error) {
	if c.Copy == nil {
		return c.Home(ctx)
	}
	rules, err := c.Copy.Get(ctx)
	if errors.Is(err, ErrNoCopy) {
		rules, err = c.Home(ctx)
		if err != nil {
			return rules, err
		}
		err = c.Copy.Put(ctx, rules, copyTTL)
	}
	if err == nil {
		c.RedisMonitor.Up()
		return rules, nil
	}
	if ctx.Err() == nil {
		c.RedisMonitor.Down(err)
	}
	return c.Home(ctx)
}

// Lists returns the part of the rules that a [guard.Guard] enforces.
func (c *Cache) Lists(ctx context.Context) (guard.Lists, error) {
	rules, err := c.Rules(ctx)
	return guard.Lists{Allow: rules.Allow, Block: rules.Block}, err
}
