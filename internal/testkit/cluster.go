package testkit

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
)

// FreeAddress returns a loopback address on which nothing listens just now.
func FreeAddress(t *testing.T) string {
	t.Helper()
	l := Must(new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0"))
	Check(t, l.Close())
	return l.Addr().String()
}

// NATSCluster starts three servers with JetStream in this process, and returns
// their URLs, separated by commas.
func NATSCluster(t *testing.T) string {
	t.Helper()
	var servers []*server.Server
	var urls []string
	// JetStream wants a route at start. The first server's leads to itself, and it learns the rest.
	seed := FreeAddress(t)
	for i := range 3 {
		opts := &server.Options{
			ServerName: fmt.Sprint("n", i), Routes: server.RoutesFromStr("nats://" + seed),
			Cluster: server.ClusterOpts{Name: "test", Host: "127.0.0.1", Port: server.RANDOM_PORT},
		}
		if i == 0 {
			opts.Cluster.Port = Must(net.ResolveTCPAddr("tcp", seed)).Port
		}
		servers = append(servers, StartNATS(t, opts))
		urls = append(urls, servers[i].ClientURL())
	}
	Eventually(t, "the cluster has a leader that knows all three", func() bool {
		return slices.ContainsFunc(servers, func(s *server.Server) bool { return len(s.JetStreamClusterPeers()) == len(servers) })
	})
	return strings.Join(urls, ",")
}
