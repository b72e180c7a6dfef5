package app

import (
	"cmp"
	"net"
	"strconv"
	"strings"

	"github.com/trawlfleet/trawl/pkg/guard"
)

// doors lists the servers of Trawl's own whose addresses this process knows. The
// HTTP servers of other processes are known by their answers; see [guard.Protect].
func (n *node) doors() []guard.Door {
	doors := natsDoors(n.natsURLs, false)
	if q := n.queue.Load(); q != nil {
		doors = append(doors, natsDoors(q.Conn.Servers(), n.embedded)...)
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

// natsURLs returns the servers of NATS_URL, and that of a `trawl serve` on the same data directory.
func natsURLs(s *Settings) []string { return append(strings.Split(s.NATSURL, ","), ServingAt(s)) }

func natsDoors(urls []string, bound bool) (doors []guard.Door) {
	for _, raw := range urls {
		u, ok := parseServer(strings.TrimSpace(raw), "nats")
		if !ok || u.Host == "" {
			continue
		}
		port, _ := strconv.Atoi(u.Port())
		port = cmp.Or(port, map[string]int{"ws": 80, "wss": 443}[u.Scheme], 4222)
		doors = append(doors, guard.Door{Name: "NATS", Host: u.Hostname(), Port: port, Bound: bound})
	}
	return doors
}
