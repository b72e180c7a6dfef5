// Package sink owns the contract of a place that takes a job's results: a file, a
// table, a bucket or a webhook. Package destination opens the one that a URL names.
package sink

import (
	"context"
	"encoding/json"
	"errors"

	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A Sink takes the results of one job. It is not safe for concurrent use, and must be closed.
//
// After an error it is of no more use. The caller opens another with the State
// of the last Flush, and writes again, in the same order, each result that was not
// stored by then. The Sink must leave no record twice when that happens.
//
// After a failed Write, the caller should try one more Flush, in whose Progress that result is held.
// Otherwise a webhook that fails at every tenth message would get the first nine for ever.
type Sink interface {
	// Write takes the next result, whose blobs have been fetched.
	Write(context.Context, *tasks.Result) error
	// Flush stores as much of what has been written as the Sink can store before the end.
	Flush(context.Context) (Progress, error)
	// Finish stores the rest, and then whatever says that the job has ended.
	// Given the summary of a running job, or nil, it stores the results so far as a part of the whole.
	Finish(context.Context, *tasks.Summary) error
	// Close drops what is not stored.
	Close()
}

// Progress says how far a Sink has come.
type Progress struct {
	// Held counts the latest results that have been written and are not yet stored.
	Held int
	// State lets another Sink go on after the stored results. It is at most 256 KiB, and may be nil.
	State json.RawMessage
}

// An Asker is a Sink that also passes on an agent's questions.
type Asker interface {
	// Ask may be called while another method runs, and more than once for a question.
	Ask(context.Context, *tasks.Ask) error
}

// IsRefusal reports whether err says that a destination will not do until a person
// has changed something, as opposed to one that is down. Such an error is a [*tasks.Error].
func IsRefusal(err error) bool {
	_, ok := errors.AsType[*tasks.Error](err)
	return ok
}

// Refusef returns a refusal.
func Refusef(format string, args ...any) error {
	return tasks.Errorf(tasks.CodeDestination, format, args...)
}

// Size returns about how many bytes a result holds. It is the same for a result that is read again.
func Size(r *tasks.Result) int {
	const rest = 300
	size := rest + len(r.URL) + len(r.Input) + len(r.Data) + len(r.Previous) + len(r.Diff) + len(r.Screenshot) + len(r.PDF)
	for _, text := range []*string{r.Markdown, r.Text, r.HTML, r.RawHTML, r.CleanHTML, r.Summary} {
		if text != nil {
			size += len(*text)
		}
	}
	for _, chunk := range r.Chunks {
		size += rest + len(chunk.Text)
	}
	for _, response := range r.Responses {
		size += rest + len(response.Body)
	}
	const item = 100
	return size + item*(len(r.Links)+len(r.Images)+len(r.Metadata)+len(r.Evidence)+len(r.Steps))
}
