package e2e

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"image/png"
	"maps"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"

	"github.com/trawlfleet/trawl/internal/frontend/browsercmd"
	"github.com/trawlfleet/trawl/internal/testkit"
)

//go:embed testdata/app.html
var appPage string

// newApp starts a small web app, whose /slow answers once release is closed.
func newApp(t *testing.T) (site *testkit.Site, release chan struct{}) {
	t.Helper()
	release = make(chan struct{})
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": appPage, "/found": "<h1>Found it</h1>"})
	mux.HandleFunc("/slow", func(_ http.ResponseWriter, r *http.Request) {
		select {
		case <-release:
		case <-r.Context().Done():
		}
	})
	mux.HandleFunc("/login", func(w http.ResponseWriter, r *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "user", Value: "ann", HttpOnly: true})
		http.Redirect(w, r, "/who", http.StatusSeeOther)
	})
	mux.HandleFunc("/who", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		fmt.Fprintf(w, "<title>Who</title><p>Signed in: %t</p>", len(r.CookiesNamed("user")) > 0)
	})
	return testkit.NewSite(t, mux), release
}

// A driver runs `trawl browser` in one session, which ends with the test.
type driver struct {
	*fleet
	session string
	used    map[string]bool
}

func (f *fleet) drive(session string) *driver {
	f.t.Cleanup(func() {
		closing := exec.CommandContext(context.Background(), filepath.Join(bin, "trawl"), "browser", "close", "--session", session)
		closing.Env = f.env
		testkit.Check(f.t, closing.Run())
	})
	return &driver{f, session, map[string]bool{}}
}

func (d *driver) begin(args ...string) *process {
	d.t.Helper()
	d.used[args[0]] = true
	return d.start("trawl", slices.Concat([]string{"browser"}, args, []string{"--session", d.session})...)
}

func (d *driver) do(args ...string) string {
	d.t.Helper()
	return d.begin(args...).exits(0).stdout.String()
}

func (d *driver) fails(status int, args ...string) string {
	d.t.Helper()
	return d.begin(args...).exits(status).stderr.String()
}

// awaits runs a command until it prints all of some texts.
func (d *driver) awaits(command string, texts ...string) {
	d.t.Helper()
	testkit.Eventually(d.t, fmt.Sprintf("%s prints %q", command, texts), func() bool {
		printed := d.do(command)
		return !slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(printed, text) })
	})
}

func (d *driver) status() browsercmd.Status {
	d.t.Helper()
	var reply struct{ Data browsercmd.Status }
	testkit.Check(d.t, json.Unmarshal([]byte(d.do("status", "--json")), &reply))
	return reply.Data
}

func refIn(snapshot, element string) string {
	return regexp.MustCompile(regexp.QuoteMeta(element) + ` \[ref=(e\d+)\]`).FindStringSubmatch(snapshot)[1]
}

func TestEveryBrowserCommand(t *testing.T) {
	t.Parallel()
	f, desktop, dir := newMachine(t), testkit.NewDesktop(t), t.TempDir()
	f.setenv("TRAWL_BROWSER_ARGS", os.Getenv("TRAWL_BROWSER_ARGS")+" "+desktop.Flag)
	site, release := newApp(t)
	d := f.drive("dev")
	testkit.Contains(t, d.fails(1, "snapshot"), "begin with `trawl browser open URL`")
	opened := d.do("open", strings.TrimPrefix(site.URL, "http://"))
	testkit.Contains(t, opened, "URL: "+site.URL, "Title: Workshop", "The end", "Trawl has refused: ")
	testkit.Contains(t, d.do("snapshot", "--max", "200"), "Workshop", "are not shown")

	testkit.Contains(t, d.do("click", refIn(opened, `button "Count"`)), "Counted 1")
	testkit.Contains(t, d.do("click", refIn(opened, `button "Count"`), "--count", "2"), "Double-clicked", "Counted 3")
	testkit.Contains(t, d.fails(2, "click", "#sure", "--button", "middle"), "left or right")
	testkit.Contains(t, d.do("read", "counted"), "part 1 of 1", "Counted 3")
	testkit.Contains(t, d.do("click", "#sure"), "Confirmed: true", "Really?")
	testkit.Contains(t, d.fails(1, "click", "#nothing"), "#nothing")
	testkit.Contains(t, d.do("hover", "#menu"), `link "Hidden link"`)
	testkit.Contains(t, d.do("select", "select", "Portugal"), "Chose pt")
	for name, content := range map[string]string{"a.txt": "alpha", "b.txt": "beta"} {
		testkit.Check(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	d.do("upload", "[type=file]", dir+"/a.txt", dir+"/b.txt")
	d.do("wait", "--text", "Got alpha,beta")
	d.do("type", "#q", "lamp")
	testkit.Contains(t, d.do("press", "Escape"), "Escaped")
	testkit.Contains(t, d.do("type", "#q", "lantern", "--submit"), "/found?q=lantern", "Found it")
	testkit.Contains(t, d.do("back"), "Workshop")

	for _, scroll := range [][2]string{
		{"bottom", "scrollY > 4000"}, {"up", "scrollY > 3000 && scrollY < 4000"}, {"top", "scrollY === 0"}, {"down", "scrollY > 0"}, {"--to=#end", "scrollY > 4000"},
	} {
		d.do("scroll", scroll[0])
		testkit.Equal(t, scroll[1], d.do("eval", scroll[1]), "true\n")
	}
	testkit.Equal(t, "a promise's value", d.do("eval", "Promise.resolve({n: 1})"), "{\n  \"n\": 1\n}\n")
	testkit.Contains(t, d.fails(1, "eval", "nope()"), "ReferenceError")
	testkit.Equal(t, "markup", d.do("html", "h1"), "<h1>Workshop</h1>\n")
	testkit.Contains(t, d.do("html"), "<title>Workshop</title>")

	d.do("click", "#slow")
	testkit.Contains(t, d.fails(1, "wait", "--text", "Workshop", "--url", "/later", "--timeout", "0.3"), `an address with "/later"; the page is at `+site.URL)
	testkit.Contains(t, d.fails(2, "wait", "--changed", "--timeout", "601"), "600")
	waiting := d.begin("wait", "--changed", "--url", "/later", "--text", "arrived", "--selector", ".late")
	close(release)
	testkit.Contains(t, waiting.exits(0).stdout.String(), "Arrived")

	testkit.Contains(t, d.do("click", "#broken"), "Uncaught errors: 1")
	above, _, _ := strings.Cut(appPage, "it broke")
	line := strings.Count(above, "\n") + 1
	testkit.Contains(t, d.do("console"), "[log] ready 42", "Really?", "it broke", fmt.Sprintf("(%s/:%d)", site.URL, line))
	testkit.Lacks(t, d.do("console", "--tail", "1"), "ready")
	testkit.Contains(t, d.do("network"), "GET 200 "+site.URL+"/\n", "GET 404 "+site.URL+"/missing.png", "GET refused http://127.0.0.9:8099/fenced.js (by Trawl: ")
	testkit.Equal(t, "lines", strings.Count(d.do("network", "--tail", "2"), "\n"), 2)

	size := func(args ...string) [2]int {
		path := strings.TrimSpace(d.do(append([]string{"screenshot"}, args...)...))
		picture := testkit.Must(png.DecodeConfig(bytes.NewReader(testkit.Must(os.ReadFile(path)))))
		return [2]int{picture.Width, picture.Height}
	}
	testkit.Equal(t, "the viewport's picture", size(), [2]int{1280, 800})
	testkit.Equal(t, "the page's picture is long", size("--full", "--file", dir+"/full.png")[1] > 5000, true)
	d.do("pdf", "--file", dir+"/page.pdf")
	testkit.Contains(t, string(testkit.Must(os.ReadFile(dir + "/page.pdf"))[:8]), "%PDF-")
	d.do("resize", "--mobile")
	testkit.Equal(t, "a phone", d.do("eval", "`${screen.width} ${navigator.maxTouchPoints > 0} ${/Mobile/.test(navigator.userAgent)}`"), "390 true true\n")
	d.do("resize", "900", "600")
	testkit.Equal(t, "the viewport's picture", size(), [2]int{900, 600})

	testkit.Contains(t, d.do("click", "#popup"), "Found it", "tab 2 of 2")
	testkit.Equal(t, "tabs", d.do("tabs"), fmt.Sprintf("1 %s/later\n2 %[1]s/found (current)\n", site.URL))
	testkit.Contains(t, d.do("tab", "1"), "Workshop")
	testkit.Equal(t, "cookies", []string{d.do("cookies"), d.do("cookies", "example.com")}, []string{"crumb (127.0.0.1/)\n", "There is no cookie.\n"})
	testkit.Lacks(t, d.do("cookies", "--json"), "chocolate")
	d.do("cookies", "127.0.0.1", "--clear")
	testkit.Equal(t, "cookies", d.do("eval", "document.cookie"), "\n")

	testkit.Contains(t, d.do("show", site.URL+"/login"), "Signed in: true")
	desktop.Window("Who")
	testkit.Equal(t, "mode", d.status().Mode, "window")
	testkit.Contains(t, d.do("hide", "--profile", "app"), "Signed in: true", "saved in the profile app")
	testkit.Equal(t, "mode", d.status().Mode, "headless")

	processes := testkit.Descendants(d.status().PID)
	d.do("close")
	testkit.AwaitExit(t, processes)
	testkit.Equal(t, "open", d.status().Open, false)
	testkit.Contains(t, d.do("open", site.URL+"/who", "--profile", "app"), "Signed in: true")
	testkit.Contains(t, f.drive("other").do("open", site.URL+"/who"), "Signed in: false")

	var names []string
	for _, command := range browsercmd.Commands() {
		names = append(names, command.Name)
	}
	testkit.Equal(t, "commands that were tried", slices.Sorted(maps.Keys(d.used)), slices.Sorted(slices.Values(names)))
}

func TestABrowserSessionEndsWhenIdleAndComesBackAfterAKill(t *testing.T) {
	t.Parallel()
	site, _ := newApp(t)
	d := newMachine(t).drive("dev")
	d.do("open", site.URL)
	testkit.Contains(t, d.fails(2, "open", site.URL, "--allow-private", "10.0.0.0/8"), "another TRAWL_ALLOW_PRIVATE")
	pid := d.status().PID
	browser := testkit.Descendants(pid)
	testkit.Check(t, testkit.Must(os.FindProcess(pid)).Signal(syscall.SIGKILL))
	testkit.AwaitExit(t, browser)

	testkit.Contains(t, d.do("open", site.URL, "--browser-idle", "1ms"), "Workshop")
	d.awaits("status", "is not open")
}

func TestStatusAndCloseGetPastACommandThatHangs(t *testing.T) {
	t.Parallel()
	site, _ := newApp(t)
	d := newMachine(t).drive("dev")
	hanging := d.begin("open", site.URL+"/slow")
	testkit.Eventually(t, "the page is asked for", func() bool { return len(site.Hits()) > 0 })
	testkit.Equal(t, "open", d.status().Open, true)
	testkit.Contains(t, d.do("close"), "Closed.")
	testkit.Contains(t, hanging.exits(1).stderr.String(), "the session was closed")
}

func TestAWaitTellsOfAClosedWindow(t *testing.T) {
	t.Parallel()
	f, desktop := newMachine(t), testkit.NewDesktop(t)
	f.setenv("TRAWL_BROWSER_ARGS", os.Getenv("TRAWL_BROWSER_ARGS")+" "+desktop.Flag)
	site, _ := newApp(t)
	d := f.drive("dev")
	d.do("open", site.URL+"/who", "--visible")
	waiting := d.begin("wait", "--text", "never")
	desktop.Click(desktop.Window("Who"), 400, 400)
	desktop.Press("ctrl+w")
	testkit.Contains(t, waiting.exits(1).stderr.String(), "the window was closed", site.URL+"/who")
	testkit.Contains(t, d.do("open", site.URL), "Workshop")
}

func TestTheBrowserShowsAnAppAsItIsNow(t *testing.T) {
	t.Parallel()
	var version atomic.Int32
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": `<p id="out"></p><input id="q" aria-label="Sum"><script src="/app.js"></script>`})
	mux.HandleFunc("/app.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Cache-Control", "max-age=3600")
		fmt.Fprintf(w, `out.append("Version %d")`, version.Load())
	})
	mux.HandleFunc("/worker.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprint(w, `fetch("/data").then((answer) => answer.text()).then(postMessage)`)
	})
	site, d := testkit.NewSite(t, mux), newMachine(t).drive("dev")
	for n, path := range []string{"/", "/", "/#/cart", "/#/cart"} {
		want := min(n, 1) + n/3 // to change only the fragment loads nothing
		version.Store(int32(want))
		testkit.Contains(t, d.do("open", site.URL+path), fmt.Sprint("Version ", want))
	}
	testkit.Equal(t, "the address", d.status().URL, site.URL+"/#/cart")

	d.do("eval", `console.warn("%c%s is %d%", "color: red", "Ann", 5, "sure"); new Promise((done) => (new Worker("/worker.js").onmessage = done))`)
	d.awaits("console", "[warning] Ann is 5% sure")
	d.awaits("network", "GET 200 "+site.URL+"/worker.js", "GET 404 "+site.URL+"/data")
	testkit.Contains(t, d.fails(2, "type", "#q", "-5"), "then -- and the arguments")
	testkit.Contains(t, d.start("trawl", "browser", "type", "--session", d.session, "--", "#q", "-5").exits(0).stdout.String(), `"-5"`)
}

func TestAServerThatIsDownIsToldFromOneThatFails(t *testing.T) {
	t.Parallel()
	host, mux := testkit.OwnLoopback(t), http.NewServeMux()
	down := "http://" + host + ":8099/" // no other test listens at this host
	mux.Handle("/away", http.RedirectHandler(down, http.StatusFound))
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusBadGateway)
		fmt.Fprintf(w, `<a href="%s">Next</a><img src="%[1]s">`, down)
	})
	site, d := testkit.NewSiteAt(t, host, mux), newMachine(t).drive("dev")
	testkit.Contains(t, d.do("open", site.URL), "The site answered 502")
	clicked := d.do("click", "a")
	testkit.Contains(t, clicked, down+" could not be reached")
	testkit.Lacks(t, clicked, "The site answered")
	testkit.Contains(t, d.do("network"), "GET 502 "+site.URL+"/\n", "GET failed "+down)
	testkit.Contains(t, d.fails(1, "open", site.URL+"/away"), down+" could not be reached")
	secure := strings.Replace(down, "http", "https", 1)
	testkit.Contains(t, d.fails(1, "open", secure), "could not be reached")
	testkit.Contains(t, d.do("snapshot"), "URL: "+secure)
	testkit.Contains(t, d.fails(1, "wait", "--url", "chrome-error", "--timeout", "0.1"), "the page is at "+secure)
}

func TestAWaitLeavesASlowPageToArrive(t *testing.T) {
	t.Parallel()
	leave, asked, answer := make(chan struct{}), make(chan struct{}), make(chan struct{})
	until := func(r *http.Request, signal chan struct{}) {
		select {
		case <-signal:
		case <-r.Context().Done():
		}
	}
	mux := http.NewServeMux()
	mux.Handle("/", testkit.Pages{"/": `<img src="/signal" onerror="location = '/receipt'">`})
	mux.HandleFunc("/signal", func(_ http.ResponseWriter, r *http.Request) { until(r, leave) })
	mux.HandleFunc("/receipt", func(w http.ResponseWriter, r *http.Request) {
		close(asked)
		until(r, answer)
		fmt.Fprint(w, `<p>Paid. <a href="/file">File</a>`)
	})
	finish := make(chan struct{})
	mux.HandleFunc("/file", func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Disposition", "attachment; filename=slow.txt")
		fmt.Fprint(w, strings.Repeat("x", 5000))
		_ = http.NewResponseController(w).Flush()
		until(r, finish)
	})
	site, d := testkit.NewSite(t, mux), newMachine(t).drive("dev")
	d.do("open", site.URL)
	close(leave)
	testkit.Receive(t, "the next page to be asked for", asked)
	testkit.Contains(t, d.fails(1, "wait", "--text", "Paid", "--timeout", "0.1"), "timed out")
	close(answer)
	d.do("wait", "--text", "Paid")

	testkit.Lacks(t, d.do("click", "a"), "not saved")
	d.awaits("snapshot", "Downloads still on their way: 1.")
	close(finish)
	d.awaits("snapshot", "Downloaded ", "slow.txt")
}

func TestMovingASessionKeepsWhatItHasAndNoMore(t *testing.T) {
	t.Parallel()
	f, desktop := newMachine(t), testkit.NewDesktop(t)
	f.setenv("TRAWL_BROWSER_ARGS", os.Getenv("TRAWL_BROWSER_ARGS")+" "+desktop.Flag)
	site, _ := newApp(t)
	other := strings.Replace(site.URL, "127.0.0.1", "localhost", 1)
	d := f.drive("dev")
	d.do("open", site.URL+"/login", "--profile", "app")
	d.do("show", other+"/login")
	d.do("eval", "localStorage.token = 'ann'")
	testkit.Contains(t, d.fails(2, "hide", "--profile", "no good"), "no name for a profile")
	testkit.Contains(t, d.do("hide"), "saved in the profile app")
	d.do("close")
	testkit.Contains(t, d.do("open", other+"/who", "--profile", "app"), "Signed in: true")
	d.do("close")

	d.do("open", site.URL+"/who#top")
	d.do("eval", "localStorage.token = 'ann'")
	testkit.Contains(t, d.do("show"), "URL: "+site.URL+"/who#top")
	testkit.Equal(t, "the token", d.do("eval", "const was = localStorage.token; localStorage.clear(); was"), "ann\n")
	d.do("hide")
	testkit.Equal(t, "the token after signing out", d.do("eval", "localStorage.token"), "undefined\n")
}

func TestAWindowThatCannotOpenLosesNoLogin(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	testkit.NewDesktop(t) // which skips the test where there is no full browser
	f.setenv("DISPLAY", filepath.Join(t.TempDir(), "none:0"))
	f.setenv("TRAWL_BROWSER_HEADLESS", "false")
	site, _ := newApp(t)
	d := f.drive("dev")
	testkit.Contains(t, d.fails(2, "open", site.URL, "--allow-private", "nope/9"), "nope/9")
	d.do("open", site.URL+"/login", "--browser-headless=true")
	d.fails(1, "show", "--browser-headless=true")
	testkit.Contains(t, d.do("open", site.URL+"/who", "--browser-headless=true"), "Signed in: true")
}

func TestTheUsersOwnBrowserLosesOnlyOurTab(t *testing.T) {
	t.Parallel()
	f := newMachine(t)
	site, _ := newApp(t)
	devTools := f.chromium()
	theirs := rod.New().Context(t.Context()).ControlURL(devTools)
	testkit.Check(t, theirs.Connect())
	testkit.Check(t, testkit.Must(theirs.Page(proto.TargetCreateTarget{})).Navigate(site.URL+"/login"))
	tabs := func() (urls []string) {
		for _, target := range testkit.Must(proto.TargetGetTargets{}.Call(theirs)).TargetInfos {
			if target.Type == proto.TargetTargetInfoTypePage {
				urls = append(urls, target.URL)
			}
		}
		return slices.Sorted(slices.Values(urls))
	}
	want := []string{"about:blank", site.URL + "/who"}
	testkit.Eventually(t, "the user has signed in", func() bool { return slices.Equal(tabs(), want) })

	f.setenv("TRAWL_BROWSER_CDP_URL", devTools)
	d := f.drive("dev")
	testkit.Contains(t, d.do("open", site.URL+"/who?ours"), "Signed in: true")
	testkit.Equal(t, "our tabs", d.do("tabs"), "1 "+site.URL+"/who?ours (current)\n")
	testkit.Contains(t, d.do("open", site.URL), "Trawl has refused: ")
	d.do("close")
	testkit.Eventually(t, "only the user's tabs are left", func() bool { return slices.Equal(tabs(), want) })
}
