// Package memory owns the measure of how much memory a process holds.
package memory

import (
	"context"

	"github.com/shirou/gopsutil/v4/process"
)

// Bytes returns the resident size of a process, or 0 if it has gone.
func Bytes(ctx context.Context, pid int) int64 {
	info, err := (&process.Process{Pid: int32(pid)}).MemoryInfoWithContext(ctx)
	if err != nil {
		return 0
	}
	return int64(info.RSS)
}
