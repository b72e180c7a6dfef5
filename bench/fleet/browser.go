//go:build linux

package main

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"time"

	"github.com/trawlfleet/trawl/internal/browser/memory"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/testkit"
)

// A footprint is what an idle agent worker holds.
type footprint struct {
	Memory, BrowserMemory, TempSize               int64 // MB
	Goroutines, Descriptors, Processes, TempFiles int64
}

// browser compares an agent worker after 50 rendered pages with itself after all of them.
func (b *bench) browser(ctx context.Context) error {
	const early, hosts = 50, 10
	var w web
	address, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	tmp := filepath.Join(b.scratch, "t")
	if err := os.Mkdir(tmp, 0o700); err != nil {
		return err
	}
	r, err := b.newRigWithWeb(ctx, &w, hosts, "TRAWL_RATE=0", "TMPDIR="+tmp)
	if err != nil {
		return err
	}
	defer r.close()
	if _, err := r.startRoles(ctx, "dispatcher", "mapper"); err != nil {
		return err
	}
	worker, err := r.start(ctx, `"started"`, "agent-worker", "--http", address, "--slots", "4")
	if err != nil {
		return err
	}

	all, done := urls(w.hosts, (b.tasks+hosts-1)/hosts), 0
	var prints []footprint
	for _, upTo := range []int{early, b.tasks / 2, b.tasks} {
		id := fmt.Sprint("to", upTo)
		if err := r.submit(ctx, "scrape", id, all[done:upTo], "--formats", "markdown,screenshot"); err != nil {
			return err
		}
		if _, err := r.finish(ctx, id, upTo-done); err != nil {
			return err
		}
		f, err := measure(ctx, worker.cmd.Process.Pid, address, tmp)
		if err != nil {
			return err
		}
		b.Say("after %4d tasks: %+v", upTo, f)
		prints, done = append(prints, f), upTo
	}
	b.compareFootprints(prints[0], prints[len(prints)-1])
	return nil
}

// compareFootprints allows for the noise of a garbage collector and of a browser's caches.
func (b *bench) compareFootprints(early, late footprint) {
	for _, c := range []struct {
		what        string
		early, late int64
	}{
		{"the worker's memory", early.Memory, late.Memory}, {"the browser's memory", early.BrowserMemory, late.BrowserMemory},
		{"goroutines", early.Goroutines, late.Goroutines}, {"descriptors", early.Descriptors, late.Descriptors},
		{"processes", early.Processes, late.Processes}, {"temporary files", early.TempFiles, late.TempFiles},
	} {
		b.Want(c.late <= c.early*6/5, "%s: %.2f times the level after 50", c.what, float64(c.late)/float64(c.early))
	}
}

func measure(ctx context.Context, pid int, address, tmp string) (f footprint, err error) {
	const settling = 10 * time.Second
	if err := stopwatch.Sleep(ctx, settling); err != nil {
		return f, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+address+"/metrics", nil)
	if err != nil {
		return f, err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return f, err
	}
	defer resp.Body.Close()
	metrics, err := io.ReadAll(resp.Body)
	if err != nil {
		return f, err
	}
	for name, value := range map[string]*int64{"go_goroutines": &f.Goroutines, "process_open_fds": &f.Descriptors} {
		m := regexp.MustCompile(`(?m)^` + name + ` (\d+)$`).FindSubmatch(metrics)
		if m == nil {
			return f, fmt.Errorf("the worker has no metric %s", name)
		}
		*value, _ = strconv.ParseInt(string(m[1]), 10, 64) // digits
	}

	f.Memory = megabytes(memory.Bytes(ctx, pid))
	for _, p := range testkit.Descendants(pid)[1:] {
		f.Processes++
		f.BrowserMemory += megabytes(memory.Bytes(ctx, int(p.Pid)))
	}
	err = filepath.WalkDir(tmp, func(_ string, entry fs.DirEntry, err error) error {
		if err == nil {
			if info, err := entry.Info(); err == nil {
				f.TempFiles, f.TempSize = f.TempFiles+1, f.TempSize+info.Size()
			}
		}
		return nil // the browser may remove a file meanwhile
	})
	f.TempSize = megabytes(f.TempSize)
	return f, err
}
