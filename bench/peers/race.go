//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/trawlfleet/trawl/bench/internal/harness"
)

// A contender is one tool, set up for a piece of work.
type contender struct {
	name    string
	command []string
	env     []string
	// install, if set, gives the start of the command. It is not called for a contender that -only leaves out.
	install installer
	// drive runs the command, if that takes more than waiting for it.
	drive func(context.Context, *exec.Cmd) error
	// once is set for a tool that takes minutes.
	once bool
}

// An installer puts a peer into the cache, unless it is there, and returns its command.
type installer func(context.Context) ([]string, error)

// trawlWith returns Trawl as a contender. Its store, the guard and robots.txt
// are as they always are. Only the rate is lifted, as it is for the peers.
func (b *bench) trawlWith(args ...string) contender {
	return contender{name: "Trawl", command: slices.Concat([]string{b.trawl}, args, []string{"--json", "--rate", "0"})}
}

// standings has the median cost of each contender that ran, by its name.
type standings map[string]harness.Cost

// An outputCheck says what is wrong with a contender's output, if anything is.
type outputCheck func(name string, output []byte) error

// race runs the contenders in turn, several times, so that a busy spell of the
// machine falls on all. The first is Trawl. check is given each run's output.
func (b *bench) race(ctx context.Context, title string, check outputCheck, contenders ...contender) (standings, error) {
	contenders, err := b.enter(ctx, contenders)
	if err != nil {
		return nil, err
	}
	trawl := contenders[0].name
	costs := map[string][]harness.Cost{}
	for round := range b.runs {
		for _, c := range contenders {
			if c.once && round > 0 {
				continue
			}
			spent, output, err := b.runOnce(ctx, c)
			if err == nil {
				err = check(c.name, output)
			}
			if err != nil {
				return nil, fmt.Errorf("%s: %w", c.name, err)
			}
			costs[c.name] = append(costs[c.name], spent)
		}
	}

	s := standings{}
	b.Say("\n%-34s %4s %16s %16s %16s", title, "runs", "CPU-s", "wall s", "peak MB")
	for _, c := range contenders {
		s[c.name] = harness.MedianCost(costs[c.name])
		own, ours := s[c.name], s[trawl]
		b.Say("%-34s %4d %8.2f %6.1f× %8.2f %6.1f× %8d %6.1f×", c.name, len(costs[c.name]),
			own.CPU.Seconds(), ratio(own.CPU, ours.CPU), own.Wall.Seconds(), ratio(own.Wall, ours.Wall),
			own.Memory/1e6, ratio(own.Memory, ours.Memory))
	}
	return s, nil
}

// enter returns the first contender and those that -only chooses, each ready to run.
func (b *bench) enter(ctx context.Context, contenders []contender) ([]contender, error) {
	only, err := regexp.Compile(b.only)
	if err != nil {
		return nil, err
	}
	var entered []contender
	for i, c := range contenders {
		if i > 0 && !only.MatchString(c.name) {
			continue
		}
		if c.install != nil {
			program, err := c.install(ctx)
			if err != nil {
				return nil, err
			}
			c.command = slices.Concat(program, c.command)
		}
		entered = append(entered, c)
	}
	return entered, nil
}

// runOnce runs c in a new directory, in which it has stored nothing yet.
func (b *bench) runOnce(ctx context.Context, c contender) (_ harness.Cost, output []byte, err error) {
	dir, err := os.MkdirTemp(b.scratch, "")
	if err != nil {
		return harness.Cost{}, nil, err
	}
	defer os.RemoveAll(dir)
	// Files, since a pipe would make its reader's speed part of the measure.
	stdout, outErr := os.Create(filepath.Join(dir, "stdout"))
	stderr, errErr := os.Create(filepath.Join(dir, "stderr"))
	defer stdout.Close()
	defer stderr.Close()
	if err := errors.Join(outErr, errErr); err != nil {
		return harness.Cost{}, nil, err
	}

	cmd := exec.CommandContext(ctx, c.command[0], c.command[1:]...)
	cmd.Dir, cmd.Stdout, cmd.Stderr = dir, stdout, stderr
	cmd.Env = append(harness.Environ("TRAWL_DATA_DIR="+dir, "CRAWL4_AI_BASE_DIRECTORY="+dir, "CONCURRENCY="+concurrency), c.env...)
	spent, err := harness.Measure(func() error {
		if c.drive != nil {
			return c.drive(ctx, cmd)
		}
		return cmd.Run()
	})
	if err != nil {
		log, _ := os.ReadFile(stderr.Name()) // it only explains the error
		return spent, nil, fmt.Errorf("%w\n%s", err, log[max(len(log)-2000, 0):])
	}
	output, err = os.ReadFile(stdout.Name())
	return spent, output, err
}

func ratio[T ~int | ~int64](a, b T) float64 { return float64(a) / float64(b) }

// A yardstick is one of the things that a cost holds.
type yardstick struct {
	name string
	of   func(harness.Cost) int64
}

var (
	cpuTime    = yardstick{"CPU time", func(c harness.Cost) int64 { return int64(c.CPU) }}
	wallTime   = yardstick{"wall time", func(c harness.Cost) int64 { return int64(c.Wall) }}
	peakMemory = yardstick{"memory", func(c harness.Cost) int64 { return c.Memory }}
)

// wantLead sets the target that a peer takes at least so many times what Trawl does.
func (b *bench) wantLead(s standings, peer string, y yardstick, times float64) {
	if theirs, ran := s[peer]; ran {
		lead := ratio(y.of(theirs), y.of(s["Trawl"]))
		b.Want(lead >= times, "%s takes %.2f times Trawl's %s; the target is %v", peer, lead, y.name, times)
	}
}
