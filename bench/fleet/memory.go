//go:build linux

package main

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// frontier has a crawl find far more URLs than it fetches, and stops it once they all wait.
func (b *bench) frontier(ctx context.Context) error {
	const mostLinksOnAPage = 2000
	w := &web{linked: b.waiting/scaleHosts + 20, fanOut: mostLinksOnAPage}
	r, roles, err := b.startCrawl(ctx, w, []string{"dispatcher", "mapper"})
	if err != nil {
		return err
	}
	defer r.close()
	for began, tenth := time.Now(), 1; tenth <= 10; {
		summary, err := r.status(ctx, "large")
		if err == nil {
			err = stopwatch.Sleep(ctx, time.Second)
		}
		if err != nil {
			return err
		}
		if summary.Open >= tenth*b.waiting/10 {
			b.Say("%9d URLs wait after %4.0f s. The dispatcher has %4d MB on disk, and has peaked at %d MB; NATS at %d", summary.Open,
				time.Since(began).Seconds(), megabytes(sizeOf(r.dataDir())), megabytes(roles[0].peakSoFar()), megabytes(r.nats.peakSoFar()))
			tenth++
		}
	}
	peak := megabytes(roles[0].peakSoFar())
	b.Want(peak < 1000, "the dispatcher's peak is %d MB", peak)
	return nil
}

// embedded crawls pages of 30 kB to Markdown with one command, and no fleet.
func (b *bench) embedded(ctx context.Context) error {
	for _, pages := range []int{b.pages / 100, b.pages} {
		peak, err := b.crawlEmbedded(ctx, pages)
		if err != nil {
			return err
		}
		b.Want(megabytes(peak) < 300, "a crawl of %d pages peaks at %d MB", pages, megabytes(peak))
	}
	return nil
}

func (b *bench) crawlEmbedded(ctx context.Context, pages int) (peak int64, _ error) {
	w := &web{linked: pages, fanOut: 10, text: 30_000}
	if err := w.listen(ctx, 1); err != nil {
		return 0, err
	}
	defer w.close()
	r := &rig{bench: b, dir: b.scratch}
	dataDir := filepath.Join(b.scratch, strconv.Itoa(pages))
	r.env = harness.Environ("TRAWL_DATA_DIR=" + dataDir)
	p := &process{name: "trawl", ended: make(chan struct{})}
	p.cmd = r.command(ctx, "trawl", "crawl", urls(w.hosts, 1)[0],
		"--limit", "0", "--sitemap", "skip", "--rate", "0", "--concurrency", "16", "--json")
	var lines lineCounter
	p.cmd.Stdout, p.cmd.Stderr = &lines, &p.log
	if err := p.cmd.Start(); err != nil {
		return 0, err
	}
	began := time.Now()
	stopWatching := stopwatch.Every(ctx, 20*time.Millisecond, func(context.Context) { peak = max(peak, p.peakSoFar()) })
	err := p.cmd.Wait()
	stopWatching()
	if err != nil || int(lines) != pages+1 {
		return 0, fmt.Errorf("the crawl has printed %d lines for %d pages: %w\n%.2000s", lines, pages, err, p.log.String())
	}
	b.Say("%d pages took %.0f s and %.0f CPU-s, and have left %d MB on disk", pages, time.Since(began).Seconds(), p.cpu().Seconds(),
		megabytes(sizeOf(dataDir)))
	return peak, nil
}

type lineCounter int

func (c *lineCounter) Write(data []byte) (int, error) {
	*c += lineCounter(bytes.Count(data, []byte("\n")))
	return len(data), nil
}
