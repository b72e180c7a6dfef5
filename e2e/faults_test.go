//go:build unix

package e2e

import (
	"slices"
	"strings"
	"syscall"
	"time"

	system "github.com/shirou/gopsutil/v4/process"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A cure undoes a fault.
type cure struct {
	at time.Time
	do func()
}

// A fault returns its cure, or nil if there is nothing for it to harm just now.
type fault struct {
	name   string
	strike func() (cure func())
}

func (c *chaos) all(name string) []*member {
	return slices.DeleteFunc(slices.Clone(c.members), func(m *member) bool { return m.name != name })
}

// pick returns a sound member of this name, or nil. Of NATS, only one is harmed at a time.
func (c *chaos) pick(name string) *member {
	sound := slices.DeleteFunc(c.all(name), func(m *member) bool { return m.faulty })
	if len(sound) == 0 || name == "nats-server" && len(sound) < 3 {
		return nil
	}
	// It is the dispatcher that has led last whose loss matters.
	if name == "dispatcher" && c.random.IntN(4) > 0 {
		return slices.MaxFunc(sound, func(a, b *member) int { return strings.Compare(a.lastLed(), b.lastLed()) })
	}
	return sound[c.random.IntN(len(sound))]
}

func (c *chaos) pickOf(names ...string) *member { return c.pick(names[c.random.IntN(len(names))]) }

func (c *chaos) pickWorker() *member { return c.pickOf("mapper", "agent-worker") }

// lastLed returns the last line in which a dispatcher took the lead, which starts with its time.
func (m *member) lastLed() (last string) {
	for line := range strings.Lines(m.stderr.String()) {
		if strings.Contains(line, `"dispatching"`) {
			last = line
		}
	}
	return last
}

// signal sends sig to a member, and returns what puts it right.
func (c *chaos) signal(m *member, sig syscall.Signal) (cure func()) {
	if m == nil {
		return nil
	}
	if m.name == "agent-worker" {
		c.noteBrowsers()
	}
	m.faulty = true
	m.send(sig)
	return func() {
		m.faulty = false
		if sig == syscall.SIGSTOP {
			m.send(syscall.SIGCONT)
			return
		}
		testkit.Receive(c.t, m.name+" to end", m.ended)
		m.launch()
	}
}

func (m *member) send(sig syscall.Signal) {
	if m.cmd.Process.Signal(sig) != nil {
		<-m.ended
		m.t.Fatalf("%s has ended by itself, with %s:\n%s", m.name, m.cmd.ProcessState, m.stderr.String())
	}
}

// noteBrowsers returns the processes of the browsers that run now, by worker.
func (c *chaos) noteBrowsers() (families [][]*system.Process) {
	for _, m := range c.all("agent-worker") {
		if m.faulty {
			continue
		}
		family := testkit.Descendants(m.cmd.Process.Pid)[1:]
		c.browsers = append(c.browsers, family...)
		family = slices.DeleteFunc(family, func(p *system.Process) bool {
			command, _ := p.Cmdline()
			return !strings.Contains(command, "--user-data-dir") // the watchdog, or one that has ended
		})
		if len(family) > 0 {
			families = append(families, family)
		}
	}
	return families
}

func (c *chaos) signalBrowser(sig syscall.Signal) (cure func()) {
	families := c.noteBrowsers()
	if len(families) == 0 {
		return nil
	}
	family := families[c.random.IntN(len(families))]
	send := func(sig syscall.Signal) {
		for _, p := range family {
			if same, _ := p.IsRunning(); same { // and no other under its id
				_ = p.SendSignal(sig)
			}
		}
	}
	send(sig)
	return func() { send(syscall.SIGCONT) }
}

func (c *chaos) harmRedis(harm, mend func()) (cure func()) {
	if c.redisFaulty {
		return nil
	}
	c.redisFaulty = true
	harm()
	return func() {
		mend()
		c.redisFaulty = false
	}
}

func (c *chaos) killAllNATS() (cure func()) {
	if c.pick("nats-server") == nil {
		return nil
	}
	var cures []func()
	for _, m := range c.all("nats-server") {
		cures = append(cures, c.signal(m, syscall.SIGKILL))
	}
	return func() {
		for _, cure := range cures {
			cure()
		}
	}
}

// faults lists one of each kind.
func (c *chaos) faults() []fault {
	faults := []fault{
		{"kill Chromium", func() func() { return c.signalBrowser(syscall.SIGKILL) }},
		{"freeze Chromium", func() func() { return c.signalBrowser(syscall.SIGSTOP) }},
		{"kill and wipe Redis", func() func() { return c.harmRedis(c.redis.Stop, c.redis.Start) }},
		{"freeze Redis", func() func() {
			return c.harmRedis(func() { c.redis.Signal(syscall.SIGSTOP) }, func() { c.redis.Signal(syscall.SIGCONT) })
		}},
		{"kill all of NATS", c.killAllNATS},
		{"stop a worker", func() func() { return c.signal(c.pickWorker(), syscall.SIGTERM) }},
	}
	for _, name := range []string{"dispatcher", "mapper", "agent-worker", "nats-server"} {
		faults = append(faults,
			fault{"kill " + name, func() func() { return c.signal(c.pick(name), syscall.SIGKILL) }},
			fault{"freeze " + name, func() func() { return c.signal(c.pick(name), syscall.SIGSTOP) }})
	}
	return slices.Concat(faults, c.networkFaults(), c.diskFaults(), c.others)
}

// strike deals the next fault that can be dealt, from a shuffled deck of them
// all. Most last a moment, and one in five for up to longest.
func (c *chaos) strike(longest time.Duration) bool {
	if len(c.deck) == 0 {
		c.deck = c.faults()
		c.random.Shuffle(len(c.deck), func(i, j int) { c.deck[i], c.deck[j] = c.deck[j], c.deck[i] })
	}
	for i, f := range c.deck {
		undo := f.strike()
		if undo == nil {
			continue
		}
		lasts := c.between(100*time.Millisecond, 3*time.Second)
		if c.random.IntN(5) == 0 {
			lasts = c.between(longest/2, longest)
		}
		c.t.Logf("%s %s, for %s", time.Now().UTC().Format("15:04:05.000"), f.name, lasts.Round(time.Millisecond))
		c.dealt[f.name]++
		c.deck, c.cures = slices.Delete(c.deck, i, i+1), append(c.cures, cure{time.Now().Add(lasts), undo})
		return true
	}
	return false
}

func (c *chaos) between(least, most time.Duration) time.Duration {
	return least + time.Duration(c.random.Int64N(int64(most-least)))
}

// cure undoes the faults whose time is up.
func (c *chaos) cure() {
	c.cures = slices.DeleteFunc(c.cures, func(next cure) bool {
		due := !time.Now().Before(next.at)
		if due {
			next.do()
		}
		return due
	})
}
