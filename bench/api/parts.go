package main

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/fleet/client"
)

const precision = 10 * time.Microsecond

// latency fetches each page and then scrapes it, one at a time.
func (b *bench) latency(ctx context.Context, r *rig) error {
	const calls, target = 1000, 20 * time.Millisecond
	if _, err := r.scrapePage(ctx, 0); err != nil { // it waits for a leader, and fetches robots.txt
		return err
	}
	before, err := r.cpu(ctx)
	var fetches, scrapes []time.Duration
	for nth := 0; nth < calls && err == nil; nth++ {
		took, fetchErr := r.get(ctx, r.site+r.path(nth))
		got, scrapeErr := r.scrapePage(ctx, nth)
		if err = errors.Join(fetchErr, scrapeErr); err == nil {
			fetches, scrapes = append(fetches, took), append(scrapes, got.took)
		}
	}
	after, cpuErr := r.cpu(ctx)
	if err := errors.Join(err, cpuErr); err != nil {
		return err
	}
	added := harness.Median(scrapes) - harness.Median(fetches)
	b.Say("a fetch takes %s, and a call costs the server %s of CPU",
		harness.Median(fetches).Round(precision), ((after - before) / calls).Round(precision))
	b.Want(added < target, "a scrape adds a median of %s to its fetch (target: under %s)", added.Round(precision), target)
	return nil
}

// scrapeMany scrapes the products from first up to end, with so many callers at once. It fails if any is lost.
func (r *rig) scrapeMany(ctx context.Context, first, end, callers int) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(callers)
	for nth := first; nth < end && ctx.Err() == nil; nth++ {
		group.Go(func() error {
			_, err := r.scrapePage(ctx, nth)
			return err
		})
	}
	return group.Wait()
}

func (b *bench) callers(ctx context.Context, r *rig) error {
	const callers, calls = 200, 4000
	began := time.Now()
	err := r.scrapeMany(ctx, 0, calls, callers)
	b.Want(err == nil, "%d callers at once have made %d calls, at %.0f a second; lost: %v",
		callers, calls, calls/time.Since(began).Seconds(), err)
	return b.pastTheLimit(ctx, r)
}

// pastTheLimit keeps the shop from answering until those who are too many have been turned away.
func (b *bench) pastTheLimit(ctx context.Context, r *rig) error {
	const surplus = 50
	r.gate.Lock()
	opener := time.AfterFunc(10*time.Second, r.gate.Unlock)
	var refused, served atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for nth := range client.MaxCallers + surplus {
		group.Go(func() error {
			got, err := r.scrape(ctx, nth)
			switch {
			case err != nil:
			case r.isPage(got, nth):
				served.Add(1)
			case got.status == http.StatusTooManyRequests && got.retryAfter != "" && refused.Add(1) == surplus:
				opener.Reset(0)
			}
			return err
		})
	}
	err := group.Wait()
	b.Want(served.Load() == client.MaxCallers && refused.Load() == surplus,
		"of %d callers at once, %d got their page, and %d got 429 with Retry-After",
		client.MaxCallers+surplus, served.Load(), refused.Load())
	return err
}

// recipes scrapes data from one product after another.
func (b *bench) recipes(ctx context.Context, r *rig) error {
	const pages, mostCalls = 1000, 50
	schema := json.RawMessage(`{"type":"object","properties":{"name":{"type":"string"},"price":{"type":"number"},"sku":{"type":"string"}}}`)
	wrong := 0
	var callsAtHalf int64
	for nth := range pages {
		got, err := r.scrape(ctx, nth, map[string]any{"type": "json", "schema": schema})
		if err != nil {
			return err
		}
		if product, _ := r.shop.Truth(r.path(nth)); got.Data.JSON != product.Offer {
			wrong++
		}
		if nth == pages/2-1 {
			callsAtHalf = r.modelCalls.Load()
		}
	}
	calls := r.modelCalls.Load()
	b.Want(calls <= mostCalls && wrong == 0,
		"%d json scrapes have made %d model calls, %d of them in the second half, and %d records are wrong",
		pages, calls, calls-callsAtHalf, wrong)
	return nil
}
