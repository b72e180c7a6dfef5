package polite

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/internal/store/domainrules"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/pkg/guard"
)

const (
	copyTTL  = 800 * time.Millisecond // of the copy in Redis
	cacheTTL = 200 * time.Millisecond // of the copy in this process

	// SpreadTime is how long a change to the rules takes to bind every worker.
	SpreadTime = copyTTL + cacheTTL + 100*time.Millisecond
)

// A Rulebook gives the fleet's current rules. It reads the copy in Redis, and
// the rules' home when there is no copy, since an empty Redis cannot tell "no
// list" from "list lost".
type Rulebook struct {
	// Home reads the rules from where the operator changes them.
	Home func(context.Context) (domainrules.Rules, error)
	// Copy is nil in a fleet of one process.
	Copy *domainrules.Copy
	// RedisMonitor hears of Redis's failures.
	RedisMonitor *outage.Monitor

	cached atomic.Pointer[cachedRules]
}

type cachedRules struct {
	domainrules.Rules
	expires time.Time
}

// Rules returns the rules, or an error if they cannot be read from anywhere.
func (b *Rulebook) Rules(ctx context.Context) (domainrules.Rules, error) {
	if c := b.cached.Load(); c != nil && time.Now().Before(c.expires) {
		return c.Rules, nil
	}
	rules, err := b.read(ctx)
	if err == nil {
		b.cached.Store(&cachedRules{rules, time.Now().Add(cacheTTL)})
	}
	return rules, err
}

func (b *Rulebook) read(ctx context.Context) (domainrules.Rules, error) {
	if b.Copy == nil {
		return b.Home(ctx)
	}
	rules, err := b.Copy.Get(ctx)
	if errors.Is(err, domainrules.ErrNoCopy) {
		rules, err = b.Home(ctx)
		if err != nil {
			return rules, err
		}
		err = b.Copy.Put(ctx, rules, copyTTL)
	}
	if err == nil {
		b.RedisMonitor.Up()
		return rules, nil
	}
	if ctx.Err() == nil {
		b.RedisMonitor.Down(err)
	}
	return b.Home(ctx)
}

// Lists returns the part of the rules that a [guard.Guard] enforces.
func (b *Rulebook) Lists(ctx context.Context) (guard.Lists, error) {
	rules, err := b.Rules(ctx)
	return guard.Lists{Allow: rules.Allow, Block: rules.Block}, err
}
