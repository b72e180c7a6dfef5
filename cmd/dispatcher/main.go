// Dispatcher takes jobs from trawl.submit, releases their tasks, and publishes their summaries.
package main

import (
	"os"
	"runtime/debug"

	"github.com/trawlfleet/trawl/internal/frontend/cli"
)

func main() {
	// Its heap is mostly the frontier, which the collector's default would double.
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50)
	}
	cli.Main(cli.Dispatcher)
}
