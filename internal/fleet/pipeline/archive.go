package pipeline

import (
	"bytes"
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/trawlfleet/trawl/internal/crawl/access"
	"github.com/trawlfleet/trawl/internal/job/stopwatch"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/internal/store/capture"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A job with archive stores each response when its fetch has ended, and each rendered page
// before its stage's outcome. So the archive has the page of every result.

// useArchives connects the task's fetches with the archives that its job keeps and reads.
func (t *Task) useArchives() {
	var archives access.Archives
	if t.Spec.ReadsArchive() {
		archives.Find = t.findResponse
	} else if t.Archive() != nil {
		archives.Keep, archives.Kept = t.archiveResponses, t.Archive().Response
	}
	t.Access.UseArchives(archives)
}

// archiveResponses stores the responses of one fetch.
func (t *Task) archiveResponses(ctx context.Context, responses []*capture.Capture) error {
	for _, c := range responses {
		t.noteCookies(ctx, c.URL, c.Header.Values("Set-Cookie"))
	}
	for i, c := range responses {
		last := responses[len(responses)-1]
		if i+2 < len(responses) && c.Location() != "" && last.Location() == "" && last.URL != c.URL {
			c.EndsAt = last.URL
		}
		c.IsVetted = t.Spec.Render != tasks.RenderNever && t.Spec.Expand != tasks.ExpandNever
	}
	for _, c := range responses {
		t.mask(ctx, c)
		if err := t.archive(ctx, c); err != nil {
			return err
		}
	}
	return nil
}

// archive stores a capture that has been masked. The time that the store takes is not the task's.
func (t *Task) archive(ctx context.Context, c *capture.Capture) error {
	defer stopwatch.Pause(ctx)()
	c, err := t.asRevisit(ctx, c)
	if err != nil {
		return err
	}
	return t.Archive().Put(ctx, c)
}

// asRevisit returns c as a revisit, with the page's content, if the earlier job has archived the same. Otherwise it returns c.
func (t *Task) asRevisit(ctx context.Context, c *capture.Capture) (*capture.Capture, error) {
	isNotModified := c.Status == http.StatusNotModified
	if !isNotModified && (c.Status != http.StatusOK || c.Rendering != nil || c.Lacks != "" || len(c.Body) == 0) {
		return c, nil
	}
	earlier, err := t.earlierCapture(ctx, c.URL)
	if earlier == nil || !isNotModified && !bytes.Equal(earlier.Body, c.Body) {
		return c, err
	}
	first := *cmp.Or(earlier.Revisit, &capture.Revisit{URL: earlier.URL, Time: earlier.Time})
	first.NotModified = isNotModified
	revisit := *c
	if isNotModified {
		revisit.Status, revisit.Header, revisit.Body = earlier.Status, earlier.Header, earlier.Body
	}
	revisit.Revisit = &first
	return &revisit, nil
}

// earlierCapture returns the whole page that the earlier job has archived for a URL, or nil.
func (t *Task) earlierCapture(ctx context.Context, address string) (*capture.Capture, error) {
	archive := t.EarlierArchive()
	if archive == nil {
		return nil, nil
	}
	c, err := archive.Response(ctx, address)
	if c == nil || !c.IsSuccess() || c.Lacks != "" {
		return nil, err
	}
	return c, nil
}

// canArchiveUnchanged reports whether the job's archive, if it keeps one, would have the task's page after a 304.
func (t *Task) canArchiveUnchanged(ctx context.Context) (bool, error) {
	if t.Archive() == nil {
		return true, nil
	}
	c, err := t.earlierCapture(ctx, t.earlier.FinalURL)
	if err != nil {
		return false, tasks.AsError(err)
	}
	// It may be of another version of the page than the earlier result is, if that job failed on it.
	return c != nil && c.Header.Get("ETag") == t.earlier.ETag && c.Header.Get("Last-Modified") == t.earlier.LastModified, nil
}

// ArchiveRendering stores what a stage has made of the task's page in a browser. rendered is nil if that is not to be read.
func (t *Task) ArchiveRendering(ctx context.Context, rendered *page.Source) error {
	switch {
	case t.Archive() == nil || t.Spec.ReadsArchive():
		return nil
	case rendered == nil:
		return t.withdrawVetting(ctx)
	}
	if t.Page != nil {
		for _, set := range t.Page.Cookies {
			t.noteCookies(ctx, set.URL, []string{set.SetCookie})
		}
	}
	c := &capture.Capture{
		URL: t.Target(), Time: time.Now().UTC(), Status: rendered.Status, Header: rendered.Header.Clone(), Body: rendered.Body,
		Rendering: &capture.Rendering{FinalURL: rendered.URL},
	}
	c.Header.Del("Content-Encoding")
	if t.Result.Partial != nil {
		c.Rendering.Partial = new(*t.Result.Partial)
	}
	if t.Row != nil && len(t.Spec.Actions) > 0 {
		c.Rendering.Task = t.ID
	}
	t.mask(ctx, c)
	if err := t.archive(ctx, c); err != nil {
		return err
	}
	return t.archiveAtFinalURL(ctx, *c)
}

// archiveAtFinalURL also files a page under the URL that its scripts have led to, which its job may never ask for.
func (t *Task) archiveAtFinalURL(ctx context.Context, c capture.Capture) error {
	c.URL = c.Rendering.FinalURL
	if known, err := t.Archive().Rendering(ctx, c.URL, c.Rendering.Task); known != nil || err != nil {
		return err
	}
	if own, err := t.Archive().Response(ctx, c.URL); own != nil || err != nil {
		return err
	}
	return t.archive(ctx, &c)
}

// withdrawVetting notes in the archive that the task's page may have more, which a browser has failed to show.
func (t *Task) withdrawVetting(ctx context.Context) error {
	c, err := t.Archive().Response(ctx, t.maskText(t.Target()))
	if c == nil || !c.IsVetted {
		return err
	}
	c.IsVetted = false
	return t.Archive().Put(ctx, c)
}
