//go:build unix

package browsercmd

import (
	"fmt"
	"os"
	"syscall"
)

// detached keeps a process from the terminal's signals.
func detached() *syscall.SysProcAttr { return &syscall.SysProcAttr{Setsid: true} }

// shortTempDir passes over TMPDIR, which may be long, and differ from shell to shell.
func shortTempDir() string { return "/tmp" }

// makePrivateDir refuses a directory that another user has made, or could enter.
func makePrivateDir(dir string) error {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return fmt.Errorf("%w; set TRAWL_DATA_DIR to a directory that can be written", err)
	}
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); !ok || int(owner.Uid) != os.Getuid() || !info.IsDir() || info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s must be a directory of your own with mode 700, "+
			"since whoever can enter it can drive the browser; remove it", dir)
	}
	return nil
}
