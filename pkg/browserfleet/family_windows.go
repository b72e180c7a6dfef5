package browserfleet

import (
	"errors"
	"os/exec"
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
	if err = errors.Join(err, assignErr); err != nil {
		return f, errors.Join(err, browser.Process.Kill())
	}
	return f, nil
}

func (f *family) kill() { _ = windows.CloseHandle(f.job) }
