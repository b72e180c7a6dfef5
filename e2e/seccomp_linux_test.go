//go:build deploy

package e2e

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// generateProfile returns what tools/seccomp prints.
func generateProfile(t *testing.T, flags ...string) string {
	t.Helper()
	generator := exec.CommandContext(t.Context(), "go", append([]string{"-C", "../tools", "run", "./seccomp"}, flags...)...)
	return string(testkit.Must(generator.Output()))
}

// A confinedRun is a container that runc makes from this machine's own files.
// testdata/container.json confines it as compose and Kubernetes confine an agent worker.
type confinedRun struct {
	profile string // the seccomp profile's JSON
	env     []string
}

// imageEnvironment returns the variables that the Dockerfile sets.
func imageEnvironment() (env []string) {
	for _, match := range regexp.MustCompile(`(?m)^ENV (\S+)$`).FindAllStringSubmatch(readFile("../Dockerfile"), -1) {
		env = append(env, match[1])
	}
	return env
}

func (c confinedRun) start(t *testing.T, command ...string) *process {
	t.Helper()
	var config map[string]any
	testkit.Check(t, json.Unmarshal([]byte(readFile("testdata/container.json")), &config))
	config["linux"].(map[string]any)["seccomp"] = json.RawMessage(c.profile)
	config["process"].(map[string]any)["args"] = command
	config["process"].(map[string]any)["env"] = append([]string{"PATH=/opt:/usr/bin"}, c.env...)
	program := map[string]any{"destination": "/opt/trawl", "source": filepath.Join(bin, "trawl"), "options": []string{"bind", "ro"}}
	config["mounts"] = append(config["mounts"].([]any), program)

	bundle := t.TempDir()
	testkit.Check(t, os.WriteFile(filepath.Join(bundle, "config.json"), testkit.Must(json.Marshal(config)), 0o600))
	testkit.Check(t, os.Mkdir(filepath.Join(bundle, "rootfs"), 0o755))
	for _, dir := range []string{"bin", "lib", "lib64"} {
		testkit.Check(t, os.Symlink("usr/"+dir, filepath.Join(bundle, "rootfs", dir)))
	}
	state, id := t.TempDir(), rand.Text()
	// A container outlives a runc that is killed. One that has ended is gone already.
	t.Cleanup(func() {
		_ = exec.CommandContext(context.Background(), "runc", "--root", state, "delete", "--force", id).Run()
	})
	return newMachine(t).start("runc", "--root", state, "run", "--bundle", bundle, id)
}

// render has the container render a page. It returns the log, and whether the
// kernel showed the page's renderers to be in a user namespace other than the container's.
func (c confinedRun) render(t *testing.T) (log string, isSandboxed bool) {
	t.Helper()
	loading, inspected := make(chan struct{}, 1), make(chan struct{})
	pages := http.NewServeMux()
	pages.Handle("/", testkit.Pages{"/": `<script src="/wait.js"></script><script>document.write("<p>Answer " + 6 * 7)</script>`})
	pages.HandleFunc("/wait.js", func(_ http.ResponseWriter, r *http.Request) {
		loading <- struct{}{}
		select {
		case <-inspected:
		case <-r.Context().Done():
		}
	})
	scrape := c.start(t, "trawl", "scrape", testkit.NewSite(t, pages).URL, "--render", "always")
	testkit.Receive(t, "the page to load its script", loading)

	ownUsers := readFile("/proc/self/uid_map")
	renderers, sandboxed := 0, 0
	for _, p := range testkit.Descendants(scrape.cmd.Process.Pid) {
		command, _ := p.Cmdline() // some processes are short-lived
		users, err := os.ReadFile(fmt.Sprintf("/proc/%d/uid_map", p.Pid))
		if err != nil || !strings.Contains(command, "--type=renderer") {
			continue
		}
		renderers++
		if string(users) != ownUsers {
			sandboxed++
		}
	}
	close(inspected)
	if renderers == 0 || sandboxed != 0 && sandboxed != renderers {
		t.Fatalf("%d of %d renderers have a user namespace", sandboxed, renderers)
	}
	testkit.Contains(t, scrape.exits(0).stdout.String(), "Answer 42")
	return scrape.stderr.String(), sandboxed > 0
}

func TestTheGeneratorAcceptsTheShippedProfileAsItsOwn(t *testing.T) {
	t.Parallel()
	if generateProfile(t) != readFile("../"+seccompProfile) {
		t.Errorf("%s is out of date; run `make seccomp`", seccompProfile)
	}
}

func TestARuntimeAcceptsTheProfileAndChromiumHasItsSandbox(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("only root can make this container")
	}
	if !strings.HasPrefix(testkit.Browser(t), "/usr/") {
		t.Skip("the container sees only a browser that is installed under /usr")
	}
	const warning = "without its sandbox, which cannot start here"
	shipped, dockers := readFile("../"+seccompProfile), generateProfile(t, "-docker-default")

	t.Run("the image under the shipped profile", func(t *testing.T) {
		c := confinedRun{shipped, imageEnvironment()}
		testkit.Contains(t, c.start(t, "trawl", "doctor").exits(0).stdout.String(), "browser  ok", "runs in its sandbox")
		log, isSandboxed := c.render(t)
		testkit.Equal(t, "sandboxed", isSandboxed, true)
		testkit.Lacks(t, log, warning)
	})
	t.Run("the shipped profile allows no other namespace", func(t *testing.T) {
		c := confinedRun{profile: shipped}
		c.start(t, "unshare", "--user", "true").exits(0)
		testkit.Contains(t, c.start(t, "unshare", "--user", "--mount", "true").exits(1).stderr.String(), "not permitted")
	})
	t.Run("the image under Docker's default", func(t *testing.T) {
		c := confinedRun{dockers, imageEnvironment()}
		testkit.Contains(t, c.start(t, "trawl", "doctor").exits(0).stdout.String(), "browser  warning", warning, seccompProfile)
		log, isSandboxed := c.render(t)
		testkit.Equal(t, "sandboxed", isSandboxed, false)
		testkit.Contains(t, log, warning)
	})
	t.Run("an ordinary user who is denied user namespaces", func(t *testing.T) {
		c := confinedRun{dockers, []string{"HOME=/tmp"}}
		testkit.Contains(t, c.start(t, "trawl", "doctor").exits(1).stdout.String(), "browser  failed", "its sandbox cannot start for this user")
	})
}
