//go:build linux

package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
)

// fairness times a job on 50 domains alone, and beside 100,000 URLs on a domain
// that takes one a second. It does so at a rate for the 50, where the scheduler
// sets the time, and without, where the machine does.
func (b *bench) fairness(ctx context.Context) error {
	for _, c := range []struct{ rate, pages int }{{20, 100}, {0, 200}} {
		alone, beside, err := b.timeBesideABacklog(ctx, c.rate, c.pages)
		if err != nil {
			return err
		}
		ratio := harness.Median(beside).Seconds() / harness.Median(alone).Seconds()
		b.Want(ratio <= 1.25, "50 domains of %d pages at rate %d: %v alone, and %v beside the backlog; the medians' ratio is %.2f",
			c.pages, c.rate, alone, beside, ratio)
	}
	return nil
}

// timeBesideABacklog has two fleets take turns, so that a busy spell of the machine falls on both.
func (b *bench) timeBesideABacklog(ctx context.Context, rate, pages int) (alone, beside []time.Duration, err error) {
	const backlog, rounds = 100_000, 5
	var w web
	if err := w.listen(ctx, 51); err != nil {
		return nil, nil, err
	}
	defer w.close()
	slow, fast := w.hosts[:1], urls(w.hosts[1:], pages)

	var rigs [2]*rig
	for i := range rigs {
		rigs[i], err = b.newRig(ctx, fmt.Sprint("TRAWL_RATE=", rate))
		if err != nil {
			return nil, nil, err
		}
		defer rigs[i].close()
		if _, err := rigs[i].startRoles(ctx, "dispatcher", "mapper"); err != nil {
			return nil, nil, err
		}
	}
	address, _, _ := strings.Cut(slow[0], ":")
	if _, err := rigs[1].trawl(ctx, "", "domains", "rate", address, "1"); err != nil {
		return nil, nil, err
	}
	if err := rigs[1].submit(ctx, "scrape", "backlog", urls(slow, backlog)); err != nil {
		return nil, nil, err
	}

	var times [2][]time.Duration
	for i := range 2 * rounds {
		r, id := rigs[i%2], fmt.Sprint("fast", i)
		if err := r.submit(ctx, "scrape", id, fast); err != nil {
			return nil, nil, err
		}
		took, err := r.finish(ctx, id, len(fast))
		if err != nil {
			return nil, nil, err
		}
		times[i%2] = append(times[i%2], took)
	}
	return times[0], times[1], nil
}

// pacing has two jobs and two mappers share 20 domains, through a failover, a
// Redis outage that wipes it, and both at once.
func (b *bench) pacing(ctx context.Context) error {
	const rate, pages, domains = 2, 40, 20
	w := web{timed: true}
	r, err := b.newRigWithWeb(ctx, &w, domains, fmt.Sprint("TRAWL_RATE=", rate))
	if err != nil {
		return err
	}
	defer r.close()
	dispatchers, err := r.startRoles(ctx, "dispatcher", "mapper", "mapper")
	if err != nil {
		return err
	}
	leader := dispatchers[0]
	failOver := func() error {
		if err := leader.awaitLog(ctx, "dispatching"); err != nil {
			return err
		}
		standby, err := r.startRoles(ctx, "dispatcher")
		leader.kill()
		if err == nil {
			leader = standby[0]
		}
		return err
	}
	wipeRedis := func(outage time.Duration) error {
		r.redis.kill()
		if err := stopwatch.Sleep(ctx, outage); err != nil {
			return err
		}
		return r.startRedis(ctx)
	}

	all := urls(w.hosts, pages)
	for _, job := range []string{"one", "two"} {
		if err := r.submit(ctx, "scrape", job, all); err != nil {
			return err
		}
	}
	for i, fault := range []func() error{
		failOver,
		func() error { return wipeRedis(5 * time.Second) },
		func() error { return wipeRedis(0) },
		func() error { return errors.Join(failOver(), wipeRedis(8*time.Second)) },
	} {
		if err := await(ctx, func() bool { return w.served.Load() > int64((i+1)*2*len(all)/5) }); err != nil {
			return err
		}
		if err := fault(); err != nil {
			return err
		}
	}
	one, err1 := r.finish(ctx, "one", len(all))
	two, err2 := r.finish(ctx, "two", len(all))
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	b.Say("two jobs on the same %d domains took %s and %s", domains, one, two)

	w.mu.Lock()
	defer w.mu.Unlock()
	var worst float64
	for _, times := range w.times {
		worst = max(worst, excess(times, rate))
	}
	b.Want(worst <= 1, "in its worst stretch, a domain got %.2f requests more than its rate of %d a second gives; a burst is 1",
		worst, rate)
	return nil
}

// excess returns the most by which the requests that follow any one outnumber what rate allows in their time.
func excess(times []time.Time, rate float64) (most float64) {
	for i := range times {
		for j := i + 1; j < len(times); j++ {
			most = max(most, float64(j-i)-rate*times[j].Sub(times[i]).Seconds())
		}
	}
	return most
}
