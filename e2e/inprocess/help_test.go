package inprocess

import (
	"regexp"
	"strings"
	"testing"

	"github.com/trawlfleet/trawl/internal/testkit"
)

func TestEveryCommandsHelpHasAnExampleOfIt(t *testing.T) {
	t.Parallel()
	u, listed := newUser(t), regexp.MustCompile(`(?m)^  (\S+)`)
	section := func(help, title string) string {
		_, rest, _ := strings.Cut(help, "\n"+title+":\n")
		body, _, _ := strings.Cut(rest, "\n\n")
		return body
	}
	var visit func(command string)
	visit = func(command string) {
		help := u.run(0, append(strings.Fields(command)[1:], "--help")...).stdout.String()
		if !strings.Contains(section(help, "Examples"), command) {
			t.Errorf("`%s --help` has no example of it", command)
		}
		for _, m := range listed.FindAllStringSubmatch(section(help, "Available Commands"), -1) {
			visit(command + " " + m[1])
		}
	}
	visit("trawl")
}

func TestCompletion(t *testing.T) {
	t.Parallel()
	u := newUser(t)
	u.run(0, "scrape", testkit.NewSite(t, testkit.Pages{"/": "x"}).URL, "--id", "first")
	for line, want := range map[string]string{"browser scr": "screenshot", "crawl --render ": "never", "crawl --inc": "--include", "results ": "first"} {
		testkit.Contains(t, u.run(0, append([]string{"__complete"}, strings.Split(line, " ")...)...).stdout.String(), want)
	}
	for _, shell := range []string{"bash", "zsh", "fish", "powershell"} {
		testkit.Contains(t, u.run(0, "completion", shell).stdout.String(), "__complete")
	}
}
