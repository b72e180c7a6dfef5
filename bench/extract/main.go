// Extract measures what recipes save, and what they get wrong, by driving the
// built command line over real sites and a generated shop.
//
//	make build && TRAWL_CORPORA=DIR go run ./bench/extract [sites] [shop] [redesign]
//
// DIR holds the folder sites. Everything is served on loopback. The model is a
// stand-in that answers with each page's labels, so the figures say how well
// recipes generalise from right examples, and nothing of how well a model reads.
// The exit status is 1 when a target is missed.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"time"
)

// A bench holds what all the parts share.
type bench struct {
	out         io.Writer
	trawl       string
	corpora     string
	scratch     string
	pages       int
	concurrency int
	latency     time.Duration
	missed      []error
}

func main() {
	b := &bench{out: os.Stdout, corpora: cmp.Or(os.Getenv("TRAWL_CORPORA"), "../shared/corpora")}
	flag.StringVar(&b.trawl, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.pages, "pages", 5000, "pages in the shop")
	flag.IntVar(&b.concurrency, "concurrency", 8, "pages fetched at once")
	flag.DurationVar(&b.latency, "latency", 100*time.Millisecond, "how long the stand-in takes to answer")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "extract:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if _, err := os.Stat(b.trawl); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	if b.scratch, err = os.MkdirTemp("", "trawl-bench-"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	parts := map[string]func(context.Context) error{"sites": b.sites, "shop": b.shop, "redesign": b.redesign}
	if len(names) == 0 {
		names = []string{"sites", "shop", "redesign"}
	}
	fmt.Fprintln(b.out, "The model is a stand-in that answers with each page's labels.")
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part named %q; choose from sites, shop and redesign", name)
		}
		fmt.Fprintln(b.out)
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return errors.Join(b.missed...)
}

// want records a target, and goes on if it was missed.
func (b *bench) want(met bool, format string, args ...any) {
	if !met {
		b.missed = append(b.missed, fmt.Errorf("missed: "+format, args...))
	}
}
