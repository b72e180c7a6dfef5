//go:build linux

// Destinations measures how fast results reach PostgreSQL and Parquet, and in how much memory.
//
//	make build postgres && go run ./bench/destinations [sinks] [crawl]
//
// The rate to beat is that of a crawl in the same run. The exit status is 1 when a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/testkit/sinkserver"
)

// maxGrowth is how many times the memory may grow for ten times the results.
const maxGrowth = 1.25

type bench struct {
	harness.Report
	bin, scratch   string
	results, pages int
	postgres       *sinkserver.Postgres
	site           string
	crawls         int
	crawlRate      float64 // pages a second, with no output
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.bin, "bin", "bin", "the directory of the built programs")
	flag.IntVar(&b.results, "results", 1_000_000, "results in the larger run of sinks; the smaller has a tenth")
	flag.IntVar(&b.pages, "pages", 30_000, "pages in a crawl")
	output := flag.String("write", "", "only write the results to this output, as the benchmark has a process of its own do")
	flag.Parse()
	harness.Main("destinations", func(ctx context.Context, scratch string) error {
		if *output != "" {
			return writeResults(ctx, *output, b.results)
		}
		return b.run(ctx, scratch)
	})
}

func (b *bench) run(ctx context.Context, scratch string) (err error) {
	b.postgres, err = sinkserver.NewPostgres(ctx)
	if err != nil {
		return err
	}
	defer b.postgres.Remove()
	site := httptest.NewServer(http.HandlerFunc(b.servePage))
	defer site.Close()
	b.scratch, b.site = scratch, site.URL
	b.crawlRate, err = b.crawl(ctx, "--json")
	if err != nil {
		return err
	}
	b.Say("A crawl of %d small pages makes %.0f results a second.", b.pages, b.crawlRate)
	return b.Run(ctx, flag.Args(), harness.Part{Name: "sinks", Run: b.sinks}, harness.Part{Name: "crawl", Run: b.crawlIntoOutputs})
}

// servePage serves a tree in which each page links to ten more.
func (b *bench) servePage(w http.ResponseWriter, r *http.Request) {
	page, err := strconv.Atoi(strings.TrimPrefix(r.URL.Path, "/"))
	if err != nil && r.URL.Path != "/" {
		http.NotFound(w, r)
		return
	}
	fmt.Fprintf(w, "<html><title>Page %d</title><p>This is page %[1]d.</p>", page)
	for next := 10*page + 1; next <= 10*page+10 && next < b.pages; next++ {
		fmt.Fprintf(w, `<a href="/%d">Page %[1]d</a> `, next)
	}
}

// crawl returns the pages a second of a whole embedded run.
func (b *bench) crawl(ctx context.Context, flags ...string) (float64, error) {
	b.crawls++
	args := append([]string{"crawl", b.site, "--limit", "0", "--rate", "0", "--sitemap", "skip", "--render", "never"}, flags...)
	cmd := exec.CommandContext(ctx, filepath.Join(b.bin, "trawl"), args...)
	var stderr strings.Builder
	cmd.Stderr = &stderr
	cmd.Env = harness.Environ("TRAWL_DATA_DIR="+filepath.Join(b.scratch, fmt.Sprint("data", b.crawls)), "PG="+sinkserver.PostgresPassword)
	began := time.Now()
	if err := cmd.Run(); err != nil {
		return 0, fmt.Errorf("trawl crawl: %w\n%s", err, &stderr)
	}
	return float64(b.pages) / time.Since(began).Seconds(), nil
}

func (b *bench) crawlIntoOutputs(ctx context.Context) error {
	rate, err := b.crawl(ctx, "--json", "--secrets", "PG", "--deliver", b.postgres.To("crawled"))
	if err != nil {
		return err
	}
	b.Say("With --deliver to PostgreSQL: %.0f a second, which is %.2f of the rate without", rate, rate/b.crawlRate)
	if err := b.wantRows(ctx, "crawled", b.pages); err != nil {
		return err
	}
	rate, err = b.crawl(ctx, "--json", "-o", filepath.Join(b.scratch, "crawled.parquet"))
	if err == nil {
		b.Say("With -o to Parquet: %.0f a second, which is %.2f of the rate without", rate, rate/b.crawlRate)
	}
	return err
}

func (b *bench) wantRows(ctx context.Context, table string, count int) error {
	rows, err := b.postgres.Query(ctx, "SELECT count(*) FROM "+table)
	if err == nil && rows[0][0] != strconv.Itoa(count) {
		return fmt.Errorf("the table %s has %s rows, and not %d", table, rows[0][0], count)
	}
	return err
}

func (b *bench) sinks(ctx context.Context) error {
	table := b.postgres.URL() + "?table=prices_SIZE"
	for _, to := range []struct{ name, output string }{
		{"PostgreSQL, new rows", table},
		{"PostgreSQL, the same rows again", table},
		{"Parquet", filepath.Join(b.scratch, "SIZE.parquet")},
	} {
		_, smallMemory, err := measure(ctx, strings.Replace(to.output, "SIZE", "small", 1), b.results/10)
		if err != nil {
			return err
		}
		rate, memory, err := measure(ctx, strings.Replace(to.output, "SIZE", "large", 1), b.results)
		if err != nil {
			return err
		}
		b.Want(rate >= b.crawlRate, "%s: %.0f results a second, which is %.1f times the crawl's", to.name, rate, rate/b.crawlRate)
		b.Want(memory <= maxGrowth*smallMemory, "%s: %.0f MB for %d results, and %.0f for a tenth", to.name, memory, b.results, smallMemory)
	}
	return b.wantRows(ctx, "prices_large", b.results)
}

// measure writes results in a process of its own, and returns how many a second, and its peak in megabytes.
func measure(ctx context.Context, output string, count int) (rate, memory float64, err error) {
	cmd := exec.CommandContext(ctx, "/proc/self/exe", "-write", output, "-results", strconv.Itoa(count))
	cmd.Stderr = os.Stderr
	began := time.Now()
	peak, err := cmd.Output()
	if err != nil {
		return 0, 0, err
	}
	kilobytes, err := strconv.ParseFloat(string(peak), 64)
	return float64(count) / time.Since(began).Seconds(), kilobytes / 1024, err
}
