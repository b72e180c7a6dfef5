package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"golang.org/x/sys/unix"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// A Cost is what a whole tree of processes has used.
type Cost struct {
	CPU, Wall time.Duration
	Memory    int64 // the peak, in bytes
}

// MedianCost returns the median of each figure of some costs.
func MedianCost(costs []Cost) Cost {
	var cpu, wall []time.Duration
	var memory []int64
	for _, c := range costs {
		cpu, wall, memory = append(cpu, c.CPU), append(wall, c.Wall), append(memory, c.Memory)
	}
	return Cost{Median(cpu), Median(wall), Median(memory)}
}

// AdoptOrphans makes this process the heir of every process below it, so that a
// browser that outlives its parent is still counted.
func AdoptOrphans() error { return unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) }

// Measure returns the cost of the processes that run starts. There may be no others.
func Measure(run func() error) (c Cost, err error) {
	before := childrenCPU()
	stopWatching := stopwatch.Go(context.Background(), func(ctx context.Context) { c.Memory = watchMemory(ctx.Done()) })
	began := time.Now()
	err = run()
	wall := time.Since(began)
	stopWatching()
	err = errors.Join(err, reap())
	c.CPU, c.Wall = childrenCPU()-before, wall
	return c, err
}

// childrenCPU returns the time of all the processes that have been waited for.
func childrenCPU() time.Duration {
	var usage unix.Rusage
	_ = unix.Getrusage(unix.RUSAGE_CHILDREN, &usage) // the arguments are sound
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// reap waits for the orphans.
func reap() error {
	const patience = 10 * time.Second
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); {
		switch pid, err := unix.Wait4(-1, nil, unix.WNOHANG, nil); {
		case errors.Is(err, unix.ECHILD):
			return nil
		case pid <= 0:
			time.Sleep(10 * time.Millisecond)
		}
	}
	return fmt.Errorf("the processes %v are still there after %s", childrenOf("self"), patience)
}

// watchMemory returns the most that the processes below this one have held at
// once. It takes a twentieth of one core, so a large tree is sampled less often.
func watchMemory(done <-chan struct{}) (peak int64) {
	for {
		began := time.Now()
		peak = max(peak, memoryBelow("self"))
		select {
		case <-done:
			return peak
		case <-time.After(min(max(20*time.Since(began), 10*time.Millisecond), 500*time.Millisecond)):
		}
	}
}

// memoryBelow sums proportional set sizes, in which a page that a browser's processes share counts once.
func memoryBelow(pid string) (sum int64) {
	for _, child := range childrenOf(pid) {
		rollup, _ := os.ReadFile(filepath.Join("/proc", child, "smaps_rollup")) // it may have ended
		if _, rest, ok := bytes.Cut(rollup, []byte("\nPss:")); ok {
			kilobytes, _ := strconv.ParseInt(string(bytes.Fields(rest)[0]), 10, 64) // digits
			sum += kilobytes << 10
		}
		sum += memoryBelow(child)
	}
	return sum
}

func childrenOf(pid string) (children []string) {
	lists, _ := filepath.Glob(filepath.Join("/proc", pid, "task", "*", "children")) // the pattern is sound
	for _, list := range lists {
		pids, _ := os.ReadFile(list) // the thread may have ended
		for child := range bytes.FieldsSeq(pids) {
			children = append(children, string(child))
		}
	}
	return children
}
