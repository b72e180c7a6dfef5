package e2e

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// bin holds our programs, nats and nats-server. TestMain sets it.
var bin string

var prebuilt = flag.String("bin", "", "the absolute path of a directory that has the programs, which are otherwise built")

func TestMain(m *testing.M) {
	flag.Parse()
	if *prebuilt != "" {
		bin = *prebuilt
		m.Run()
		return
	}
	var err error
	bin, err = os.MkdirTemp("", "trawl-e2e-")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(bin)
	for dir, packages := range map[string]string{"..": "./cmd/...", "../tools": "tool"} {
		if out, err := exec.CommandContext(context.Background(), "go", "build", "-C", dir, "-o", bin, packages).CombinedOutput(); err != nil {
			log.Panicf("build %s: %v\n%s", packages, err, out)
		}
	}
	m.Run()
}

// A fleet is the servers, and the environment in which programs find them.
type fleet struct {
	t     *testing.T
	env   []string
	redis *testkit.Redis

	nats            *process
	natsDir, natsAt string
}

// newMachine returns a fleet with no servers, on which trawl runs embedded.
func newMachine(t *testing.T) *fleet {
	t.Helper()
	return &fleet{t: t, env: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + t.TempDir(), "TRAWL_RATE=0", "TRAWL_GRACE=0s",
		"TRAWL_BROWSER_BIN=" + testkit.Browser(t), "TRAWL_BROWSER_ARGS=" + os.Getenv("TRAWL_BROWSER_ARGS"),
	}}
}

func newFleet(t *testing.T) *fleet {
	t.Helper()
	f := newMachine(t)
	// No other test listens on this address, so the port stays free during a restart.
	f.natsDir, f.natsAt, f.redis = t.TempDir(), testkit.OwnLoopback(t)+":-1", testkit.StartRedis(t)
	f.startNATS()
	f.env = append(f.env, "NATS_URL=nats://"+f.natsAt, "REDIS_URL="+f.redis.URL, "TRAWL_ALLOW_PRIVATE=127.0.0.0/8")
	return f
}

func (f *fleet) startNATS() {
	f.t.Helper()
	host, port, _ := strings.Cut(f.natsAt, ":")
	f.nats = f.start("nats-server", "-js", "-sd", f.natsDir, "-a", host, "-p", port)
	f.nats.awaitLog("Server is ready")
	f.natsAt = regexp.MustCompile(`client connections on (\S+)`).FindStringSubmatch(f.nats.stderr.String())[1]
}

func (f *fleet) setenv(name, value string) { f.env = append(f.env, name+"="+value) }

// A process is one of the programs in bin.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr testkit.Buffer
	ended          chan struct{}
}

// start runs a program, from bin or else from PATH, until the test ends.
func (f *fleet) start(name string, args ...string) *process {
	f.t.Helper()
	path, err := exec.LookPath(filepath.Join(bin, name))
	if err != nil {
		path = name
	}
	p := &process{t: f.t, cmd: exec.CommandContext(f.t.Context(), path, args...), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout, p.cmd.Stderr = f.env, &p.stdout, &p.stderr
	testkit.Check(f.t, p.cmd.Start())
	go func() {
		defer close(p.ended)
		_ = p.cmd.Wait() // exits checks the status
	}()
	f.t.Cleanup(func() {
		<-p.ended
		if f.t.Failed() && name != "nats-server" && p.stderr.String() != "" {
			f.t.Logf("%s %q:\n%.4000s", name, args, p.stderr.String())
		}
	})
	return p
}

// role starts a role, and waits until it has reached NATS.
func (f *fleet) role(name string, args ...string) *process {
	f.t.Helper()
	p := f.start(name, args...)
	p.awaitLog(`"msg":"started"`)
	return p
}

func (f *fleet) allRoles() []*process {
	return []*process{f.role("dispatcher"), f.role("mapper"), f.role("agent-worker")}
}

func (p *process) awaitLog(text string) {
	p.t.Helper()
	testkit.Eventually(p.t, fmt.Sprintf("%s logs %q", p.cmd.Path, text), func() bool { return strings.Contains(p.stderr.String(), text) })
}

func (p *process) exits(status int) *process {
	p.t.Helper()
	testkit.Receive(p.t, p.cmd.Path+" to end", p.ended)
	if got := p.cmd.ProcessState.ExitCode(); got != status {
		p.t.Fatalf("%s: exit status %d, want %d\n%.3000s\n%.3000s", p.cmd.Path, got, status, p.stdout.String(), p.stderr.String())
	}
	return p
}

func (p *process) kill() {
	p.t.Helper()
	testkit.Check(p.t, p.cmd.Process.Kill())
	<-p.ended
}

func (p *process) feed() *testkit.Feed {
	p.t.Helper()
	return testkit.ParseFeed(p.t, p.stdout.String())
}

// A subscription is a run of `nats sub`.
type subscription struct{ *process }

// A message is what a subscription has received.
type message struct{ subject, body string }

var received = regexp.MustCompile(`(?m)^\[#\d+\] .*Received on "([^"]+)".*\n(?:[\w-]+: .*\n|\n)*(\{.*\})\n`)

func (f *fleet) subscribe(subject string) subscription {
	f.t.Helper()
	// The CLI says that it subscribes before it has, so a probe shows when it listens.
	probe := fmt.Sprint("probe.", len(subject))
	s := subscription{f.start("nats", "sub", subject, probe)}
	testkit.Eventually(f.t, "nats sub listens", func() bool {
		f.start("nats", "pub", probe, "listening").exits(0)
		return strings.Contains(s.stdout.String(), "\nlistening")
	})
	return s
}

// until returns the messages so far, once one has come on a subject with the suffix.
func (s subscription) until(suffix string) (messages []message) {
	s.t.Helper()
	testkit.Eventually(s.t, "a message comes on "+suffix, func() bool {
		messages = nil
		for _, m := range received.FindAllStringSubmatch(s.stdout.String(), -1) {
			messages = append(messages, message{m[1], m[2]})
		}
		return slices.ContainsFunc(messages, func(m message) bool { return strings.HasSuffix(m.subject, suffix) })
	})
	return messages
}

// publish sends a job with `nats pub`, and returns what `nats sub` hears of it.
func (f *fleet) publish(id, job string) *testkit.Feed {
	f.t.Helper()
	results := f.subscribe("trawl.results." + id + ".>")
	f.start("nats", "pub", "--no-templates", "trawl.submit", job).exits(0)
	messages := results.until(".done")
	results.kill()

	var lines strings.Builder
	for _, m := range messages {
		lines.WriteString(m.body + "\n")
	}
	feed := testkit.ParseFeed(f.t, lines.String())
	for i, r := range feed.Results {
		testkit.Equal(f.t, "subject", messages[i].subject, "trawl.results."+id+"."+r.Task)
	}
	return feed
}
