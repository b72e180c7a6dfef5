// Package polite owns a task's manners towards a site, on any tier: may it go
// there, may it go now, and what a failure or a refusal means for it and for
// the rest of the fleet.
package polite

import (
	"cmp"
	"context"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/outage"
	"github.com/trawlfleet/trawl/pkg/guard"
	"github.com/trawlfleet/trawl/pkg/ratelimit"
)

// Bounds on what a Gate remembers.
const (
	maxOrigins = 10_000
	maxProxies = 64
)

// Config describes a gate.
type Config struct {
	Guard *guard.Guard
	Rules *Rulebook
	// Secrets fills in those that jobs name. Default: there are none.
	Secrets *secret.Vault

	Limiter ratelimit.Limiter
	// LimiterMonitor sits out the limiter's failures: no turn, no request.
	LimiterMonitor *outage.Monitor

	// Redis passes robots.txt files between workers. Default: each fetches its own.
	Redis redis.Cmdable

	// Waited hears how long a task has waited for a turn, or is put off for one. Default: nobody does.
	Waited func(context.Context, time.Duration)

	// Rate is for the domains that the rules give none; 0 is unlimited.
	Rate float64

	// IgnoreRobots turns off robots.txt and nofollow.
	IgnoreRobots bool
}

// A Policy holds what a worker's tasks share. It is safe for concurrent use.
type Policy struct {
	cfg     Config
	shared  sharedRobots
	direct  *route
	proxied *lru.Cache[string, *route] // by a job's proxy

	mu     sync.Mutex
	robots *lru.Cache[string, *robotsFile] // by origin
	health *lru.Cache[healthKey, *health]

	services *lru.Cache[healthKey, *service]
}

// A route is a way out to the network.
type route struct {
	guard   *guard.Guard
	fetcher *fetch.Fetcher
}

func newRoute(g *guard.Guard) *route { return &route{g, fetch.New(g.DialContext)} }

// NewPolicy returns a Gate, which must be closed.
func NewPolicy(cfg Config) *Policy {
	cfg.Secrets = cmp.Or(cfg.Secrets, &secret.Vault{})
	g := &Policy{cfg: cfg, shared: sharedRobots{cfg.Redis}, direct: newRoute(cfg.Guard)}
	// These fail only for a size below 1.
	g.proxied, _ = lru.NewWithEvict(maxProxies, func(_ string, r *route) { r.fetcher.Close() })
	g.robots, _ = lru.New[string, *robotsFile](maxOrigins)
	g.health, _ = lru.New[healthKey, *health](maxOrigins)
	g.services, _ = lru.New[healthKey, *service](maxOrigins)
	return g
}

// Close drops the idle connections.
func (g *Policy) Close() {
	g.direct.fetcher.Close()
	g.proxied.Purge()
}

func (g *Policy) routeVia(proxy string) (*route, error) {
	if proxy == "" {
		return g.direct, nil
	}
	upstream, err := weburl.ParseProxy(proxy)
	if err != nil {
		return nil, err
	}
	return obtain(&g.mu, g.proxied, proxy, func() *route { return newRoute(g.cfg.Guard.ViaProxy(upstream)) }), nil
}

// obtain returns the cache's entry for key, making one if need be.
func obtain[K comparable, V any](mu *sync.Mutex, cache *lru.Cache[K, V], key K, create func() V) V {
	mu.Lock()
	defer mu.Unlock()
	v, ok := cache.Get(key)
	if !ok {
		v = create()
		cache.Add(key, v)
	}
	return v
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }

func hostOf(origin string) string {
	_, host, _ := strings.Cut(origin, "://")
	return host
}

func (g *Policy) limitOn(ctx context.Context, u *url.URL) (ratelimit.Limit, error) {
	rules, err := g.cfg.Rules.Rules(ctx)
	return rules.Limit(weburl.Domain(u.Hostname()), g.cfg.Rate), err
}
