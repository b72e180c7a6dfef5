//go:build linux

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/memory"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const scaleHosts = 1000

// A scaleRun is what one job cost.
type scaleRun struct {
	wall, cpu, resume  time.Duration
	dispatcher, memory int64   // peaks: the dispatcher's, and the sum of every program's
	mapper             []int64 // its resident size after each tenth
}

// scale runs a job over 1,000 hosts, and one of ten times its size.
func (b *bench) scale(ctx context.Context) error {
	small, err := b.runAtScale(ctx, b.urls/10)
	if err != nil {
		return err
	}
	large, err := b.runAtScale(ctx, b.urls)
	if err != nil {
		return err
	}
	b.Want(megabytes(large.dispatcher) < 500, "the dispatcher's peak is %d MB", megabytes(large.dispatcher))
	first, last := large.mapper[0], large.mapper[len(large.mapper)-1]
	b.Want(last <= first*5/4, "the mapper has %d MB after a tenth, and %d MB at the end", megabytes(first), megabytes(last))
	b.Want(large.resume < 30*time.Second, "work resumed %s after the restart", large.resume.Round(100*time.Millisecond))
	for _, ratio := range []struct {
		of           string
		small, large int64
	}{
		{"time", int64(small.wall), int64(large.wall)}, {"CPU time", int64(small.cpu), int64(large.cpu)},
		{"the dispatcher's memory", small.dispatcher, large.dispatcher}, {"all memory", small.memory, large.memory},
	} {
		b.Want(ratio.large <= 11*ratio.small, "%s grew %.1f times", ratio.of, float64(ratio.large)/float64(ratio.small))
	}
	return nil
}

func (b *bench) runAtScale(ctx context.Context, n int) (run scaleRun, err error) {
	var w web
	kind, pages, flags := "scrape", n/scaleHosts, []string(nil)
	n = pages * scaleHosts
	if b.crawl {
		w.linked, kind, pages, flags = pages, "crawl", 1, []string{"--limit", "0", "--sitemap", "skip"}
	}
	r, err := b.newRigWithWeb(ctx, &w, scaleHosts, "TRAWL_RATE=0")
	if err != nil {
		return run, err
	}
	defer r.close()
	roles, err := r.startRoles(ctx, "dispatcher", "mapper")
	if err != nil {
		return run, err
	}
	began := time.Now()
	if err := r.submit(ctx, kind, "large", urls(w.hosts, pages), flags...); err != nil {
		return run, err
	}
	b.Say("%d URLs, by %s: accepted after %s", n, kind, time.Since(began).Round(100*time.Millisecond))

	for tenth := 1; tenth <= 10 && err == nil; tenth++ {
		err = await(ctx, func() bool { return w.served.Load() >= int64(tenth*n/10) })
		run.mapper = append(run.mapper, memory.Bytes(ctx, roles[1].cmd.Process.Pid))
		b.Say("  %3d%% after %4.0f s, with the mapper at %d MB", 10*tenth, time.Since(began).Seconds(), megabytes(run.mapper[tenth-1]))
		if tenth == 5 && err == nil {
			run.resume, err = r.restart(ctx, roles[0], &w)
		}
	}
	if err != nil {
		return run, err
	}
	run.wall, err = r.finish(ctx, "large", n)
	if err != nil {
		return run, err
	}
	if err := r.checkResults(ctx, "large", n); err != nil {
		return run, err
	}
	r.close()
	for _, name := range fleetPrograms {
		cpu, peak := r.cost(name)
		run.cpu, run.memory = run.cpu+cpu, run.memory+peak
		b.Say("  %-12s %6.1f CPU-s, and %4d MB at its peak", name, cpu.Seconds(), megabytes(peak))
	}
	_, run.dispatcher = r.cost("dispatcher")
	perURL := (run.cpu / time.Duration(n)).Round(time.Microsecond)
	b.Say("  in all %s, and %.0f CPU-s: %s a URL", run.wall.Round(time.Second), run.cpu.Seconds(), perURL)
	return run, nil
}

// restart kills the dispatcher and NATS, starts them again, and returns how long it is until pages are fetched.
func (r *rig) restart(ctx context.Context, dispatcher *process, w *web) (time.Duration, error) {
	dispatcher.kill()
	r.nats.kill()
	began := time.Now()
	if err := r.startNATS(ctx); err != nil {
		return 0, err
	}
	natsTook := time.Since(began)
	if _, err := r.start(ctx, "dispatching", "dispatcher"); err != nil {
		return 0, err
	}
	const moreThanWereOut = 100
	before := w.served.Load()
	err := await(ctx, func() bool { return w.served.Load() > before+moreThanWereOut })
	r.Say("  the dispatcher and NATS were killed: NATS was back after %.1f s, and work after %.1f s",
		natsTook.Seconds(), time.Since(began).Seconds())
	return time.Since(began), err
}

// checkResults reads a job's record, which must have one result for each of n URLs.
func (r *rig) checkResults(ctx context.Context, id string, n int) error {
	cmd := r.command(ctx, "trawl", "results", id, "--json")
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return err
	}
	seen, results := map[string]bool{}, 0
	for lines := json.NewDecoder(bufio.NewReader(out)); ; {
		var result struct{ Type, URL string }
		if lines.Decode(&result) != nil {
			break
		}
		if result.Type == tasks.TypeResult {
			seen[result.URL] = true
			results++
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("trawl results: %w", err)
	}
	if results != n || len(seen) != n {
		return fmt.Errorf("the record has %d results for %d URLs, of %d", results, len(seen), n)
	}
	return nil
}
