package e2e

import (
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

// A stage runs containers as local processes, with no engine. Each has a loopback
// address and a directory in place of its network and its mounts, and its
// command, environment and mounted files are rewritten to match.
type stage struct {
	t     *testing.T
	hosts map[string]string // their addresses
	ports map[string]string // free ones, for those that the containers listen on
}

func newStage(t *testing.T, hosts ...string) *stage {
	t.Helper()
	testkit.StartRedis(t).Stop() // or skip
	s := &stage{t, map[string]string{}, map[string]string{}}
	for _, host := range hosts {
		s.hosts[host] = s.newAddress()
	}
	for _, port := range []string{"4222", "6222", "8222", "6379", "8080"} {
		_, s.ports[port], _ = net.SplitHostPort(testkit.FreeAddress(t))
	}
	return s
}

func (s *stage) newAddress() string {
	address := testkit.OwnLoopback(s.t)
	if address == "127.0.0.1" {
		s.t.Skip("this system has only one loopback address")
	}
	return address
}

// natsAt returns where one of NATS's ports is.
func (s *stage) natsAt(port string) string { return s.hosts["nats"] + ":" + s.ports[port] }

// A container is what a compose service and a pod have in common.
type container struct {
	host    string // by which others know it, if they do
	target  string // its stage of the Dockerfile, unless the image is a server's
	command []string
	env     map[string]string
	files   map[string]string // their content, by path
	volumes map[string]string // local directories, by path
}

// A guest is a container that has been started.
type guest struct {
	*process
	address string
	local   func(string) string // rewrites text
	machine *fleet
}

func (s *stage) start(c container) *guest {
	s.t.Helper()
	g := &guest{address: s.hosts[c.host], machine: newMachine(s.t)}
	if g.address == "" {
		g.address = s.newAddress()
	}
	if c.target != "" && !slices.Contains(programsIn(c.target), c.command[0]) {
		s.t.Fatalf("the image %s has %v, and not %s", c.target, programsIn(c.target), c.command[0])
	}

	root := s.t.TempDir()
	g.local = s.rewriter(g.address, root, slices.Concat(slices.Collect(maps.Keys(c.files)), slices.Collect(maps.Keys(c.volumes))))
	for path, content := range c.files {
		testkit.Check(s.t, os.MkdirAll(filepath.Dir(root+path), 0o700))
		testkit.Check(s.t, os.WriteFile(root+path, []byte(g.local(content)), 0o600))
	}
	for path, dir := range c.volumes {
		testkit.Check(s.t, os.MkdirAll(filepath.Dir(root+path), 0o700))
		testkit.Check(s.t, os.Symlink(dir, root+path))
	}
	// The machine keeps its browser, and loses its other settings.
	g.machine.env = slices.DeleteFunc(g.machine.env, func(v string) bool {
		return !strings.HasPrefix(v, "HOME=") && !strings.HasPrefix(v, "TRAWL_BROWSER_")
	})
	g.machine.setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	for name, value := range c.env {
		g.machine.setenv(name, g.local(value))
	}
	g.process = g.exec(c.command...)
	return g
}

// exec runs a command in the guest.
func (g *guest) exec(command ...string) *process {
	command = slices.Clone(command)
	for i, arg := range command {
		command[i] = g.local(arg)
	}
	return g.machine.start(command[0], command[1:]...)
}

func (s *stage) rewriter(address, root string, mounts []string) func(string) string {
	names := regexp.MustCompile(`[\w.-]+:(4222|6222|8222|6379)\b`)
	ports := regexp.MustCompile(`\b(4222|6222|8222|6379|8080)\b`)
	paths := regexp.MustCompile(`(^|[\s"])/[\w/.-]+`)
	return func(text string) string {
		text = names.ReplaceAllStringFunc(strings.ReplaceAll(text, "0.0.0.0", address), func(hostPort string) string {
			if host, port, _ := strings.Cut(hostPort, ":"); s.hosts[host] != "" {
				return s.hosts[host] + ":" + port
			}
			return hostPort
		})
		text = ports.ReplaceAllStringFunc(text, func(port string) string { return s.ports[port] })
		return paths.ReplaceAllStringFunc(text, func(match string) string {
			i := strings.Index(match, "/")
			if path := match[i:]; slices.ContainsFunc(mounts, func(m string) bool { return strings.HasPrefix(path, m) || strings.HasPrefix(m, path) }) {
				return match[:i] + root + path
			}
			return match
		})
	}
}

// programsIn returns what the Dockerfile copies into one of its stages.
func programsIn(target string) (programs []string) {
	_, rest, _ := strings.Cut(readFile("../Dockerfile"), " AS "+target+"\n")
	instructions, _, _ := strings.Cut(rest, "\nFROM ")
	for _, m := range regexp.MustCompile(`/out/([\w-]+)`).FindAllStringSubmatch(instructions, -1) {
		programs = append(programs, m[1])
	}
	return programs
}

func readFile(path string) string { return string(testkit.Must(os.ReadFile(path))) }

func tempFile(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	testkit.Check(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

// get returns the status and the body at a URL, or 0 if nothing answers.
func get(t *testing.T, url string) (int, string) {
	t.Helper()
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(testkit.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, url, nil)))
	if err != nil {
		return 0, ""
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(resp.Body) // one that is cut short fails the caller's check
	return resp.StatusCode, string(body)
}

func awaitStatus(t *testing.T, url string, want int) (body string) {
	t.Helper()
	testkit.Eventually(t, url+" answers "+http.StatusText(want), func() (ok bool) {
		var status int
		status, body = get(t, url)
		return status == want
	})
	return body
}
