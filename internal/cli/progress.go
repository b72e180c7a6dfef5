package cli

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/export"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const progressInterval = 150 * time.Millisecond

// showProgress draws a bar for a job on standard error, until stop is called.
// It redirects what out prints at the terminal to above the bar.
func showProgress(ctx context.Context, fleet *app.Fleet, job string, out *printer) (stop func()) {
	var caption atomic.Value
	caption.Store("")
	screen := mpb.New(mpb.WithOutput(out.stderr), mpb.WithWidth(30), mpb.WithRefreshRate(progressInterval))
	bar := screen.AddBar(0,
		mpb.PrependDecorators(decor.CountersNoUnit("%d/%d ")),
		mpb.AppendDecorators(decor.Elapsed(decor.ET_STYLE_GO), decor.Any(func(decor.Statistics) string { return fmt.Sprint("  ", caption.Load()) })),
	)
	if out.stderr = screen; isTerminal(out.stdout) {
		out.stdout = screen
	}

	// The bar is a courtesy, so what fails here is left for the results to report.
	ctx, cancel := context.WithCancel(ctx)
	var poller sync.WaitGroup
	poller.Go(func() {
		for stopwatch.Sleep(ctx, progressInterval) == nil {
			if s, err := fleet.Status(ctx, job); err == nil && s.Tasks+s.Open > 0 {
				bar.SetTotal(int64(s.Tasks+s.Open), false)
				bar.SetCurrent(int64(s.Tasks))
				caption.Store(describeProgress(s))
			}
		}
	})
	return func() {
		cancel()
		poller.Wait()
		bar.Abort(true)
		screen.Wait()
	}
}

func describeProgress(s *tasks.Summary) string {
	switch {
	case s.Usage.Calls > 0:
		return export.DescribeCounts(s.Counts) + "; " + s.Usage.String()
	case s.Tasks > 0:
		return export.DescribeCounts(s.Counts)
	}
	return ""
}
