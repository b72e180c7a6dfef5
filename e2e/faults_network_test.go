//go:build unix

package e2e

import (
	"fmt"
	"net"
	"slices"
	"time"

	sockets "github.com/shirou/gopsutil/v4/net"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A link is the way from one member to some servers.
type link struct {
	relays []*testkit.Relay
	faulty bool
}

// A networkHarm is a way for relays to fail.
type networkHarm func(relays []*testkit.Relay) (cure func())

// hold is a silent partition, after which what was sent meanwhile arrives.
func hold(relays []*testkit.Relay) (cure func()) {
	for _, r := range relays {
		r.Hold()
	}
	return func() { mend(relays) }
}

// holdAndCut is a silent partition that ends with the loss of its connections, and of what was sent meanwhile.
func holdAndCut(relays []*testkit.Relay) (cure func()) {
	hold(relays)
	return func() {
		for _, r := range relays {
			r.Cut()
		}
		mend(relays)
	}
}

// holdThoseInUse is hold for the server that a client has chosen. The others can be reached.
func holdThoseInUse(relays []*testkit.Relay) (cure func()) {
	return hold(slices.DeleteFunc(slices.Clone(relays), func(r *testkit.Relay) bool { return !r.InUse() }))
}

// delay may make a round trip outlast the renewal of a lease, and a call to Redis.
func (c *chaos) delay(relays []*testkit.Relay) (cure func()) {
	for _, r := range relays {
		r.Delay(c.between(20*time.Millisecond, 1200*time.Millisecond))
	}
	return func() { mend(relays) }
}

func mend(relays []*testkit.Relay) {
	for _, r := range relays {
		r.Mend()
	}
}

// harmLink harms a link of a running member, unless there is none or the link is faulty already.
func (c *chaos) harmLink(m *member, linkOf func(*member) *link, harm networkHarm) (cure func()) {
	if m == nil || linkOf(m).faulty {
		return nil
	}
	l := linkOf(m)
	l.faulty = true
	undo := harm(l.relays)
	return func() {
		c.checkNoDetour(m)
		undo()
		l.faulty = false
	}
}

// harmRoutes harms one or both of the routes of a NATS server. Its clients still reach it.
func (c *chaos) harmRoutes(count int, harm networkHarm) (cure func()) {
	m := c.pick("nats-server")
	if m == nil {
		return nil
	}
	m.faulty = true
	undo := harm(m.routes[:count])
	return func() {
		for _, server := range c.all("nats-server") {
			c.checkNoDetour(server)
		}
		undo()
		m.faulty = false
	}
}

// checkNoDetour fails the test if a member has a connection to NATS that passes no relay.
func (c *chaos) checkNoDetour(m *member) {
	connections, _ := sockets.ConnectionsPid("tcp4", int32(m.cmd.Process.Pid)) // it fails if the member has ended
	for _, conn := range connections {
		if address := net.JoinHostPort(conn.Raddr.IP, fmt.Sprint(conn.Raddr.Port)); slices.Contains(c.natsListeners, address) {
			c.t.Errorf("%s has gone round its relays, to %s", m.name, address)
		}
	}
}

func (c *chaos) networkFaults() []fault {
	toNATS := func(m *member) *link { return &m.toNATS }
	toRedis := func(m *member) *link { return &m.toRedis }
	dispatcher := func() *member { return c.pick("dispatcher") }
	anyRole := func() *member { return c.pickOf("dispatcher", "mapper", "agent-worker") }

	faults := []fault{
		{"partition a role from one NATS server", func() func() { return c.harmLink(anyRole(), toNATS, holdThoseInUse) }},
		{"partition two NATS servers from each other", func() func() { return c.harmRoutes(1, hold) }},
	}
	for _, way := range []struct {
		format string
		harm   networkHarm
	}{{"partition %s", hold}, {"partition and cut %s", holdAndCut}, {"delay %s", c.delay}} {
		named := func(what string) string { return fmt.Sprintf(way.format, what) }
		faults = append(faults,
			fault{named("a dispatcher's link to NATS"), func() func() { return c.harmLink(dispatcher(), toNATS, way.harm) }},
			fault{named("a worker's link to NATS"), func() func() { return c.harmLink(c.pickWorker(), toNATS, way.harm) }},
			fault{named("a role's link to Redis"), func() func() { return c.harmLink(anyRole(), toRedis, way.harm) }},
			fault{named("a NATS server's routes"), func() func() { return c.harmRoutes(2, way.harm) }})
	}
	return faults
}
