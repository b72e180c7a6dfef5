package pipeline

import (
	"cmp"
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/trawlfleet/trawl/internal/job/shape"
	"github.com/trawlfleet/trawl/internal/job/urlscope"
	"github.com/trawlfleet/trawl/internal/page"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// mayBeRemoved reports whether the earlier job read the page. A crawl whose start
// is gone has found a site that is broken, and nothing about its pages.
func (t *Task) mayBeRemoved() bool {
	return t.earlier != nil && (t.Depth > 0 || !t.Spec.FollowsLinks())
}

// CheckStatus returns an error if status says that the request failed.
func (t *Task) CheckStatus(status int) error {
	isGone := status == http.StatusNotFound || status == http.StatusGone
	if !isGone || !t.mayBeRemoved() {
		return page.CheckStatus(status)
	}
	return t.earlier.Removed(page.CheckStatus(status).Error())
}

// CheckRedirect returns an error if the page was its own in an earlier job, and
// now redirects to another that the job read, or that it has no use for.
func (t *Task) CheckRedirect(ctx context.Context, to string) error {
	target, err := url.Parse(to)
	if err != nil {
		return err
	}
	stillRedirects := t.removedTo == to
	hasMoved := t.mayBeRemoved() && t.earlier.HasMovedTo(t.Spec, target)
	if !stillRedirects && !hasMoved {
		return nil
	}
	if t.Includes(to) {
		other, err := t.PreviousResultOf(ctx, urlscope.TaskID(t.Spec, target))
		if other == nil || other.Status != tasks.StatusDone {
			return err
		}
	}
	t.Result.FinalURL = to
	if stillRedirects {
		t.Result.DuplicateOf = to
		return tasks.Errorf(tasks.CodeDuplicate, "it still redirects to %s", to)
	}
	return t.earlier.Removed("it redirects to " + to)
}

// hadRecord reports whether the earlier job took data from the page.
func (t *Task) hadRecord() bool {
	if t.earlier == nil || !t.Spec.NeedsModel() {
		return false
	}
	_, isLarge := t.earlier.Blobs["data"]
	return isLarge || hasValues(t.earlier.Data)
}

func hasValues(data []byte) bool {
	value, _ := shape.Decode(data) // no data is null
	return !shape.IsEmpty(value)
}

// mayBeGone reports whether what a recipe reads now could be the words of an
// apology, in the place of the earlier record: a value has vanished, or no text
// is what it was. The recipe has not read the fields in unread.
func mayBeGone(earlier, now []byte, unread []string) bool {
	before, after := fieldsOf(earlier), fieldsOf(now)
	var texts, kept int
	for name, value := range before {
		if shape.IsEmpty(value) || slices.Contains(unread, name) {
			continue
		}
		if shape.IsEmpty(after[name]) {
			return true
		}
		if text, isText := value.(string); isText {
			texts++
			if after[name] == text {
				kept++
			}
		}
	}
	return texts > 0 && kept == 0
}

// fieldsOf returns the members of an object. Any other data is one field without a name.
func fieldsOf(data []byte) map[string]any {
	value, _ := shape.Decode(data) // no data is null
	if fields, isObject := value.(map[string]any); isObject {
		return fields
	}
	return map[string]any{"": value}
}

// noteRemoval marks the result as removed if outcome, which may be nil, shows that
// the earlier job's page or record has gone. It returns the task's outcome.
func (t *Task) noteRemoval(ctx context.Context, outcome error) error {
	var code tasks.Code
	if outcome != nil {
		code = tasks.AsError(outcome).Code
	}
	switch {
	case code == tasks.CodeRemoved:
	case code == tasks.CodeNoMatch && t.hadRecord(): // where has left the record out, and the code still says so
	case t.hadRecord() && (code == tasks.CodeNotFound || outcome == nil && !hasValues(t.Result.Data)):
		t.Result.Data, t.Result.Via = nil, ""
		outcome = t.earlier.Removed("it no longer holds what was asked for")
	case code == tasks.CodeDuplicate || code == tasks.CodeNoMatch:
		// The page is still there, but its text is now another page's, or is not what the job reads.
		t.Result.Chunks = nil
		return cmp.Or(t.noteRemovedChunks(ctx), outcome)
	default:
		return outcome
	}
	t.Result.Chunks = nil
	if err := t.earlier.MarkRemoved(ctx, t.Result); err != nil {
		return err
	}
	return outcome
}
