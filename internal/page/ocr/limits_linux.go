package ocr

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"syscall"

	"golang.org/x/sys/unix"
)

func dieWithParent(cmd *exec.Cmd) { cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }

// impose sets the limits of a running process. It also forbids a core dump, which would hold the picture.
func (l limits) impose(pid int) error {
	seconds := uint64(l.cpu.Seconds())
	err := errors.Join(
		lowerLimit(pid, unix.RLIMIT_CORE, 0, 0),
		lowerLimit(pid, unix.RLIMIT_AS, l.memory, l.memory),
		lowerLimit(pid, unix.RLIMIT_CPU, seconds, seconds+1), // SIGXCPU at the first, which tells the cause, and SIGKILL at the second
	)
	if err != nil && !errors.Is(err, unix.ESRCH) {
		return fmt.Errorf("set its limits: %w", err)
	}
	return nil
}

// lowerLimit leaves a limit that is stricter already as it is.
func lowerLimit(pid, resource int, soft, hard uint64) error {
	var current unix.Rlimit
	if err := unix.Prlimit(pid, resource, nil, &current); err != nil {
		return err
	}
	return unix.Prlimit(pid, resource, &unix.Rlimit{Cur: min(soft, current.Cur), Max: min(hard, current.Max)}, nil)
}

func isOutOfCPU(state *os.ProcessState) bool {
	status, ok := state.Sys().(syscall.WaitStatus)
	return ok && status.Signaled() && status.Signal() == syscall.SIGXCPU
}
