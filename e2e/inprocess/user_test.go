package inprocess

import (
	"context"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/frontend/cli"
	"github.com/trawlfleet/trawl/internal/testkit"
)

var large = flag.Bool("large", false, "treat every job as a large one, on three shards")

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// A user runs trawl in this process, with a data directory of their own.
type user struct {
	t     *testing.T
	env   map[string]string
	stdin string
}

func newUser(t *testing.T) *user {
	t.Helper()
	u := &user{t: t, env: map[string]string{"TRAWL_DATA_DIR": t.TempDir(), "TRAWL_RATE": "0"}}
	if *large {
		u.env["TRAWL_SHARDS"], u.env["TRAWL_SPILL_AFTER"] = "3", "1" // of three shards, the last has 127.0.0.1
	}
	return u
}

// with returns the user with one more variable set.
func (u *user) with(name, value string) *user {
	changed := *u
	changed.env = maps.Clone(u.env)
	changed.env[name] = value
	return &changed
}

func (u *user) withBrowser() *user { return u.with("TRAWL_BROWSER_BIN", testkit.Browser(u.t)) }

func (u *user) withModel(m *testkit.Model) *user { return u.with("LLM_BASE_URL", m.URL) }

// file writes a file, and returns its path.
func (u *user) file(name, content string) string {
	u.t.Helper()
	path := filepath.Join(u.t.TempDir(), name)
	testkit.Check(u.t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// A command is a run of trawl that may not have ended yet.
type command struct {
	t              *testing.T
	stdout, stderr testkit.Buffer
	interrupt      context.CancelFunc
	ended          chan struct{}
	status         int
}

func (u *user) start(args ...string) *command {
	ctx, interrupt := context.WithCancel(u.t.Context())
	c := &command{t: u.t, interrupt: interrupt, ended: make(chan struct{})}
	go func() {
		defer close(c.ended)
		c.status = cli.Trawl(ctx, cli.Process{
			Args: args, Getenv: func(name string) string { return u.env[name] },
			Stdin: strings.NewReader(u.stdin), Stdout: &c.stdout, Stderr: &c.stderr,
		})
	}()
	u.t.Cleanup(func() {
		<-c.ended
		if u.t.Failed() && c.stderr.String() != "" {
			u.t.Logf("trawl %q:\n%.3000s", args, c.stderr.String())
		}
	})
	return c
}

// exits waits for the command, and checks its exit status.
func (c *command) exits(status int) *command {
	c.t.Helper()
	testkit.Receive(c.t, "the command to end", c.ended)
	if c.status != status {
		c.t.Fatalf("exit status %d, want %d\nstdout: %.3000s\nstderr: %.3000s", c.status, status, c.stdout.String(), c.stderr.String())
	}
	return c
}

func (c *command) feed() *testkit.Feed {
	c.t.Helper()
	return testkit.ParseFeed(c.t, c.stdout.String())
}

func (u *user) run(status int, args ...string) *command {
	u.t.Helper()
	return u.start(args...).exits(status)
}

// job runs a command with --json.
func (u *user) job(status int, args ...string) *testkit.Feed {
	u.t.Helper()
	return u.run(status, append(args, "--json")...).feed()
}

// serve starts `trawl serve`, and returns a user of that fleet.
func (u *user) serve(args ...string) *user {
	u.t.Helper()
	c := u.start(append([]string{"serve", "--nats-listen", "127.0.0.1:0", "--http", "off", "--allow-private", "127.0.0.0/8", "--grace", "0s"}, args...)...)
	testkit.Eventually(u.t, "serve prints its address", func() bool { return c.stdout.String() != "" })
	return newUser(u.t).with("NATS_URL", strings.TrimSpace(strings.TrimPrefix(c.stdout.String(), "export NATS_URL=")))
}

func TestBadUsage(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	const url = "http://127.0.0.1:1/"
	for want, args := range map[string][]string{
		"like `trawl flows show NAME...`":    {"flows", "show"},
		`unknown command "crwal"`:            {"crwal"},
		"unknown flag: --lmit":               {"crawl", url, "--lmit", "3"},
		"url: is missing":                    {"scrape"},
		"only http and https":                {"scrape", "ftp://example.com/"},
		"limit: must be a whole number":      {"crawl", url, "--limit", "many"},
		"max_steps: applies only to an agen": {"scrape", url, "--max-steps", "3"},
		"needs a prompt":                     {"agent", url},
		"none is configured":                 {"crawl", url, "--prompt", "The title"},
		"not a valid JSON Schema":            {"scrape", url, "--schema", u.file("s.json", `{"type":"text"}`)},
		"line 2, column":                     {"submit", u.file("j.json", "{\n\"url\" 1}")},
		`did you mean "prompt"`:              {"submit", u.file("j.json", `{"url":"a.example","promt":"x"}`)},
		"no such file":                       {"submit", filepath.Join(t.TempDir(), "missing.json")},
		"--concurrency (TRAWL_CONCURRENCY)":  {"map", url, "--concurrency", "0"},
		"TRAWL_ALLOW_PRIVATE":                {"map", url, "--allow-private", "10.0.0.0/99"},
		"--detach needs a fleet":             {"map", url, "--detach"},
		"not NAME=value":                     {"map", url, "--env-file", u.file(".env", "A='open\n")},
		"is not a rate":                      {"domains", "rate", "example.com", "fast"},
	} {
		c := u.run(2, args...)
		testkit.Contains(t, c.stderr.String(), want)
		testkit.Equal(t, "stdout for "+want, c.stdout.String(), "")
	}
}

func TestSettingsComeFromFlagsThenTheEnvironmentThenAFile(t *testing.T) {
	t.Parallel()
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer { return testkit.Found(r.Fields["model"]) })
	site := testkit.NewSite(t, testkit.Pages{"/": "file env flag"})
	u := newUser(t)
	args := []string{"scrape", site.URL, "--prompt", "x", "--env-file", u.file("env", "\uFEFFLLM_BASE_URL="+model.URL+"\r\nLLM_MODEL=file\r\n")}

	testkit.Equal(t, "from the file", u.run(0, args...).stdout.String(), "file\n")
	u = u.with("LLM_MODEL", "env")
	testkit.Equal(t, "from the environment", u.run(0, args...).stdout.String(), "env\n")
	testkit.Equal(t, "from a flag", u.run(0, append(args, "--llm-model", "flag")...).stdout.String(), "flag\n")
}

func TestOutputForPeople(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{
		"/":  "<title>Home \x1b]0;owned\a</title><h1>Hello \x1b[2J\u009b</h1>" + testkit.Links("/a", "/gone"),
		"/a": "<title>A</title><p>About",
	})
	u := newUser(t)

	scraped := u.run(0, "scrape", site.URL)
	testkit.Contains(t, scraped.stdout.String(), "# Hello", "("+site.URL+"/a)")
	mapped := u.run(0, "map", site.URL)
	testkit.Contains(t, mapped.stdout.String(), site.URL+"/a\tA\n")
	testkit.Contains(t, mapped.stderr.String(), "error: "+site.URL+"/gone: the site answered 404", "2 done, 1 error")
	for _, c := range []*command{scraped, mapped, u.run(0, "scrape", site.URL, "--json")} {
		testkit.Lacks(t, c.stdout.String()+c.stderr.String(), "\x1b", "\a", "\u009b")
	}
	testkit.Contains(t, u.run(0, "version").stdout.String(), "trawl ")
}

func TestExitStatus(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	u := newUser(t)
	testkit.Equal(t, "none done", u.job(1, "scrape", site.URL+"/gone").Outcomes(site.URL), map[string]string{"/gone": "http_status"})
	testkit.Equal(t, "a start URL failed", u.job(3, "scrape", site.URL, site.URL+"/gone").Summary.Tasks, 2)
	testkit.Contains(t, u.run(1, "status", "nobody").stderr.String(), `no job "nobody"`)
	testkit.Contains(t, u.with("NATS_URL", "nats://127.0.0.1:1").run(1, "jobs").stderr.String(), "check NATS_URL")
}
