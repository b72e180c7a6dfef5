// Trawl runs jobs on a fleet, or on one that it starts in its own process.
package main

import (
	"os"
	"runtime"

	"github.com/trawlfleet/trawl/internal/frontend/cli"
)

// ballastBytes is how much more garbage may gather between collections. A crawl keeps little and allocates
// fast, so the collector would otherwise run every few dozen pages. A higher GOGC would cost a large heap far more.
const ballastBytes = 8 << 20

func main() {
	if os.Getenv("GOGC") == "" && os.Getenv("GOMEMLIMIT") == "" {
		ballast := make([]byte, ballastBytes) // it counts as live, but is never written, and so takes no memory itself
		defer runtime.KeepAlive(ballast)
	}
	cli.Main(cli.Trawl)
}
