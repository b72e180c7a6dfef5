package guard

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// A Door is a server of the operator's that no request may reach, whatever is exempt.
type Door struct {
	// Name says in a refusal what the server is, as in "NATS".
	Name string

	// Host is a name or an address. 0.0.0.0 and :: stand for every address of this machine.
	Host string
	Port int

	// Bound says that the server listens on Host alone. Otherwise a server at
	// one of this machine's interfaces is taken to listen on all its addresses.
	Bound bool
}

// A door that is not in Config.Doors, or is reached through a proxy, is known by these headers.
const (
	// headerDoor marks a door's every answer.
	headerDoor = "Trawl-Door"
	// headerFenced marks a browser's request to an address that is not public.
	headerFenced = "Trawl-Fenced"
)

// sendNothing is the policy of a refusal. A browser gives that page the origin
// that was refused, so a script on it could otherwise send as the door's own page.
const sendNothing = "connect-src 'none'; form-action 'none'"

// Protect makes an HTTP server a door to every Guard, wherever that runs. The
// server marks its answers for [CheckAnswer], and refuses a marked request.
func Protect(server http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set(headerDoor, "1")
		if r.Header.Get(headerFenced) != "" {
			w.Header().Set("Content-Security-Policy", sendNothing)
			http.Error(w, "a job may not use Trawl's own servers", http.StatusForbidden)
			return
		}
		server.ServeHTTP(w, r)
	})
}

// CheckAnswer returns a [*Refusal] if resp is from a server behind [Protect].
// Its body must then be closed unread.
func CheckAnswer(resp *http.Response) error {
	if resp.Header.Get(headerDoor) == "" {
		return nil
	}
	return doorAnswered(resp.Request.URL.Hostname())
}

func doorAnswered(host string) error {
	return &Refusal{Host: host, Rule: RuleDoor, Detail: "what answered is Trawl's own HTTP server"}
}

// MarkWrite lets a server behind [Protect] refuse r before it acts on it. A read needs no mark,
// since its answer is withheld, and a public site must see none.
func (g *Guard) MarkWrite(r *http.Request) error {
	if r.Method == http.MethodGet || r.Method == http.MethodHead {
		return nil
	}
	addrs, err := g.Resolve(r.Context(), r.URL.Hostname())
	maps.Copy(r.Header, markFor(addrs))
	return err
}

// TunnelMark returns the headers for a page that a browser loads over HTTPS,
// whose answer a [Proxy] cannot see. A server behind [Protect] refuses them.
func (g *Guard) TunnelMark(ctx context.Context, u *url.URL) http.Header {
	if u.Scheme != "https" {
		return nil
	}
	quiet := *g
	quiet.refused = nil
	addrs, _ := quiet.Resolve(ctx, u.Hostname()) // the dial meets the same failure, and reports it
	return markFor(addrs)
}

func markFor(addrs []netip.Addr) http.Header {
	if slices.ContainsFunc(addrs, func(addr netip.Addr) bool { return classify(effective(addr)) != public }) {
		return http.Header{headerFenced: {"1"}}
	}
	return nil
}

// resolveAt returns what Resolve does, but refuses a port at which any of the addresses has a door.
func (g *Guard) resolveAt(ctx context.Context, host, port string) ([]netip.Addr, error) {
	number, err := strconv.Atoi(port)
	if err != nil {
		return nil, fmt.Errorf("the port %.20q is not a number", port)
	}
	addrs, err := g.Resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	for _, door := range g.doors() {
		if door.Port != number {
			continue
		}
		reached, err := g.reaches(ctx, addrs, door)
		if err != nil {
			return nil, fmt.Errorf("the address of Trawl's own %s cannot be told, so %s was not contacted: %w", door.Name, host, err)
		}
		if reached {
			detail := fmt.Sprintf("its port %d is Trawl's own %s", number, door.Name)
			return nil, g.report(ctx, &Refusal{Host: host, Rule: RuleDoor, Detail: detail})
		}
	}
	return addrs, nil
}

// reaches reports whether a connection to one of addrs could end at the door.
func (g *Guard) reaches(ctx context.Context, addrs []netip.Addr, door Door) (bool, error) {
	homes, err := g.lookup(ctx, strings.ToLower(door.Host))
	if dns, ok := errors.AsType[*net.DNSError](err); ok && dns.IsNotFound {
		return false, nil
	}
	if err != nil {
		return false, err
	}
	interfaces, err := g.interfaces()
	if err != nil {
		return false, err
	}
	for _, home := range homes {
		home = effective(home)
		everywhere := home.IsUnspecified() || !door.Bound && slices.Contains(interfaces, home)
		for _, addr := range addrs {
			addr = effective(addr)
			isLocal := addr.IsLoopback() || addr.IsUnspecified() || slices.Contains(interfaces, addr)
			// A connection to 0.0.0.0 or :: goes to loopback.
			if addr == home || everywhere && isLocal || addr.IsUnspecified() && home.IsLoopback() {
				return true, nil
			}
		}
	}
	return false, nil
}

func interfaceAddresses() ([]netip.Addr, error) {
	networks, err := net.InterfaceAddrs()
	var addrs []netip.Addr
	for _, network := range networks {
		if prefix, err := netip.ParsePrefix(network.String()); err == nil {
			addrs = append(addrs, prefix.Addr())
		}
	}
	return addrs, err
}
