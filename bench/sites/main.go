// Sites measures a crawl per site, by having the built command fill in a list of generated companies.
//
//	make build && go run ./bench/sites
//
// Everything is served on loopback. The model is a stand-in that decides from each request alone, so the figures
// say whether Trawl shows it the right pages and links, and nothing of how well a real model reads.
// The exit status is 1 when a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync/atomic"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit"
	"github.com/trawlfleet/trawl/internal/testkit/companies"
)

type bench struct {
	harness.Report
	trawl string
	sites int

	calls, promptBytes atomic.Int64
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.trawl, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.sites, "sites", 200, "companies in the list")
	flag.Parse()
	harness.Main("sites", func(ctx context.Context, scratch string) error {
		return b.Run(ctx, nil, harness.Part{Name: "companies", Run: func(ctx context.Context) error { return b.run(ctx, scratch) }})
	})
}

func (b *bench) run(ctx context.Context, scratch string) error {
	web, err := companies.Serve(ctx, b.sites)
	if err != nil {
		return err
	}
	defer web.Close()

	began := time.Now()
	table, err := b.fillIn(ctx, scratch, web.CSV())
	if err != nil {
		return err
	}
	took := time.Since(began).Round(100 * time.Millisecond)

	fates, reachable := map[companies.Fate]int{}, 0.0
	for _, c := range web.Companies {
		fates[c.Fate]++
		if c.IsReachable() {
			reachable++
		}
	}
	b.Say("%d rows of %d sites took %s. The sites: %v.", len(web.Rows), b.sites, took, fates)
	score, err := web.Score(table)
	if err != nil {
		return err
	}
	b.Say("met: the output has exactly the input's rows, in order")
	b.Want(len(score.Wrong) == 0, "%d wrong values or statuses, against a target of none: %q", len(score.Wrong), score.Wrong)
	b.Want(100*score.Found >= 98*score.Exist, "%d of %d values found, against a target of 98%%", score.Found, score.Exist)

	// What the dead sites have cost is charged to the others, so that they do not lower the means.
	pages, calls := float64(web.Requests())/reachable, float64(b.calls.Load())/reachable
	b.Want(pages <= 5, "%.2f requests for pages for each site that can be read, against a target of 5", pages)
	b.Want(calls <= 4, "%.2f model calls for each, against a target of 4", calls)
	b.Say("A call's prompt has %d bytes on average.", b.promptBytes.Load()/max(b.calls.Load(), 1))
	return nil
}

// fillIn runs the command on a list, with every setting at its default, and returns the table that it has written.
func (b *bench) fillIn(ctx context.Context, scratch, list string) (string, error) {
	model := harness.NewModel(func(r *testkit.Request) testkit.Answer {
		b.calls.Add(1)
		b.promptBytes.Add(int64(len(harness.Prompt(r))))
		return companies.Model(r)
	})
	defer model.Close()

	in, out := filepath.Join(scratch, "companies.csv"), filepath.Join(scratch, "filled.csv")
	if err := os.WriteFile(in, []byte(list), 0o600); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, b.trawl, "crawl", "--rows", in, "--per", "site", "--fields", "email,phone,address", "-o", out)
	cmd.Env = harness.Environ("LLM_BASE_URL="+model.URL+"/v1", "TRAWL_DATA_DIR="+filepath.Join(scratch, "data"),
		"TRAWL_ALLOW_PRIVATE=127.0.0.0/8")
	said, runErr := cmd.CombinedOutput() // the sites that are down give it a status other than 0
	table, err := os.ReadFile(out)
	if err != nil {
		return "", fmt.Errorf("trawl crawl wrote no table (%w): %s", runErr, said[max(len(said)-2000, 0):])
	}
	return string(table), nil
}
