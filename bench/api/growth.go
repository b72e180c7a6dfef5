package main

import (
	"context"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// growth makes many calls, and watches the server's memory and its list of jobs. Memory
// rises and falls as old jobs are removed, so it compares the peaks of two halves of the run.
func (b *bench) growth(ctx context.Context, r *rig) error {
	const first, callers, step, mostRatio = 100, 64, 1000, 1.25
	if err := r.scrapeMany(ctx, 0, first, callers); err != nil {
		return err
	}
	listBefore, err := r.listTime(ctx)
	if err != nil {
		return err
	}
	var resident []float64
	began := time.Now()
	for made := first; made < b.calls; {
		end := min(made/step*step+step, b.calls)
		if err := r.scrapeMany(ctx, made, end, callers); err != nil {
			return err
		}
		bytes, err := r.memory(ctx)
		if err != nil {
			return err
		}
		made, resident = end, append(resident, bytes)
		if made%(5*step) == 0 {
			b.Say("%7d calls in %5s: %4.0f MB resident", made, time.Since(began).Round(time.Second), bytes/1e6)
		}
	}
	listAfter, err := r.listTime(ctx)
	if err != nil {
		return err
	}
	early, late := slices.Max(resident[:(len(resident)+1)/2]), slices.Max(resident[len(resident)/2:])
	b.Want(late < mostRatio*early,
		"memory peaks at %.0f MB in the first half of %d calls, and at %.0f MB in the second (target: under %.2f times)",
		early/1e6, b.calls, late/1e6, mostRatio)
	b.Want(listAfter.Seconds() < mostRatio*listBefore.Seconds(),
		"the list of jobs takes %s after %d calls, and %s after %d (target: under %.2f times)",
		listBefore.Round(precision), first, listAfter.Round(precision), b.calls, mostRatio)
	return nil
}

// listTime returns the median time of the list that the dashboard asks for.
func (r *rig) listTime(ctx context.Context) (time.Duration, error) {
	var times []time.Duration
	for range 101 {
		took, err := r.get(ctx, r.api+"/v1/jobs")
		if err != nil {
			return 0, err
		}
		times = append(times, took)
	}
	return harness.Median(times), nil
}
