//go:build unix

package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	system "github.com/shirou/gopsutil/v4/process"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A member is a program of a fleet that is started again after it has ended.
type member struct {
	*process
	machine *fleet // has its environment
	name    string
	args    []string
	faulty  bool
	lives   []*process

	disk            disk             // of a dispatcher or a NATS server
	toNATS, toRedis link             // of a role
	routes          []*testkit.Relay // of a NATS server, to the other two
}

func (m *member) launch() {
	m.process = m.machine.start(m.name, m.args...)
	m.lives = append(m.lives, m.process)
}

// A chaos is a fleet with two of each role, three NATS servers and Redis, and the means to harm them.
// Members reach each other only through relays. The test and its commands reach NATS directly.
type chaos struct {
	*fleet
	random  *rand.Rand
	tmp     string
	members []*member

	natsListeners []string // for clients and for routes
	accountConfig string   // the file
	mayMount      bool

	others      []fault        // to what is not a part of the fleet
	restarting  sync.WaitGroup // the cures of those, which are slow
	redisFaulty bool
	browsers    []*system.Process // every one that was seen
	cures       []cure
	deck        []fault
	dealt       map[string]int
}

func newChaos(t *testing.T, seed uint64) *chaos {
	t.Helper()
	c := &chaos{fleet: newMachine(t), random: rand.New(rand.NewPCG(seed, 0)), tmp: shortTempDir(t), dealt: map[string]int{}}
	c.mayMount = *chaosMounts
	logs := t.ArtifactDir()
	t.Cleanup(func() { c.saveLogs(logs) })
	c.redis = testkit.StartRedis(t)
	c.addNATSCluster()
	c.env = append(c.env, "NATS_URL="+c.natsAt, "REDIS_URL="+c.redis.URL, "TRAWL_REPLICAS=3", "TRAWL_ALLOW_PRIVATE=127.0.0.0/8", "TMPDIR="+c.tmp)
	return c
}

// natsConfig keeps a server from telling clients where its peers are. Nothing keeps it from telling
// its peers of each other, so it advertises a port that refuses them.
const natsConfig = `
	server_name: n%d
	listen: %q
	jetstream { store_dir: %q }
	cluster { name: chaos, listen: %q, routes: [%q], advertise: %q, no_advertise: true }
	include account.conf`

// addNATSCluster starts three servers in a ring, so that each pair has one relay between them.
func (c *chaos) addNATSCluster() {
	const servers = 3
	ports, release := testkit.ReservePorts(2*servers + 1)
	c.t.Cleanup(release)
	for _, port := range ports {
		c.natsListeners = append(c.natsListeners, "127.0.0.1:"+port)
	}
	clientAddrs, routeAddrs, deadEnd := c.natsListeners[:servers], c.natsListeners[servers:], c.natsListeners[2*servers]
	c.natsAt = strings.Join(clientAddrs, ",")
	configDir := c.t.TempDir()
	c.accountConfig = filepath.Join(configDir, "account.conf")
	c.limitStore(-1)

	var toNext []*testkit.Relay
	for i := range servers {
		toNext = append(toNext, testkit.NewRelay(c.t, "tcp", routeAddrs[(i+1)%servers]))
	}
	for i := range servers {
		path := filepath.Join(configDir, fmt.Sprint(i, ".conf"))
		m := &member{machine: c.fleet, name: "nats-server", args: []string{"-c", path}, disk: c.newDisk()}
		m.routes = []*testkit.Relay{toNext[i], toNext[(i+servers-1)%servers]}
		config := fmt.Appendf(nil, natsConfig, i, clientAddrs[i], m.disk.dataDir, routeAddrs[i], "nats://"+toNext[i].Addr, deadEnd)
		testkit.Check(c.t, os.WriteFile(path, config, 0o600))
		m.launch()
		c.members = append(c.members, m)
	}
}

// addRole starts a role that has relays of its own to each server.
func (c *chaos) addRole(name string, args ...string) {
	m := &member{machine: &fleet{t: c.t, env: slices.Clone(c.env)}, name: name, args: args}
	var natsAddrs []string
	for server := range strings.SplitSeq(c.natsAt, ",") {
		relay := testkit.NewRelay(c.t, "tcp", server)
		m.toNATS.relays = append(m.toNATS.relays, relay)
		natsAddrs = append(natsAddrs, relay.Addr)
	}
	m.machine.setenv("NATS_URL", strings.Join(natsAddrs, ","))

	relay := testkit.NewRelay(c.t, "unix", strings.TrimPrefix(c.redis.URL, "unix://"))
	m.toRedis.relays = []*testkit.Relay{relay}
	m.machine.setenv("REDIS_URL", "redis://"+relay.Addr)

	if name == "dispatcher" {
		m.disk = c.newDisk()
		m.machine.setenv("TRAWL_DATA_DIR", m.disk.dataDir)
		m.machine.setenv("TRAWL_SHARDS", "3")
		m.machine.setenv("TRAWL_SPILL_AFTER", "16")
	}
	m.launch()
	c.members = append(c.members, m)
}

// ask runs a command of trawl that must succeed. A command does not wait for a fleet that is down, so it may take several tries.
func (c *chaos) ask(args ...string) (p *process) {
	c.t.Helper()
	testkit.Eventually(c.t, fmt.Sprint("the fleet answers ", args), func() bool {
		p = c.start("trawl", args...)
		testkit.Receive(c.t, fmt.Sprint(args, " to end"), p.ended)
		return !p.wasTurnedAway()
	})
	return p.exits(0)
}

// wasTurnedAway reports whether a command has ended because the fleet was down or full when it started.
func (p *process) wasTurnedAway() bool {
	complaint := p.stderr.String()
	return p.stdout.String() == "" && (strings.Contains(complaint, "check NATS_URL") || strings.Contains(complaint, "the store is full"))
}

// saveLogs writes a file for each member, which `go test -artifacts` keeps.
func (c *chaos) saveLogs(dir string) {
	for i, m := range c.members {
		var log []byte
		for _, life := range m.lives {
			log = append(log, life.stderr.String()...)
		}
		testkit.Check(c.t, os.WriteFile(filepath.Join(dir, fmt.Sprint(m.name, "-", i, ".log")), log, 0o600))
	}
}
