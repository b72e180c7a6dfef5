package trawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"

	"github.com/trawlfleet/trawl/internal/fleet/client"
	"github.com/trawlfleet/trawl/internal/fleet/config"
	"github.com/trawlfleet/trawl/internal/fleet/roles"
	"github.com/trawlfleet/trawl/internal/store/streams"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const eventBacklog = 1024

// A Run is a job that a fleet has accepted. It must be closed.
type Run struct {
	run    *client.Run
	events chan Event
}

// Start submits a job, and returns once the fleet has accepted it. If ctx ends
// before the Run is closed, the job is canceled. A refusal is an [*Error] that
// names the field at fault.
//
// The same job under the same ID starts no new work: it is resumed, or replayed.
// An embedded fleet refuses an ID whose Run is still open.
// Inputs that have a Path are read from there, and so is a From that names a WARC file.
func (f *Fleet) Start(ctx context.Context, job Job) (*Run, error) {
	launch, err := client.NewLaunch(&job, roles.Person{CanBeAsked: f.ask != nil}, os.Open)
	if err != nil {
		return nil, err
	}
	r, askWatcher := &Run{events: make(chan Event, eventBacklog)}, client.NewAskWatcher(job.ID)
	r.run, err = f.launcher.Start(ctx, launch, func(e Event) {
		select {
		case r.events <- e:
		default:
		}
		if e.Type == tasks.EventAsk {
			askWatcher.Notify()
		}
	})
	switch {
	case errors.As(err, new(config.Error)) || errors.As(err, new(*fs.PathError)): // the data directory, say
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	case errors.Is(err, streams.ErrNotPermitted):
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	case err != nil:
		return nil, err
	}
	if f.ask != nil {
		go f.attend(r.run, askWatcher) // Close does not wait for it, since Ask may be reading a terminal
	}
	return r, nil
}

// ID returns the job's id, by which the command line and the API know it too.
func (r *Run) ID() string { return r.run.ID }

// Results yields the job's results, in order and from the first, until it ends.
// A task that has failed is a result like any other, with its Status and Error.
// An error means that no more can be read, and is the last thing yielded.
func (r *Run) Results() iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		enough := errors.New("enough")
		_, err := r.run.Results.Each(r.run.Context, r.run.ID, true, func(result *Result) error {
			if !yield(result, nil) {
				return enough
			}
			return nil
		})
		if err != nil && !errors.Is(err, enough) {
			yield(nil, cmp.Or(context.Cause(r.run.Context), err))
		}
	}
}

// Events yields live progress until the job ends. Events are not stored: each
// is yielded once, and while 1,024 are unread, later ones are dropped.
func (r *Run) Events() iter.Seq[Event] {
	return func(yield func(Event) bool) {
		for {
			select {
			case e := <-r.events:
				if !yield(e) {
					return
				}
			case <-r.run.Running.Done():
				if len(r.events) == 0 {
					return
				}
			}
		}
	}
}

// Wait returns the job's summary when it ends. If the job is not complete, because
// its budget ran out or a site stayed down, say, an [*Error] gives the cause beside
// the summary. If Start's context has ended, the error is that context's, and the
// summary may be nil.
//
// It also waits for the job's destinations. If one refuses the results, or is down in an
// embedded run, the error has [tasks.CodeUndelivered], and [Fleet.Deliver] goes on with it.
func (r *Run) Wait() (*Summary, error) {
	summary, err := r.run.Wait()
	switch {
	case err != nil:
		return summary, err
	case r.run.Undelivered() != nil:
		return summary, r.run.Undelivered()
	case summary.Complete:
		return summary, nil
	case summary.Error != nil:
		return summary, summary.Error
	}
	return summary, tasks.Errorf(summary.Incomplete.Code, "the job %s is incomplete: %s", summary.Job, summary.Incomplete.Message)
}

// ReadFile returns the content of one of a result's Files.
func (r *Run) ReadFile(file tasks.File) ([]byte, error) {
	data, err := r.run.Files.Read(r.run.Context, file)
	if err != nil {
		return nil, cmp.Or(context.Cause(r.run.Context), err)
	}
	return data, nil
}

// Close leaves the job without canceling it. A remote fleet goes on with it. An
// embedded one stops, and resumes it when it is next started under the same ID.
func (r *Run) Close() { r.run.Close() }
