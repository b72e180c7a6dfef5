package trawl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/internal/attachment"
	"github.com/trawlfleet/trawl/internal/queue"
	"github.com/trawlfleet/trawl/internal/stopwatch"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	eventBacklog = 1024
	// askPoll is how often questions are looked for, since an event may be lost.
	askPoll = 2 * time.Second
)

// A Run is a job that a fleet has accepted. It must be closed.
type Run struct {
	run    *app.Run
	events chan Event
}

// Start submits a job, and returns once the fleet has accepted it. If ctx ends
// before the Run is closed, the job is canceled. A refusal is an [*Error] that
// names the field at fault.
//
// The same job under the same ID starts no new work: it is resumed, or replayed.
// An embedded fleet refuses an ID whose Run is still open.
// Inputs that have a Path are read from there.
func (f *Fleet) Start(ctx context.Context, job Job) (*Run, error) {
	job.Inputs = slices.Clone(job.Inputs) // which is about to change
	inputs, err := attachment.Take(&job, os.Open)
	if err != nil {
		return nil, err
	}
	r, asked := &Run{events: make(chan Event, eventBacklog)}, make(chan Event, 1)
	r.run, err = f.launcher.Start(ctx, app.Launch{Job: job, Inputs: inputs, Person: app.Person{CanBeAsked: f.ask != nil}, Listen: func(e Event) {
		if offer(r.events, e); e.Type == tasks.EventAsk {
			offer(asked, e)
		}
	}})
	switch {
	case errors.As(err, new(app.SettingsError)) || errors.As(err, new(*fs.PathError)): // the data directory, say
		return nil, fmt.Errorf("%w: %w", ErrConfig, err)
	case errors.Is(err, queue.ErrNotPermitted):
		return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
	case err != nil:
		return nil, err
	}
	if f.ask != nil {
		go f.attend(r.run, asked) // Close does not wait for it, since Ask may be reading a terminal
	}
	return r, nil
}

func offer(to chan<- Event, e Event) {
	select {
	case to <- e:
	default:
	}
}

// ID returns the job's id, by which the command line and the API know it too.
func (r *Run) ID() string { return r.run.ID }

// Results yields the job's results, in order and from the first, until it ends.
// A task that has failed is a result like any other, with its Status and Error.
// An error means that no more can be read, and is the last thing yielded.
func (r *Run) Results() iter.Seq2[*Result, error] {
	return func(yield func(*Result, error) bool) {
		enough := errors.New("enough")
		_, err := r.run.Results(r.run.Context, r.run.ID, true, func(result *Result) error {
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
			case <-r.run.Ended():
				if len(r.events) == 0 {
					return
				}
			}
		}
	}
}

// Wait returns the job's summary when it ends. If it has been stopped early, by
// its budget say, the error is the summary's [*Error]. If Start's context has
// ended, the error is that context's, and the summary may be nil.
func (r *Run) Wait() (*Summary, error) {
	summary, err := r.run.Wait()
	if err == nil && summary.Error != nil {
		err = summary.Error
	}
	return summary, err
}

// ReadFile returns the content of one of a result's Files.
func (r *Run) ReadFile(file tasks.File) ([]byte, error) {
	data, err := r.run.ReadFile(r.run.Context, file)
	if err != nil {
		return nil, cmp.Or(context.Cause(r.run.Context), err)
	}
	return data, nil
}

// Close leaves the job without canceling it. A remote fleet goes on with it. An
// embedded one stops, and resumes it when it is next started under the same ID.
func (r *Run) Close() { r.run.Close() }

// attend puts each of a job's questions to the program once, until the job ends.
func (f *Fleet) attend(run *app.Run, asked <-chan Event) {
	answers := map[string]Answer{}
	for {
		asks, _ := run.Asks(run.Context, run.ID) // what fails here is left for the results to report
		for _, ask := range asks {
			if _, known := answers[ask.ID]; !known && isWaiting(run.Context, run, ask) { // the one before may have taken long
				answers[ask.ID] = f.consult(run, ask)
			}
			// One that is still listed has not taken its answer.
			if answer, known := answers[ask.ID]; known && run.Context.Err() == nil {
				if err := run.Answer(run.Context, ask, answer); err != nil {
					f.log.WarnContext(run.Context, "an answer was not taken", "job", ask.Job, "ask", ask.ID, "error", err)
				}
			}
		}
		select {
		case <-asked:
		case <-time.After(askPoll):
		case <-run.Ended():
			return
		}
	}
}

func isWaiting(ctx context.Context, run *app.Run, ask *Ask) bool {
	asks, _ := run.Asks(ctx, run.ID) // it fails only when ctx ends
	return slices.ContainsFunc(asks, func(other *Ask) bool { return other.ID == ask.ID })
}

// consult gives the program for as long as the question waits. Somebody else may answer it first.
func (f *Fleet) consult(run *app.Run, ask *Ask) Answer {
	ctx, cancel := context.WithDeadline(run.Context, ask.Expires)
	var watcher sync.WaitGroup
	defer watcher.Wait()
	defer cancel()
	watcher.Go(func() {
		for stopwatch.Sleep(ctx, askPoll) == nil {
			if !isWaiting(ctx, run, ask) {
				cancel()
			}
		}
	})
	ask.Screenshot, _ = run.Picture(ctx, ask.ScreenshotObject) // the question stands without it
	answer := f.ask(ctx, new(*ask))
	if answer.ID = ask.ID; ask.Check(&answer) != nil {
		return Answer{Approve: new(false)}
	}
	return answer
}
