package guard_test

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/guard"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A network stands in for DNS and the dialer, so that no test sends a packet to
// the addresses that it is about.
type network struct {
	mu      sync.Mutex
	answers []string // for each lookup in turn, separated by spaces; the last repeats
	silent  string   // an address that never answers
	dialed  []string
}

func (n *network) LookupNetIP(context.Context, string, string) (addrs []netip.Addr, err error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if len(n.answers) == 0 {
		return nil, errors.New("no DNS")
	}
	for text := range strings.FieldsSeq(n.answers[0]) {
		addrs = append(addrs, netip.MustParseAddr(text))
	}
	if len(n.answers) > 1 {
		n.answers = n.answers[1:]
	}
	return addrs, nil
}

func (n *network) dial(ctx context.Context, _, address string) (net.Conn, error) {
	n.mu.Lock()
	n.dialed = append(n.dialed, address)
	n.mu.Unlock()
	if address == n.silent {
		<-ctx.Done()
		return nil, ctx.Err()
	}
	conn, _ := net.Pipe()
	return conn, nil
}

func (n *network) guard(cfg guard.Config) *guard.Guard {
	cfg.Resolver, cfg.Dial = n, n.dial
	return testkit.Must(guard.New(cfg))
}

// try returns the rule by which g refuses to dial host, or "" if it dials.
func try(t *testing.T, g *guard.Guard, host string) guard.Rule {
	t.Helper()
	conn, err := g.DialContext(t.Context(), "tcp", net.JoinHostPort(host, "80"))
	if refusal, ok := errors.AsType[*guard.Refusal](err); ok {
		return refusal.Rule
	}
	testkit.Check(t, err)
	testkit.Check(t, conn.Close())
	return ""
}

func TestSpecialAddressesAreNeverDialed(t *testing.T) {
	t.Parallel()
	for addr, class := range map[string]string{
		"127.0.0.1": "loopback", "127.9.9.9": "loopback", "::1": "loopback", "::ffff:127.0.0.1": "loopback",
		"10.1.2.3": "private", "172.31.0.1": "private", "192.168.0.1": "private", "100.64.0.1": "private", "fc00::1": "private",
		"169.254.169.254": "link-local", "fe80::1": "link-local", "fe80::1%eth0": "link-local", "64:ff9b::a9fe:a9fe": "link-local",
		"100.100.100.200": "metadata", "168.63.129.16": "metadata", "fd00:ec2::254": "metadata",
		"0.0.0.0": "reserved", "::": "reserved", "::7f00:1": "reserved", "192.0.0.192": "reserved", "198.18.0.1": "reserved",
		"224.0.0.1": "reserved", "255.255.255.255": "reserved", "ff02::1": "reserved", "2002:7f00:1::": "reserved",
		"2001::1": "reserved", "64:ff9b:1::1": "reserved", "fec0::1": "reserved",
	} {
		// As a literal, as a name's only address, and hidden behind a public one.
		for host, answer := range map[string]string{addr: "", "only.example": addr, "mixed.example": "93.184.215.14 " + addr} {
			n := &network{answers: []string{answer}}
			_, err := n.guard(guard.Config{}).DialContext(t.Context(), "tcp", net.JoinHostPort(host, "80"))
			testkit.Fails(t, err, class, "--allow-private")
			testkit.Equal(t, "dialed for "+addr, n.dialed, nil)
		}
	}
}

func TestOtherSpellingsOfLoopback(t *testing.T) {
	t.Parallel()
	n := &network{answers: []string{"93.184.215.14"}}
	for _, host := range []string{"2130706433", "0x7f.1", "0177.0.0.1", "127.1", "127.0.0.1.", "LOCALHOST.", "app.localhost", "①②⑦.0.0.1"} {
		testkit.Equal(t, host, try(t, n.guard(guard.Config{}), host), guard.RuleAddress)
	}
}

func TestTheCheckedAddressIsTheOneDialed(t *testing.T) {
	t.Parallel()
	n := &network{answers: []string{"93.184.215.14", "10.0.0.1"}}
	g := n.guard(guard.Config{})
	testkit.Equal(t, "first", try(t, g, "rebind.example"), "")
	testkit.Equal(t, "second", try(t, g, "rebind.example"), guard.RuleAddress)
	testkit.Equal(t, "dialed", n.dialed, []string{"93.184.215.14:80"})
}

func TestASilentAddressGivesWayToTheNext(t *testing.T) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) {
		n := &network{answers: []string{"2606:2800::1 93.184.215.14"}, silent: "[2606:2800::1]:80"}
		testkit.Equal(t, "rule", try(t, n.guard(guard.Config{}), "a.example"), "")
		testkit.Equal(t, "dialed", n.dialed, []string{n.silent, "93.184.215.14:80"})
	})
}

func TestExemptions(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		cfg     guard.Config
		host    string
		answers []string
		want    []guard.Rule // for each dial in turn
	}{
		"inside a CIDR":       {guard.Config{AllowPrivate: []string{"10.0.0.0/8"}}, "a.example", []string{"10.1.1.1"}, []guard.Rule{""}},
		"outside it":          {guard.Config{AllowPrivate: []string{"10.0.0.0/8"}}, "192.168.0.1", nil, []guard.Rule{guard.RuleAddress}},
		"by name":             {guard.Config{AllowPrivate: []string{"Wiki.Corp"}}, "wiki.corp", []string{"10.1.1.1"}, []guard.Rule{""}},
		"not its subdomain":   {guard.Config{AllowPrivate: []string{"wiki.corp"}}, "x.wiki.corp", []string{"10.1.1.1"}, []guard.Rule{guard.RuleAddress}},
		"localhost":           {guard.Config{AllowPrivate: []string{"127.0.0.1"}}, "localhost", nil, []guard.Rule{""}},
		"typed":               {guard.Config{TypedHosts: []string{"wiki.corp"}}, "wiki.corp", []string{"10.1.1.1"}, []guard.Rule{""}},
		"another than typed":  {guard.Config{TypedHosts: []string{"127.0.0.1"}}, "127.0.0.2", nil, []guard.Rule{guard.RuleAddress}},
		"typed link-local":    {guard.Config{TypedHosts: []string{"169.254.169.254"}}, "169.254.169.254", nil, []guard.Rule{guard.RuleAddress}},
		"typed metadata":      {guard.Config{TypedHosts: []string{"fd00:ec2::254"}}, "fd00:ec2::254", nil, []guard.Rule{guard.RuleAddress}},
		"typed, then rebound": {guard.Config{TypedHosts: []string{"a.example"}}, "a.example", []string{"93.184.215.14", "127.0.0.1"}, []guard.Rule{"", guard.RuleAddress}},
	} {
		g := (&network{answers: c.answers}).guard(c.cfg)
		for _, want := range c.want {
			testkit.Equal(t, name, try(t, g, c.host), want)
		}
	}
	_, err := guard.New(guard.Config{AllowPrivate: []string{"localhost:3000"}})
	testkit.Fails(t, err, "localhost:3000", "without a port")
}

func TestAJobCanOnlyNarrowTheFleetsLists(t *testing.T) {
	t.Parallel()
	n := &network{answers: []string{"93.184.215.14"}}
	g := n.guard(guard.Config{Lists: func(context.Context) (guard.Lists, error) {
		return guard.Lists{Allow: []string{"a.example", "b.example"}, Block: []string{"ads.a.example"}}, nil
	}}).ForJob(guard.Lists{Allow: []string{"a.example", "c.example"}, Block: []string{"cdn.a.example"}})

	for host, want := range map[string]guard.Rule{
		"a.example": "", "WWW.A.example.": "",
		"nota.example": guard.RuleFleetAllow, "a.example.evil.test": guard.RuleFleetAllow, "c.example": guard.RuleFleetAllow,
		"x.ads.a.example": guard.RuleFleetBlock, "b.example": guard.RuleJobAllow, "cdn.a.example.": guard.RuleJobBlock,
	} {
		testkit.Equal(t, host, try(t, g, host), want)
	}
	testkit.Fails(t, g.Check(t.Context(), &url.URL{Scheme: "https", Host: "b.example"}), "b.example", "job's allow list", "--allow b.example")
	testkit.Fails(t, g.Check(t.Context(), &url.URL{Scheme: "file", Path: "/etc/passwd"}), "only http and https")
}

func TestItFailsClosed(t *testing.T) {
	t.Parallel()
	unreadable := func(context.Context) (guard.Lists, error) { return guard.Lists{}, errors.New("down") }
	for want, c := range map[string]struct {
		n   *network
		cfg guard.Config
	}{
		"cannot be read": {&network{answers: []string{"93.184.215.14"}}, guard.Config{Lists: unreadable}},
		"no DNS":         {&network{}, guard.Config{}},
		"no such host":   {&network{answers: []string{""}}, guard.Config{}},
	} {
		_, err := c.n.guard(c.cfg).DialContext(t.Context(), "tcp", "a.example:80")
		testkit.Fails(t, err, want)
		testkit.Equal(t, "dialed", c.n.dialed, nil)
	}
}
