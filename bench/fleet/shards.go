//go:build linux

package main

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/store/streams"
)

// shards runs one crawl on one shard, and on four with a dispatcher each.
func (b *bench) shards(ctx context.Context) error {
	one, err := b.runOnShards(ctx, 1)
	if err != nil {
		return err
	}
	four, err := b.runOnShards(ctx, 4)
	if err != nil {
		return err
	}
	b.Want(5*four <= 6*one, "four shards take %.2f times the CPU of one", float64(four)/float64(one))
	return nil
}

func (b *bench) runOnShards(ctx context.Context, shards int) (perURL time.Duration, _ error) {
	w := &web{linked: max(b.urls/scaleHosts/2, 1), fanOut: 10}
	n := w.linked * scaleHosts
	b.Say("A crawl of %d URLs, with TRAWL_SHARDS=%d", n, shards)
	r, roles, err := b.startCrawl(ctx, w, slices.Repeat([]string{"dispatcher"}, shards), fmt.Sprint("TRAWL_SHARDS=", shards))
	if err != nil {
		return 0, err
	}
	defer r.close()
	if _, err := r.startRoles(ctx, "mapper"); err != nil {
		return 0, err
	}
	if _, err := r.finish(ctx, "large", n); err != nil {
		return 0, err
	}
	writes, err := r.writesByShard(ctx, shards)
	if err != nil {
		return 0, err
	}
	if err := r.checkResults(ctx, "large", n); err != nil {
		return 0, err
	}
	perURL = r.closeAndAccount(n)
	if shards > 1 {
		var cpu []float64
		for _, dispatcher := range roles {
			cpu = append(cpu, dispatcher.cpu().Seconds())
		}
		b.wantEvenShares("the dispatchers' CPU", cpu)
		b.wantEvenShares("the streams' messages", writes)
	}
	return perURL, nil
}

func (r *rig) writesByShard(ctx context.Context, shards int) (writes []float64, _ error) {
	conn, err := streams.Open(ctx, streams.Config{URL: r.natsAt, Logger: slog.Default()})
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	for shard := range shards {
		info, err := conn.StreamInfo(ctx, conn.Shard(shard).LogName())
		if err != nil {
			return nil, err
		}
		writes = append(writes, float64(info.State.LastSeq))
	}
	return writes, nil
}

func (b *bench) wantEvenShares(of string, amounts []float64) {
	var sum float64
	for _, amount := range amounts {
		sum += amount
	}
	least, most := slices.Min(amounts)/sum, slices.Max(amounts)/sum
	b.Want(least >= 1.0/5 && most <= 1.0/3, "the shares of %s are from %.3f to %.3f", of, least, most)
}
