//go:build unix

package browserfleet

import (
	_ "embed"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

//go:embed watchdog.sh
var watchdogScript string

// A family is a browser with all its processes. It is a process group, led by a
// shell that ends the group if this process dies. A parent-death signal would
// not do: it is Linux's alone, and reaches only a packaged browser's wrapper script.
type family struct {
	watchdog *exec.Cmd
	lifeline io.Closer
}

func startFamily(browser *exec.Cmd, profile string, confinement Confinement) (*family, error) {
	watchdog := exec.Command("/bin/sh", "-c", watchdogScript, "trawl-watchdog", profile) //nolint:noctx // it must outlive this process
	watchdog.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline, err := watchdog.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := watchdog.Start(); err != nil {
		return nil, err
	}

	f := &family{watchdog, lifeline}
	browser.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: watchdog.Process.Pid}
	if confinement.Unprivileged {
		browser.Path, err = filepath.Abs(browser.Path)
		if err != nil {
			return f, err
		}
		browser.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
		browser.Env = append(publicEnvironment(), "HOME="+profile)
		browser.Dir = profile // so that the start fails if that user cannot reach it
	}
	// Its temporary files then go with its profile, unless that would make the
	// path of its socket too long.
	const longestTempDir = 45
	if len(profile) <= longestTempDir {
		browser.Env = append(browser.Environ(), "TMPDIR="+profile)
	}
	return f, browser.Start()
}

// passPipe gives the browser its ends of the DevTools pipe, which it expects as descriptors 3 and 4.
func passPipe(browser *exec.Cmd, reads, writes *os.File) error {
	browser.ExtraFiles = []*os.File{reads, writes}
	return nil
}

func (f *family) kill() {
	// The group's id cannot have been reused, since its leader has not been reaped.
	_ = syscall.Kill(-f.watchdog.Process.Pid, syscall.SIGKILL)
	_ = f.lifeline.Close()
	_ = f.watchdog.Wait()
}
