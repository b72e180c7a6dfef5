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
	paceInterval = 50 * time.Millisecond
)

// paceCollector lets as much garbage gather as the collector has to scan, for as long as the program runs.
// By default it is as much as is live. That counts the embedded NATS server's pool of buffers, which
// takes no scanning, and which grows with the time between collections.
func paceCollector() {
	samples := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/total:bytes"}}
	for percent := 0; ; time.Sleep(paceInterval) {
		metrics.Read(samples)
		if next := garbagePercent(samples[0].Value.Uint64(), samples[1].Value.Uint64()); next != percent {
			percent = next
			debug.SetGCPercent(percent)
		}
	}
}

// garbagePercent goes in steps of ten, since each change stops the program for a moment.
func garbagePercent(live, scanned uint64) int {
	const leastLive = 8 << 20 // before the first collection, none is known
	percent := 100 * max(leastGarbage, min(scanned, live)) / max(live, leastLive)
	return max(int(percent)/10*10, 10)
}
