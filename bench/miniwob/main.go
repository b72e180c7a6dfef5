// Miniwob measures whether an agent's view and tools suffice for the tasks of MiniWoB++, whose pages score themselves.
//
//	go run ./bench/miniwob
//	go run ./bench/miniwob -seeds 1 -transcripts out click-menu use-slider
//	go run ./bench/miniwob -seeds 1 -sample 40 -model http://127.0.0.1:8099/v1
//
// The first run installs the pages with pip, and a thesaurus with apt-get. Unless -model names one, the model
// is a script that sees only its requests, so the figures say nothing of how well a real model would do.
// The exit status is 1 when a target is missed.
package main

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/bench/internal/harness"
	"github.com/trawlfleet/trawl/bench/miniwob/solver"
)

const (
	percentTarget  = 98
	familiesTarget = 110
)

type bench struct {
	harness.Report
	dataDir string

	families         []string
	firstSeed, seeds int
	sample, atOnce   int
	modelURL         string
	transcripts      string
}

func main() {
	b := &bench{Report: harness.Report{Out: os.Stdout}}
	flag.IntVar(&b.firstSeed, "seed", 1, "the first seed")
	flag.IntVar(&b.seeds, "seeds", 5, "episodes for each family, with seeds that count up from the first")
	flag.IntVar(&b.sample, "sample", 0, "run only so many families, picked by the first seed")
	flag.IntVar(&b.atOnce, "at-once", 4, "episodes at a time")
	flag.StringVar(&b.modelURL, "model", "", "the base URL of a model to use in place of the solver")
	flag.StringVar(&b.transcripts, "transcripts", "", "a directory for what the solver saw and did in each episode")
	flag.Parse()
	b.families = flag.Args()
	harness.Main("miniwob", func(ctx context.Context, scratch string) error {
		b.dataDir = scratch
		return b.Run(ctx, nil, harness.Part{Name: "episodes", Run: b.run})
	})
}

func (b *bench) run(ctx context.Context) error {
	if b.seeds < 1 {
		return fmt.Errorf("-seeds is %d; give 1 or more", b.seeds)
	}
	pages, err := installPages(ctx)
	if err != nil {
		return err
	}
	all, err := listFamilies(pages)
	if err != nil {
		return err
	}
	families, err := b.chooseFamilies(all)
	if err != nil {
		return err
	}
	thesaurus, err := installThesaurus(ctx)
	if err != nil {
		return err
	}

	script := solver.New(thesaurus)
	defer script.Close()
	if b.modelURL == "" {
		model := harness.NewModel(script.Answer)
		defer model.Close()
		b.modelURL = model.URL + "/v1"
	}

	began := time.Now()
	timed, untimed := b.newEpisodes(families)
	if err := b.play(ctx, pages, untimed, b.atOnce); err != nil {
		return err
	}
	if err := b.play(ctx, pages, timed, 1); err != nil {
		return err
	}
	b.report(all, slices.Concat(untimed, timed), time.Since(began))
	return b.saveTranscripts(script.Transcripts())
}

func (b *bench) newEpisodes(families []string) (timed, untimed []*episode) {
	for _, family := range families {
		for i := range b.seeds {
			e := newEpisode(family, b.firstSeed+i)
			if isTimed(family) {
				timed = append(timed, e)
			} else {
				untimed = append(untimed, e)
			}
		}
	}
	return timed, untimed
}
