//go:build linux

// Documents measures how well, and at what cost, Trawl and two other tools turn
// PDFs into Markdown. The PDFs are manuals whose HTML edition is the truth.
//
//	make build && go run ./bench/documents [-runs N] [-keep DIR]
//
// The manuals are Debian's, and must be installed. The peers are installed into
// the user's cache directory on first use, with pip. The exit status is 1 when
// a target is missed.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// The tools' names. Those of the peers also name their requirements in [harness.Programs].
const (
	trawl      = "Trawl"
	inspector  = "pdf-inspector"
	markitdown = "markitdown"
)

// A tool prints Markdown when a PDF's path is added to its command.
type tool struct {
	name    string
	command []string
}

type bench struct {
	harness.Report
	binary, keep, scratch string
	runs                  int
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.StringVar(&b.binary, "trawl", filepath.Join("bin", "trawl"), "the built command")
	flag.IntVar(&b.runs, "runs", 3, "runs of each tool on each manual, of which the median counts")
	flag.StringVar(&b.keep, "keep", "", "leave the Markdown in this `directory`, as TOOL/MANUAL.md")
	flag.Parse()
	harness.Main("documents", b.run)
}

func (b *bench) run(ctx context.Context, scratch string) error {
	if b.runs < 1 {
		return errors.New("-runs must be at least 1")
	}
	b.scratch = scratch
	return b.Run(ctx, flag.Args(), harness.Part{Name: "manuals", Run: b.compare})
}

func (b *bench) compare(ctx context.Context) error {
	manuals, err := loadManuals(b.scratch)
	if err != nil {
		return err
	}
	tools, err := b.installTools(ctx)
	if err != nil {
		return err
	}
	if err := b.warmUp(ctx, tools[0], manuals[0]); err != nil {
		return err
	}
	var tables []table
	for _, m := range manuals {
		results, err := b.race(ctx, tools, m)
		if err != nil {
			return err
		}
		b.print(results)
		tables = append(tables, results)
	}
	means := meanOf(tables)
	b.print(means)
	b.judge(tables, means)
	return nil
}

// installTools returns Trawl, and then its peers.
func (b *bench) installTools(ctx context.Context) ([]tool, error) {
	if _, err := os.Stat(b.binary); err != nil {
		return nil, fmt.Errorf("%w; run make build first", err)
	}
	binary, err := filepath.Abs(b.binary)
	if err != nil {
		return nil, err
	}
	cache, err := harness.OpenCache()
	if err != nil {
		return nil, err
	}
	runInspector, err := cache.Python(ctx, inspector, "pdf_inspector_markdown.py")
	if err != nil {
		return nil, err
	}
	runMarkitdown, err := cache.Python(ctx, markitdown, "markitdown_markdown.py")
	if err != nil {
		return nil, err
	}
	return []tool{{trawl, []string{binary, "convert"}}, {inspector, runInspector}, {markitdown, runMarkitdown}}, nil
}

// warmUp has Trawl compile its PDF reader into the cache, which is empty until then, and reports that run apart.
func (b *bench) warmUp(ctx context.Context, t tool, m manual) error {
	cost, _, err := b.convert(ctx, t, m)
	if err != nil {
		return err
	}
	b.Say("%s's first run, on %s with an empty cache, is not counted: %.2f CPU-s, %.2f wall s, %d MB",
		t.name, m.name, cost.CPU.Seconds(), cost.Wall.Seconds(), cost.Memory/1e6)
	return nil
}

// race runs the tools in turn, several times, so that a busy spell of the machine falls on all.
func (b *bench) race(ctx context.Context, tools []tool, m manual) (table, error) {
	costs := map[string][]harness.Cost{}
	outputs := map[string][]byte{}
	for range b.runs {
		for _, t := range tools {
			cost, markdown, err := b.convert(ctx, t, m)
			if err != nil {
				return table{}, err
			}
			costs[t.name] = append(costs[t.name], cost)
			outputs[t.name] = markdown
		}
	}
	results := table{title: m.name, byTool: map[string]result{}}
	for name, markdown := range outputs {
		results.byTool[name] = result{scores: m.truth.score(string(markdown)), cost: harness.MedianCost(costs[name])}
		if err := b.save(name, m, markdown); err != nil {
			return table{}, err
		}
	}
	return results, nil
}

// convert runs a tool once, on a new data directory. All runs share a cache directory of the benchmark's own.
func (b *bench) convert(ctx context.Context, t tool, m manual) (cost harness.Cost, markdown []byte, err error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return cost, nil, err
	}
	defer os.RemoveAll(dir)
	// A file, since a pipe would make its reader's speed part of the measure.
	stdout, err := os.Create(filepath.Join(dir, "stdout"))
	if err != nil {
		return cost, nil, err
	}
	defer stdout.Close()

	var stderr bytes.Buffer
	cmd := exec.CommandContext(ctx, t.command[0], slices.Concat(t.command[1:], []string{m.pdf})...)
	cmd.Dir = dir
	cmd.Stdout = stdout
	cmd.Stderr = &stderr
	cmd.Env = harness.Environ("TRAWL_DATA_DIR="+dir, "XDG_CACHE_HOME="+filepath.Join(b.scratch, "cache"), "PYTHONUTF8=1")
	cost, err = harness.Measure(cmd.Run)
	if err != nil {
		return cost, nil, fmt.Errorf("%s on %s: %w\n%.2000s", t.name, m.name, err, &stderr)
	}
	markdown, err = os.ReadFile(stdout.Name())
	if err == nil && len(bytes.TrimSpace(markdown)) == 0 {
		err = fmt.Errorf("%s printed nothing for %s", t.name, m.name)
	}
	return cost, markdown, err
}

func (b *bench) save(toolName string, m manual, markdown []byte) error {
	if b.keep == "" {
		return nil
	}
	dir := filepath.Join(b.keep, toolName)
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, m.name+".md"), markdown, 0o644)
}
