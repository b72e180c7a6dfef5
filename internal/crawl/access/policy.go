// Package access owns a task's requests to sites, over HTTP or from a browser: whether
// the guard, the job's scope and robots.txt allow one, which credentials go with it,
// and what its failure means for the task. It takes turns from package pacing, and
// records outages in package health.
package access

import (
	"cmp"
	"net/url"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/redis/go-redis/v9"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/crawl/health"
	"github.com/trawlfleet/trawl/internal/crawl/pacing"
	"github.com/trawlfleet/trawl/internal/crawl/robotscache"
	"github.com/trawlfleet/trawl/internal/credentials/secret"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/store/lrumap"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// Bounds on what a Policy remembers.
const (
	maxOrigins = 10_000
	maxProxies = 64
)

// Config describes a Policy.
type Config struct {
	Guard *guard.Guard
	Pacer pacing.Pacer
	// Secrets fills in those that jobs name. Default: there are none.
	Secrets *secret.Vault

	// Redis passes robots.txt files between workers. Default: each fetches its own.
	Redis redis.Cmdable

	// IgnoreRobots turns off robots.txt and nofollow.
	IgnoreRobots bool
	// Signature ends the user agent of every request. Default: nothing does.
	Signature string
}

// A Policy holds what a worker's tasks share. It is safe for concurrent use.
type Policy struct {
	cfg     Config
	robots  *robotscache.Cache
	direct  *route
	proxied lrumap.Map[string, *route] // the key is a job's proxy

	origins  lrumap.Map[healthKey, *health.Tracker]
	services lrumap.Map[healthKey, *health.Service]
}

// A route is a way out to the network.
type route struct {
	guard   *guard.Guard
	fetcher *fetch.Fetcher
}

func newRoute(g *guard.Guard, signature string) *route {
	fetcher := fetch.New(g.DialContext)
	fetcher.Signature = signature
	return &route{g, fetcher}
}

// NewPolicy returns a Policy, which must be closed.
func NewPolicy(cfg Config) *Policy {
	cfg.Secrets = cmp.Or(cfg.Secrets, &secret.Vault{})
	proxied, _ := lru.NewWithEvict(maxProxies, func(_ string, r *route) { r.fetcher.Close() }) // it fails only for a size below 1
	return &Policy{
		cfg:      cfg,
		robots:   robotscache.New(cfg.Redis),
		direct:   newRoute(cfg.Guard, cfg.Signature),
		proxied:  lrumap.Map[string, *route]{Cache: proxied},
		origins:  lrumap.New[healthKey, *health.Tracker](maxOrigins),
		services: lrumap.New[healthKey, *health.Service](maxOrigins),
	}
}

// Close drops the idle connections.
func (p *Policy) Close() {
	p.direct.fetcher.Close()
	p.proxied.Purge()
}

func (p *Policy) routeVia(proxy string) (*route, error) {
	if proxy == "" {
		return p.direct, nil
	}
	upstream, err := weburl.ParseProxy(proxy)
	if err != nil {
		return nil, err
	}
	return p.proxied.GetOrCreate(proxy, func() *route { return newRoute(p.cfg.Guard.ViaProxy(upstream), p.cfg.Signature) }), nil
}

func originOf(u *url.URL) string { return u.Scheme + "://" + u.Host }
