package export

import (
	"context"

	"github.com/trawlfleet/trawl/internal/output/sink"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

// A FileSink is a [Writer] as a [sink.Sink]. A file appears whole or not at all, so it holds every result until the end.
type FileSink struct {
	Writer Writer
	// Partial is where Finish has put the results, if they were not fit to replace an earlier file.
	Partial string

	held int
	// hasDryRun is set once a task has stopped at its first write. None is then done, and the file is whole all the same.
	hasDryRun bool
}

// Write saves a result.
func (f *FileSink) Write(_ context.Context, r *tasks.Result) error {
	f.held++
	f.hasDryRun = f.hasDryRun || r.WouldSend != nil
	return f.Writer.Write(r)
}

// Flush stores nothing.
func (f *FileSink) Flush(context.Context) (sink.Progress, error) {
	return sink.Progress{Held: f.held}, nil
}

// Finish gives the file its name, or another if the results are not whole.
func (f *FileSink) Finish(_ context.Context, summary *tasks.Summary) error {
	if IsWhole(summary) || f.hasDryRun && summary != nil && summary.Complete {
		return f.Writer.Close()
	}
	partial, err := f.Writer.ClosePartial()
	if err == nil {
		f.Partial = partial
	}
	return err
}

// Close drops a file that Finish has not saved.
func (f *FileSink) Close() { f.Writer.Discard() }
