package pipeline

import (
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
func (v *Visit) mayBeRemoved() bool {
	return v.earlier != nil && (v.Depth > 0 || !v.Spec.Kind.FollowsLinks())
}

// CheckStatus returns an error if status says that the request failed.
func (v *Visit) CheckStatus(status int) error {
	isGone := status == http.StatusNotFound || status == http.StatusGone
	if !isGone || !v.mayBeRemoved() {
		return page.CheckStatus(status)
	}
	return v.earlier.Removed(page.CheckStatus(status).Error())
}

// CheckRedirect returns an error if the page was its own in an earlier job, and
// now redirects to another that the job read, or that it has no use for.
func (v *Visit) CheckRedirect(ctx context.Context, to string) error {
	if v.removedTo == to {
		v.Result.FinalURL = to
		return tasks.Errorf(tasks.CodeDuplicate, "it still redirects to %s", to)
	}
	target, err := url.Parse(to)
	if !v.mayBeRemoved() || err != nil || !v.earlier.HasMovedTo(v.Spec, target) {
		return nil //nolint:nilerr // a URL that has been fetched always parses
	}
	if v.Includes(to) {
		other, err := v.PreviousResultOf(ctx, urlscope.TaskID(v.Spec, target))
		if other == nil || other.Status != tasks.StatusDone {
			return err
		}
	}
	v.Result.FinalURL = to
	return v.earlier.Removed("it redirects to " + to)
}

// hadRecord reports whether the earlier job took data from the page.
func (v *Visit) hadRecord() bool {
	if v.earlier == nil || !v.Spec.NeedsModel() {
		return false
	}
	_, isLarge := v.earlier.Blobs["data"]
	return isLarge || hasValues(v.earlier.Data)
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
func (v *Visit) noteRemoval(ctx context.Context, outcome error) error {
	var code tasks.Code
	if outcome != nil {
		code = tasks.AsError(outcome).Code
	}
	hasNoRecord := code == tasks.CodeNotFound || outcome == nil && !hasValues(v.Result.Data)
	switch {
	case code == tasks.CodeRemoved:
	case code == tasks.CodeNoMatch && v.hadRecord(): // by where, which the code goes on saying
	case hasNoRecord && v.hadRecord():
		v.Result.Data, v.Result.Via = nil, ""
		outcome = v.earlier.Removed("it no longer holds what was asked for")
	default:
		return outcome
	}
	if err := v.earlier.MarkRemoved(ctx, v.Result); err != nil {
		return err
	}
	return outcome
}
