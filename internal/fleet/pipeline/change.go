package pipeline

import (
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
func (v *Visit) hash(p *page.Page) string {
	var content string
	switch r := v.Result; {
	case v.Spec.NeedsModel():
		content = extract.Readable(p) // which has the links
	case r.Markdown != nil:
		content = *r.Markdown
	case r.Text != nil:
		content = *r.Text
	default:
		content = p.Text(false)
	}
	digest := sha256.New()
	fmt.Fprint(digest, p.Title, "\n", content)
	if !v.Spec.NeedsModel() {
		fmt.Fprint(digest, strings.Join(v.Result.Links, "\n"))
	}
	return hex.EncodeToString(digest.Sum(nil)[:16])
}

// fingerprint gives the result what a later job compares its page by.
func (v *Visit) fingerprint(p *page.Page) {
	r := v.Result
	r.ContentHash = v.hash(p)
	// What scripts make of a page can change while the page does not.
	if r.Tier == tasks.TierHTTP {
		r.ETag, r.LastModified = p.Validators()
	}
}

// compare gives a result that is done its change. A job with data is about the
// data, whatever else on the page has moved.
func (v *Visit) compare(ctx context.Context) error {
	r := v.Result
	switch {
	case v.Spec.Since == "" || r.Change != "":
		return nil
	case v.earlier == nil:
		r.Change = tasks.ChangeNew
		return nil
	case !v.Spec.NeedsModel() && v.earlier.ContentHash == r.ContentHash:
		r.Change = tasks.ChangeSame
		return nil
	}
	if err := v.earlier.Fetch(ctx); err != nil {
		return err
	}
	r.Change = tasks.ChangeChanged
	if !v.Spec.NeedsModel() {
		r.Diff = diffPages(v.earlier.Result, r)
		return nil
	}
	r.Diff = diffData(v.earlier.Data, r.Data)
	if r.Diff == nil {
		r.Change = tasks.ChangeSame
	}
	return nil
}

// Recall gives the result the data that the earlier job took from the same
// content, if it did, which saves reading it again.
func (v *Visit) Recall(ctx context.Context, p *page.Page) (ok bool, err error) {
	if !v.reusable || v.earlier.Tier != v.Result.Tier || v.earlier.ContentHash != v.hash(p) {
		return false, nil
	}
	if err := v.earlier.Fetch(ctx); err != nil {
		return false, err
	}
	r, e := v.Result, v.earlier
	r.Data, r.Via, r.Recipe, r.ModelFields = e.Data, e.Via, e.Recipe, e.ModelFields
	r.Evidence, r.Ungrounded, r.Rejected = e.Evidence, e.Ungrounded, e.Rejected
	return true, nil
}

// Condition asks the site to answer hop with 304 if the earlier result still holds.
func (v *Visit) Condition(hop fetch.Hop) {
	if !v.reusable || hop.URL.String() != v.earlier.FinalURL {
		return
	}
	if v.earlier.ETag != "" {
		hop.Header.Set("If-None-Match", v.earlier.ETag)
	} else if v.earlier.LastModified != "" { // it is only good to the second
		hop.Header.Set("If-Modified-Since", v.earlier.LastModified)
	}
}

// Repeat makes the earlier result this one, after a 304.
func (v *Visit) Repeat(ctx context.Context) error {
	if !v.reusable {
		return tasks.Errorf(tasks.CodeHTTPStatus, "the site answered 304 Not Modified, which was not asked for")
	}
	found, err := v.earlier.Found(ctx)
	if err == nil {
		err = v.earlier.Fetch(ctx)
	}
	if err != nil {
		return err
	}
	if v.Spec.Kind.FollowsLinks() {
		v.Found(v.earlier.FinalURL, *found)
	}
	if err := v.Select(v.earlier.FinalURL, v.earlier.Title); err != nil {
		return err
	}
	now, r := v.Result, *v.earlier.Result
	r.Job, r.URL, r.Depth, r.Score, r.Usage = now.Job, now.URL, now.Depth, now.Score, now.Usage
	r.Task, r.Corrects, r.ModelReason = now.Task, now.Corrects, ""
	r.HTTPStatus, r.Change, r.Diff = http.StatusNotModified, tasks.ChangeSame, nil
	*v.Result = r
	return nil
}
