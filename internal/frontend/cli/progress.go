package cli

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"time"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/output/export"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	progressInterval = 150 * time.Millisecond
	noticeInterval   = 400 * time.Millisecond
)

// showProgress draws a bar for a job on standard error, until stop is called.
// It redirects what out prints at the terminal to above the bar.
func showProgress(ctx context.Context, fleet *client.Fleet, job string, out *printer) (stop func()) {
	var caption atomic.Value
	caption.Store("")
	screen := mpb.New(mpb.WithOutput(out.stderr), mpb.WithWidth(30), mpb.WithRefreshRate(progressInterval))
	bar := screen.AddBar(0,
		mpb.PrependDecorators(decor.CountersNoUnit("%d/%d ")),
		mpb.AppendDecorators(
			decor.Elapsed(decor.ET_STYLE_GO),
			decor.Any(func(decor.Statistics) string { return fmt.Sprint("  ", caption.Load()) }),
		),
	)
	out.stderr = screen
	if isTerminal(out.stdout) {
		out.stdout = screen
	}

	stopWatching := watchStatus(ctx, fleet, job, progressInterval, func(s *tasks.Summary) {
		if s.Tasks+s.Open > 0 {
			bar.SetTotal(int64(s.Tasks+s.Open), false)
			bar.SetCurrent(int64(s.Tasks))
			caption.Store(describeProgress(s))
		}
	})
	return func() {
		stopWatching()
		bar.Abort(true)
		screen.Wait()
	}
}

// announceWaits says when a job begins to wait for a host, and when that is back, until stop is called.
func announceWaits(ctx context.Context, fleet *client.Fleet, job string, w io.Writer) (stop func()) {
	doneBefore := map[string]int{} // for each host that is waited for, the results that were done by then
	return watchStatus(ctx, fleet, job, noticeInterval, func(s *tasks.Summary) {
		done := s.Counts[tasks.StatusDone]
		isDown := map[string]bool{}
		for _, wait := range s.Waiting {
			if _, known := doneBefore[wait.Host]; !known {
				say(w, "%s", export.DescribeWait(wait))
			}
			isDown[wait.Host], doneBefore[wait.Host] = true, done
		}
		for host, before := range doneBefore {
			// If nothing more gets done, the host was given up, which its results will say.
			if !isDown[host] && done > before && s.Status == tasks.StatusRunning {
				say(w, "No longer waiting for %s.", host)
				delete(doneBefore, host)
			}
		}
	})
}

// watchStatus passes each a job's summary so far at an interval, until stop is called.
// What is shown of it is a courtesy, so what fails here is left for the results to report.
func watchStatus(ctx context.Context, fleet *client.Fleet, job string, interval time.Duration, each func(*tasks.Summary)) (stop func()) {
	return stopwatch.Every(ctx, interval, func(ctx context.Context) {
		if s, err := fleet.Jobs.Status(ctx, job); err == nil {
			each(s)
		}
	})
}

func describeProgress(s *tasks.Summary) string {
	switch {
	case len(s.Waiting) > 0:
		left := max(time.Until(s.Waiting[0].Until), 0).Round(time.Second)
		return printable(fmt.Sprintf("%s; waiting for %s, %s left", export.DescribeCounts(s.Counts), s.Waiting[0].Host, left))
	case s.Usage.Calls > 0:
		return export.DescribeCounts(s.Counts) + "; " + s.Usage.String()
	case s.Tasks > 0:
		return export.DescribeCounts(s.Counts)
	}
	return ""
}
