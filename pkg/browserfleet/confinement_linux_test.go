package browserfleet_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("only root starts a browser as another user")
	}
}

func TestRootStartsTheBrowserAsNobody(t *testing.T) {
	needRoot(t)
	t.Setenv("LLM_API_KEY", "sk-12345")
	logger, log := testkit.Logger(t)
	pool := newPool(t, browserfleet.Config{Logger: logger})
	testkit.Must(pool.Probe(t.Context()))
	if confinement, _ := pool.Confinement(); !confinement.Unprivileged {
		t.Skip("this browser or this temporary directory is for root alone")
	}

	process := fmt.Sprint("/proc/", started(log)[0])
	testkit.Contains(t, string(testkit.Must(os.ReadFile(process+"/status"))), "Uid:\t65534\t65534\t65534")
	// Even root may lack the right to read this of another user's process.
	environment, _ := os.ReadFile(process + "/environ")
	testkit.Lacks(t, string(environment), "sk-12345")
}

func TestABrowserThatOnlyRootCanReachStillStarts(t *testing.T) {
	needRoot(t)
	private, err := os.MkdirTemp("", "") //nolint:usetesting // t.TempDir is too long for the browser's socket
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, os.RemoveAll(private)) })
	t.Setenv("TMPDIR", private)
	pool := newPool(t, browserfleet.Config{})
	testkit.Must(pool.Probe(t.Context()))
	confinement, _ := pool.Confinement()
	testkit.Equal(t, "how it runs", confinement.String(), "as root, without its sandbox")

	_, err = newPool(t, browserfleet.Config{Sandbox: browserfleet.SandboxRequired}).Probe(t.Context())
	testkit.Fails(t, err, "its sandbox cannot start as root")
}

// launcher returns a script that runs some shell commands, and then the real browser.
// The commands have a directory in $dir, which the user nobody can write to as well.
func launcher(t *testing.T, commands string) (path string) {
	t.Helper()
	dir, err := os.MkdirTemp("", "") //nolint:usetesting // the user nobody cannot reach t.TempDir
	testkit.Check(t, err)
	t.Cleanup(func() { testkit.Check(t, os.RemoveAll(dir)) })
	testkit.Check(t, os.Chmod(dir, 0o777))
	path = filepath.Join(dir, "browser")
	// The real browser gets no sandbox, so that these tests pass on a machine that allows none.
	script := fmt.Sprintf("#!/bin/sh\ndir=%q\n%s\nexec %q --no-sandbox \"$@\"\n", dir, commands, testkit.Browser(t))
	testkit.Check(t, os.WriteFile(path, []byte(script), 0o755))
	return path
}

// These tests are not parallel: a script cannot be run while another test's child holds it open for writing.

func TestThePolicyDecidesWhereTheSandboxCannotStart(t *testing.T) {
	denied := launcher(t, `case "$*" in *--no-sandbox*) ;; *) echo "No usable sandbox!" >&2; exit 1 ;; esac`)
	for policy, starts := range map[browserfleet.SandboxPolicy]bool{
		browserfleet.SandboxPreferred: true,
		browserfleet.SandboxRequired:  false,
		browserfleet.SandboxAuto:      os.Geteuid() == 0,
		"misspelt":                    false,
	} {
		t.Run(string(policy), func(t *testing.T) {
			logger, log := testkit.Logger(t)
			pool := browserfleet.NewPool(browserfleet.Config{Bin: denied, Sandbox: policy, Logger: logger})
			defer pool.Close()
			_, err := pool.Probe(t.Context())
			if !starts {
				testkit.Fails(t, err, "its sandbox cannot start")
				return
			}
			testkit.Check(t, err)
			confinement, _ := pool.Confinement()
			testkit.Equal(t, "has a sandbox", confinement.Sandbox, false)
			testkit.Contains(t, log.String(), "WARN", "without its sandbox, which cannot start here")
		})
	}
}

func TestOnlyARepeatedFailureCostsTheSandbox(t *testing.T) {
	for commands, keepsSandbox := range map[string]bool{
		`mkdir "$dir/first-start" && exit 1`:                true,
		`case "$*" in *--no-sandbox*) ;; *) exit 1 ;; esac`: false,
	} {
		pool := browserfleet.NewPool(browserfleet.Config{Bin: launcher(t, commands), Sandbox: browserfleet.SandboxPreferred})
		t.Cleanup(pool.Close)
		testkit.Must(pool.Probe(t.Context()))
		confinement, _ := pool.Confinement()
		testkit.Equal(t, "has a sandbox after "+commands, confinement.Sandbox, keepsSandbox)
	}
}

func TestTheBrowserGetsNoneOfTrawlsSettings(t *testing.T) {
	for _, name := range []string{"LLM_API_KEY", "OPENAI_API_KEY", "NATS_PASSWORD", "REDIS_URL", "TRAWL_PROFILE_KEY", "OTEL_EXPORTER_OTLP_HEADERS"} {
		t.Setenv(name, "sk-12345")
	}
	// Root starts a visible browser as itself, as any other user does. This one ends before it needs a display.
	bin := launcher(t, `env >"$dir/environment"; exit 1`)
	t.Setenv("DISPLAY", ":77")
	pool := browserfleet.NewPool(browserfleet.Config{Bin: bin, Visible: true})
	defer pool.Close()
	_, err := pool.Probe(t.Context())
	testkit.Fails(t, err, "it exited")
	environment := string(testkit.Must(os.ReadFile(filepath.Join(filepath.Dir(bin), "environment"))))
	testkit.Contains(t, environment, "DISPLAY=:77")
	testkit.Lacks(t, environment, "sk-12345")
}
