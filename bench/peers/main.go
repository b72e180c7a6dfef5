//go:build linux

// Peers measures Trawl beside other tools, which do the same work on the same
// sites in the same run.
//
//	make build && go run ./bench/peers [map] [crawl] [recipe] [render] [agent] [cold]
//
// The peers and the two manuals that they crawl are installed into the user's
// cache directory on first use, with pip, npm, cargo and apt-get. Everything is
// served on loopback. The exit status is 1 when a target is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// concurrency is how many requests each crawler has open at once.
const concurrency = "16"

// A bench holds what all the parts share.
type bench struct {
	harness.Report
	cache
	trawl, scratch string
	runs, pages    int
	only           string
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.trawl, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.runs, "runs", 3, "runs of each contender, of which the median counts")
	flag.IntVar(&b.pages, "pages", 200, "pages in render")
	flag.StringVar(&b.only, "only", "", "run just the contenders whose names match this `regexp`, beside Trawl")
	flag.Parse()
	harness.Main("peers", b.run)
}

func (b *bench) run(ctx context.Context, scratch string) (err error) {
	if b.runs < 1 || b.pages < 1 || b.pages > 1000 {
		return errors.New("-runs must be at least 1, and -pages from 1 to 1000")
	}
	if _, err := os.Stat(b.trawl); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	b.trawl, err = filepath.Abs(b.trawl)
	if err != nil {
		return err
	}
	b.Cache, err = harness.OpenCache()
	if err != nil {
		return err
	}
	if err := harness.AdoptOrphans(); err != nil {
		return err
	}
	b.scratch = scratch
	return b.Run(ctx, flag.Args(),
		harness.Part{Name: "map", Run: b.mapManuals},
		harness.Part{Name: "crawl", Run: b.crawlManuals},
		harness.Part{Name: "recipe", Run: b.extractShop},
		harness.Part{Name: "render", Run: b.render},
		harness.Part{Name: "agent", Run: b.agent},
		harness.Part{Name: "cold", Run: b.coldScrape},
	)
}
