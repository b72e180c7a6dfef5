// Extract measures what recipes save, and what they get wrong, by driving the
// built command line over real sites and a generated shop.
//
//	make build && TRAWL_CORPORA=DIR go run ./bench/extract [sites] [crawl] [labels] [shop] [redesign] [filter]
//
// DIR holds the folder sites. Everything is served on loopback. The model is a
// stand-in that answers with each page's labels, so the figures say how well
// recipes generalise from right examples, and nothing of how well a model reads.
// The exit status is 1 when a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
)

// A bench holds what all the parts share.
type bench struct {
	harness.Report
	trawl       string
	corpora     string
	scratch     string
	pages       int
	concurrency int
	orders      int
	latency     time.Duration
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}, corpora: corpora.Root()}
	flag.StringVar(&b.trawl, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.pages, "pages", 5000, "pages in the shop")
	flag.IntVar(&b.concurrency, "concurrency", 8, "pages fetched at once")
	flag.IntVar(&b.orders, "orders", 5, "orders of the pages, for crawl and filter")
	flag.DurationVar(&b.latency, "latency", 100*time.Millisecond, "how long the stand-in takes to answer")
	flag.Parse()
	harness.Main("extract", b.run)
}

func (b *bench) run(ctx context.Context, scratch string) error {
	if _, err := os.Stat(b.trawl); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	b.scratch = scratch
	b.Say("The model is a stand-in that answers with each page's labels.")
	return b.Run(ctx, flag.Args(),
		harness.Part{Name: "sites", Run: b.sites},
		harness.Part{Name: "crawl", Run: b.crawlSites},
		harness.Part{Name: "labels", Run: b.labels},
		harness.Part{Name: "shop", Run: b.shop},
		harness.Part{Name: "redesign", Run: b.redesign},
		harness.Part{Name: "filter", Run: b.filter},
	)
}
