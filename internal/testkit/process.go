package testkit

import (
	"slices"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
)

// Descendants returns a process that the test started, and all below it.
func Descendants(pid int) []*process.Process {
	family := []*process.Process{Must(process.NewProcess(int32(pid)))}
	children := map[int32][]*process.Process{}
	for _, p := range Must(process.Processes()) {
		if parent, err := p.Ppid(); err == nil {
			children[parent] = append(children[parent], p)
		}
	}
	for i := 0; i < len(family); i++ {
		family = append(family, children[family[i].Pid]...)
	}
	return family
}

// AwaitExit waits until none of the processes runs.
func AwaitExit(t *testing.T, processes []*process.Process) {
	t.Helper()
	Eventually(t, "the processes have exited", func() bool {
		return !slices.ContainsFunc(processes, func(p *process.Process) bool {
			running, _ := p.IsRunning()
			status, _ := p.Status()
			return running && !slices.Contains(status, process.Zombie)
		})
	})
}
