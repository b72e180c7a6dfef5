package pipeline

import (
	"context"
	"fmt"
	"net/url"
	"slices"
	"time"

	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/job/weburl"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/browserfleet"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	// maxDownloads is the most files that are saved for one page.
	maxDownloads = 1000
	// downloadTimeout bounds one file, with its retries.
	downloadTimeout = 10 * time.Minute
)

// A savedFile names a file that this worker has saved for a job. Many pages may link to it.
type savedFile struct {
	receipt uint64
	job     string
	url     string
}

// download saves the files and images on p that the job's download matches. One that fails makes the result partial.
func (t *Task) download(ctx context.Context, p *page.Page) error {
	targets := t.downloadsOn(p)
	if len(targets) > maxDownloads {
		t.MarkPartial(tasks.PartialTooLarge, "the page has %d files to download, and the limit is %d", len(targets), maxDownloads)
		targets = targets[:maxDownloads]
	}
	defer stopwatch.Pause(ctx)() // each file has a limit of its own
	var failures []string
	for _, target := range targets {
		key := savedFile{t.Receipt, t.Job, target}
		if file, isSaved := t.pipeline.saved.Get(key); isSaved {
			t.Result.Files = append(t.Result.Files, file)
			continue
		}
		name, data, err := t.fetchFile(ctx, target)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err != nil {
			failures = append(failures, fmt.Sprintf("%.200s: %v", target, err))
			continue
		}
		if err := t.KeepFile(ctx, name, t.Keys.Strict.File(data)); err != nil {
			return err
		}
		file := &t.Result.Files[len(t.Result.Files)-1]
		file.URL = target
		t.pipeline.saved.Add(key, *file)
	}
	if len(failures) > 0 {
		t.MarkPartial(tasks.PartialLoadFailed, "%d of %d files could not be saved, such as %s", len(failures), len(targets), failures[0])
	}
	return nil
}

func (t *Task) fetchFile(ctx context.Context, target string) (name string, data []byte, err error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	return t.Access.Download(ctx, target, browserfleet.MaxDownloadBytes)
}

// downloadsOn returns the URLs of the links and images on p that the job's download matches, each once.
func (t *Task) downloadsOn(p *page.Page) []string {
	if len(t.Spec.Download) == 0 {
		return nil
	}
	globs, _ := weburl.ParseGlobs(t.Spec.Download) // Resolve has checked them
	targets := p.Links()
	for _, image := range p.Images() {
		targets = append(targets, image.URL)
	}
	seen := map[string]bool{}
	return slices.DeleteFunc(targets, func(target string) bool {
		u, err := url.Parse(target)
		isUnwanted := err != nil || seen[target] || !globs.Match(u)
		seen[target] = true
		return isUnwanted
	})
}
