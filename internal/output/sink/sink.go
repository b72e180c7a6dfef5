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
type Sink interface {
	// Write takes the next result, whose blobs have been fetched.
	Write(context.Context, *tasks.Result) error
	// Flush stores as much of what has been written as the Sink can store before the end.
	Flush(context.Context) (Progress, error)
	// Finish stores the rest, and then whatever says that the job has ended.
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
