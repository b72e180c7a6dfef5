//go:build linux

// Fleet measures a fleet of separate processes, on real NATS, Redis and Chromium.
//
//	make build && go run ./bench/fleet [linear] [fairness] [admission] [pacing] [scale] [shards]
//		[frontier] [embedded] [browser] [snapshot] [rows]
//
// Its sites are addresses in 127.0.0.0/8 that it serves itself. Each target is a
// ratio or a bound within one run, and the exit status is 1 when one is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// fleetPrograms are those whose cost counts.
var fleetPrograms = []string{"dispatcher", "mapper", "nats-server", "redis-server"}

// A bench holds what all the parts share.
type bench struct {
	harness.Report
	bin, scratch   string
	urls, tasks    int
	waiting, pages int
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.bin, "bin", "bin", "the directory of the built programs")
	flag.IntVar(&b.urls, "urls", 1_000_000, "URLs in admission, and in the larger run of scale; the smaller has a tenth")
	flag.IntVar(&b.waiting, "waiting", 10_000_000, "URLs in frontier")
	flag.IntVar(&b.pages, "pages", 200_000, "pages in embedded")
	flag.IntVar(&b.tasks, "tasks", 1000, "tasks in browser")
	flag.Parse()
	harness.Main("fleet", b.run)
}

func (b *bench) run(ctx context.Context, scratch string) (err error) {
	if _, err := os.Stat(filepath.Join(b.bin, "trawl")); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	b.bin, err = filepath.Abs(b.bin)
	if err != nil {
		return err
	}
	build := exec.CommandContext(ctx, "go", "build", "-C", "tools", "-o", b.bin, "github.com/nats-io/nats-server/v2")
	if out, err := build.CombinedOutput(); err != nil {
		return fmt.Errorf("build nats-server: %w\n%s", err, out)
	}
	b.scratch = scratch
	return b.Run(ctx, flag.Args(),
		harness.Part{Name: "linear", Run: b.linear},
		harness.Part{Name: "fairness", Run: b.fairness},
		harness.Part{Name: "admission", Run: b.admission},
		harness.Part{Name: "pacing", Run: b.pacing},
		harness.Part{Name: "scale", Run: b.scale},
		harness.Part{Name: "shards", Run: b.shards},
		harness.Part{Name: "frontier", Run: b.frontier},
		harness.Part{Name: "embedded", Run: b.embedded},
		harness.Part{Name: "browser", Run: b.browser},
		harness.Part{Name: "snapshot", Run: b.snapshot},
		harness.Part{Name: "rows", Run: b.rows},
	)
}
