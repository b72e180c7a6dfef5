//go:build linux

package main

import (
	"context"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// admission scrapes one page again and again while the fleet accepts a job with very many start URLs.
func (b *bench) admission(ctx context.Context) error {
	var w web
	r, err := b.newRigWithWeb(ctx, &w, scaleHosts+1, "TRAWL_RATE=0")
	if err != nil {
		return err
	}
	defer r.close()
	if _, err := r.startRoles(ctx, "dispatcher", "mapper"); err != nil {
		return err
	}
	page := urls(w.hosts[:1], 1)[0]
	many := urls(w.hosts[1:], b.urls/scaleHosts)

	accepted := make(chan error, 1)
	began := time.Now()
	go func() { accepted <- r.submit(ctx, "scrape", "large", many) }()
	var times []time.Duration
	for len(times) == 0 || len(accepted) == 0 {
		asked := time.Now()
		if _, err := r.trawl(ctx, "", "scrape", page); err != nil {
			return err
		}
		times = append(times, time.Since(asked).Round(time.Millisecond))
	}
	took := time.Since(began).Round(100 * time.Millisecond)
	slowest := slices.Max(times)
	b.Want(slowest <= took/5, "%d URLs were accepted in %s; of %d scrapes meanwhile, the median took %s and the slowest %s",
		len(many), took, len(times), harness.Median(times), slowest)
	return <-accepted
}
