//go:build linux

package main

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// timeOf returns the median of the times that n calls of do take.
func timeOf(n int, do func() error) (time.Duration, error) {
	var times []time.Duration
	for range n {
		began := time.Now()
		if err := do(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(began))
	}

	return harness.Median(times).Round(100 * time.Microsecond), nil
}

// snapshot times `trawl browser snapshot` from outside, beside a command that does nothing.
func (b *bench) snapshot(ctx context.Context) error {
	w := web{linked: 11}
	r, err := b.newRigWithWeb(ctx, &w, 1, "NATS_URL=", "TRAWL_DATA_DIR="+b.scratch)
	if err != nil {
		return err
	}
	defer r.close()
	command := func(args ...string) func() error {
		return func() error {
			_, err := r.trawl(context.WithoutCancel(ctx), "", args...)
			return err
		}
	}
	defer func() { _ = command("browser", "close")() }()
	if err := command("browser", "open", urls(w.hosts, 1)[0])(); err != nil {
		return err
	}
	const runs = 101
	nothing, err := timeOf(runs, command("version"))
	if err != nil {
		return err
	}
	warm, err := timeOf(runs, command("browser", "snapshot"))
	b.Want(warm < 100*time.Millisecond, "a warm snapshot takes %s, which is %.1f times the %s of `trawl version`",
		warm, float64(warm)/float64(nothing), nothing)
	return err
}

// rows times what the dashboard asks for, of a job with 100,000 results.
func (b *bench) rows(ctx context.Context) error {
	const hosts, pages, pageSize = 100, 1000, 50
	var w web
	address, err := freeAddress(ctx)
	if err != nil {
		return err
	}
	r, err := b.newRigWithWeb(ctx, &w, hosts, "TRAWL_RATE=0")
	if err != nil {
		return err
	}
	defer r.close()
	_, err = r.start(ctx, `"started"`, "dispatcher", "--http", address)
	if err == nil {
		_, err = r.startRoles(ctx, "mapper")
	}
	if err == nil {
		err = r.submit(ctx, "scrape", "long", urls(w.hosts, pages))
	}
	if err == nil {
		_, err = r.finish(ctx, "long", hosts*pages)
	}
	for _, query := range []string{"offset=0", fmt.Sprint("offset=", hosts*pages-pageSize), "q=page+999"} {
		if err != nil {
			break
		}
		var took time.Duration
		took, err = timeOf(5, func() error { return getRows(ctx, "http://"+address+"/v1/jobs/long/rows?"+query, pageSize) })
		b.Say("rows?%-13s %s", query, took)
	}
	return err
}

func getRows(ctx context.Context, url string, want int) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return err
	}
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var page struct{ Results []tasks.Result }
	if err := json.NewDecoder(resp.Body).Decode(&page); err != nil || len(page.Results) == want {
		return err
	}
	return fmt.Errorf("%s: %s, with %d results", url, resp.Status, len(page.Results))
}
