package main

import (
	"context"
	"fmt"
	"io/fs"
	"net/http/httptest"
	"strconv"
	"strings"
	"time"

	"github.com/trawlfleet/trawl"
	"github.com/trawlfleet/trawl/bench/miniwob/solver"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// prompt is the same for every episode, whose own task the agent must read from the page.
const prompt = "Do the exercise that the first lines of the page describe. When the page says that the episode is over, call done."

const maxSteps = 100

// play runs episodes as one job of an embedded fleet, so many at a time, and notes in each how it went.
func (b *bench) play(ctx context.Context, pages fs.FS, episodes []*episode, atOnce int) error {
	if len(episodes) == 0 {
		return nil
	}
	site := httptest.NewServer(newSite(pages, episodes))
	defer site.Close()

	fleet, err := trawl.Open(ctx, trawl.Config{
		DataDir:      b.dataDir,
		AllowPrivate: []string{"127.0.0.1"},
		Settings:     map[string]string{"LLM_BASE_URL": b.modelURL, "TRAWL_RATE": "0", "TRAWL_CONCURRENCY": strconv.Itoa(atOnce)},
	})
	if err != nil {
		return err
	}
	defer fleet.Close()

	job := newJob()
	byURL := map[string]*episode{}
	for _, e := range episodes {
		url := site.URL + e.path()
		job.URLs = append(job.URLs, url)
		byURL[url] = e
	}
	run, err := fleet.Start(ctx, job)
	if err != nil {
		return err
	}
	defer run.Close()

	for result, err := range run.Results() {
		if err != nil {
			return err
		}
		e := byURL[result.URL]
		if e == nil {
			return fmt.Errorf("the job has a result for %s, which is no episode", result.URL)
		}
		delete(byURL, result.URL)
		e.failure = failureOf(result)
		e.steps = len(result.Steps)
		if e.failure != "" {
			b.Say("%s, seed %d (episode %s): %s", e.family, e.seed, e.token, e.failure)
		}
	}
	if len(byURL) > 0 {
		return fmt.Errorf("the job has ended with no result for %d episodes", len(byURL))
	}
	return nil
}

func newJob() trawl.Job {
	return trawl.Job{
		Kind:         tasks.KindAgent,
		Prompt:       prompt,
		Allow:        []string{"127.0.0.1"},
		Verify:       &tasks.Verify{Text: solver.Over},
		Vision:       tasks.VisionNever,
		Learn:        new(false),
		MaxSteps:     new(maxSteps),
		BudgetTokens: new(int64(0)),
		Timeout:      tasks.Duration(10 * time.Minute),
	}
}

// failureOf returns why an episode has not passed, or "". It passes only with the page's full reward.
func failureOf(result *trawl.Result) string {
	const roundingError = 1e-9
	written, hasEnded := strings.CutPrefix(result.Title, "Reward ")
	reward, err := strconv.ParseFloat(written, 64)
	switch {
	case hasEnded && err == nil && reward >= 1-roundingError:
		return ""
	case hasEnded:
		return "the page's reward is " + written
	case result.Error != nil:
		return result.Error.Message
	}
	return "the page has given no reward"
}
