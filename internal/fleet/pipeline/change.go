package pipeline

import (
	"bufio"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strings"

	"github.com/trawlfleet/trawl/internal/crawl/fetch"
	"github.com/trawlfleet/trawl/internal/extract"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// hash identifies what the job reads of p. It leaves out markup, in which
// tokens and timestamps change with every request.
func (t *Task) hash(p *page.Page) string {
	digest := sha256.New()
	out := bufio.NewWriterSize(digest, 1024) // it passes a string on without making a copy of the whole
	_, _ = out.WriteString(p.Title + "\n")   // a hash takes every write
	if content, ok := t.contentOf(p); ok {
		_, _ = out.WriteString(content)
	} else {
		_ = p.WriteText(out)
	}
	if !t.Spec.NeedsModel() {
		fmt.Fprint(out, strings.Join(t.Result.Links, "\n"))
		for _, image := range t.Result.Images {
			fmt.Fprint(out, "\n", image.URL)
		}
	}
	_ = out.Flush()
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// contentOf returns p in the form in which the job reads it. It is not ok for a job that takes no text, such as a map.
func (t *Task) contentOf(p *page.Page) (content string, ok bool) {
	switch r := t.Result; {
	case t.recipeDoc != nil && t.recipeDoc.Page == p:
		return extract.ReadableIn(t.recipeDoc), true
	case t.Spec.NeedsModel():
		return extract.Readable(p), true // this includes the links
	case r.Markdown != nil:
		return *r.Markdown, true
	case r.Chunks != nil:
		markdown, _ := p.Markdown(*t.Spec.MainContent) // the chunks were cut from it, so it is not too large
		return markdown, true
	case r.Text != nil:
		return *r.Text, true
	}
	return "", false
}

// fingerprint gives the result what a later job compares its page by.
func (t *Task) fingerprint(p *page.Page) {
	r := t.Result
	r.ContentHash = t.hash(p)
	// What scripts make of a page can change while the page does not, and so can its files.
	isAllInHTML := r.Tier == tasks.TierHTTP && !t.Page.HasSigns && r.Partial == nil && len(t.Spec.Download) == 0
	if isAllInHTML {
		r.ETag, r.LastModified = p.Validators()
	}
}

// compare gives a result that is done its change. A job with data is about the
// data, whatever else on the page has moved.
func (t *Task) compare(ctx context.Context) error {
	if err := t.noteRemovedChunks(ctx); err != nil {
		return err
	}
	r := t.Result
	switch {
	case t.Spec.Since == "" || r.Change != "":
		return nil
	case t.earlier == nil:
		r.Change = tasks.ChangeNew
		return nil
	case !t.Spec.NeedsModel() && t.earlier.ContentHash == r.ContentHash:
		r.Change = tasks.ChangeSame
		return nil
	}
	if err := t.earlier.Fetch(ctx); err != nil {
		return err
	}
	r.Change = tasks.ChangeChanged
	if !t.Spec.NeedsModel() {
		r.Diff = diffPages(t.earlier.Result, r)
		return nil
	}
	r.Diff = diffData(t.earlier.Data, r.Data)
	if r.Diff == nil {
		r.Change = tasks.ChangeSame
	}
	return nil
}

// recall gives the result the data that the earlier job took from the same
// content, if it did, which saves reading it again.
func (t *Task) recall(ctx context.Context, p *page.Page) (ok bool, err error) {
	if !t.reusable || t.earlier.Tier != t.Result.Tier || t.earlier.ContentHash != t.hash(p) {
		return false, nil
	}
	if err := t.earlier.Fetch(ctx); err != nil {
		return false, err
	}
	r, e := t.Result, t.earlier
	r.Data, r.Via, r.Recipe, r.ModelFields = e.Data, e.Via, e.Recipe, e.ModelFields
	r.Evidence, r.Ungrounded, r.Rejected = e.Evidence, e.Ungrounded, e.Rejected
	return true, nil
}

// MakeConditional asks the site to answer hop with 304 if the earlier result still holds.
func (t *Task) MakeConditional(ctx context.Context, hop fetch.Hop) error {
	if !t.reusable || hop.URL.String() != t.earlier.FinalURL || t.Spec.ReadsArchive() {
		return nil
	}
	if t.earlier.Traits.SetsCookies && t.sharesCookies && len(t.Session.Cookies) == 0 {
		return nil // a 304 might begin no session
	}
	if ok, err := t.canArchiveUnchanged(ctx); !ok {
		return err
	}
	if t.earlier.ETag != "" {
		hop.Header.Set("If-None-Match", t.earlier.ETag)
	} else if t.earlier.LastModified != "" { // it is only good to the second
		hop.Header.Set("If-Modified-Since", t.earlier.LastModified)
	}
	return nil
}

// ReusePrevious makes the earlier result this one, after a 304.
func (t *Task) ReusePrevious(ctx context.Context) error {
	if !t.reusable {
		return tasks.Errorf(tasks.CodeHTTPStatus, "the site answered 304 Not Modified, which was not asked for")
	}
	found, err := t.earlier.Found(ctx)
	if err == nil {
		err = t.earlier.Fetch(ctx)
	}
	if err != nil {
		return err
	}
	if t.Spec.FollowsLinks() {
		t.Found(t.earlier.FinalURL, *found)
	}
	if err := t.Select(t.earlier.FinalURL, t.earlier.Title); err != nil {
		return err
	}
	now, r := t.Result, *t.earlier.Result
	r.Job, r.URL, r.Depth, r.Score, r.Usage = now.Job, now.URL, now.Depth, now.Score, now.Usage
	r.Task, r.Corrects, r.Denied, r.ModelReason = now.Task, now.Corrects, now.Denied, ""
	r.HTTPStatus, r.Change, r.Diff = http.StatusNotModified, tasks.ChangeSame, nil
	r.RemovedChunks = nil
	*t.Result = r
	return t.claimUnchanged(ctx)
}
