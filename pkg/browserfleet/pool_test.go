package browserfleet_test

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// started returns the ids of the browsers that a pool has logged starting.
func started(log *testkit.Buffer) (pids []int) {
	for _, m := range regexp.MustCompile(`browser started.* pid=(\d+)`).FindAllStringSubmatch(log.String(), -1) {
		pids = append(pids, testkit.Must(strconv.Atoi(m[1])))
	}
	return pids
}

func TestSessionsShareABrowserAndNothingElse(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": `<body><script>
		document.write("saw [" + document.cookie + (localStorage.mark ?? "") + "]"); document.cookie = "a=b"; localStorage.mark = "!"</script>`})
	logger, log := testkit.Logger(t)
	pool := newPool(t, browserfleet.Config{Size: 2, AcquireTimeout: 50 * time.Millisecond, Logger: logger})
	testkit.Equal(t, "browsers before the first session", started(log), nil)

	first := open(t, pool, site.URL, browserfleet.SessionOptions{})
	testkit.Check(t, first.Navigate(t.Context(), site.URL))
	first.waitFor("saw [a=b!]")
	open(t, pool, site.URL, browserfleet.SessionOptions{}).waitFor("saw []")

	if _, err := pool.Acquire(t.Context(), fenced(t, browserfleet.SessionOptions{})); !errors.Is(err, browserfleet.ErrBusy) {
		t.Errorf("a third session: got %v, want ErrBusy", err)
	}
	first.Close()
	open(t, pool, site.URL, browserfleet.SessionOptions{}).waitFor("saw []")
	testkit.Equal(t, "browsers", len(started(log)), 1)

	family := testkit.Descendants(started(log)[0])
	profile := regexp.MustCompile(`--user-data-dir=(\S+)`).FindStringSubmatch(testkit.Must(family[0].Cmdline()))[1]
	pool.Close()
	testkit.AwaitExit(t, family)
	if _, err := os.Stat(profile); err == nil {
		t.Errorf("%s is left behind", profile)
	}
}

func TestACrashedBrowserIsReplaced(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	logger, log := testkit.Logger(t)
	pool := newPool(t, browserfleet.Config{Logger: logger})
	victim := open(t, pool, site.URL, browserfleet.SessionOptions{})

	family := testkit.Descendants(started(log)[0])
	for _, p := range family {
		_ = p.Kill() // it may have gone with its parent
	}
	testkit.AwaitExit(t, family)
	if _, err := victim.Snapshot(t.Context()); !errors.Is(err, browserfleet.ErrCrashed) {
		t.Errorf("got %v, want ErrCrashed", err)
	}
	open(t, pool, site.URL, browserfleet.SessionOptions{}).waitFor("fine")
	testkit.Equal(t, "browsers", len(started(log)), 2)
}

func TestASessionKeepsItsProxyThroughABrowserThatDiesAsItOpens(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	logger, log := testkit.Logger(t)
	pool := newPool(t, browserfleet.Config{Logger: logger})
	open(t, pool, site.URL, browserfleet.SessionOptions{}).Close()

	// Frozen, it cannot be seen to be dead before it is asked for a session.
	family := testkit.Descendants(started(log)[0])
	for _, p := range family { // the first may be only a launcher script
		_ = p.Suspend() // some are short-lived
	}
	time.AfterFunc(time.Second, func() {
		for _, p := range family {
			_ = p.Kill() // it may have gone with its parent
		}
	})
	var cuts atomic.Int32
	session := open(t, pool, site.URL, browserfleet.SessionOptions{CutOff: func() { cuts.Add(1) }})
	testkit.Equal(t, "browsers and cuts", []int{len(started(log)), int(cuts.Load())}, []int{2, 0})
	session.Close()
	testkit.Equal(t, "cuts at the end", cuts.Load(), 1)
}

func TestABrowserBehindALauncherScriptIsStoppedWithIt(t *testing.T) {
	t.Setenv("CHROME_BIN", testkit.Browser(t))
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	logger, log := testkit.Logger(t)
	pool := browserfleet.NewPool(browserfleet.Config{Bin: "testdata/launcher-script", Logger: logger})
	t.Cleanup(pool.Close)
	open(t, pool, site.URL, browserfleet.SessionOptions{}).Close()

	// The script dies alone, and the browser that it has started runs on.
	first := testkit.Descendants(started(log)[0])
	testkit.Check(t, first[0].Kill())
	testkit.Eventually(t, "a second browser starts", func() bool {
		open(t, pool, site.URL, browserfleet.SessionOptions{}).Close()
		return len(started(log)) > 1
	})
	testkit.AwaitExit(t, first)

	second := testkit.Descendants(started(log)[1])
	pool.Close()
	testkit.AwaitExit(t, second)
}

func TestAGrownBrowserIsReplacedOnceItsSessionsEnd(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	logger, log := testkit.Logger(t)
	pool := newPool(t, browserfleet.Config{MaxMemory: 1, Logger: logger})
	lasting := open(t, pool, site.URL, browserfleet.SessionOptions{})
	family := testkit.Descendants(started(log)[0])

	// A browser that is too busy to be measured is measured the next time.
	testkit.Eventually(t, "a second browser starts", func() bool {
		open(t, pool, site.URL, browserfleet.SessionOptions{}).Close()
		return len(started(log)) > 1
	})
	testkit.Contains(t, log.String(), "it has grown")
	lasting.waitFor("fine")
	lasting.Close()
	testkit.AwaitExit(t, family)
}

func TestLaunchFailuresSayWhy(t *testing.T) {
	t.Parallel()
	broken := filepath.Join(t.TempDir(), "missing")
	for bin, want := range map[string]string{
		broken: "no such file", "/bin/sh": "it exited, saying", "testdata/unsandboxed-browser": "set TRAWL_BROWSER_SANDBOX=preferred",
	} {
		pool := browserfleet.NewPool(browserfleet.Config{Bin: bin})
		_, err := pool.Acquire(t.Context(), fenced(t, browserfleet.SessionOptions{}))
		testkit.Fails(t, err, bin, want)
		pool.Close()
	}
}

func TestArgumentsReachTheBrowser(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "fine"})
	open(t, newPool(t, browserfleet.Config{Args: []string{"--user-agent=Custom agent"}}), site.URL, browserfleet.SessionOptions{})
	testkit.Equal(t, "user agent", site.Hits()[0].Header.Get("User-Agent"), "Custom agent")
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("PATH", dir)
	for _, name := range []string{"microsoft-edge", "brave-browser", "chromium", "google-chrome", "chromium-headless-shell"} {
		path := filepath.Join(dir, name)
		testkit.Check(t, os.WriteFile(path, nil, 0o700))
		testkit.Equal(t, "the best so far", testkit.Must(browserfleet.Find(false)), path)
	}
	testkit.Equal(t, "for a window", testkit.Must(browserfleet.Find(true)), filepath.Join(dir, "google-chrome"))
}
