//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/trawlfleet/trawl/internal/testkit"
)

var chaosMounts = flag.Bool("tmpfs", true, "let TestChaos mount file systems to fill")

// A disk is where a member keeps its data.
type disk struct {
	dataDir string
	volume  *testkit.Disk // nil if the test may not mount one
	isFull  bool
}

func (c *chaos) newDisk() disk {
	dir := c.t.TempDir()
	d := disk{dataDir: filepath.Join(dir, "data")}
	if c.mayMount {
		var err error
		d.volume, err = testkit.MountDisk(c.t, dir)
		if err != nil {
			c.t.Logf("no tmpfs can be mounted: %v", err)
			c.mayMount = false
		}
	}
	return d
}

func (c *chaos) diskFaults() []fault {
	lose := fault{"lose a dispatcher's disk", c.loseDisk}
	if !c.mayMount {
		return []fault{lose, {"reach a limit of the store, which replaces the full disks", c.reachStoreLimit}}
	}
	return []fault{lose, {"fill a dispatcher's disk", c.fillDispatcherDisk}, {"fill a NATS server's disk", c.fillNATSDisk}}
}

func (c *chaos) loseDisk() (cure func()) {
	m := c.pick("dispatcher")
	restart := c.signal(m, syscall.SIGKILL)
	if restart != nil {
		testkit.Receive(c.t, "the dispatcher to end", m.ended)
		testkit.Check(c.t, os.RemoveAll(m.disk.dataDir))
	}
	return restart
}

// fillDispatcherDisk expects the dispatcher to sit it out, even if another fault restarts it meanwhile.
func (c *chaos) fillDispatcherDisk() (cure func()) {
	m := c.pick("dispatcher")
	if m == nil || m.disk.isFull {
		return nil
	}
	m.disk.isFull = true
	m.disk.volume.Fill()
	return func() {
		m.disk.volume.MakeRoom()
		m.disk.isFull = false
	}
}

// fillNATSDisk ends with a restart, as an operator's cure does. After a write has failed,
// a server keeps its clients and its routes, but runs no JetStream even when there is room again.
func (c *chaos) fillNATSDisk() (cure func()) {
	m := c.pick("nats-server")
	if m == nil {
		return nil
	}
	m.faulty = true
	m.disk.volume.Fill()
	return func() {
		m.disk.volume.MakeRoom()
		_ = m.cmd.Process.Signal(syscall.SIGTERM) // it may have given up by itself
		testkit.Receive(c.t, "NATS to end", m.ended)
		if strings.Contains(m.stderr.String(), syscall.ENOSPC.Error()) {
			c.t.Log("a write of NATS has failed for lack of space")
		}
		m.launch()
		m.faulty = false
	}
}

// limitStore writes the configuration of the fleet's account, with the bytes that it may store. For no limit, that is -1.
func (c *chaos) limitStore(bytes int) {
	const config = `
		accounts { TRAWL { jetstream { max_file: %d }, users: [{user: trawl, password: trawl}] } }
		no_auth_user: trawl`
	testkit.Check(c.t, os.WriteFile(c.accountConfig+".new", fmt.Appendf(nil, config, bytes), 0o600))
	testkit.Check(c.t, os.Rename(c.accountConfig+".new", c.accountConfig))
}

func (c *chaos) reachStoreLimit() (cure func()) {
	if c.pick("nats-server") == nil {
		return nil
	}
	reload := func(limit int, faulty bool) {
		c.limitStore(limit)
		for _, m := range c.all("nats-server") {
			m.awaitLog("Server is ready") // before which the signal might end it
			logged := len(m.stderr.String())
			m.send(syscall.SIGHUP)
			testkit.Eventually(c.t, "NATS takes the new limit", func() bool {
				return strings.Contains(m.stderr.String()[logged:], "Reloaded server configuration")
			})
			m.faulty = faulty
		}
	}
	reload(1, true)
	return func() { reload(-1, false) }
}
