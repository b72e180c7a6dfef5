//go:build linux

package main

import (
	"bufio"
	"context"
	"fmt"
	"hash/maphash"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	quickjson "github.com/segmentio/encoding/json"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// scaleHosts is how many hosts a crawl at scale has.
const scaleHosts = 10_000

// A scaleRun is what one crawl cost.
type scaleRun struct {
	perURL           time.Duration // of CPU, in all programs
	dispatcher, nats int64         // their peaks
	// How long it was until pages were fetched again, after the dispatcher was killed.
	withDisk, withoutDisk time.Duration
}

// scale runs a crawl, and one of ten times its size.
func (b *bench) scale(ctx context.Context) error {
	small, err := b.runAtScale(ctx, b.urls/10)
	if err != nil {
		return err
	}
	large, err := b.runAtScale(ctx, b.urls)
	if err != nil {
		return err
	}
	for _, peak := range []struct {
		of           string
		small, large int64
	}{{"the dispatcher", small.dispatcher, large.dispatcher}, {"NATS", small.nats, large.nats}} {
		b.Want(megabytes(peak.large) < 500, "the peak of %s is %d MB", peak.of, megabytes(peak.large))
		b.Want(2*peak.large <= 3*peak.small, "that is %.2f times its peak in the smaller crawl", float64(peak.large)/float64(peak.small))
	}
	growth := float64(large.perURL) / float64(small.perURL)
	b.Want(growth <= 1.1, "a URL costs %.2f times the CPU", growth)
	b.Want(large.withDisk < 10*time.Second, "a takeover with the disk takes %.1f s", large.withDisk.Seconds())
	b.Want(large.withoutDisk < time.Minute, "one without it takes %.1f s", large.withoutDisk.Seconds())
	return nil
}

// startCrawl starts a rig with some roles, and on it a crawl that finds all of w's pages from the first of each host.
func (b *bench) startCrawl(ctx context.Context, w *web, roles []string, settings ...string) (*rig, []*process, error) {
	r, err := b.newRigWithWeb(ctx, w, scaleHosts, append(settings, "TRAWL_RATE=0")...)
	if err != nil {
		return nil, nil, err
	}
	started, err := r.startRoles(ctx, roles...)
	if err == nil {
		err = r.submit(ctx, "crawl", "large", urls(w.hosts, 1), "--limit", "0", "--sitemap", "skip")
	}
	if err != nil {
		r.close()
		return nil, nil, err
	}
	return r, started, nil
}

func (b *bench) runAtScale(ctx context.Context, n int) (run scaleRun, err error) {
	w := &web{linked: max(n/scaleHosts, 1), fanOut: 10}
	n = w.linked * scaleHosts
	r, roles, err := b.startCrawl(ctx, w, []string{"dispatcher", "mapper"})
	if err != nil {
		return run, err
	}
	defer r.close()
	b.Say("A crawl of %d URLs", n)

	dispatcher, began, cpuBefore := roles[0], time.Now(), ownCPU()
	for tenth := 1; tenth <= 10 && err == nil; tenth++ {
		err = await(ctx, func() bool { return w.served.Load() >= int64(tenth*n/10) })
		b.Say("  %3d%% after %4.0f s; peaks so far in MB: the dispatcher %d, NATS %d, the mapper %d", 10*tenth, time.Since(began).Seconds(),
			megabytes(dispatcher.peakSoFar()), megabytes(r.nats.peakSoFar()), megabytes(roles[1].peakSoFar()))
		switch {
		case err != nil:
		case tenth == 5:
			dispatcher, run.withDisk, err = r.replaceDispatcher(ctx, dispatcher, true)
		case tenth == 6:
			dispatcher, run.withoutDisk, err = r.replaceDispatcher(ctx, dispatcher, false)
		}
	}
	if err != nil {
		return run, err
	}
	wall, err := r.finish(ctx, "large", n)
	if err != nil {
		return run, err
	}
	b.Say("  it took %s, and NATS has %d MB on disk", wall.Round(time.Second), megabytes(sizeOf(filepath.Join(r.dir, "jetstream"))))
	// They do the same for each page at any size, and so show how the machine's speed has moved.
	b.Say("  the sites took %d µs of CPU a URL", ((ownCPU() - cpuBefore) / time.Duration(n)).Microseconds())
	if err := r.checkResults(ctx, "large", n); err != nil {
		return run, err
	}
	run.perURL = r.closeAndAccount(n)
	_, run.dispatcher = r.cost("dispatcher")
	_, run.nats = r.cost("nats-server")
	return run, nil
}

// ownCPU returns the CPU time of this process, which serves the sites.
func ownCPU() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for other arguments
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// closeAndAccount reports what each program has cost for n URLs, and returns the CPU of all for one.
func (r *rig) closeAndAccount(n int) (perURL time.Duration) {
	r.close()
	for _, name := range fleetPrograms {
		cpu, peak := r.cost(name)
		perURL += cpu / time.Duration(n)
		r.Say("  %-12s %4d µs of CPU a URL, and %4d MB at its peak", name, (cpu / time.Duration(n)).Microseconds(), megabytes(peak))
	}
	r.Say("  %-12s %4d µs", "in all", perURL.Microseconds())
	return perURL
}

// replaceDispatcher kills a dispatcher, and starts another. It returns how long it is until pages are fetched again.
func (r *rig) replaceDispatcher(ctx context.Context, old *process, keepsDisk bool) (*process, time.Duration, error) {
	old.kill()
	began, disk := time.Now(), sizeOf(r.dataDir())
	if !keepsDisk {
		if err := os.RemoveAll(r.dataDir()); err != nil {
			return nil, 0, err
		}
	}
	next, err := r.start(ctx, "dispatching", "dispatcher")
	if err != nil {
		return nil, 0, err
	}
	const moreThanWereOut = 500
	before := r.web.served.Load()
	err = await(ctx, func() bool { return r.web.served.Load() > before+moreThanWereOut })
	took := time.Since(began)
	r.Say("  dispatcher killed, its %d MB on disk kept: %t; work went on after %.1f s", megabytes(disk), keepsDisk, took.Seconds())
	return next, took, err
}

// sizeOf returns the bytes of the files below a directory, of which some may vanish meanwhile.
func sizeOf(dir string) (bytes int64) {
	_ = filepath.Walk(dir, func(_ string, info os.FileInfo, _ error) error {
		if info != nil {
			bytes += info.Size()
		}
		return nil
	})
	return bytes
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
	began, seed, hashes := time.Now(), maphash.MakeSeed(), make([]uint64, 0, n)
	lines := bufio.NewScanner(out)
	lines.Buffer(nil, 64<<20) // the summary has every site
	for lines.Scan() {
		var result struct {
			Type string `json:"type"`
			URL  string `json:"url"`
		}
		if quickjson.Unmarshal(lines.Bytes(), &result) == nil && result.Type == tasks.TypeResult {
			hashes = append(hashes, maphash.String(seed, result.URL))
		}
	}
	if err := cmd.Wait(); err != nil {
		return fmt.Errorf("trawl results: %w", err)
	}
	slices.Sort(hashes)
	results, distinct := len(hashes), len(slices.Compact(hashes))
	r.Say("  trawl results read %d results, for %d URLs, in %.0f s", results, distinct, time.Since(began).Seconds())
	if results != n || distinct != n {
		return fmt.Errorf("the record has %d results for %d URLs, of %d", results, distinct, n)
	}
	return nil
}
