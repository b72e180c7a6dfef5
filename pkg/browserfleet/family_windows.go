package browserfleet

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"unsafe"

	"golang.org/x/sys/windows"
)

// A family is a browser with all its processes. It is a job object, which
// Windows ends when the last handle to it closes, as it does if this process dies.
type family struct{ job windows.Handle }

func startFamily(browser *exec.Cmd, _ string, _ Confinement) (*family, error) {
	job, err := windows.CreateJobObject(nil, nil)
	if err != nil {
		return nil, err
	}
	f := &family{job}
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	limits.BasicLimitInformation.LimitFlags = windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE
	if _, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
		uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits))); err != nil {
		return f, err
	}
	if err := browser.Start(); err != nil {
		return f, err
	}
	var assignErr error
	err = browser.Process.WithHandle(func(handle uintptr) {
		assignErr = windows.AssignProcessToJobObject(job, windows.Handle(handle))
	})
	err = errors.Join(err, assignErr)
	if err != nil {
		return f, errors.Join(err, browser.Process.Kill())
	}
	return f, nil
}

// passPipe gives the browser its ends of the DevTools pipe. It inherits the two handles, and a flag tells it their numbers.
func passPipe(browser *exec.Cmd, reads, writes *os.File) error {
	handles := []syscall.Handle{syscall.Handle(reads.Fd()), syscall.Handle(writes.Fd())}
	for _, handle := range handles {
		if err := syscall.SetHandleInformation(handle, syscall.HANDLE_FLAG_INHERIT, syscall.HANDLE_FLAG_INHERIT); err != nil {
			return err
		}
	}
	browser.SysProcAttr = &syscall.SysProcAttr{AdditionalInheritedHandles: handles}
	browser.Args = append(browser.Args, fmt.Sprintf("--remote-debugging-io-pipes=%d,%d", handles[0], handles[1]))
	return nil
}

func (f *family) kill() { _ = windows.CloseHandle(f.job) }
