//go:build linux

package main

import (
	"context"
	"slices"
	"time"
)

// linear runs one job on hosts that are slow to answer, with more and more
// mappers. They have few enough slots that two cores have time to spare.
func (b *bench) linear(ctx context.Context) error {
	const pages, slots = 5, "12"
	w := web{latency: 100 * time.Millisecond}
	if err := w.listen(ctx, scaleHosts); err != nil {
		return err
	}
	defer w.close()

	var alone time.Duration
	for _, mappers := range []int{1, 2, 4} {
		took, cpu, err := b.runOnMappers(ctx, mappers, slots, urls(w.hosts, pages))
		if err != nil {
			return err
		}
		if mappers == 1 {
			alone = took
		}
		share := alone.Seconds() / took.Seconds() / float64(mappers)
		b.Want(share >= 0.9, "%d × %s slots: %.1f s and %.1f CPU-s for %d pages, which is %.0f%% of linear",
			mappers, slots, took.Seconds(), cpu.Seconds(), scaleHosts*pages, 100*share)
	}
	return nil
}

func (b *bench) runOnMappers(ctx context.Context, mappers int, slots string, urls []string) (took, cpu time.Duration, err error) {
	r, err := b.newRig(ctx, "TRAWL_SLOTS="+slots)
	if err != nil {
		return 0, 0, err
	}
	defer r.close()
	_, err = r.startRoles(ctx, append(slices.Repeat([]string{"mapper"}, mappers), "dispatcher")...)
	if err == nil {
		err = r.submit(ctx, "scrape", "wide", urls)
	}
	if err == nil {
		took, err = r.finish(ctx, "wide", len(urls))
	}
	r.close()
	for _, name := range fleetPrograms {
		spent, _ := r.cost(name)
		cpu += spent
	}
	return took, cpu, err
}
