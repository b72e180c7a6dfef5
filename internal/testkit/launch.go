//go:build unix

package testkit

import (
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// groupLeader runs its arguments, and kills its whole process group when its
// standard input closes. The kernel closes that pipe if the test process dies.
const groupLeader = `"$@" & read -r _; kill -KILL 0`

// StartBrowser starts a browser that Trawl does not own, and returns its DevTools
// address. It runs until stop is called or the test ends.
//
// The browser gets a process group of its own. Its executable may be a launcher
// script that does not exec, and killing only that would leave the browser running.
func StartBrowser(t *testing.T, args ...string) (devTools string, stop func()) {
	t.Helper()
	var output Buffer
	args = append([]string{"-c", groupLeader, "test-browser", Browser(t)}, args...)
	leader := exec.Command("/bin/sh", args...) //nolint:noctx // stop ends the whole group
	leader.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	leader.Stderr = &output
	lifeline := Must(leader.StdinPipe())
	Check(t, leader.Start())

	stop = sync.OnceFunc(func() {
		family := Descendants(leader.Process.Pid)
		_ = lifeline.Close()
		_ = leader.Wait() // it has killed itself
		AwaitExit(t, family)
	})
	t.Cleanup(stop)

	Eventually(t, "the browser listens", func() (listens bool) {
		_, rest, _ := strings.Cut(output.String(), "DevTools listening on ")
		devTools, _, listens = strings.Cut(rest, "\n")
		return listens
	})
	return strings.TrimSpace(devTools), stop
}
