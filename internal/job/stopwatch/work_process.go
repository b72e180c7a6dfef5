package stopwatch

import (
	"os"
	"time"

	"github.com/shirou/gopsutil/v4/process"
)

// startProcessClock returns a function that tells the most processor time that
// one thread can have used since: all of the process's, or else all the time that has passed.
func startProcessClock() func() time.Duration {
	began := time.Now()
	start, hasStart := processTime()
	return func() time.Duration {
		now, hasNow := processTime()
		if !hasStart || !hasNow {
			return time.Since(began)
		}
		return min(now-start, time.Since(began))
	}
}

func processTime() (used time.Duration, ok bool) {
	self := process.Process{Pid: int32(os.Getpid())}
	times, err := self.Times()
	if err != nil {
		return 0, false
	}
	return time.Duration((times.User + times.System) * float64(time.Second)), true
}
