//go:build unix

package testkit

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"syscall"
	"testing"
)

// diskSize is a limit only: a tmpfs takes memory for what it holds.
const diskSize = 2 << 30

// unmounter unmounts $0 when its standard input closes. The kernel closes that pipe if the test's process dies.
const unmounter = `read -r _; umount --lazy "$0"`

// A Disk is a file system that can be filled.
type Disk struct {
	t   *testing.T
	dir string
}

// MountDisk mounts a tmpfs on a temporary directory of the test, until the test ends. That takes Linux, and the right to mount.
func MountDisk(t *testing.T, dir string) (*Disk, error) {
	t.Helper()
	if runtime.GOOS != "linux" {
		return nil, errors.ErrUnsupported
	}
	d := &Disk{t, dir}
	keeper := exec.Command("/bin/sh", "-c", unmounter, dir) //nolint:noctx // it must outlive the test
	keeper.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	lifeline := Must(keeper.StdinPipe())
	Check(t, keeper.Start())
	mountErr := d.mount(fmt.Sprint("size=", diskSize))
	t.Cleanup(func() {
		_ = lifeline.Close()
		if err := keeper.Wait(); err != nil && mountErr == nil {
			t.Errorf("unmount %s: %v", dir, err)
		}
	})
	if mountErr != nil {
		return nil, mountErr
	}
	return d, nil
}

func (d *Disk) mount(options string) error {
	output, err := exec.CommandContext(d.t.Context(), "mount", "-t", "tmpfs", "-o", options, "tmpfs", d.dir).CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, output)
	}
	return nil
}

// Fill leaves no room, so that a write that needs any fails with ENOSPC. It shrinks the disk first, to spare memory.
func (d *Disk) Fill() {
	d.t.Helper()
	Eventually(d.t, "the disk shrinks", func() bool { // which fails if it has grown meanwhile
		var stat syscall.Statfs_t
		Check(d.t, syscall.Statfs(d.dir, &stat))
		used := (stat.Blocks - stat.Bfree) * uint64(stat.Bsize)
		return d.mount(fmt.Sprint("remount,size=", used+1<<20)) == nil
	})
	ballast, err := os.Create(d.ballast())
	Check(d.t, err)
	defer ballast.Close()
	for block := make([]byte, 1<<20); err == nil; {
		_, err = ballast.Write(block)
	}
	if !errors.Is(err, syscall.ENOSPC) {
		d.t.Fatalf("fill %s: %v", d.dir, err)
	}
}

// MakeRoom undoes Fill.
func (d *Disk) MakeRoom() {
	d.t.Helper()
	Check(d.t, os.Remove(d.ballast()))
	Check(d.t, d.mount(fmt.Sprint("remount,size=", diskSize)))
}

func (d *Disk) ballast() string { return filepath.Join(d.dir, "ballast") }
