// Api measures POST /v2/scrape of the built `trawl serve`: what it adds to a fetch, many callers
// at once, memory and the list of jobs after many calls, and what recipes save.
//
//	make build && go run ./bench/api [latency] [callers] [recipes] [growth]
//
// Everything is served on loopback, and the store syncs every write, as it does by default.
// The exit status is 1 when a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// A bench holds what all the parts share.
type bench struct {
	harness.Report
	trawl   string
	scratch string
	calls   int
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.trawl, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.calls, "calls", 100_000, "calls in the part growth")
	flag.Parse()
	harness.Main("api", b.run)
}

func (b *bench) run(ctx context.Context, scratch string) error {
	if _, err := os.Stat(b.trawl); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	b.scratch = scratch
	return b.Run(ctx, flag.Args(),
		harness.Part{Name: "latency", Run: b.withRig(b.latency)},
		harness.Part{Name: "callers", Run: b.withRig(b.callers)},
		harness.Part{Name: "recipes", Run: b.withRig(b.recipes)},
		harness.Part{Name: "growth", Run: b.withRig(b.growth)},
	)
}
