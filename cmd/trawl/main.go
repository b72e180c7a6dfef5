// Trawl runs jobs on a fleet, or on one that it starts in its own process.
package main

import (
	"os"

	"github.com/trawlfleet/trawl/internal/frontend/cli"
)

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		go paceCollector()
	}
	cli.Main(cli.Trawl)
}
