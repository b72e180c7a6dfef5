package main

import (
	"runtime/debug"
	"runtime/metrics"
	"time"
)

const (
	// leastGarbage is how much may always gather between two collections. A crawl keeps little
	// and allocates fast, so the collector would otherwise run every few dozen pages.
	leastGarbage = 28 << 20
	// snugBytes is the memory within which the program stays for as long as what is live leaves room.
	snugBytes    = 176 << 20
	paceInterval = 50 * time.Millisecond
)

// paceCollector lets as much garbage gather as the collector has to scan, for as long as the program runs.
// By default it is as much as is live. That counts the embedded NATS server's pool of buffers, which
// takes no scanning, and which grows with the time between collections.
func paceCollector() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	var percent int
	var limit int64
	for ; ; time.Sleep(paceInterval) {
		metrics.Read(samples)
		live, scanned := samples[0].Value.Uint64(), samples[1].Value.Uint64()
		if next := garbagePercent(live, scanned); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
		if next := memoryLimit(live, scanned); next != limit {
			limit = next
			debug.SetMemoryLimit(limit)
		}
	}
}

// memoryLimit has freed memory returned to the system at once.
// It rises with what is live, so that a large heap is not collected without end.
func memoryLimit(live, scanned uint64) int64 {
	const runtimeBytes, step = 24 << 20, 8 << 20
	needed := live + max(scanned/2, live/8) + runtimeBytes
	return int64(max(needed/step*step+step, snugBytes))
}

// garbagePercent goes in steps of ten, since each change stops the program for a moment.
func garbagePercent(live, scanned uint64) int {
	const leastLive = 8 << 20 // before the first collection, none is known
	percent := 100 * max(leastGarbage, min(scanned, live)) / max(live, leastLive)
	return max(int(percent)/10*10, 10)
}
