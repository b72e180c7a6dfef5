package client

import (
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/output/proof"
	"github.com/trawlfleet/trawl/internal/output/warc"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// CheckArchived returns a [*tasks.Error] unless a job keeps an archive.
func CheckArchived(job *tasks.Summary) error {
	if job.Archived {
		return nil
	}
	return tasks.Errorf(tasks.CodeNotArchived, "the job %s was not archived; run it again with --archive", job.Job)
}

// WriteWARC writes what a job has archived so far, as a .warc.gz file.
func WriteWARC(ctx context.Context, s *store.Store, job *tasks.Summary, out io.Writer) error {
	if err := CheckArchived(job); err != nil {
		return err
	}
	return warc.WriteJob(ctx, s, job.Job, out)
}

// WriteProof writes the archived page of a result, with the evidence for its values marked, as HTML that loads and runs nothing.
// If the archive lacks the page, nothing is written and the error is a [*tasks.Error].
func WriteProof(ctx context.Context, s *store.Store, r *tasks.Result, out io.Writer) error {
	record, err := s.Jobs.Record(ctx, r.Job)
	if record == nil {
		return cmp.Or(err, store.ErrNoJob)
	}
	spec, archive := record.Spec, s.ArchiveOf(r.Job)
	switch {
	case spec.Archive:
	case spec.ReadsArchive():
		archive = s.SourceOf(record)
	default:
		return CheckArchived(new(record.Summary()))
	}
	return proof.Write(out, r, func(address string) (*page.Page, *capture.Capture, error) {
		c, err := findPage(ctx, archive, r, address)
		if err != nil {
			return nil, nil, err
		}
		if c == nil && !spec.Archive && !record.HoldsSource {
			return nil, nil, tasks.Errorf(tasks.CodeNotArchived, "the job %s has expired, or lacks %.300s", record.From, address)
		}
		if c == nil || c.Lacks != "" {
			return nil, nil, tasks.Errorf(tasks.CodeNotArchived, "the archive does not have the page %.300s", address)
		}
		p, err := parseAsRead(ctx, spec, c)
		return p, c, err
	})
}

// findPage returns the capture that a result's page at an address was read from, or nil.
func findPage(ctx context.Context, archive *store.Archive, r *tasks.Result, address string) (*capture.Capture, error) {
	if r.Tier != tasks.TierBrowser {
		return archive.Response(ctx, address)
	}
	// A rendered page is filed under the URL that the browser was sent to, which is at the end of the task's redirects.
	sentTo := address
	if len(r.Pages) == 0 {
		var err error
		sentTo, err = endOfRedirects(ctx, archive, r.URL)
		if err != nil {
			return nil, err
		}
	}
	for _, at := range []string{sentTo, address} {
		for _, task := range []string{r.Task, ""} {
			if c, err := archive.Rendering(ctx, at, task); c != nil || err != nil {
				return c, err
			}
		}
	}
	return archive.Response(ctx, address) // a site's record has pages of both tiers
}

func endOfRedirects(ctx context.Context, archive *store.Archive, address string) (string, error) {
	for range fetch.MaxRedirects {
		c, err := archive.Response(ctx, address)
		if c == nil || c.Location() == "" {
			return address, err
		}
		address = cmp.Or(c.EndsAt, c.Location())
	}
	return address, nil
}

// parseAsRead returns the page that a job's evidence points into.
func parseAsRead(ctx context.Context, job *tasks.Job, c *capture.Capture) (*page.Page, error) {
	src, err := fetch.Decoded(c, page.MaxBytes+1)
	if err != nil {
		return nil, tasks.Errorf(tasks.CodeUnreadableFile, "the archived page cannot be decoded: %v", err)
	}
	src, _, err = src.Converted(ctx, page.PDFOptions(job))
	if err != nil {
		return nil, err
	}
	p, err := page.Parse(src)
	if err != nil {
		return nil, err
	}
	narrowed, err := p.Narrow(job.IncludeTags, job.ExcludeTags)
	if refusal, ok := errors.AsType[*tasks.Error](err); ok && refusal.Code == tasks.CodeNoMatch {
		return p, nil // the whole page shows why
	}
	return narrowed, err
}
