package e2e

import (
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/net/publicsuffix"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/demosite"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// standIns has every command of the README that a test cannot run, and what is
// run in its place. Any other is run as it is written.
var standIns = map[string]string{
	// These build in the checkout, or would run this test again. TestMain builds
	// the programs, and TestExamples runs what make demo does.
	"make demo":            `make -C "$CHECKOUT" -n demo`,
	"make test":            `make -C "$CHECKOUT" -n test`,
	"go install ./cmd/...": `test -f "$CHECKOUT/cmd/trawl/main.go"`,

	// A reader would name a file of their own.
	"trawl convert report.docx": `trawl convert "$CHECKOUT/internal/page/testdata/documents/fees-libreoffice.xlsx"`,

	// It needs a container engine. TestTheComposeFleetRunsJobs runs the file's services as processes.
	"docker compose up --build --wait --scale mapper=2": "trawl serve --nats-listen 127.0.0.1:4222 --http off &",

	// These need a cluster. TestTheKubernetesFleetRunsItsBatchJobs runs the pods as processes,
	// and make test-deploy gives the manifests and the Secret to a real API server.
	"kubectl apply -f k8s/base/namespace.yaml":                         "grep -q 'name: trawl' k8s/base/namespace.yaml",
	"kubectl -n trawl create secret generic trawl --from-file secrets": "test -s secrets/nats-operator",
	"kubectl apply -k k8s":                                             "kustomize build k8s",
	"kubectl apply -k k8s/batch/job":                                   "kustomize build k8s/batch/job",
}

// readyWhen has what each program that may go to the background says once it can be used.
var readyWhen = map[string]string{
	"nats-server": "Server is ready", "redis-server": "Ready to accept connections", "trawl": `"msg":"dispatching"`,
	"dispatcher": `"msg":"dispatching"`, "mapper": `"msg":"started"`, "agent-worker": `"msg":"started"`, "demo": "The demo site is at",
}

// A reader types a page's commands into a shell, in a directory that has some of a clone's files.
type reader struct {
	*fleet
	dir string
	// local points a page's hosts, ports and model at the test's own.
	local *strings.Replacer
	heard *subscription // by nats sub
}

func newReader(t *testing.T) *reader {
	t.Helper()
	r := &reader{fleet: newMachine(t), dir: t.TempDir()}
	r.setenv("PATH", r.dir+"/built:"+bin+":"+os.Getenv("PATH"))
	r.setenv("CHECKOUT", testkit.Must(filepath.Abs("..")))
	testkit.Check(t, os.CopyFS(r.dir+"/k8s", os.DirFS("../k8s")))
	testkit.Check(t, os.Mkdir(r.dir+"/examples", 0o700))
	r.replace()
	return r
}

// replace changes pairs of texts in the commands that follow, and in the files that they read.
func (r *reader) replace(oldnew ...string) {
	r.t.Helper()
	r.local = strings.NewReplacer(oldnew...)
	for _, path := range append(testkit.Must(filepath.Glob("../examples/*.*")), "../.env.example") {
		testkit.Check(r.t, os.WriteFile(r.dir+strings.TrimPrefix(path, ".."), []byte(r.local.Replace(readFile(path))), 0o600))
	}
}

// freePort returns one that nothing listens on at host.
func freePort(t *testing.T, host string) string {
	t.Helper()
	listener := testkit.Must(new(net.ListenConfig).Listen(t.Context(), "tcp", host+":0"))
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// enter runs a command, which must succeed, and returns its output. It waits
// for one in the background as a person would, until that says it is ready.
func (r *reader) enter(command string) string {
	r.t.Helper()
	command = r.local.Replace(command)
	for _, name := range submatches(`(?:^|[ "'=@]|//)((?:[a-z0-9-]+\.)+[a-z]+)\b`, command) {
		if _, isReal := publicsuffix.PublicSuffix(name); isReal || strings.HasSuffix(name, ".example") {
			r.t.Fatalf("%q would leave this machine; have the test point %s at a site of its own", command, name)
		}
	}
	if strings.Contains(command, "_API_KEY") {
		r.t.Fatalf("%q would call a real model; write LLM_API_KEY=...", command)
	}
	if variables, ok := strings.CutPrefix(command, "export "); ok {
		r.env = append(r.env, strings.Fields(variables)...)
		return ""
	}
	command, inBackground := strings.CutSuffix(command, " &")
	p := r.start("sh", "-c", `cd "$0" && exec `+command, r.dir)
	if !inBackground {
		return p.exits(0).stdout.String()
	}
	program := strings.Fields(command)[0]
	if program == "nats" {
		// It says that it subscribes before it has, so only a message shows that it listens.
		r.heard = &subscription{p}
		testkit.Eventually(r.t, "nats sub listens", func() bool {
			r.start("nats", "pub", tasks.ResultSubject("probe", "probe"), "listening").exits(0)
			return strings.Contains(p.stdout.String(), "\nlistening")
		})
		return ""
	}
	ready, known := readyWhen[program]
	if !known {
		r.t.Fatalf("add %s to readyWhen", program)
	}
	testkit.Eventually(r.t, command+" is ready", func() bool {
		select {
		case <-p.ended:
			r.t.Fatalf("%s has ended: %s", command, p.stdout.String()+p.stderr.String())
		default:
		}
		return strings.Contains(p.stdout.String()+p.stderr.String(), ready)
	})
	return p.stdout.String()
}

// transcript enters commands, and returns all that they have printed, heard and written.
func (r *reader) transcript(commands []string) (all string) {
	r.t.Helper()
	for _, command := range commands {
		if standIn, ok := standIns[command]; ok {
			r.enter(standIn)
			continue
		}
		all += r.enter(command)
		for _, output := range submatches(` (?:-o|--files) (\S+)`, command) {
			all += testkit.ReadTree(r.t, filepath.Join(r.dir, output))
		}
	}
	if r.heard != nil {
		r.heard.until(".done")
		all += r.heard.stdout.String()
	}
	return all
}

// lanternShop has a search whose results only a browser can reach.
func lanternShop() http.Handler {
	product := func(name, price string) string {
		return "<h1>" + name + "</h1><table><tr><th>Price<th>In stock<tr><td>$" + price + "<td>3</table>"
	}
	return testkit.Pages{
		"/":       `<title>Lanterns</title><form action="/search"><input name="q" aria-label="Search"></form>` + testkit.Links("/p/1", "/p/2"),
		"/search": "<p>Storm lantern: $34.50<p>Paper lantern: $4.25",
		"/p/1":    product("Storm lantern", "34.50"), "/p/2": product("Paper lantern", "4.25"),
	}
}

func answerTheREADME(r *testkit.Request) testkit.Answer {
	switch {
	case len(r.Tools) == 0 && strings.Contains(r.Conversation(), "What is the title?"):
		return testkit.Found(r.Find(`(?m)^# (.*)$`))
	case len(r.Tools) == 0:
		return testkit.ReadProduct(r)
	case r.Ref("textbox", "Search") != "":
		return testkit.Call("type", "ref", r.Ref("textbox", "Search"), "text", r.Task(`Search for "(\w+)"`), "submit", true)
	}
	return testkit.Call("done", "data", "The cheapest is "+r.Find(`Paper lantern: (\S+)`))
}

func TestREADMECommands(t *testing.T) {
	t.Parallel()
	// What the commands under each heading must come to. Each has a shell of its own.
	outcomes := map[string][]string{
		"Trawl":               {"# Example Domain", "How to install it", "Storm lantern,34.5", "The cheapest is $4.25"},
		"With `nats pub`":     {`"data":"Example Domain"`, `"counts":{"done":1}`},
		"With docker compose": {`"markdown":"# Example Domain`, "How to install it"},
		"On Kubernetes":       {},
	}
	readme := manualPage("README.md")
	for command := range standIns {
		if !slices.Contains(readme.commands(), command) {
			t.Errorf("the README no longer has %q; remove its stand-in", command)
		}
	}
	titles, bodies := readme.sections()
	for title := range outcomes {
		if i := slices.Index(titles, title); i < 0 || bodies[i].commands() == nil {
			t.Errorf("the README has no commands under %q", title)
		}
	}
	for i, title := range titles {
		for _, block := range fencedBlock.FindAllStringSubmatch(string(bodies[i]), -1) {
			if block[1] == "" || strings.Contains(block[1], "sh") && block[1] != "sh" {
				t.Errorf("a block under %q would not be run; mark it as sh, or as what else it is", title)
			}
		}
		if bodies[i].commands() == nil {
			continue
		}
		t.Run(title, func(t *testing.T) {
			t.Parallel()
			want, known := outcomes[title]
			if !known {
				t.Fatal("add what these commands must come to")
			}
			site := testkit.NewSite(t, testkit.Pages{
				"/": "<h1>Example Domain</h1>" + testkit.Links("/docs/"), "/docs/": testkit.Links("install"), "/docs/install": "How to install it",
			})
			host, siteAt := testkit.OwnLoopback(t), strings.TrimPrefix(site.URL, "http://")
			natsPort, redisPort := freePort(t, host), freePort(t, host)
			for redisPort == natsPort {
				redisPort = freePort(t, host)
			}
			if slices.ContainsFunc(bodies[i].commands(), func(command string) bool { return strings.HasPrefix(command, "redis-server") }) {
				testkit.StartRedis(t).Stop() // which skips the test if there is none
			}
			r := newReader(t)
			r.replace("LLM_API_KEY=...", "LLM_BASE_URL="+testkit.NewModel(t, answerTheREADME).URL,
				"https://example.com", site.URL, "example.com", siteAt, "shop.example", strings.TrimPrefix(testkit.NewSite(t, lanternShop()).URL, "http://"),
				"127.0.0.1", host, "4222", natsPort, "6379", redisPort)
			r.setenv("TRAWL_ALLOW_PRIVATE", "127.0.0.1")
			testkit.Contains(t, r.transcript(bodies[i].commands()), want...)
		})
	}
}

func TestExamples(t *testing.T) {
	t.Parallel()
	commands := manualPage("examples/README.md").commands()
	all := slices.Concat(commands, manualPage("docs/watch-prices.md").commands())
	for _, entry := range testkit.Must(os.ReadDir("../examples")) {
		if entry.Name() != "README.md" && !strings.Contains(strings.Join(all, " ")+" ", "examples/"+entry.Name()+" ") {
			t.Errorf("no command in examples/README.md uses %s", entry.Name())
		}
	}
	model := testkit.NewModel(t, func(r *testkit.Request) testkit.Answer {
		if len(r.Tools) == 0 {
			return testkit.ReadProduct(r)
		}
		return testkit.WorkPortal(r)
	})
	// The programs are built first, since go run would not pass on the signal that ends the site.
	r := newReader(t)
	if out, err := exec.CommandContext(t.Context(), "go", "build", "-o", r.dir+"/built/", "../examples/...").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	r.replace("go run ./examples/", "", ":8000", ":0")
	port := submatches(`(:\d+)\n`, r.enter(commands[0]))[0]
	r.replace("go run ./examples/", "", ":8000", port, "LLM_API_KEY=...", "LLM_BASE_URL="+model.URL)
	testkit.Contains(t, r.transcript(commands[1:]),
		"Burns for twenty hours", "Oilskin Coat,129.9,0", "031,storm-lantern,6,Storm Lantern,34.5",
		"\nPO-1019,", `"Tide Clock"`, `"PO-1014"`, `"Net Needle" costs 3.25`)

	t.Run("the guide to watching prices", func(t *testing.T) {
		guide, watcher := manualPage("docs/watch-prices.md").commands(), newReader(t)
		testkit.Check(t, os.Symlink(r.dir+"/built", watcher.dir+"/built"))
		watcher.replace("go run ./examples/", "", ":8000", ":0")
		port := submatches(`(:\d+)\n`, watcher.enter(guide[0]))[0]
		watcher.replace(":8000", port, "127.0.0.1:4222", testkit.FreeAddress(t), "127.0.0.1:8080", "off")
		testkit.Contains(t, watcher.transcript(guide[1:]), "Storm Lantern,27.6", "2 changed, 4 same")
		_, alerts := get(t, "http://127.0.0.1"+port+"/alerts")
		testkit.Equal(t, "alerts", strings.Count(alerts, "\n"), 1)
		testkit.Contains(t, alerts, "storm-lantern", "27.6")
	})
	t.Run("the demo's tour needs no model", func(t *testing.T) {
		tourist := newReader(t)
		testkit.Check(t, os.Symlink(bin, tourist.dir+"/bin"))
		testkit.Contains(t, tourist.enter(r.dir+"/built/demo"), demosite.Products()[0].Details, "No model is configured")
	})
}
