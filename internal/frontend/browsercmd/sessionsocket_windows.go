package browsercmd

import (
	"os"
	"syscall"

	"golang.org/x/sys/windows"
)

// detached keeps a process from the console's signals.
func detached() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{CreationFlags: windows.DETACHED_PROCESS | windows.CREATE_NEW_PROCESS_GROUP}
}

func shortTempDir() string { return os.TempDir() }

// makePrivateDir relies on the user's profile, whose directories are their own.
func makePrivateDir(dir string) error { return os.MkdirAll(dir, 0o700) }
