package trawl

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/trawlfleet/trawl/internal/app"
	"github.com/trawlfleet/trawl/pkg/tasks"
)

const (
	eventBacklog = 1024
	// askPoll is how often questions are looked for, since an event may be lost.
	askPoll = 2 * time.Second
)

// A Run is a job that a fleet has accepted. It must be closed.
type Run struct {
	run       *app.Run
	events    chan Event
	attendant sync.WaitGroup
}

// Start submits a job, and returns once the fleet has accepted it. If ctx ends
// before the Run is closed, the job is canceled. A refusal is an [*Error] that
// names the field at fault.
//
// The same job under the same ID starts no new work: it is resumed, or replayed.
// Inputs that have a Path are read from there.
func (f *Fleet) Start(ctx context.Context, job Job) (*Run, error) {
	job.Inputs = slices.Clone(job.Inputs) // which is about to change
	inputs, err := job.ReadInputs(os.Open)
	if err != nil {
		return nil, err
	}
	r, asked := &Run{events: make(chan Event, eventBacklog)}, make(chan Event, 1)
	r.run, err = f.launcher.Start(ctx, app.Launch{Job: job, Inputs: inputs, Person: app.Person{CanBeAsked: f.ask != nil}, Listen: func(e Event) {
		if offer(r.events, e); e.Type == tasks.EventAsk {
			offer(asked, e)
		}
	}})
	if err != nil {
		return nil, err
	}
	if f.ask != nil {
		r.attendant.Go(func() { f.attend(r.run, asked) })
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
func (r *Run) ReadFile(file tasks.File) ([]byte, error) { return r.run.ReadFile(r.run.Context, file) }

// Close leaves the job without canceling it. A remote fleet goes on with it. An
// embedded one stops, and resumes it when it is next started under the same ID.
func (r *Run) Close() {
	r.run.Close()
	r.attendant.Wait()
}

// attend puts a job's questions to the program until the job ends.
func (f *Fleet) attend(run *app.Run, asked <-chan Event) {
	answered := map[string]bool{}
	for {
		asks, _ := run.Asks(run.Context, run.ID) // what fails here is left for the results to report
		for _, ask := range asks {
			answered[ask.ID] = answered[ask.ID] || f.answer(run, ask)
		}
		select {
		case <-asked:
		case <-time.After(askPoll):
		case <-run.Ended():
			return
		}
	}
}

// answer reports whether the task has taken the answer.
func (f *Fleet) answer(run *app.Run, ask *Ask) bool {
	ctx, cancel := context.WithDeadline(run.Context, ask.Expires)
	defer cancel()
	ask.Screenshot, _ = run.Picture(ctx, ask.ScreenshotObject) // the question stands without it
	answer := f.ask(ctx, new(*ask))
	if answer.ID = ask.ID; ask.Check(&answer) != nil {
		answer = Answer{Approve: new(false)}
	}
	err := run.Answer(ctx, ask, answer)
	if err != nil {
		f.log.WarnContext(ctx, "an answer was not taken", "job", ask.Job, "ask", ask.ID, "error", err)
	}
	return err == nil
}
