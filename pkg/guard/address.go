package guard

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"sync"

	"github.com/trawlfleet/trawl/internal/job/weburl"
)

// A class says what kind of network an address is in.
type class string

const (
	public    class = "public"
	loopback  class = "loopback"
	private   class = "private"
	linkLocal class = "link-local"
	metadata  class = "cloud metadata"
	reserved  class = "reserved"
)

// ranges lists what netip's own predicates miss, from IANA's special-purpose
// address registries and the cloud providers' metadata services. The first
// match counts.
var ranges = []struct {
	prefix netip.Prefix
	class  class
}{
	{netip.MustParsePrefix("100.100.100.200/32"), metadata}, // Alibaba
	{netip.MustParsePrefix("168.63.129.16/32"), metadata},   // Azure
	{netip.MustParsePrefix("fd00:ec2::/32"), metadata},      // AWS
	{netip.MustParsePrefix("fd20:ce::254/128"), metadata},   // Google
	{netip.MustParsePrefix("100.64.0.0/10"), private},       // carrier-grade NAT, and overlay networks
	{netip.MustParsePrefix("0.0.0.0/8"), reserved},
	{netip.MustParsePrefix("192.0.0.0/24"), reserved},
	{netip.MustParsePrefix("192.0.2.0/24"), reserved},
	{netip.MustParsePrefix("192.88.99.0/24"), reserved},
	{netip.MustParsePrefix("198.18.0.0/15"), reserved},
	{netip.MustParsePrefix("198.51.100.0/24"), reserved},
	{netip.MustParsePrefix("203.0.113.0/24"), reserved},
	{netip.MustParsePrefix("224.0.0.0/3"), reserved}, // multicast, future use and broadcast
	{netip.MustParsePrefix("2001::/23"), reserved},   // includes Teredo
	{netip.MustParsePrefix("2001:db8::/32"), reserved},
	{netip.MustParsePrefix("2002::/16"), reserved}, // 6to4
	{netip.MustParsePrefix("3fff::/20"), reserved},
}

var (
	globalIPv6 = netip.MustParsePrefix("2000::/3")
	nat64      = netip.MustParsePrefix("64:ff9b::/96")
)

// effective returns the address that a packet for addr ends up at.
func effective(addr netip.Addr) netip.Addr {
	addr = addr.WithZone("").Unmap()
	if nat64.Contains(addr) {
		bytes := addr.As16()
		return netip.AddrFrom4([4]byte(bytes[12:]))
	}
	return addr
}

func classify(addr netip.Addr) class {
	for _, r := range ranges {
		if r.prefix.Contains(addr) {
			return r.class
		}
	}
	switch {
	case addr.IsLoopback():
		return loopback
	case addr.IsPrivate():
		return private
	case addr.IsLinkLocalUnicast():
		return linkLocal
	case addr.Is4() || globalIPv6.Contains(addr):
		return public
	}
	return reserved
}

func (c class) isLocal() bool { return c == loopback || c == private }

// exemptions are the operator's exceptions to the ban on special addresses.
type exemptions struct {
	prefixes []netip.Prefix
	hosts    []string
	typed    sync.Map // maps a host to its *typedHost
}

// A typedHost is judged by its first answer, so that a public site which the
// operator named cannot later point its name into the operator's network.
type typedHost struct {
	once  sync.Once
	local bool
}

func newExemptions(allowPrivate, typed []string) (*exemptions, error) {
	e := &exemptions{}
	for _, entry := range allowPrivate {
		if prefix, err := netip.ParsePrefix(strings.TrimSpace(entry)); err == nil {
			e.prefixes = append(e.prefixes, prefix)
			continue
		}
		host, err := weburl.Host(entry)
		if err != nil {
			return nil, fmt.Errorf("%q is not a CIDR, an address or a host name; "+
				"write it like 10.0.0.0/8 or localhost, without a port", entry)
		}
		if addr, err := netip.ParseAddr(host); err == nil {
			e.prefixes = append(e.prefixes, netip.PrefixFrom(addr, addr.BitLen()))
		} else {
			e.hosts = append(e.hosts, host)
		}
	}
	for _, entry := range typed {
		if err := e.addTyped(entry); err != nil {
			return nil, err
		}
	}
	return e, nil
}

func (e *exemptions) addTyped(entry string) error {
	host, err := weburl.Host(entry)
	if err == nil {
		e.typed.LoadOrStore(host, &typedHost{})
	}
	return err
}

// check refuses host unless each of its addresses is public or exempt.
func (e *exemptions) check(host string, addrs []netip.Addr) error {
	if slices.Contains(e.hosts, host) {
		return nil
	}
	entry, _ := e.typed.Load(host)
	typed, _ := entry.(*typedHost)
	if typed != nil {
		typed.once.Do(func() {
			typed.local = !slices.ContainsFunc(addrs, func(a netip.Addr) bool { return !classify(effective(a)).isLocal() })
		})
	}
	for _, addr := range addrs {
		addr = effective(addr)
		class := classify(addr)
		if class == public || typed != nil && typed.local && class.isLocal() || e.covers(addr) {
			continue
		}
		return &Refusal{Host: host, Rule: RuleAddress, Detail: fmt.Sprintf("%s is a %s address", addr, class)}
	}
	return nil
}

func (e *exemptions) covers(addr netip.Addr) bool {
	contains := func(addr netip.Addr) bool {
		return slices.ContainsFunc(e.prefixes, func(p netip.Prefix) bool { return p.Contains(addr) })
	}
	// Whoever exempts 127.0.0.1 means localhost, which also answers at ::1.
	return contains(addr) || addr == netip.IPv6Loopback() && contains(netip.AddrFrom4([4]byte{127, 0, 0, 1}))
}
