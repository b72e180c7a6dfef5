package e2e

import (
	"bufio"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestAClosedPipeEndsACommandQuietly(t *testing.T) {
	t.Parallel()
	pages := testkit.Star(300, strings.Repeat("<p>a long page</p>", 200))
	pages["/300"] = "hang" // so that the job cannot end by itself
	site := testkit.NewSite(t, pages)
	var stderr testkit.Buffer
	f := newMachine(t)
	cmd := exec.CommandContext(t.Context(), filepath.Join(bin, "trawl"), "crawl", site.URL, "--id", "docs", "--nav-timeout", "1h")
	cmd.Env, cmd.Stderr = f.env, &stderr
	stdout := testkit.Must(cmd.StdoutPipe())
	testkit.Check(t, cmd.Start())
	testkit.Contains(t, testkit.Must(bufio.NewReader(stdout).ReadString('\n')), site.URL)
	testkit.Check(t, stdout.Close())
	testkit.Check(t, cmd.Wait())
	testkit.Equal(t, "standard error", stderr.String(), "")
	testkit.Contains(t, f.start("trawl", "status", "docs", "--json").exits(0).stdout.String(), `"status":"canceled"`)
}

func TestColorIsForATerminalThatWantsIt(t *testing.T) {
	t.Parallel()
	site := testkit.NewSite(t, testkit.Pages{"/": "x"})
	for env, want := range map[string]bool{"TERM=xterm": true, "TERM=xterm NO_COLOR=1": false, "TERM=dumb": false} {
		f := newMachine(t)
		f.env = append(f.env, strings.Fields(env)...)
		term := f.atTerminal("scrape", site.URL)
		testkit.Check(t, term.cmd.Wait())
		testkit.Eventually(t, "the summary is shown", func() bool { return strings.Contains(term.screen.String(), "1 done.") })
		testkit.Equal(t, "color with "+env, strings.Contains(term.screen.String(), "\x1b[32m"), want)
	}
}
