// Package cputime owns timing a benchmark by processor time, which a busy machine hardly changes.
package cputime

import (
	"os"
	"testing"

	"github.com/shirou/gopsutil/v4/process"
)

// Report starts counting the process's time, the garbage collector's included.
// The function that it returns reports that as cpu-ms/op.
func Report(b *testing.B) (stop func()) {
	b.Helper()
	start := seconds(b)
	return func() { b.ReportMetric(1000*(seconds(b)-start)/float64(b.N), "cpu-ms/op") }
}

func seconds(b *testing.B) float64 {
	b.Helper()
	times, err := (&process.Process{Pid: int32(os.Getpid())}).Times()
	if err != nil {
		b.Fatal(err)
	}
	return times.User + times.System
}
