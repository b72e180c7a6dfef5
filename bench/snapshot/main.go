// Snapshot measures what an agent's model is sent, in o200k tokens: the first
// snapshot of each saved page, and all the requests of the demo portal's job.
//
//	TRAWL_CORPORA=DIR go run ./bench/snapshot
//
// DIR holds the folder snapshot-pages. The exit status is 1 when that is absent,
// or when a figure is over its target.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/internal/agent"
	"github.com/trawlfleet/trawl/internal/testkit/corpora"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
)

// The targets, in tokens.
const (
	medianTarget  = 1000
	largestTarget = 4000
	portalTarget  = 20_000
)

func main() { harness.Main("snapshot", run) }

func run(ctx context.Context, scratch string) error {
	dir := filepath.Join(corpora.Root(), "snapshot-pages", "pages")
	tokens := codec.NewO200kBase()
	return errors.Join(measurePortal(ctx, os.Stdout, tokens, scratch), measurePages(ctx, os.Stdout, tokens, dir))
}

func measurePages(ctx context.Context, out io.Writer, tokens *codec.Codec, dir string) error {
	pages, _ := filepath.Glob(filepath.Join(dir, "*.html")) // the pattern is sound
	if len(pages) == 0 {
		return fmt.Errorf("there are no pages in %s; set TRAWL_CORPORA to the directory that holds snapshot-pages", dir)
	}
	pool := browserfleet.NewPool(browserfleet.Config{Bin: os.Getenv("TRAWL_BROWSER_BIN")})
	defer pool.Close()

	var sizes []int
	fmt.Fprintf(out, "\n%-36s %7s %7s %9s\n", "page", "tokens", "lines", "elements")
	for _, path := range pages {
		html, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		err = visit(ctx, pool, html, func(s *browserfleet.Session) error {
			page, err := s.Snapshot(ctx)
			if err != nil {
				return err
			}
			size, err := tokens.Count(agent.Describe(page))
			sizes = append(sizes, size)
			fmt.Fprintf(out, "%-36s %7d %7d %9d\n", filepath.Base(path), size, len(page.Lines), len(page.Elements()))
			return err
		})
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	slices.Sort(sizes)
	median, largest := (sizes[(len(sizes)-1)/2]+sizes[len(sizes)/2])/2, slices.Max(sizes)
	fmt.Fprintf(out, "%d pages: median %d tokens (target %d), largest %d (target %d)\n",
		len(sizes), median, medianTarget, largest, largestTarget)
	if median > medianTarget || largest > largestTarget {
		return errors.New("the first snapshots are over their target")
	}
	return nil
}
