package browserfleet_test

import (
	"fmt"
	"os"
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
}
