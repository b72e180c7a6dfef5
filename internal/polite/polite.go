// Package polite owns what comes before every request for a page, on any tier:
// may it go there, and may it go now?
package polite

import (
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/outage"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/internal/weburl"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// maxHosts bounds what one task remembers of the hosts that it could not reach.
const maxHosts = 100

// A Gate holds what a worker's tasks share.
type Gate struct {
	Guard   *guard.Guard
	Rules   *Rulebook
	Limiter ratelimit.Limiter
	// LimiterMonitor sits out the limiter's failures: no turn, no request.
	LimiterMonitor *outage.Monitor
	// Rate is for the domains that the rules give none; 0 is unlimited.
	Rate float64
}

// A Pass takes one task through a [Gate]. It is safe for concurrent use.
type Pass struct {
	gate    *Gate
	job     *tasks.Job
	guard   *guard.Guard
	inScope func(*url.URL) bool

	mu       sync.Mutex
	denied   map[string]bool
	failures map[string]error // the proxy's last, by host
}

// Pass returns the pass for a task of job.
func (g *Gate) Pass(job *tasks.Job, task *tasks.Task) (*Pass, error) {
	root, err := url.Parse(task.Root)
	if err != nil {
		return nil, err
	}
	p := &Pass{
		gate: g, job: job, inScope: job.InScope(root),
		guard:  g.Guard.ForJob(guard.Lists{Allow: job.Allow, Block: job.Block}),
		denied: map[string]bool{}, failures: map[string]error{},
	}
	if job.Kind.FollowsLinks() && task.Depth == 0 {
		// Wherever a start URL redirects is where the site is.
		p.inScope = func(*url.URL) bool { return true }
	}
	return p, nil
}

// Check reports whether the fence and the job's scope let the task go to u.
func (p *Pass) Check(ctx context.Context, u *url.URL) error {
	if err := p.guard.Check(ctx, u); err != nil {
		return p.Explain(err)
	}
	if !p.inScope(u) {
		return tasks.Errorf(tasks.CodeOutOfScope, "%.300s is outside the job's scope; admit it with --scope %s", u, u.Hostname())
	}
	return nil
}

// Admit is Check, and then waits for a turn at u's domain. The wait does not
// count against the task's time limits.
func (p *Pass) Admit(ctx context.Context, u *url.URL) error {
	if err := p.Check(ctx, u); err != nil {
		return err
	}
	defer stopwatch.Pause(ctx)()
	domain := weburl.Domain(u.Hostname())
	for {
		rules, err := p.gate.Rules.Rules(ctx)
		if err != nil {
			return err
		}
		limits := []ratelimit.Limit{rules.Limit(domain, p.gate.Rate), {Key: domain + "/" + p.job.ID, Rate: p.job.Rate}}
		if limits[0].Rate == 0 && limits[1].Rate == 0 {
			return nil
		}
		var wait time.Duration
		err = p.gate.LimiterMonitor.Retry(ctx, func() (err error) {
			wait, err = p.gate.Limiter.Take(ctx, limits...)
			return err
		})
		if err != nil || wait == 0 {
			return err
		}
		// Waking early lets a change of rate take effect.
		if err := stopwatch.Sleep(ctx, min(wait, SpreadTime)); err != nil {
			return err
		}
	}
}

// AdmitNavigation is Admit for a browser. It also checks the host's addresses,
// so that a refusal leaves the browser where it is and not on an error page.
// The proxy checks them again when it dials.
func (p *Pass) AdmitNavigation(ctx context.Context, u *url.URL) error {
	if err := p.Check(ctx, u); err != nil {
		return err
	}
	if _, err := p.guard.Resolve(ctx, u.Hostname()); err != nil {
		return p.Explain(err)
	}
	p.mu.Lock()
	delete(p.failures, u.Hostname())
	p.mu.Unlock()
	return p.Admit(ctx, u)
}

// StartProxy starts the proxy that fences a browser for this task.
func (p *Pass) StartProxy(ctx context.Context) (*guard.Proxy, error) {
	return p.guard.StartProxy(ctx, func(host string, err error) {
		err = p.Explain(err)
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.failures) < maxHosts {
			p.failures[host] = err
		}
	})
}

// ProxyFailure returns why the proxy has failed to reach host since the last
// navigation to it, if it has.
func (p *Pass) ProxyFailure(host string) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.failures[host]
}

// Explain turns the failure of a request into a [*tasks.Error], and notes a
// refusal for Denied.
func (p *Pass) Explain(err error) error {
	if known, ok := errors.AsType[*tasks.Error](err); ok {
		return known
	}
	refusal, ok := errors.AsType[*guard.Refusal](err)
	if !ok {
		return tasks.Errorf(tasks.CodeNetwork, "the site could not be reached: %v", err)
	}
	p.mu.Lock()
	if refusal.Host != "" && len(p.denied) < maxHosts {
		p.denied[refusal.Host] = true
	}
	p.mu.Unlock()

	code := tasks.CodeNotAllowed
	switch refusal.Rule {
	case guard.RuleScheme:
		code = tasks.CodeBadScheme
	case guard.RuleAddress:
		code = tasks.CodePrivateAddress
	case guard.RuleFleetBlock, guard.RuleJobBlock:
		code = tasks.CodeBlocklisted
	case guard.RuleFleetAllow, guard.RuleJobAllow:
	}
	return tasks.Errorf(code, "%v", refusal)
}

// Denied returns the hosts that were refused, sorted.
func (p *Pass) Denied() []string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Sorted(maps.Keys(p.denied))
}
