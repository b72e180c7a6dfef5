//go:build linux

// Fleet measures a fleet of separate processes, on real NATS, Redis and Chromium.
//
//	make build && go run ./bench/fleet [fairness] [pacing] [scale] [browser] [snapshot] [rows]
//
// Its sites are addresses in 127.0.0.0/8 that it serves itself. Each target is a
// ratio or a bound within one run, and the exit status is 1 when one is missed.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
)

// A bench holds what all the parts share.
type bench struct {
	out          io.Writer
	bin, scratch string
	urls, tasks  int
	crawl        bool
	missed       []error
}

func main() {
	b := &bench{out: os.Stdout}
	flag.StringVar(&b.bin, "bin", "bin", "the directory of the built programs")
	flag.IntVar(&b.urls, "urls", 1_000_000, "URLs in the larger run of scale; the smaller has a tenth")
	flag.BoolVar(&b.crawl, "crawl", false, "have scale find its URLs by links, and not in a list")
	flag.IntVar(&b.tasks, "tasks", 1000, "tasks in browser")
	flag.Parse()

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	err := b.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "fleet:", err)
		os.Exit(1)
	}
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if _, err := os.Stat(filepath.Join(b.bin, "trawl")); err != nil {
		return fmt.Errorf("%w; run make build first", err)
	}
	if b.bin, err = filepath.Abs(b.bin); err != nil {
		return err
	}
	if out, err := exec.CommandContext(ctx, "go", "build", "-C", "tools", "-o", b.bin, "github.com/nats-io/nats-server/v2").CombinedOutput(); err != nil {
		return fmt.Errorf("build nats-server: %w\n%s", err, out)
	}
	if b.scratch, err = os.MkdirTemp("", "bench"); err != nil {
		return err
	}
	defer os.RemoveAll(b.scratch)

	parts := map[string]func(context.Context) error{
		"fairness": b.fairness, "pacing": b.pacing, "scale": b.scale, "browser": b.browser, "snapshot": b.snapshot, "rows": b.rows,
	}
	if len(names) == 0 {
		names = []string{"fairness", "pacing", "scale", "browser", "snapshot", "rows"}
	}
	for _, name := range names {
		if parts[name] == nil {
			return fmt.Errorf("there is no part named %q; choose from fairness, pacing, scale, browser, snapshot and rows", name)
		}
		b.say("\n== %s", name)
		if err := parts[name](ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return errors.Join(b.missed...)
}

func (b *bench) say(format string, args ...any) { fmt.Fprintf(b.out, format+"\n", args...) }

// want prints a finding, records it if it misses its target, and goes on.
func (b *bench) want(met bool, format string, args ...any) {
	if b.say(format, args...); !met {
		b.missed = append(b.missed, fmt.Errorf("missed: "+format, args...))
	}
}
