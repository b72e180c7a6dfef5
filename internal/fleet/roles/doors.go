package roles

import (
	"cmp"
	"net"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/embedded"
	"github.com/trawlfleet/trawl/pkg/guard"
)

// natsMonitorPort is where NATS serves its monitoring pages by convention, and in
// the shipped configurations. A server does not tell its clients. An embedded one has none.
const natsMonitorPort = 8222

// doors lists the servers of Trawl's own whose addresses this process knows. The
// HTTP servers of other processes are known by their answers; see [guard.Protect].
func (n *Node) doors() []guard.Door {
	doors := slices.Clone(n.configuredDoors)
	if q := n.store.Load(); q != nil {
		servers := natsDoors(q.Conn.Servers(), n.embedded)
		doors = append(doors, servers...)
		if !n.embedded {
			doors = append(doors, monitorDoors(servers)...)
		}
	}
	if n.redis != nil {
		host, port, _ := net.SplitHostPort(n.redis.Options().Addr)
		if number, err := strconv.Atoi(port); err == nil { // a Unix socket has no port
			doors = append(doors, guard.Door{Name: "Redis", Host: host, Port: number})
		}
	}
	if at := n.listening.Load(); at != nil {
		doors = append(doors, guard.Door{Name: "HTTP server", Host: at.IP.String(), Port: at.Port, Bound: true})
	}
	return doors
}

// configuredDoors returns the servers that the settings name, and the NATS of a `trawl serve` on the same data directory.
func configuredDoors(s *config.Settings) ([]guard.Door, error) {
	servers := natsDoors(strings.Split(s.NATSURL, ","), false)
	doors := slices.Concat(servers, monitorDoors(servers), natsDoors([]string{embedded.ServingAt(s)}, false))

	if browser, ok := config.ParseServer(s.BrowserCDPURL, "http"); ok && browser.Port() != "" {
		port, _ := strconv.Atoi(browser.Port())
		doors = append(doors, guard.Door{Name: "browser", Host: browser.Hostname(), Port: port})
	}
	for i, address := range s.OwnServers {
		door, ok := parseOwnServer(address)
		if !ok {
			return nil, config.Errorf("TRAWL_OWN_SERVERS: entry %d is not a host and a port; write it like nats-peers:8222", i+1)
		}
		doors = append(doors, door)
	}
	return doors, nil
}

func parseOwnServer(address string) (_ guard.Door, ok bool) {
	address = strings.TrimSpace(address)
	u, err := url.Parse("//" + address)
	if err != nil || u.Host != address || u.Hostname() == "" {
		return guard.Door{}, false
	}
	port, err := strconv.ParseUint(u.Port(), 10, 16)
	if err != nil || port == 0 {
		return guard.Door{}, false
	}
	return guard.Door{Name: "server, as TRAWL_OWN_SERVERS says", Host: u.Hostname(), Port: int(port)}, true
}

// monitorDoors returns the monitoring port of each NATS server.
func monitorDoors(servers []guard.Door) (doors []guard.Door) {
	for _, server := range servers {
		doors = append(doors, guard.Door{Name: "NATS monitoring", Host: server.Host, Port: natsMonitorPort})
	}
	return doors
}

func natsDoors(urls []string, bound bool) (doors []guard.Door) {
	for _, raw := range urls {
		u, ok := config.ParseServer(strings.TrimSpace(raw), "nats")
		if !ok || u.Host == "" {
			continue
		}
		port, _ := strconv.Atoi(u.Port())
		port = cmp.Or(port, map[string]int{"ws": 80, "wss": 443}[u.Scheme], 4222)
		doors = append(doors, guard.Door{Name: "NATS", Host: u.Hostname(), Port: port, Bound: bound})
	}
	return doors
}
