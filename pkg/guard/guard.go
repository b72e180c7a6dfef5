// Package guard owns the answer to "may a request go there?".
//
// A [Guard] refuses special addresses, doors and hosts outside its lists. It
// resolves a name, checks every address, and dials one that it checked, so a
// name cannot change its mind in between. When it cannot tell, it refuses. HTTP
// clients use it as a dialer, and browsers through a [Proxy].
package guard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// Config sets where the operator lets requests go. The zero Config admits the public web.
type Config struct {
	// AllowPrivate lists CIDRs, addresses and host names that are exempt from
	// the ban on special addresses.
	AllowPrivate []string

	// TypedHosts lists hosts that the operator has just named in person. One is
	// exempt if it is loopback or private when first resolved, and only for
	// those two classes: never for link-local, where cloud credentials live.
	TypedHosts []string

	// Doors returns the servers that are refused even at an exempt address. It
	// is asked for every connection. Default: none.
	Doors func() []Door

	// Lists returns the fleet's current lists. It is asked for every request,
	// and an error refuses the request. Default: no lists.
	Lists func(context.Context) (Lists, error)

	// Proxies are http, https or socks5 URLs through which all connections go.
	// A domain keeps to one for as long as that can be reached. Default: none.
	Proxies []*url.URL

	// ProxyByName asks Proxies for a host's name, once all its addresses have been checked. The proxy
	// may then resolve it otherwise, so it must keep its own network safe. A job's proxy is never asked so.
	ProxyByName bool

	// OnRefusal hears of each refusal, perhaps concurrently. Default: nobody does.
	OnRefusal func(context.Context, *Refusal)

	// Resolver looks up names. Default: [net.DefaultResolver].
	Resolver Resolver

	// Interfaces returns this machine's addresses. Default: those of [net.InterfaceAddrs].
	Interfaces func() ([]netip.Addr, error)

	// Dial connects to an address that has been checked. Default: a [net.Dialer].
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
}

// A Resolver looks up names, as [net.Resolver] does.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// A Guard decides where requests may go. It is safe for concurrent use.
type Guard struct {
	exempt   *exemptions
	fleet    func(context.Context) (Lists, error)
	job      Lists
	proxies  []*url.URL
	byName   bool
	jobProxy bool // whether a job chose the proxy, and not the operator
	refused  func(context.Context, *Refusal)
	resolver Resolver
	dial     func(ctx context.Context, network, address string) (net.Conn, error)

	doors      func() []Door
	interfaces func() ([]netip.Addr, error)
}

// New returns a Guard, or an error that names a malformed entry of cfg.
func New(cfg Config) (*Guard, error) {
	exempt, err := newExemptions(cfg.AllowPrivate, cfg.TypedHosts)
	if err != nil {
		return nil, err
	}
	g := &Guard{
		exempt: exempt, fleet: cfg.Lists, doors: cfg.Doors, proxies: cfg.Proxies, byName: cfg.ProxyByName, refused: cfg.OnRefusal,
		resolver: cmp.Or[Resolver](cfg.Resolver, net.DefaultResolver), interfaces: cfg.Interfaces, dial: cfg.Dial,
	}
	if g.fleet == nil {
		g.fleet = func(context.Context) (Lists, error) { return Lists{}, nil }
	}
	if g.doors == nil {
		g.doors = func() []Door { return nil }
	}
	if g.interfaces == nil {
		g.interfaces = interfaceAddresses
	}
	if g.dial == nil {
		g.dial = (&net.Dialer{Timeout: 30 * time.Second}).DialContext
	}
	return g, nil
}

// AddTypedHost adds to Config.TypedHosts, for this Guard and all that share its Config.
func (g *Guard) AddTypedHost(host string) error { return g.exempt.addTyped(host) }

// ForJob returns a Guard that enforces a job's lists besides the fleet's.
func (g *Guard) ForJob(lists Lists) *Guard {
	narrowed := *g
	narrowed.job = lists
	return &narrowed
}

// Check reports whether the scheme of u and the lists admit it. It looks up no
// name, so it does not replace dialing through the Guard. Call it for every
// request: one that reuses a connection never reaches the dialer.
func (g *Guard) Check(ctx context.Context, u *url.URL) error {
	if u.Scheme != "http" && u.Scheme != "https" {
		return g.report(ctx, &Refusal{Host: u.Hostname(), Rule: RuleScheme, Detail: u.Scheme})
	}
	_, err := g.checkHost(ctx, u.Hostname())
	return err
}

// CheckAddress reports whether DialContext would admit the host and port of an
// http or https URL. It connects to nothing.
func (g *Guard) CheckAddress(ctx context.Context, u *url.URL) error {
	port := cmp.Or(u.Port(), map[string]string{"https": "443"}[u.Scheme], "80")
	_, err := g.resolveAt(ctx, u.Hostname(), port)
	return err
}

// checkHost applies the lists, and returns the canonical form that it judged.
func (g *Guard) checkHost(ctx context.Context, raw string) (string, error) {
	host, err := weburl.Host(raw)
	if err != nil {
		return "", err
	}
	fleet, err := g.fleet(ctx)
	if err != nil {
		return "", fmt.Errorf("the fleet's allowlist cannot be read, so %s was not contacted: %w", host, err)
	}
	rule := cmp.Or(fleet.violation(host, RuleFleetAllow, RuleFleetBlock), g.job.violation(host, RuleJobAllow, RuleJobBlock))
	if rule != "" {
		return "", g.report(ctx, &Refusal{Host: host, Rule: rule})
	}
	return host, nil
}

// Resolve returns the addresses of host if the lists admit it and every one of
// them is public or exempt.
func (g *Guard) Resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	host, err := g.checkHost(ctx, host)
	if err != nil {
		return nil, err
	}
	addrs, err := g.lookup(ctx, host)
	if err != nil {
		return nil, err
	}
	if len(addrs) == 0 {
		return nil, &net.DNSError{Err: "no such host", Name: host, IsNotFound: true}
	}
	if err := g.exempt.check(host, addrs); err != nil {
		return nil, g.report(ctx, err)
	}
	return addrs, nil
}

// report passes err on, and tells Config.OnRefusal if it is a refusal.
func (g *Guard) report(ctx context.Context, err error) error {
	if refusal, ok := errors.AsType[*Refusal](err); ok && g.refused != nil {
		g.refused(ctx, refusal)
	}
	return err
}

func (g *Guard) lookup(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	// RFC 6761 reserves these names for loopback, and browsers never look them up.
	if host == "localhost" || strings.HasSuffix(host, ".localhost") {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	return g.resolver.LookupNetIP(ctx, "ip", host)
}
